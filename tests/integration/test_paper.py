"""The paper preset's real networks."""

import sys
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image

from phonebrand import Model, ModelError, Recognizer, train
from phonebrand.boxes import sides
from phonebrand.bundle import Weights
from phonebrand.embed.backbone import character_crops
from phonebrand.pretrained import easyocr, vgg
from phonebrand.pretrained.imagenet import MEAN, SPREAD
from phonebrand.samples import draw_phone
from phonebrand.stage import Resources
from phonebrand.training.craft.icdar import Word
from phonebrand.training.craft.pages import Page, draw_page
from phonebrand.training.craft.tuner import Tuner
from tests.support.pictures import LOOKS, few_views, phone_of, write_labelled
from tests.support.processes import run, run_here


@pytest.fixture(scope="module")
def resources(paper_env):
    return Resources(easyocr_dir=paper_env["PHONEBRAND_EASYOCR_DIR"])


@pytest.fixture(scope="module")
def paper(paper_model, resources):
    return Recognizer(paper_model, resources=resources)


def test_unseen_phones_get_their_brands_with_or_without_lettering(paper):
    *lettered, bare = paper.trace(phone_of(brand, 3) for brand in LOOKS)
    assert [state.verdict.brand for state in (*lettered, bare)] == list(LOOKS)
    assert bare.embedding.shape == (1024 + 512,)
    assert not any(reading.brand for reading in bare.readings)


def test_the_characters_of_a_word_have_their_own_boxes(paper):
    [state] = paper.trace([draw_phone("Waxy")])
    letters = state.characters[:4]
    assert (np.diff(letters.mean(axis=1)[:, 0]) > 0).all()
    assert np.allclose(letters.mean(axis=1)[:, 1], 440, atol=10)
    wide, *narrow = (sides(box)[0] for box in letters)
    assert wide > 1.3 * max(narrow)
    assert character_crops(state.pixels, letters).shape == (4, 50, 50, 3)


@pytest.mark.parametrize("turn", [Image.Transpose.ROTATE_90, Image.Transpose.FLIP_LEFT_RIGHT])
def test_lettering_decides_however_the_phone_lies(paper, turn):
    assert paper.recognize(draw_phone("SAMSUNG").transpose(turn)).brand == "samsung"


def test_a_picture_of_nothing_is_never_accepted(paper):
    blanks = [Image.new("RGB", size, "white") for size in [(1, 1), (3000, 3), (400, 300)]]
    assert [verdict.decision for verdict in paper.recognize(blanks)] == ["retake"] * 3


def test_the_exported_reader_is_easyocr_s(resources):
    import torch

    from phonebrand.pretrained.easyocr_converter import _easyocr

    crop = np.asarray(draw_phone("Redmi").convert("L").crop((190, 420, 290, 460)).resize((160, 64)))
    file, alphabet = easyocr.reader_network(easyocr.ENGLISH, resources)
    published = _easyocr(["en"], resources.easyocr_dir, False, detector=False)
    with torch.no_grad():
        scores = published.recognizer.eval()(torch.tensor(crop)[None, None] / 127.5 - 1, None)
    assert np.allclose(next(resources.network(file)([crop])), scores.softmax(dim=2), atol=0.15)
    assert alphabet[1:] == published.converter.character[1:]
    if find_spec("onnxruntime"):
        from phonebrand.runtime.onnx import OnnxRuntime

        [half] = OnnxRuntime("CPUExecutionProvider").load(file)([crop])
        assert np.allclose(half, scores.softmax(dim=2), atol=0.15)


def test_keras_computes_what_the_checkpoint_s_own_network_does(paper, resources):
    import timm
    import torch

    weights = paper.bundle.step("embed").weights
    checkpoint = vgg.hub.home(weights, resources.weights) / "model.safetensors"
    layers = timm.create_model("vgg16", checkpoint_path=checkpoint).features[:-1]
    pictures = np.asarray(draw_phone("OPPO").resize((64, 64)))[None]
    with torch.no_grad():
        expected = layers(torch.tensor((pictures - MEAN) / SPREAD).float().permute(0, 3, 1, 2))
    exact = vgg.keras_taps(weights, resources, "float32")((pictures - MEAN) / SPREAD)[-1]
    assert np.allclose(exact, expected.permute(0, 2, 3, 1), atol=1e-3)
    [served] = vgg.FeatureMaps(weights, resources)(pictures)  # perhaps in 16 bits
    assert np.allclose(served[-1], exact[0], atol=0.03 * expected.max().item())


def test_vgg19_loads_through_the_same_code(tmp_path):
    """On random weights in the real checkpoint's layout, since that is not always in reach."""
    import timm
    from safetensors.torch import save_file

    resources, weights = Resources(tmp_path), Weights(name="timm/vgg19.tv_in1k", revision="0" * 40)
    (home := vgg.hub.home(weights, resources.weights)).mkdir()
    layers = timm.create_model("vgg19").features.state_dict(prefix="features.")
    save_file(layers, home / "model.safetensors")
    [maps] = vgg.FeatureMaps(weights, resources)(np.zeros((1, 50, 50, 3), np.uint8))
    assert [each.shape[-1] for each in maps] == [256] + [512] * 8


def test_weights_that_cannot_be_had_stop_the_training(paper_model, paper_env, tmp_path):
    env = paper_env | {"HF_HUB_OFFLINE": "1", "PHONEBRAND_WEIGHTS_DIR": str(tmp_path)}
    del env["PHONEBRAND_PAPER_BACKBONE"]
    photos = paper_model.with_name("photos")
    completed = run("train", photos, "--preset", "paper", "--out", tmp_path / "m", env=env)
    assert completed.returncode == 1
    assert "vgg19.tv_in1k/model.safetensors cannot be downloaded" in completed.stderr
    assert not (tmp_path / "m").exists()


def test_chinese_is_read_where_its_weights_are(tmp_path):
    with pytest.raises(ModelError, match="neither"):
        easyocr.reader_in(tmp_path)
    (tmp_path / "english_g2.pth").touch()
    assert easyocr.reader_in(tmp_path) == easyocr.ENGLISH
    (tmp_path / "zh_sim_g2.pth").touch()
    assert easyocr.reader_in(tmp_path) == easyocr.reader_in(None) == easyocr.CHINESE_AND_ENGLISH


def test_without_the_extra_it_says_what_to_install(paper_model, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    for ask in (lambda: train(paper_model, preset="paper"), lambda: Recognizer(paper_model)):
        with pytest.raises(ModelError, match=r"pip install '\.\[paper\]'"):
            ask()


@few_views()
def test_the_same_seed_gives_the_same_model(paper_model, paper_env, resources):
    again = train(
        paper_model.with_name("photos"),
        preset="paper",
        backbone="vgg16",
        features_dir=paper_env["PHONEBRAND_FEATURES_DIR"],
        resources=resources,
    )
    assert again == Model.load(paper_model)


def test_word_boxes_alone_lower_craft_s_loss_on_unseen_words(resources):
    random, faint = np.random.default_rng(0), (4, 9)
    tuner = Tuner(resources)
    unseen = [draw_page(random, faint) for _ in range(6)]
    truth = tuner.targets(unseen)
    before = tuner.loss(unseen, truth)
    for _ in range(12):
        page = draw_page(random, faint)
        tuner.learn([Page(page.pixels, [Word(word.box, word.length) for word in page.words])])
    assert tuner.loss(unseen, truth) < 0.9 * before


def test_a_model_carries_its_tuned_craft(paper_env, tmp_path, monkeypatch):
    monkeypatch.setattr("phonebrand.embed.backbone.PHOTO_SIZE", (64, 48))  # for speed
    monkeypatch.setattr("phonebrand.detect.craft.LONG_SIDE", (320, 320))
    env = paper_env | {"PHONEBRAND_FEATURES_DIR": str(tmp_path / "features")}
    random = np.random.default_rng(0)
    for number in range(3):
        page = draw_page(random)
        Image.fromarray(page.pixels).save(tmp_path / f"{number}.png")
        lines = [",".join([*map(str, word.box.flat), "x" * word.length]) for word in page.words]
        (tmp_path / f"gt_{number}.txt").write_text("\n".join(lines))
    tuned = tmp_path / "out" / "craft.safetensors"
    run_here("tune-craft", tmp_path, "--out", tuned, "--steps", 1, env=env)

    photos = write_labelled(tmp_path / "photos", range(2), ["nokia", "oppo"])
    options = ("--preset", "paper", "--craft", tuned, "--out", tmp_path / "m")
    run_here("train", photos, *options, env=env)
    assert (tmp_path / "m" / "detect-craft.safetensors").read_bytes() == tuned.read_bytes()
    tuned.unlink()
    assert Recognizer(tmp_path / "m").recognize(phone_of("nokia", 3)).text[0].brand == "nokia"
