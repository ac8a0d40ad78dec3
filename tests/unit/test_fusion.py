import numpy as np
import pytest

from phonebrand.fuse.evidence import Model
from phonebrand.presets import default_bundle
from phonebrand.state import PhotoState, Reading

BUNDLE = default_bundle()


def state(picture, words=None, back=0.99, thorough=False):
    rest = (1 - sum(picture.values())) / (len(BUNDLE.catalogue) - len(picture))
    readings = [
        Reading(text=brand, confidence=1, brand=brand, strength=strength, box=[])
        for brand, strength in (words or {}).items()
    ]
    return PhotoState(
        original_size=(400, 300),
        thorough=thorough,
        brands=dict.fromkeys(BUNDLE.catalogue, rest) | picture,
        views={"back": back, "screen_side": 1 - back, "no_phone": 0},
        readings=None if words is None else readings,
    )


def fuse(photo):
    return Model(BUNDLE.route[-1], BUNDLE, None)([photo])[0].verdict


@pytest.mark.parametrize(
    ("photo", "expected"),
    [
        (state({"apple": 0.999}), ("apple", "accept", None)),
        (state({"oppo": 0.6}, {}), ("oppo", "review", "low_confidence")),
        (state({"oppo": 0.6}, {"vivo": 1}), ("vivo", "accept", None)),
        (state({"huawei": 0.6}, {"huawei": 1, "honor": 0.9}), ("honor", "accept", None)),
        (state({"oppo": 0.6}, {"sony": 0.6}), ("sony", "review", "lettering_disagrees")),
        (state({"apple": 0.999}, {"lg": 0.35}), ("apple", "accept", None)),
        (state({"apple": 0.999}, {"nokia": 1}), ("nokia", "review", "lettering_disagrees")),
        (state({"sony": 0.9}, {"sony": 1, "nokia": 1}), ("sony", "review", "several_brands")),
        (state({"apple": 0.999}, {}, back=0.6), ("apple", "review", "unclear_view")),
        (state({"apple": 0.999}, {}, back=0.3), (None, "retake", "screen_side")),
        (state({"sony": 0.9}, {"sony": 1}, back=0.3), ("sony", "review", "unclear_view")),
    ],
)
def test_decisions(photo, expected):
    verdict = fuse(photo)
    assert (verdict.brand, verdict.decision, verdict.reason) == expected
    assert verdict.candidates


def test_what_a_screen_shows_stays_out_of_the_verdict():
    assert fuse(state({"sony": 0.9}, {"sony": 1}, back=0.01)).text == []


@pytest.mark.parametrize(
    ("photo", "after", "stage"),
    [
        (state({"apple": 0.999}), "classify", "fuse"),
        (state({"apple": 0.999}, thorough=True), "classify", "detect"),
        (state({"apple": 0.6}), "classify", "detect"),
        (state({"apple": 0.6}, {"apple": 1}), "read", "fuse"),
        (state({"apple": 0.6}, {}), "read", "embed"),
    ],
)
def test_the_route_spends_work_only_where_it_is_needed(photo, after, stage):
    cursor = [step.stage for step in BUNDLE.route].index(after)
    assert BUNDLE.route[BUNDLE.next_cursor(cursor, photo)].stage == stage


def test_a_state_travels_exactly_and_without_pixels():
    vector = np.random.default_rng(0).random(768, np.float32)
    sent = state({"apple": 0.6}, {"lg": 0.35}).having(embedding=vector, working_copy=np.zeros(3))
    received = PhotoState.model_validate_json(sent.model_dump_json())
    assert np.array_equal(received.embedding, vector)
    assert (received.brands, received.readings) == (sent.brands, sent.readings)
    assert received.working_copy is None
