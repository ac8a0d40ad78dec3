"""Sends photos in by every way, remembers what it was told, and holds the fleet to it."""

import hashlib
import io
import json
import math
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import tenacity

from phonebrand_shared.batches.record import BatchRequest
from phonebrand_shared.client import Client
from phonebrand_shared.connection import OUTAGES
from phonebrand_shared.incoming import Incoming
from phonebrand_shared.job import Job, JobQuery, id_from
from phonebrand_shared.layout import Place
from phonebrand_shared.results import result_key
from tests.support import toy
from tests.support.processes import eventually

_WAYS = ["live", "bulk", "drop", "batch", "live", "bulk", "batch", "drop", "live", "batch"]
_BATCHES = 6

patiently = tenacity.retry(
    retry=tenacity.retry_if_exception_type(OUTAGES), wait=tenacity.wait_fixed(0.2)
)


def _photo(number):
    return toy.photo(toy.DAWDLES if number % 7 == 0 else toy.PLAIN) + str(number).encode()


class Traffic:
    def __init__(self, cluster, receiver, jobs, seconds):
        self._fleet, self._receiver = cluster.fleet, receiver
        self._jobs, self._seconds = jobs, seconds
        self._clients = [Client(url, cluster.key, patience=math.inf) for url in cluster.urls]
        self._incoming = Incoming(self._fleet.store, cluster.settings)
        self._numbers = {}  # of each acknowledged job's photo, by its id
        self._batches = []
        self._told = defaultdict(list)  # every finished form of a job that anyone has been shown
        self.sent = 0

    def send(self):
        """Spread over the given time, or longer where faults hold it up."""
        started = time.monotonic()

        def send_one(number):
            time.sleep(max(0, started + self._seconds * number / self._jobs - time.monotonic()))
            getattr(self, f"_send_{_WAYS[number % len(_WAYS)]}")(number)
            self.sent += 1

        with ThreadPoolExecutor(12) as threads:
            size = math.ceil(self._jobs / _BATCHES)
            for part, first in enumerate(range(0, self._jobs, size)):
                list(threads.map(send_one, range(first, min(first + size, self._jobs))))
                request = BatchRequest(prefix=f"archive/{part}/")
                self._batches.append(self._clients[0].batches.create(request).id)

    def probe(self, also_ids=()):
        """Returns once a new live photo, and those jobs, have finished."""
        client = self._clients[0]
        client.wait(client.submit(toy.photo(), reference="probe"), timeout=300)
        for job_id in also_ids:
            eventually(lambda: patiently(self._fleet.archive.outcomes.get)(job_id), 300)  # noqa: B023

    def audit(self, patience):
        """Counts of what came out, and of each way in which the promise could be broken."""
        fleet, client = self._fleet, self._clients[0]
        with suppress(AssertionError):
            eventually(lambda: time.sleep(0.5) or not self._unfinished(), patience)
        self._read_batches()
        ids = list(self._numbers)
        final = dict(zip(ids, fleet.at_once(fleet.archive.outcomes.get, ids), strict=True))
        done = [job for job in final.values() if job]
        announced = set()
        for event in self._receiver.events:
            announced.add(event["data"]["id"])
            if event["type"] == "job.finished":
                self._hear(Job(**event["data"]))
        unpublished = [job for job in done if job.dropped_at and not self._read_result(job)]
        with suppress(AssertionError):
            eventually(lambda: not fleet.index.lacking(ids), patience)
        for listed in client.jobs(JobQuery(limit=500)):
            self._hear(listed)
            final.pop(listed.id, None)
        owed = {job.id for job in done if job.lane == "live"} | set(self._batches)
        return dict(Counter(job.error.code if job.error else job.status for job in done)), {
            "lost": self._jobs - len(done),
            "with two results": sum(
                any(told != job for told in self._told[job.id]) for job in done
            ),
            "with another's photo": sum(not self._has_own_photo(job) for job in done),
            "stuck": self._unfinished(),
            "not listed": len(final),
            "without a webhook": len(owed - announced),
            "without a result object": len(unpublished),
        }

    def wait_for_a_result(self, since):
        """The seconds from that time to the next outcome. Ask after the audit."""
        ends = (told[0].finished_at.timestamp() for told in self._told.values() if told)
        return min(end for end in ends if end > since) - since

    def _send_live(self, number, lane="live"):
        client = self._clients[number % len(self._clients)]
        job = client.submit(_photo(number), lane=lane, wait=int(number % 20 == 0))
        self._numbers[job.id] = number
        self._hear(job)

    def _send_bulk(self, number):
        self._send_live(number, "bulk")

    @patiently
    def _send_drop(self, number):
        key, content, store = f"kiosk-{number % 50}/{number}", _photo(number), self._incoming.store
        with store.reachable():
            written = store.s3.put_object(store.bucket, key, io.BytesIO(content), len(content))
        self._numbers[id_from("drop", key, written.version_id)] = number

    @patiently
    def _send_batch(self, number):
        part = number // math.ceil(self._jobs / _BATCHES)
        self._fleet.store.put(f"archive/{part}/{number}.png", _photo(number))

    def _hear(self, job):
        if job.is_finished:
            self._told[job.id].append(job)

    def _read_batches(self):
        batches = self._clients[0].batches
        for batch_id in self._batches:
            jobs = list(
                map(Job.model_validate_json, b"".join(batches.results(batch_id)).splitlines())
            )
            assert batches.get(batch_id).counts.accept == sum(job.status == "done" for job in jobs)
            for job in jobs:
                self._numbers[job.id] = int(job.file.rpartition("/")[2].partition(".")[0])
                self._hear(job)

    def _read_result(self, job):
        """A drop that was sent again, unacknowledged, is a second job under the same name."""
        stored = self._fleet.store.get(result_key(job.kiosk, job.file))
        if stored:
            self._hear(Job(**json.loads(stored)))
        return stored

    def _has_own_photo(self, job):
        return job.sha256 in (None, hashlib.sha256(_photo(self._numbers[job.id])).hexdigest())

    @patiently
    def _unfinished(self):
        fleet = self._fleet
        places = (Place.OPEN, Place.OPEN_BATCHES, Place.OUTBOX)
        stored = sum(len(list(fleet.store.names(place))) for place in places)
        queued = sum(queue.depth for queue in fleet.ledger.queues()) + fleet.ledger.count_delayed()
        return stored + queued + len(list(self._incoming.drops()))
