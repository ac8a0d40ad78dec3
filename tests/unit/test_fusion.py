import numpy as np
import pytest

from phonebrand.fuse.evidence import Model
from phonebrand.fuse.n_plus_one import winner
from phonebrand.presets import default_bundle
from phonebrand.quality import Quality
from phonebrand.state import PhotoState, Reading

BUNDLE = default_bundle()


def state(picture, words=None, back=0.99, thorough=False, instead="screen_side", light=1, edges=1):
    rest = (1 - sum(picture.values())) / (len(BUNDLE.catalogue) - len(picture))
    readings = [
        Reading(text=brand, confidence=1, brand=brand, strength=strength, box=[])
        for brand, strength in (words or {}).items()
    ]
    return PhotoState(
        original_size=(400, 300),
        thorough=thorough,
        quality=Quality(brightness=light, contrast=1, sharpness=edges),
        brands=dict.fromkeys(BUNDLE.catalogue, rest) | picture,
        views={"back": back, "screen_side": 0, "no_phone": 0} | {instead: 1 - back},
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
        (state({"apple": 0.999}, {}, back=0.55), ("apple", "review", "unclear_view")),
        (state({"apple": 0.999}, {}, back=0.3), (None, "retake", "screen_side")),
        (state({"sony": 0.9}, {"sony": 1}, back=0.3), (None, "retake", "screen_side")),
        (state({"sony": 0.9}, {}, back=0.3, instead="no_phone"), (None, "retake", "no_phone")),
        (
            state({"sony": 0.9}, {"sony": 1}, back=0.3, instead="no_phone"),
            ("sony", "review", "unclear_view"),
        ),
        (state({"apple": 0.999}, light=0.05), (None, "retake", "too_dark")),
        (state({"apple": 0.999}, edges=0.2), (None, "retake", "too_blurred")),
        (state({"sony": 0.9}, {"sony": 1}, light=0.05), ("sony", "accept", None)),
    ],
)
def test_decisions(photo, expected):
    verdict = fuse(photo)
    assert (verdict.brand, verdict.decision, verdict.reason) == expected
    assert verdict.candidates


@pytest.mark.parametrize(
    ("lettering", "weight", "expected"),
    [
        ({}, 1.5, "oppo"),
        ({"vivo": 0.5}, 1, "oppo"),
        ({"vivo": 0.5}, 1.5, "vivo"),
        ({"nokia": 0.9, "vivo": 0.5}, 1, "nokia"),
    ],
)
def test_the_paper_s_rule_takes_the_larger_of_ocr_score_and_forest(lettering, weight, expected):
    assert winner({"oppo": 0.7, "vivo": 0.3}, lettering, weight) == expected


def test_what_a_screen_shows_stays_out_of_the_verdict():
    assert fuse(state({"sony": 0.9}, {"sony": 1}, back=0.01)).text == []


@pytest.mark.parametrize(
    ("photo", "after", "stage"),
    [
        (state({"apple": 0.999}), "classify", "fuse"),
        (state({"apple": 0.999}, thorough=True), "classify", "detect"),
        (state({"apple": 0.6}), "classify", "detect"),
        (state({"apple": 0.999}).having(is_glance=True), "classify", "fuse"),
        (state({"apple": 0.6}).having(is_glance=True), "classify", "embed"),
        (state({"apple": 0.999}, back=0.3).having(is_glance=True), "classify", "embed"),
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


def test_what_may_be_a_screen_keeps_only_its_brand_words():
    message = Reading(text="see you at six", confidence=1, brand=None, box=[])

    def shown(back):
        photo = state({"sony": 0.99}, {"sony": 1}, back=back)
        return [text.text for text in fuse(photo.having(readings=[*photo.readings, message])).text]

    assert (shown(0.99), shown(0.55)) == (["sony", message.text], ["sony"])
