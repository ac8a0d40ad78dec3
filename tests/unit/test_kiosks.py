from datetime import UTC, datetime, timedelta

from phonebrand_gateway.kiosks import retaking
from phonebrand_shared.ledger.activity import KioskActivity


def test_a_retired_kiosk_s_retakes_are_not_listed_and_hide_no_other_s():
    now = datetime.now(UTC)
    activity = {
        "retired": KioskActivity(now - timedelta(days=60), photos=50, retakes=50),
        "smudged": KioskActivity(now, photos=50, retakes=20),
        "clean": KioskActivity(now, photos=50, retakes=1),
    }
    assert [kiosk.kiosk for kiosk in retaking(activity)] == ["smudged"]
