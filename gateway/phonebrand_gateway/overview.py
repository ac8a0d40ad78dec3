"""The fleet at a glance, for the console's first page."""

from collections import Counter
from datetime import datetime, timedelta
from math import ceil

from cachetools.func import ttl_cache
from fastapi import APIRouter
from pydantic import Field

from phonebrand.verdict import Record
from phonebrand_gateway import kiosks, monitoring
from phonebrand_gateway.auth import allowing
from phonebrand_gateway.context import Gateway
from phonebrand_gateway.shares import wilson_interval
from phonebrand_shared.holds import Hold
from phonebrand_shared.keys import Key, Keys
from phonebrand_shared.review.record import Line
from phonebrand_shared.status import FleetStatus
from phonebrand_shared.store import Store

_KEYS_REMEMBERED_SECONDS = 60

router = APIRouter(tags=["monitoring"])


class Minute(Record):
    start: datetime
    live: int
    bulk: int


class Latency(Record):
    """Seconds from acceptance to outcome, of the hour's latest 1,000 live photos."""

    median: float
    p95: float


class Precision(Record):
    """Of the serving model's accepted photos that reviewers have audited."""

    photos: int
    right: int
    interval: tuple[float, float] = Field(description="Wilson's, at 95%")


class Overview(FleetStatus):
    minutes: list[Minute] = Field(description="Photos finished in each of the last 60")
    outcomes: dict[str, int] = Field(description="In that hour: each decision, and `failed`")
    brands: dict[str, int] = Field(description="In that hour, commonest first")
    latency: Latency | None
    precision: Precision
    to_review: dict[Line, int]
    holds: list[Hold]
    silent_kiosks: list[kiosks.SilentKiosk]
    retaking_kiosks: list[kiosks.RetakingKiosk]


@router.get("/v1/overview", dependencies=[allowing("read-only", "reviewer")])
def overview(gateway: Gateway) -> Overview:
    """The status, the last hour's work, the audited precision, and kiosks that need a visit."""
    fleet = gateway.fleet
    minutes, activity = fleet.activity.minutes(), fleet.activity.kiosks()
    hour, seconds = sum(minutes.values(), Counter[str]()), fleet.activity.latencies()
    right, wrong = fleet.reviews.audit_score(gateway.bundle.version)
    patience = timedelta(hours=fleet.settings.silent_after_hours)
    return Overview(
        **dict(monitoring.status(gateway)),
        minutes=[
            Minute(start=start, live=counts["lane:live"], bulk=counts["lane:bulk"])
            for start, counts in minutes.items()
        ],
        outcomes=_counted("outcome:", hour),
        brands=_counted("brand:", hour),
        latency=Latency(median=_rank(seconds, 0.5), p95=_rank(seconds, 0.95)) if seconds else None,
        precision=Precision(
            photos=right + wrong, right=right, interval=wilson_interval(right, right + wrong)
        ),
        to_review=fleet.reviews.waiting(),
        holds=fleet.holds.all(),
        silent_kiosks=kiosks.silent(_keys(fleet.store), activity, patience),
        retaking_kiosks=kiosks.retaking(activity),
    )


@ttl_cache(ttl=_KEYS_REMEMBERED_SECONDS)
def _keys(store: Store) -> list[Key]:
    return Keys(store).all()


def _counted(kind: str, counts: Counter[str]) -> dict[str, int]:
    return {name.removeprefix(kind): n for name, n in counts.most_common() if name.startswith(kind)}


def _rank(ordered: list[float], share: float) -> float:
    return ordered[ceil(share * len(ordered)) - 1]
