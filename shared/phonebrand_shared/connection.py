"""The connection to Redis, and which errors mean that a server is away."""

from typing import Any

from kombu.exceptions import OperationalError
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from phonebrand.errors import PhonebrandError
from phonebrand_shared.settings import Settings
from phonebrand_shared.store import StoreUnavailable

KEY_PREFIX = "phonebrand:"
TIMEOUTS: dict[str, Any] = {"socket_timeout": 5, "socket_connect_timeout": 2}
OUTAGES = (StoreUnavailable, RedisError, OperationalError)


def redis_url(settings: Settings) -> str:
    if not settings.redis_url:
        raise PhonebrandError("Set PHONEBRAND_REDIS_URL.")
    return str(settings.redis_url)


def connect_redis(settings: Settings) -> Any:
    """A client. It is `Any` because redis-py types every reply as maybe awaitable."""
    # One retry renews a stale connection. A longer outage is the caller's to handle.
    retry = Retry(NoBackoff(), 1)
    return Redis.from_url(redis_url(settings), decode_responses=True, retry=retry, **TIMEOUTS)


def server_time(redis: Any) -> float:
    """Redis's clock is the fleet's only one, so that machines need not agree on the time."""
    seconds, microseconds = redis.time()
    return float(seconds + microseconds / 1e6)
