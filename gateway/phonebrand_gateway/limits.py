"""When a caller is told to come back later. The counts are the fleet's, whichever gateway asks."""

from redis import RedisError

from phonebrand_gateway.problems import Problem
from phonebrand_shared import metrics
from phonebrand_shared.connection import KEY_PREFIX
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.keys import Key


def check_rate(fleet: Fleet, key: Key) -> None:
    if not key.rate:
        return
    counter = f"{KEY_PREFIX}requests:{key.id}"
    try:
        count, _ = fleet.redis.pipeline().incr(counter).expire(counter, 1, nx=True).execute()
    except RedisError:
        return  # lookups can go on from the store alone
    if count > key.rate:
        raise too_many("rate_limited", f"This key may make {key.rate} requests a second.", 1)


def is_live_queue_full(fleet: Fleet) -> bool:
    return fleet.ledger.count_waiting("live") >= fleet.settings.live_queue_limit


def too_many(code: str, detail: str, retry_after: int) -> Problem:
    metrics.TURNED_AWAY.labels(code).inc()
    return Problem(429, code, detail, {"Retry-After": str(retry_after)})
