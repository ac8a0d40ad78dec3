"""When a model counts as worse, and a kiosk as in need of a visit."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from scipy.stats import binomtest

from phonebrand_gateway import kiosks
from phonebrand_gateway.shares import wilson_interval
from phonebrand_shared.keys import Key
from phonebrand_shared.ledger.activity import KioskActivity
from phonebrand_shared.review.comparison import Comparison, Standing


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


@pytest.mark.parametrize(
    ("right", "accepted", "wrong", "objection"),
    [
        (95, 90, 2, ""),
        (99, 99, 3, "more wrong accepts"),
        (94, 90, 0, "fewer brands right"),
        (95, 70, 2, "accepts far fewer"),
        (95, 70, 1, ""),
    ],
)
def test_a_model_is_worse_if_riskier_or_less_right_or_idler(right, accepted, wrong, objection):
    candidate = Standing("new", right, accepted, Counter(oppo=wrong))
    found = Comparison(100, candidate, Standing("old", 95, 90, Counter(sony=2))).objections
    assert [objection in each for each in found] == [True] * bool(objection)


@pytest.mark.parametrize(("count", "total"), [(0, 7), (3, 10), (998, 1000), (50, 50)])
def test_the_interval_is_wilson_s(count, total):
    expected = binomtest(count, total).proportion_ci(method="wilson")
    assert wilson_interval(count, total) == pytest.approx(expected, abs=1e-4)


def test_only_a_sure_excess_of_retakes_is_listed():
    counts = {f"usual-{n}": (50, 5) for n in range(20)}
    counts |= {"dirty": (50, 25), "unlucky": (50, 11), "new": (3, 3)}
    activity = {name: KioskActivity(days_ago(0), *own) for name, own in counts.items()}
    assert [each.kiosk for each in kiosks.retaking(activity)] == ["dirty"]


def test_silence_counts_from_the_last_photo_or_else_from_the_key():
    made = {"busy": 9, "stopped": 9, "never": 5, "new": 0, "desk": 9}
    keys = [
        Key(id="", name=name, role="admin" if name == "desk" else "kiosk", created_at=days_ago(age))
        for name, age in made.items()
    ]
    heard = {"busy": 0, "stopped": 2, "desk": 2, "by-drops": 3, "retired": 20}
    activity = {name: KioskActivity(days_ago(age), 1, 0) for name, age in heard.items()}
    listed = kiosks.silent(keys, activity, timedelta(days=1))
    assert [each.kiosk for each in listed] == ["stopped", "by-drops", "never"]


def test_a_retired_kiosk_s_retakes_are_not_listed_and_hide_no_other_s():
    activity = {
        "retired": KioskActivity(days_ago(60), photos=50, retakes=50),
        "smudged": KioskActivity(days_ago(0), photos=50, retakes=20),
        "clean": KioskActivity(days_ago(0), photos=50, retakes=1),
    }
    assert [kiosk.kiosk for kiosk in kiosks.retaking(activity)] == ["smudged"]
