"""The client's calls about batches."""

import re
import time
from collections.abc import Iterator
from typing import Any, Literal

from phonebrand_shared.batches.record import (
    BATCH_ID_PATTERN,
    Action,
    BatchList,
    BatchProgress,
    BatchRequest,
    Repeat,
)
from phonebrand_shared.client.transport import GatewayError, Transport, idempotent, refusing_photos
from phonebrand_shared.review.record import Queued

_POLL_SECONDS = (0.1, 1)  # a quarter of the time that is left, within these


class Batches:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def create(self, request: BatchRequest, *, idempotency_key: str | None = None) -> BatchProgress:
        headers = idempotent(idempotency_key)
        return self._batch("POST", "v1/batches", json=request.model_dump(), headers=headers)

    def add_photo(self, batch_id: str, name: str, photo: bytes) -> None:
        with refusing_photos():
            path = f"{_path(batch_id)}/photos"
            self._transport.request("POST", path, params={"file": name}, content=photo)

    def act(self, batch_id: str, action: Action) -> BatchProgress:
        return self._batch("POST", f"{_path(batch_id)}/{action}")

    def repeat(self, batch_id: str, kind: Repeat, model: str | None = None) -> BatchProgress:
        path, params = f"{_path(batch_id)}/{kind}", {"model": model} if model else {}
        return self._batch("POST", path, params=params, headers=idempotent())

    def review(self, batch_id: str, limit: int) -> int:
        """Let its unsure photos into the review queue. Gives how many wait there."""
        path = f"{_path(batch_id)}/review"
        answer = self._transport.request("POST", path, params={"limit": limit})
        return Queued.model_validate_json(answer).queued

    def get(self, batch_id: str) -> BatchProgress:
        return self._batch("GET", _path(batch_id))

    def latest(self, limit: int = 20) -> list[BatchProgress]:
        answer = self._transport.request("GET", "v1/batches", params={"limit": limit})
        return BatchList.model_validate_json(answer).batches

    def follow(self, batch_id: str) -> Iterator[BatchProgress]:
        """Its progress, again and again. The last is that of the finished batch."""
        while not (batch := self.get(batch_id)).finished_at:
            yield batch
            left = 1 if batch.seconds_left is None else batch.seconds_left
            time.sleep(min(max(left / 4, _POLL_SECONDS[0]), _POLL_SECONDS[1]))
        yield batch

    def wait(self, batch_id: str) -> BatchProgress:
        return next(batch for batch in self.follow(batch_id) if batch.finished_at)

    def results(self, batch_id: str, form: Literal["jsonl", "csv"] = "jsonl") -> Iterator[bytes]:
        """The file, in pieces. If it is cut short, `GatewayError` follows the last piece."""
        return self._transport.stream("GET", f"{_path(batch_id)}/results", params={"format": form})

    def _batch(self, method: str, path: str, **options: Any) -> BatchProgress:
        return BatchProgress.model_validate_json(self._transport.request(method, path, **options))


def _path(batch_id: str) -> str:
    if not re.fullmatch(BATCH_ID_PATTERN, batch_id):
        raise GatewayError("A batch's id is 24 hexadecimal digits.", "batch_not_found", 404)
    return f"v1/batches/{batch_id}"
