import json
from pathlib import Path

import numpy as np
import pytest

from phonebrand import Model, ModelError
from phonebrand.additions import add_brand
from phonebrand.learned import checksum, pack
from phonebrand.presets import default_bundle, teachable_bundle


def model(value=1):
    file = pack({"kernel": np.full(4, value)})
    return Model(teachable_bundle().with_learned({"probe": checksum(file)}), {checksum(file): file})


def test_a_model_comes_back_whole_and_a_later_one_replaces_it(tmp_path):
    for value in (1, 2):
        model(value).save(tmp_path / "new" / "m")
        assert Model.load(tmp_path / "new" / "m") == model(value)
    assert model(1).bundle.version != model(2).bundle.version
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["m"]


def test_a_failed_save_leaves_the_earlier_model(tmp_path, monkeypatch):
    def disk_is_full(*_):
        raise OSError(28, "No space left on device")

    model(1).save(tmp_path / "m")
    monkeypatch.setattr(Path, "write_bytes", disk_is_full)
    with pytest.raises(ModelError, match="No space"):
        model(2).save(tmp_path / "m")
    assert Model.load(tmp_path / "m") == model(1)


def test_saving_never_deletes_a_user_s_file(tmp_path):
    model().save(tmp_path)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(ModelError, match=r"notes\.txt"):
        model(2).save(tmp_path)


def edited(change):
    def edit(folder):
        manifest = json.loads((folder / "manifest.json").read_text())
        change(manifest)
        (folder / "manifest.json").write_text(json.dumps(manifest))

    return edit


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "classify-probe.safetensors").write_bytes(b"x"), "checksum"),
        (lambda folder: (folder / "classify-probe.safetensors").unlink(), "not a whole model"),
        (lambda folder: (folder / "manifest.json").write_text("{"), "damaged"),
        (edited(lambda manifest: manifest["bundle"]["thresholds"].update(accept=0)), "changed"),
        (edited(lambda manifest: manifest["bundle"]["route"][0].update(model="..os")), "damaged"),
        (edited(lambda manifest: manifest.update(format=2)), "newer phonebrand"),
    ],
)
def test_damage_is_named(damage, cause, tmp_path):
    model().save(tmp_path)
    damage(tmp_path)
    with pytest.raises(ModelError, match=cause):
        Model.load(tmp_path)


def test_an_added_brand_is_a_new_version_with_the_same_weights(caplog):
    added = add_brand(model(), "Fairphone", [], [], None)
    assert added.bundle.catalogue["fairphone"].words == ("fairphone",)
    assert "Fairphone" not in added.bundle.catalogue["other"].words
    assert (added.files, caplog.messages) == (model().files, [])
    assert added.bundle.version != model().bundle.version


def test_a_line_added_to_a_brand_gives_it_no_word():
    added = add_brand(model(), "google", ["Google Pixel 10"], [], None)
    assert added.bundle.catalogue["google"].words == ()


def test_colliding_words_are_warned_of(caplog):
    added = add_brand(Model(default_bundle()), "nokio", [], ["Redmi", "Nokio"], None)
    assert added.bundle.catalogue["nokio"].words == ("Nokio",)
    taken, alike = caplog.messages
    assert "'Redmi' collides with xiaomi" in taken
    assert "'Nokio' collides with nokia" in alike
