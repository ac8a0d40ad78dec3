import io
import os
import subprocess
import sys
from importlib.resources import files
from importlib.util import find_spec

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

from phonebrand import ModelError, PhotoError, Recognizer, evaluate
from phonebrand.samples import draw_phone
from phonebrand.scenes import draw_scene
from phonebrand.weights import WeightsFolder
from tests.support.pictures import brand_of, encoded, real_data


def test_paths_bytes_and_arrays_give_one_verdict(recognizer, samples):
    path = samples[0]
    image = Image.open(path)
    verdict = recognizer.recognize(path)
    assert (verdict.brand, verdict.decision) == ("samsung", "accept")
    for source in (
        str(path),
        path.read_bytes(),
        io.BytesIO(path.read_bytes()),
        np.asarray(image),
        image,
    ):
        assert recognizer.recognize(source) == verdict
    assert recognizer.recognize(np.stack([image, image])) == [verdict, verdict]


@pytest.mark.parametrize("thorough", [False, True])
def test_a_verdict_does_not_depend_on_the_photos_beside_it(recognizer, samples, thorough):
    photos = [*samples[:4], draw_phone(""), draw_scene(4, 400)]
    together = recognizer.recognize(photos, thorough=thorough)
    assert together == [recognizer.recognize(photo, thorough=thorough) for photo in photos]


def test_a_glance_settles_only_a_sure_photo_that_is_not_thorough(recognizer, samples):
    sure, unsure = recognizer.trace([samples[0], draw_scene(4, 400)])
    [thorough] = recognizer.trace(samples[:1], thorough=True)
    assert [state.is_glance for state in (sure, unsure, thorough)] == [True, False, False]
    assert (sure.verdict.text, unsure.verdict.decision) == (None, "retake")


@pytest.mark.parametrize("as_file", [False, True])
def test_a_source_may_be_refilled_once_the_next_is_asked_for(recognizer, tmp_path, as_file):
    def frames():
        buffer, file = np.array(draw_phone("")), tmp_path / "frame.bmp"
        for word in ("SAMSUNG", "NOKIA", "HUAWEI"):
            buffer[:] = draw_phone(word)
            Image.fromarray(buffer).save(file)
            yield file if as_file else buffer

    verdicts = recognizer.stream(frames(), thorough=True)
    assert [verdict.brand for verdict in verdicts] == ["samsung", "nokia", "huawei"]


def test_a_bad_photo_raises_alone_and_is_an_item_among_many(recognizer, samples):
    with pytest.raises(PhotoError):
        recognizer.recognize(b"")
    first, bad, last = recognizer.recognize(iter([samples[0], b"", samples[1]]))
    assert (first.brand, bad.code, last.brand) == ("samsung", "empty_file", "huawei")


@pytest.mark.parametrize("turn", [None, *Image.Transpose])
@pytest.mark.parametrize(
    ("word", "brand"), [("OPPO", "oppo"), ("POCO", "xiaomi"), ("vivo", "vivo"), ("ZTE", "zte")]
)
def test_lettering_is_read_however_the_phone_lies(recognizer, word, brand, turn):
    phone = draw_phone(word)
    verdict = recognizer.recognize(phone if turn is None else phone.transpose(turn), thorough=True)
    assert verdict.brand == brand
    assert {text.brand for text in verdict.text} - {None} == {brand}


@pytest.mark.parametrize(
    ("lettering", "brand"),
    [("华为", "huawei"), ("荣耀", "honor"), ("中兴", "zte"), ("HONOR\nHUAWEI", "honor")],
)
def test_chinese_words_and_a_parent_s_word(recognizer, lettering, brand):
    font = str(files("mplfonts") / "fonts" / "NotoSansCJKsc-Regular.otf")
    assert recognizer.recognize(draw_phone(lettering, font=font)).brand == brand


def test_two_phones_of_different_brands_go_to_review(recognizer):
    both = np.hstack([draw_phone("SAMSUNG"), draw_phone("NOKIA")])
    assert recognizer.recognize(both, thorough=True).decision == "review"


def test_a_make_outside_the_catalogue_is_never_accepted_as_a_listed_one(recognizer):
    for word in ("Infinix", "Zorblax", "LAVA"):
        verdict = recognizer.recognize(draw_phone(word), thorough=True)
        assert verdict.brand == "other" or verdict.decision == "review", word


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda phone: ImageEnhance.Brightness(phone).enhance(0.04), "too_dark"),
        (lambda phone: phone.filter(ImageFilter.GaussianBlur(9)), "too_blurred"),
    ],
)
def test_a_retake_names_its_reason(recognizer, spoil, reason):
    verdict = recognizer.recognize(spoil(draw_phone("")), thorough=True)
    assert (verdict.decision, verdict.reason) == ("retake", reason)


def test_boxes_are_in_the_pixels_of_the_upright_original(recognizer):
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = draw_phone("NOKIA").resize((1920, 2560)).transpose(Image.Transpose.ROTATE_90)
    verdict = recognizer.recognize(encoded(sideways, exif=exif), thorough=True)
    [box] = [text.box for text in verdict.text if text.brand]
    assert np.allclose(np.mean(box, axis=0), (960, 1760), atol=30)


def test_an_imei_is_masked(recognizer):
    phone = draw_phone("NOKIA", small_print="IMEI 356938035643809")
    texts = [text.text for text in recognizer.recognize(phone, thorough=True).text]
    assert any("IMEI" in text and "*" * 15 in text for text in texts)


@pytest.mark.parametrize(
    ("size", "colour"),
    [((1, 1), "white"), ((4000, 3), "white"), ((3, 4000), "black"), ((640, 480), "black"),
     ((480, 640), "white")],
)  # fmt: skip
def test_a_picture_of_nothing_is_a_retake(recognizer, size, colour):
    verdict = recognizer.recognize(Image.new("RGB", size, colour), thorough=True)
    assert (verdict.decision, verdict.brand) == ("retake", None)


def test_the_cuda_runtime_s_code_agrees_when_run_on_the_cpu(recognizer, samples, monkeypatch):
    if not find_spec("onnxruntime"):
        pytest.skip("the `cuda` extra is not installed")
    from phonebrand.runtime.onnx import OnnxRuntime

    runtime = OnnxRuntime("CPUExecutionProvider", most_values=200_000)  # a CPU pays for padding
    monkeypatch.setattr("phonebrand.stage.choose_runtime", lambda _: runtime)
    recognizer = Recognizer()
    verdicts = recognizer.recognize(samples[:2], thorough=True)
    assert [verdict.brand for verdict in verdicts] == list(map(brand_of, samples[:2]))
    assert all(any(text.brand for text in verdict.text) for verdict in verdicts)
    [glanced] = recognizer.trace(samples[:1])
    assert (glanced.is_glance, glanced.verdict.brand) == (True, brand_of(samples[0]))


def test_a_named_folder_works_offline_and_nothing_phones_home(recognizer, samples, tmp_path):
    program = """
import os, sys
def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "subprocess.Popen", "os.fork"):
        os._exit(9)
sys.addaudithook(refuse)
from phonebrand import Recognizer
print(Recognizer(weights_dir=sys.argv[1], device="cpu").recognize(sys.argv[2], thorough=True).brand)
"""
    # OpenVINO's telemetry stays quiet where CI is set, and keeps its state under HOME.
    env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    command = [sys.executable, "-c", program, WeightsFolder.at(None).root, samples[0]]
    assert subprocess.check_output(command, env=env, text=True) == "samsung\n"
    assert not list(tmp_path.iterdir())


def test_a_model_that_cannot_be_fetched_says_so(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.delenv("HF_HUB_CACHE", raising=False)
    with pytest.raises(ModelError, match="cannot be downloaded"):
        Recognizer(weights_dir=tmp_path)


def test_untrained_accuracy_on_real_photos(recognizer):
    report = evaluate(real_data("photos/test"), recognizer, thorough=False).report
    assert report.accuracy >= 0.95
    assert report.decisions["retake"] < 0.01
