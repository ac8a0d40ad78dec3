"""`Prefer: wait=N`: holds a request until its job finishes, without holding a thread."""

import asyncio
import re
from contextlib import suppress
from typing import Annotated
from weakref import WeakValueDictionary

from fastapi import Depends, Header
from fastapi.concurrency import run_in_threadpool
from redis import RedisError
from redis.asyncio import Redis

from phonebrand_shared.connection import OUTAGES, redis_options
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job, Until
from phonebrand_shared.ledger.jobs import FINISHED_CHANNEL

_LONGEST_WAIT = 120
_RECHECK_SECONDS = 2  # an announcement is lost if Redis restarts
_WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]{1,9})', re.IGNORECASE)


async def _preferred_wait(
    prefer: Annotated[
        str, Header(description=f"`wait=N` waits up to N seconds ({_LONGEST_WAIT} at most)")
    ] = "",
) -> int:
    preference = _WAIT.search(prefer)
    return min(int(preference[1]), _LONGEST_WAIT) if preference else 0


WaitSeconds = Annotated[int, Depends(_preferred_wait)]


class Finishes:
    """One subscription to the ledger's announcements, shared by all waiting requests."""

    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._awaited: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()

    async def listen(self) -> None:
        while True:
            with suppress(RedisError):
                redis = Redis.from_url(**redis_options(self._fleet.settings))
                async with redis, redis.pubsub(ignore_subscribe_messages=True) as channel:
                    await channel.subscribe(FINISHED_CHANNEL)
                    while True:
                        message = await channel.get_message(timeout=1)
                        if message and (event := self._awaited.pop(message["data"], None)):
                            event.set()
            await asyncio.sleep(0.5)

    async def wait(self, job: Job, seconds: int, until: Until = "finished") -> Job:
        """The job as it is once it has come that far, or after `seconds`."""
        if job.is_past(until) or not seconds:
            return job
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while True:
                    # Listen before looking, so that no finish falls between the two.
                    finished = self._awaited.setdefault(job.id, asyncio.Event())
                    with suppress(*OUTAGES):  # the job is safe, which is what the caller must hear
                        found = await run_in_threadpool(self._fleet.find, job.id)
                        job = found or job
                    if job.is_past(until):
                        break
                    with suppress(TimeoutError):
                        await asyncio.wait_for(finished.wait(), _RECHECK_SECONDS)
        return job
