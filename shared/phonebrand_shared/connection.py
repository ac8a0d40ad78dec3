"""The connection to Redis, and which errors mean that a server is away."""

import ssl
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


def redis_tls(settings: Settings) -> dict[str, Any]:
    """Spelled out, because kombu would otherwise trust any certificate."""
    if not redis_url(settings).startswith("rediss:"):
        return {}
    return {
        "ssl_cert_reqs": ssl.CERT_REQUIRED,
        "ssl_check_hostname": True,
        "ssl_ca_certs": settings.ca_file and str(settings.ca_file),
    }


def redis_options(settings: Settings) -> dict[str, Any]:
    return {"url": redis_url(settings), "decode_responses": True} | TIMEOUTS | redis_tls(settings)


def connect_redis(settings: Settings) -> Any:
    """A client. It is `Any` because redis-py types every reply as maybe awaitable."""
    # One retry renews a stale connection. A longer outage is the caller's to handle.
    return Redis.from_url(retry=Retry(NoBackoff(), 1), **redis_options(settings))


def server_time(redis: Any) -> float:
    """Redis's clock is the fleet's only one, so that machines need not agree on the time."""
    seconds, microseconds = redis.time()
    return float(seconds + microseconds / 1e6)
