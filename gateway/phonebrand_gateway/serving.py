"""Follows the registry, so that new jobs are pinned to the promoted model."""

from phonebrand.bundle import Bundle
from phonebrand_shared import metrics
from phonebrand_shared.fleet import Fleet


class Serving:
    def __init__(self, fleet: Fleet, built_in: Bundle) -> None:
        self._fleet = fleet
        self._built_in = built_in
        fleet.registry.push_built_in(built_in)  # before any job is pinned to it
        self.bundle = fleet.serving(built_in)
        metrics.start_at_zero(self.bundle)

    def follow_promotions(self) -> None:
        bundle = self._fleet.serving(self._built_in)
        if bundle.version != self.bundle.version:
            metrics.start_at_zero(bundle)
            self.bundle = bundle
