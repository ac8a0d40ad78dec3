import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phonebrand.brands import load_catalogue
from phonebrand.presets import default_bundle
from phonebrand.read.lexicon import Lexicon
from phonebrand.read.masking import mask_numbers

LEXICON = Lexicon(load_catalogue())


def test_every_word_of_the_catalogue_finds_its_own_brand():
    for key, brand in load_catalogue().items():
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


@pytest.mark.parametrize("text", ["mi", "LG", "SAMSUNC"])
def test_short_and_misspelt_words_are_never_clear(text):
    assert LEXICON.match(text).strength < default_bundle().thresholds.clear_lettering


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


@settings(derandomize=True)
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
