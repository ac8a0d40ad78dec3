"""The one Lua script, whose operations are each atomic. Each module here has its own part."""

import json
from pathlib import Path
from typing import Any

from phonebrand_shared.connection import KEY_PREFIX

AT_ONCE = 1000  # keeps each operation short, since Redis runs nothing beside it

_SOURCE = "\n".join(
    [
        *(
            Path(__file__).with_name(f"{part}.lua").read_text()
            for part in ("script", "index", "activity", "jobs", "batches", "outbox", "review")
        ),
        "return operations[ARGV[2]](cjson.decode(ARGV[3]))",
    ]
)


class Script:
    def __init__(self, redis: Any) -> None:
        self._script = redis.register_script(_SOURCE)

    def __call__(self, operation: str, **arguments: object) -> Any:
        return self._script(args=[KEY_PREFIX, operation, json.dumps(arguments)])
