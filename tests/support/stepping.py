"""Puts the test in the workers' place, so that it decides what happens when."""

import base64
import json
import time

from phonebrand.stage import Resources
from phonebrand_shared.job import LANES
from phonebrand_shared.queues import list_key
from phonebrand_workers.batches import list_batches, tend_batches
from phonebrand_workers.feeder import feed
from phonebrand_workers.leases import Leases
from phonebrand_workers.models import Models
from phonebrand_workers.runner import Runner
from tests.support import toy


def _arguments(message):
    return json.loads(base64.b64decode(json.loads(message)["body"]))[0]


def messages(fleet, stage="embed", lane="live"):
    """The job ids in each queued message, next first."""
    return [
        _arguments(raw)[1] for raw in reversed(fleet.redis.lrange(list_key(stage, lane), 0, -1))
    ]


def places(fleet):
    """The top folders of the bucket that hold anything, but for those that every fleet has."""
    return sorted(
        {name.partition("/")[0] for name in fleet.store.names("")} - {"fleet-id", "models"}
    )


def outlast_lease(fleet):
    time.sleep(fleet.settings.lease_seconds + 0.1)


def failing_with(error):
    def fail(*_, **__):
        raise error

    return fail


class Hands:
    def __init__(self, fleet, stages=toy.BUNDLE.stages):
        self.fleet = fleet
        self.leases = Leases(fleet.ledger, fleet.settings.lease_seconds)
        models = Models(stages, Resources(None, "cpu"))
        self.run_step = Runner(fleet, models, self.leases).run_step

    def walk(self, *jobs):
        for cursor in range(len(toy.BUNDLE.route)):
            self.run_step(cursor, [job.id for job in jobs])

    def run_queued(self):
        """How many messages there were."""
        count = 0
        for queue in (list_key(stage, lane) for stage in toy.BUNDLE.stages for lane in LANES):
            while message := self.fleet.redis.rpop(queue):
                self.run_step(*_arguments(message))
                count += 1
        return count

    def one_round(self):
        for chore in (tend_batches, list_batches, tend_batches, feed):
            chore(self.fleet)
        return self.run_queued()

    def drain(self):
        while self.one_round():
            pass
