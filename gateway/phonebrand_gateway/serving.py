"""Follows the registry, so that new jobs are pinned to the promoted model."""

import asyncio
import logging

from phonebrand.bundle import Bundle
from phonebrand.errors import PhonebrandError
from phonebrand_shared import metrics
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.registry import FOLLOW_SECONDS

log = logging.getLogger(__name__)


class Serving:
    def __init__(self, fleet: Fleet, built_in: Bundle) -> None:
        self._fleet = fleet
        self._built_in = built_in
        fleet.registry.push_built_in(built_in)  # before any job is pinned to it
        self.bundle = fleet.serving(built_in)
        metrics.start_at_zero(self.bundle)

    async def follow(self) -> None:
        was_failing = False
        while True:
            await asyncio.sleep(FOLLOW_SECONDS)
            try:
                bundle = await asyncio.to_thread(self._fleet.serving, self._built_in)
            except PhonebrandError as error:
                if not was_failing:
                    log.warning("Staying with model %s: %s", self.bundle.version, error)
                was_failing = True
                continue
            was_failing = False
            if bundle.version != self.bundle.version:
                metrics.start_at_zero(bundle)
                self.bundle = bundle
