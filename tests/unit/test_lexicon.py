import string

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from phonebrand.brands import load_catalogue, spelling
from phonebrand.presets import default_bundle
from phonebrand.read.lexicon import Lexicon
from phonebrand.read.masking import mask_numbers

CATALOGUE = load_catalogue()
LEXICON = Lexicon(CATALOGUE)
WORDS = [(word, key) for key, brand in CATALOGUE.items() for word in brand.words]
NEUTRAL = st.lists(st.sampled_from(["Designed by", "5G", "AI CAMERA", "48MP", "CE", "Pro", "™"]))
CLEAR = default_bundle().thresholds.clear_lettering
SEEDED = settings(derandomize=True, deadline=None)


def test_every_word_of_the_catalogue_finds_its_own_brand():
    for key, brand in CATALOGUE.items():
        for word in brand.words:
            assert LEXICON.match(word.upper()).brand == key, word


@pytest.mark.parametrize(
    ("text", "brand"),
    [
        ("S A M S U N G", "samsung"),
        ("SAMSUNC", "samsung"),
        ("0PP0", "oppo"),
        ("POCOX3", "xiaomi"),
        ("Redmi5G", "xiaomi"),
        ("Mi 9", "xiaomi"),
        ("Mi Phone", "xiaomi"),
        ("REDMINOTE", "xiaomi"),
        ("iPhoneXS", "apple"),
        ("Designed by Apple in California", "apple"),
        ("DESIGNEDBYHUAWEI", "huawei"),
        ("honor powered by HUAWEI", "honor"),
        ("华为技术有限公司", "huawei"),
    ],
)
def test_lettering_as_it_is_really_read(text, brand):
    assert LEXICON.match(text).brand == brand


@pytest.mark.parametrize(
    "text",
    [
        *("", "Made in China", "AI CAMERA", "48 MEGA PIXEL", "Phone", "with Google", "5G"),
        *("mini", "premium", "MIL-STD", "10 mi", "ml", "algo", "LGA", "1G", "PROGRAM"),
        *("AI PHONE", "AIPhone", "Mini Phone", "Phone Plus", "Tecnologia"),
        *("OPCO", "POPO", "OPPOSITE", "POCKET", "viva", "motor", "Pineapple", "SAMSUNG NOKIA"),
    ],
)
def test_other_text_matches_nothing(text):
    assert LEXICON.match(text) is None


@SEEDED
@given(st.text())
def test_any_text_names_a_listed_brand_or_none(text):
    match = LEXICON.match(text)
    assert match is None or (match.brand in CATALOGUE and 0 < match.strength <= 1)


@SEEDED
@given(st.sampled_from(WORDS), st.text(string.ascii_letters + string.digits + " -", max_size=12))
def test_letter_case_and_width_change_nothing(listed, rest):
    text = f"{listed[0]} {rest}"
    wide = text.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F)})
    assert LEXICON.match(text) == LEXICON.match(text.swapcase()) == LEXICON.match(wide)


@SEEDED
@given(NEUTRAL, st.sampled_from([each for each in WORDS if len(each[0]) > 2]), NEUTRAL)
def test_a_word_is_found_among_other_lettering(before, listed, after):
    word, brand = listed
    assert LEXICON.match(" ".join([*before, word, *after])).brand == brand


@SEEDED
@given(
    st.sampled_from([each for each in WORDS if each[0].isascii()]),
    st.integers(0, 99),
    st.sampled_from(string.ascii_lowercase),
)
def test_a_misread_letter_never_makes_a_clear_word_of_another_brand(listed, place, letter):
    letters, brand = list(spelling(listed[0])), listed[1]
    letters[place % len(letters)] = letter
    assume((misread := "".join(letters)) not in {spelling(word) for word, _ in WORDS})
    match = LEXICON.match(misread)
    assert not match or match.brand == brand or match.strength < CLEAR


@pytest.mark.parametrize("text", ["mi", "LG", "SAMSUNC"])
def test_short_and_misspelt_words_are_never_clear(text):
    assert LEXICON.match(text).strength < CLEAR


@pytest.mark.parametrize(
    "text",
    [
        "IMEI:356938035643809",
        "35 693803 564380 9",
        "35-693803-564380-9",
        "3569O8035S43809",
        "69380",
    ],
)
def test_long_numbers_are_masked(text):
    assert not any(map(str.isdigit, mask_numbers(text)))


def test_model_names_are_not_masked():
    assert mask_numbers("Redmi Note 13 5G 108MP") == "Redmi Note 13 5G 108MP"


@SEEDED
@given(st.text(), st.from_regex(r"[0-9]{15}", fullmatch=True), st.text())
def test_no_surroundings_let_an_imei_through(before, imei, after):
    assert "*" * 15 in mask_numbers(before + imei + after)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("S/N: F2LXK1ABJCM5", "S/N: ************"),
        ("SN R58M42KXT7A", "SN ***********"),
        ("REDMINOTE10PRO SM-A526B", "REDMINOTE10PRO SM-A526B"),
    ],
)
def test_a_serial_number_with_letters_is_masked(text, masked):
    assert mask_numbers(text) == masked
