"""Training, evaluating and drawing the default preset, on drawn phones."""

import json
import shutil
from unittest import TestCase

import numpy as np
import pytest
from PIL import Image

from phonebrand import Model, Recognizer, evaluate, train
from phonebrand.samples import draw_phone
from phonebrand.training import default
from phonebrand.training.features import Features
from tests.support.pictures import (
    FEW_VIEWS,
    LOOKS,
    brand_of,
    encoded,
    few_views,
    phone_of,
    write_labelled,
)
from tests.support.processes import json_lines, run, run_here


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("training")


@pytest.fixture(scope="module")
def training(home):
    """What the command logs, on five photos of a new brand, three of two others and a bad file."""
    write_labelled(home / "photos", range(5), ["zorblax"])
    write_labelled(home / "photos", [0, 2, 4], ["nokia", "oppo"])
    (home / "photos" / "oppo" / "broken.jpg").write_text("no picture")
    env = {"PHONEBRAND_FEATURES_DIR": str(home / "features")}
    with few_views():
        with TestCase().assertLogs("phonebrand", "WARNING") as logged:
            ended = run_here("train", home / "photos", "--out", home / "model", env=env)
        yield "\n".join([*logged.output, ended.stderr])


@pytest.fixture(scope="module")
def trained(training, home, recognizer):
    return Recognizer(home / "model", resources=recognizer.resources)


@pytest.fixture
def retrain(trained, home):
    def retrain(data=home / "photos", **options):
        return train(data, features_dir=home / "features", resources=trained.resources, **options)

    return retrain


def test_training_says_what_it_left_out_and_what_it_cannot_promise(training, trained, home):
    for words in ("broken.jpg", "catalogue lacks: zorblax", "cannot show that `accept` is 99%"):
        assert words in training
    manifest = json.loads((home / "model" / "manifest.json").read_text())
    assert (manifest["format"], manifest["brands"]) == (1, list(LOOKS))
    assert (manifest["training"]["folds"], manifest["training"]["left_out"]) == (3, 1)
    assert {path.suffix for path in (home / "model").iterdir()} == {".json", ".safetensors"}


def test_five_photos_teach_a_new_brand_and_the_rest_are_not_forgotten(trained, samples):
    assert trained.recognize(phone_of("zorblax", 5)).brand == "zorblax"
    verdicts = trained.recognize(samples, thorough=True)
    assert [verdict.brand for verdict in verdicts] == list(map(brand_of, samples))


def test_five_photos_of_one_brand_are_enough(retrain, trained, home, samples, tmp_path):
    shutil.copytree(home / "photos" / "zorblax", tmp_path / "zorblax")
    alone = Recognizer(retrain(tmp_path), resources=trained.resources)
    assert alone.recognize(phone_of("zorblax", 5)).brand == "zorblax"
    assert [verdict.brand for verdict in alone.recognize(samples)] == list(map(brand_of, samples))


def test_a_table_in_any_order_gives_the_same_model_from_the_cache(retrain, home, monkeypatch):
    photos = sorted((home / "photos").glob("*/*"), reverse=True)
    rows = [f"{photo.relative_to(home)};{photo.parent.name.title()}" for photo in photos]
    (home / "labels.csv").write_text("\n".join(["file;brand", *rows]))
    monkeypatch.delattr(Features, "views")
    assert retrain(home / "labels.csv") == Model.load(home / "model")


def test_no_view_of_a_held_out_photo_is_fitted_on(retrain, monkeypatch):
    fit, score, checks = default._fit_probe, default.Probe.scores, []

    def checked_scores(probe, vectors):
        # Every view of every photo that the probe was fitted on is in its memory.
        checks.append((vectors @ probe.memory.T).max(initial=0))
        return score(probe, vectors)

    def checked_fit(views, *rest):
        probe = fit(views, *rest)
        assert len(probe.memory) == FEW_VIEWS * len(views)
        return probe

    monkeypatch.setattr(default.Probe, "scores", checked_scores)
    monkeypatch.setattr(default, "_fit_probe", checked_fit)
    retrain()
    assert len(checks) >= 3 + 3
    assert max(checks) < 0.9999


def test_the_cascade_can_join_in(retrain, trained):
    forested = Recognizer(retrain(cascade=True), resources=trained.resources)
    assert forested.bundle.version != trained.bundle.version
    assert [forested.recognize(phone_of(brand, 5)).brand for brand in LOOKS] == list(LOOKS)


def test_a_lower_precision_lowers_the_threshold(retrain, trained):
    lenient = retrain(precision=0.8)
    assert lenient.training.is_precision_supported
    assert lenient.bundle.thresholds.accept < trained.bundle.thresholds.accept


def test_evaluate_reports_draws_and_knows_training_photos(trained, home, tmp_path):
    photos = write_labelled(tmp_path / "photos", [6])
    phone_of("nokia", 0).reduce(2).save(photos / "nokia" / "seen.jpg")
    draw_phone("SAMSUNG").save(photos / "oppo" / "$mislabelled$.png")
    (photos / "oppo" / "empty.png").touch()
    completed = run("evaluate", photos, "--model", home / "model", "--json", "--out", tmp_path)
    [report] = json_lines(completed)
    assert (completed.returncode, report["photos"], report["accuracy"]) == (1, 5, 0.8)
    assert report["seen_in_training"] == [str(photos / "nokia" / "seen.jpg")]
    assert "1 of these 5 photos were in the training set" in completed.stderr
    assert report["failures"][0]["error"]["code"] == "empty_file"
    assert {path.stem for path in tmp_path.glob("*.png")} == {
        "confusion-fused", "confusion-picture", "confusion-lettering",
        "reliability", "precision-coverage", "mistakes",
    }  # fmt: skip


def test_other_stands_for_every_brand_outside_the_labels(recognizer, tmp_path):
    write_labelled(tmp_path, [0], ["nokia", "oppo"])
    (tmp_path / "oppo").rename(tmp_path / "Others")
    assert evaluate(tmp_path, recognizer).report.accuracy == 1


def test_drawings_carry_no_serial_number_and_no_metadata(recognizer, tmp_path):
    exif = Image.Exif()
    exif[0x010F] = "the owner's camera"
    phone = draw_phone("NOKIA", small_print="IMEI 356938035643809")
    for folder in ("a", "b"):
        (tmp_path / "in" / folder).mkdir(parents=True)
        (tmp_path / "in" / folder / "x.jpg").write_bytes(encoded(phone, exif=exif))
    run_here("recognize", tmp_path / "in", "--draw", tmp_path / "out")
    first, _ = map(Image.open, (tmp_path / "out").rglob("*.jpg"))
    assert not first.getexif()
    number = np.asarray(first.convert("L"))[638:650, 230:380]
    assert np.ptp(number) < 30
    assert any(text.brand == "nokia" for text in recognizer.recognize(first, thorough=True).text)
