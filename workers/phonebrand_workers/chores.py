"""Repeats a piece of work in the background, through outages."""

import logging
import threading
import time
from collections.abc import Callable

from phonebrand_shared.connection import OUTAGES

log = logging.getLogger(__name__)


def every(seconds: float, chore: Callable[[], object]) -> None:
    def repeat() -> None:
        was_failing = False
        while True:
            try:
                chore()
                was_failing = False
            except Exception as error:
                if not was_failing:
                    is_bug = not isinstance(error, OUTAGES)
                    log.warning("%s is held up: %s", chore.__name__, error, exc_info=is_bug)
                was_failing = True
            time.sleep(seconds)

    threading.Thread(target=repeat, name=chore.__name__, daemon=True).start()
