"""The same recogniser behind LitServe: one process, with no queue or store, and no promise."""

import base64
import sys
from typing import Any

import litserve

from phonebrand import Recognizer, Verdict


class Api(litserve.LitAPI):  # type: ignore[misc]
    def setup(self, _device: str) -> None:
        self._recognizer = Recognizer()

    def decode_request(self, request: dict[str, Any]) -> tuple[bytes, bool]:
        return base64.b64decode(request["photo"]), request["thorough"]

    def predict(self, requests: list[tuple[bytes, bool]]) -> list[Any]:
        photos, thorough = zip(*requests, strict=True)
        return self._recognizer.recognize(photos, thorough=any(thorough))

    def encode_response(self, verdict: Verdict) -> dict[str, Any]:
        return verdict.model_dump()


if __name__ == "__main__":
    server = litserve.LitServer(Api(max_batch_size=8, batch_timeout=0.005), accelerator="cpu")
    server.run("127.0.0.1", int(sys.argv[1]), log_level="warning", generate_client_file=False)
