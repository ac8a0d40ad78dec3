import pytest

from phonebrand import CatalogueError
from phonebrand.brands import load_catalogue
from phonebrand.bundle import Bundle
from phonebrand.presets import default_bundle


@pytest.fixture
def toml(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "brands.toml").write_text(text, encoding)
        return tmp_path / "brands.toml"

    return write


def test_an_extension_adds_and_never_replaces(toml):
    catalogue = load_catalogue(toml('[Xiaomi]\nwords = ["Black Shark"]\n[Jolla]', "utf-8-sig"))
    assert {"Redmi", "Black Shark"} <= set(catalogue["xiaomi"].words)
    assert catalogue["jolla"].words == catalogue["jolla"].lines == ("jolla",)


def test_a_make_that_gets_a_key_leaves_other(toml):
    other = load_catalogue(toml("[fairphone]"))["other"]
    assert "Fairphone" not in other.words + other.lines
    assert "HTC" in other.words


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[jolla]\nword = ["Jolla"]', "jolla.word"),
        ('[jolla]\nwords = "Jolla"', "jolla.words"),
        ('[jolla]\nparent = "sailfish"', "not another brand"),
        ('[jolla]\nwords = ["REDMI"]', "both xiaomi's and jolla's"),
        ("[Jolla]\n[jolla]", "jolla has two tables"),
        ("[jolla", "line 1|end of document"),
    ],
)
def test_a_mistake_is_named(toml, text, cause):
    with pytest.raises(CatalogueError, match=cause):
        load_catalogue(toml(text))


def test_the_version_follows_the_catalogue_and_survives_storage(toml):
    bundle = default_bundle()
    assert default_bundle(toml("[jolla]")).version != bundle.version
    assert Bundle.model_validate_json(bundle.model_dump_json()).version == bundle.version
