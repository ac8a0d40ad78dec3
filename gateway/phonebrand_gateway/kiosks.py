"""Which kiosks need a visit: the silent ones, and those whose photos must often be taken again."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

from pydantic import Field

from phonebrand.verdict import Record
from phonebrand_gateway.shares import wilson_interval
from phonebrand_shared.keys import Key
from phonebrand_shared.ledger.activity import KioskActivity

_RETIRED_AFTER = timedelta(days=14)  # of silence, though one with a key is still missed
_USUAL_RETAKES = 0.05  # at least, however few the other kiosks have
_UNUSUAL = 2  # times the other kiosks' share
_FEWEST_PHOTOS = 10


class SilentKiosk(Record):
    kiosk: str
    last_photo_at: datetime | None = Field(description="Null if none is known")


class RetakingKiosk(Record):
    kiosk: str
    photos: int = Field(description="Its latest, 50 at most")
    retakes: int
    usual_share: float = Field(description="Of retakes, at the other kiosks")


def silent(
    keys: Sequence[Key], activity: Mapping[str, KioskActivity], patience: timedelta
) -> list[SilentKiosk]:
    """The longest silent last, since a kiosk that has just stopped is the news."""
    now = datetime.now(UTC)
    last = {name: kiosk.last_photo_at for name, kiosk in activity.items()}
    named = {key.name for key in keys}
    heard = {
        name: at for name, at in last.items() if name not in named and now - at < _RETIRED_AFTER
    }
    heard |= {key.name: last.get(key.name, key.created_at) for key in keys if key.role == "kiosk"}
    return [
        SilentKiosk(kiosk=name, last_photo_at=last.get(name))
        for name in sorted(heard, key=heard.__getitem__, reverse=True)
        if now - heard[name] > patience
    ]


def retaking(activity: Mapping[str, KioskActivity]) -> list[RetakingKiosk]:
    """Those whose share is surely over twice the others', so that bad luck alone lists none."""
    since = datetime.now(UTC) - _RETIRED_AFTER
    activity = {name: kiosk for name, kiosk in activity.items() if kiosk.last_photo_at > since}
    photos = sum(kiosk.photos for kiosk in activity.values())
    retakes = sum(kiosk.retakes for kiosk in activity.values())
    found = []
    for name, own in activity.items():
        usual = (retakes - own.retakes) / max(1, photos - own.photos)
        at_least, _ = wilson_interval(own.retakes, own.photos)
        if own.photos >= _FEWEST_PHOTOS and at_least > _UNUSUAL * max(usual, _USUAL_RETAKES):
            found.append(
                RetakingKiosk(kiosk=name, photos=own.photos, retakes=own.retakes, usual_share=usual)
            )
    return sorted(found, key=lambda kiosk: kiosk.retakes / kiosk.photos, reverse=True)
