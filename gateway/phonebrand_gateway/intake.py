"""Turns each version in the incoming bucket into one job, and then deletes that version."""

import hashlib
import heapq
import io
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

from phonebrand.errors import PhotoError
from phonebrand.verdict import Failure
from phonebrand_gateway.limits import is_live_queue_full
from phonebrand_shared.connection import KEY_PREFIX, OUTAGES
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.incoming import Drop, Incoming
from phonebrand_shared.job import LONGEST_NAME, Job, Lane, id_from
from phonebrand_shared.refusals import Conflict
from phonebrand_shared.store import StoreRefused, StoreUnavailable

LISTING_SECONDS = 2
STALE_AFTER = timedelta(seconds=60)  # nobody is still waiting at the kiosk
_BURST, _BURST_SECONDS = 10, 10  # more than this from one kiosk is a backlog
_CLAIM_SECONDS = 10
_MOST_ANNOUNCED = 100
_BACKLOG_AT_ONCE = 500

log = logging.getLogger(__name__)


class Intake:
    def __init__(self, fleet: Fleet, serving: Callable[[], str]) -> None:
        self._fleet = fleet
        self._serving = serving
        self._incoming = Incoming(fleet.store, fleet.settings)
        self._incoming.prepare()
        self._announced, self._listed = ThreadPoolExecutor(4), ThreadPoolExecutor(4)

    def take_announced(self) -> None:
        """What makes a live drop prompt. A fault here only leaves the drop to the listing."""
        taking: set[Future[None]] = set()
        with suppress(StoreUnavailable):  # also how a server says that it has no such events
            for key in self._incoming.announced_keys():
                taking = {earlier for earlier in taking if not earlier.done()}
                if len(taking) < _MOST_ANNOUNCED:
                    taking.add(self._announced.submit(self._take_live, key))

    def take_listed(self) -> None:
        """What makes every drop certain. Each pass takes all live drops, and some of a backlog."""
        live: list[Future[None]] = []

        def backlog() -> Iterator[Drop]:
            for drop in self._incoming.drops():
                if self._lane(drop) == "bulk":
                    yield drop
                else:
                    live.append(self._listed.submit(self._take, drop, "live"))

        oldest = heapq.nsmallest(_BACKLOG_AT_ONCE, backlog(), key=lambda drop: drop.at)
        for taking in [*live, *(self._listed.submit(self._take, drop, "bulk") for drop in oldest)]:
            taking.result()

    def _take_live(self, key: str) -> None:
        with suppress(*OUTAGES):
            for drop in self._incoming.drops(key):
                if drop.key == key and self._lane(drop) == "live":
                    self._take(drop, "live")

    def _lane(self, drop: Drop) -> Lane:
        if not drop.is_file or datetime.now(UTC) - drop.at > STALE_AFTER:
            return "bulk"
        recent, at = f"{KEY_PREFIX}drops:{_owner(drop)[0]}", drop.at.timestamp()
        pipeline = self._fleet.redis.pipeline()
        pipeline.zadd(recent, {_job_id(drop): at})
        pipeline.zcount(recent, at - _BURST_SECONDS, at + _BURST_SECONDS)  # they come in any order
        pipeline.zremrangebyscore(recent, 0, at - STALE_AFTER.total_seconds())
        count = pipeline.expire(recent, STALE_AFTER).execute()[1]
        return "bulk" if count > _BURST or is_live_queue_full(self._fleet) else "live"

    def _take(self, drop: Drop, lane: Lane) -> None:
        # Only saves work: two gateways that both took it would still make one job.
        claim = f"{KEY_PREFIX}taking:{_job_id(drop)}"
        if not self._fleet.redis.set(claim, "", nx=True, ex=_CLAIM_SECONDS):
            return
        try:
            if drop.is_file:
                with suppress(Conflict):  # recorded and erased since
                    self._record(drop, lane)
            self._incoming.store.delete(drop.key, drop.version)
        except StoreRefused as error:
            log.error("A drop is left in the incoming bucket: %s", error)

    def _record(self, drop: Drop, lane: Lane) -> None:
        kiosk, name = _owner(drop)
        job = Job(
            id=_job_id(drop),
            kiosk=kiosk,
            file=name,
            lane=lane,
            thorough=True,  # a backlog's verdicts are worth the same money
            model=self._serving(),
            dropped_at=drop.at,
            created_at=datetime.now(UTC),
        )
        try:
            found = self._incoming.store.get_photo(drop.key, drop.version)
        except PhotoError as error:
            self._fleet.finish(job, Failure.of(error))
            return
        if found:
            content, reference = found
            job = job.having(
                sha256=hashlib.sha256(content).hexdigest(),
                reference=unquote(reference)[:LONGEST_NAME] if reference else None,
            )
            self._fleet.accept(job, io.BytesIO(content), may_repeat=True)
        elif not self._fleet.find(job.id):  # or else another gateway has just taken it
            raise StoreRefused(f"It lists a drop of {kiosk!r} under a name that it does not have.")


def _owner(drop: Drop) -> tuple[str, str]:
    """The kiosk and the name. A key outside any folder is no kiosk's."""
    kiosk, slash, name = drop.key.partition("/")
    return (kiosk, name) if slash else ("", drop.key)


def _job_id(drop: Drop) -> str:
    # Objects from before the bucket was versioned all have the version "null".
    version = drop.at.isoformat() if drop.version == "null" else drop.version
    return id_from("drop", drop.key, version)
