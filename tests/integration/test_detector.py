"""A real detector, trained on drawn trays, through the commands and as the `locate` stage."""

import io
import json
import shutil
from unittest.mock import Mock, patch

import numpy as np
import pytest
from PIL import Image

import phonebrand
from phonebrand import Model, ModelError, Recognizer
from phonebrand.detector.labels import read_boxes
from phonebrand.detector.learner import Learner
from phonebrand.detector.model import Detector
from phonebrand.detector.trainer import train
from phonebrand.locate.attachment import attach
from phonebrand.stage import Resources
from phonebrand_cli import recipe
from phonebrand_workers.leases import Leases
from phonebrand_workers.models import Models
from phonebrand_workers.runner import Runner
from tests.support import toy
from tests.support.boxes import tray, write_trays
from tests.support.pictures import encoded
from tests.support.processes import json_lines, run, run_here
from tests.support.stepping import messages

PHONE, OTHER_PHONE, COIN = (1500, 500, 900), (300, 700, 900), (300, 200, 420)


@pytest.fixture(scope="module")
def trays(tmp_path_factory):
    return write_trays(tmp_path_factory.mktemp("detector") / "trays", 20)


@pytest.fixture(scope="module")
def detector(trays):
    folder = trays.with_name("model")
    with patch("phonebrand.detector.framing._LEAST_SIDE", 192):  # for speed
        run_here("detector", "train", trays, "--out", folder, "--steps", 80)
    return folder


@pytest.fixture(scope="module")
def located(detector, recognizer):
    model = attach(Detector.load(detector), recognizer.model)
    return Recognizer(model, resources=recognizer.resources)


def test_anchors_are_reported_and_plotted(trays, tmp_path):
    [report] = json_lines(run_here("detector", "anchors", trays, "--json", "--out", tmp_path))
    assert report["k"] == 2
    assert report["ratios"] == pytest.approx([1, 2.146], abs=0.01)
    assert report["coverage"]["clustered"]["mean_iou"] > report["coverage"]["standard"]["mean_iou"]
    assert {path.name for path in tmp_path.iterdir()} == {"anchors.png", "bwp.png"}


def test_it_finds_both_classes_in_photos_that_training_left_aside(trays, detector, tmp_path):
    arguments = ("--model", detector, "--json", "--out", tmp_path)
    [scores] = json_lines(run_here("detector", "evaluate", trays, *arguments))
    assert (scores["photos"], list(scores["classes"])) == (4, ["coin", "phone"])
    assert scores["ap50"] > 0.9 > scores["ap"] > 0.3
    assert (tmp_path / "precision-recall.png").exists()
    assert {path.name for path in trays.parent.iterdir()} == {"trays", "model"}  # no checkpoint


def test_predict_gives_upright_boxes_and_survives_a_bad_file_and_a_strip(detector, tmp_path):
    picture, boxes = tray([PHONE], [COIN])
    exif = Image.Exif()
    exif[0x0112] = 6
    (photos := tmp_path / "photos").mkdir()
    (photos / "a.jpg").write_bytes(b"notes")
    Image.new("RGB", (900, 12)).save(photos / "a.png")
    picture.transpose(Image.Transpose.ROTATE_90).save(photos / "b.jpg", exif=exif)
    completed = run("detector", "predict", photos, "--model", detector, "--json", "--out", tmp_path)
    bad, _, good = json_lines(completed)
    assert (completed.returncode, bad["error"]["code"]) == (1, "not_an_image")
    assert good["counts"] == {"phone": 1, "coin": 1}
    assert "leaked" not in completed.stderr
    for each in good["boxes"]:
        assert each["box"] == pytest.approx(boxes[each["label"]][0], abs=130)
    assert Image.open(tmp_path / "b.jpg.boxes.jpg").size == (1024, 768)


def test_a_resumed_training_ends_as_an_unbroken_one(trays, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("phonebrand.detector.trainer._LEAST_ROUND", 1)
    options = {"data": read_boxes(trays), "anchors": "standard", "steps": 2}
    train(**options, checkpoint=tmp_path / "unbroken")

    def saving_and_stopping(learner, file, save=Learner.save):
        save(learner, file)
        raise KeyboardInterrupt

    with patch.object(Learner, "save", saving_and_stopping), pytest.raises(KeyboardInterrupt):
        train(**options, checkpoint=tmp_path / "resumed")
    train(**options, checkpoint=tmp_path / "resumed")
    assert "Going on from step 1 of 2" in caplog.text
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "unbroken").read_bytes()


def test_a_folder_of_the_wrong_kind_or_a_damaged_one_is_named(detector, located, tmp_path):
    located.model.save(tmp_path / "recogniser")
    with pytest.raises(ModelError, match="holds a recogniser, and this needs a detector"):
        Detector.load(tmp_path / "recogniser")
    with pytest.raises(ModelError, match="holds a detector, and this needs a recogniser"):
        Model.load(detector)
    with pytest.raises(ModelError, match="holds a detector"):
        located.model.save(detector)
    damaged = shutil.copytree(detector, tmp_path / "damaged")
    (damaged / "network.safetensors").write_bytes(b"")
    with pytest.raises(ModelError, match="does not match its checksum"):
        Detector.load(damaged)


def test_the_phone_is_cut_from_the_full_size_photo(located):
    picture, boxes = tray([PHONE], [COIN])
    [state] = located.trace([io.BytesIO(encoded(picture))], thorough=True)
    verdict, (left, top, right, bottom) = state.verdict, state.verdict.region
    assert (verdict.brand, verdict.decision) == ("nokia", "accept")
    assert np.all(np.subtract(verdict.region, boxes["phone"][0]) * (-1, -1, 1, 1) > 0)
    assert right - left < 1400
    assert len(state.pixels) >= min(1000, bottom - top)
    [word] = [text for text in verdict.text if text.brand]
    assert np.mean(word.box, axis=0) == pytest.approx((1711, 1175), abs=15)


def test_no_box_leaves_the_frame_whole_and_two_phones_need_a_person(located):
    empty, two = located.recognize([tray()[0], tray([PHONE, OTHER_PHONE])[0]])
    assert (empty.region, empty.decision) == (None, "retake")
    assert (two.decision, two.reason) == ("review", "several_phones")


@pytest.mark.parametrize("is_copy_lost", [False, True])
def test_workers_see_the_library_s_crop(fleet, located, monkeypatch, is_copy_lost):
    model = Model(
        toy.BUNDLE.having(route=[located.bundle.route[0], *toy.BUNDLE.route]), located.model.files
    )
    fleet.registry.push(model)
    resources, seen = Resources(), []
    resources.model_file = fleet.registry.file
    models = Models(model.bundle.stages, resources)
    models.load(model.bundle)
    run_step = Runner(fleet, models, Leases(fleet.ledger, 60)).run_step
    monkeypatch.setattr(toy.Embed, "__call__", lambda _, states: seen.extend(states) or states)

    photo = encoded(tray([PHONE])[0])
    job = toy.accept(fleet, photo, model=model.bundle.version)
    assert messages(fleet, "locate") == [[job.id]]
    run_step(0, [job.id])
    if is_copy_lost:
        fleet.archive.delete_working_copy(job.id)
    run_step(1, [job.id])
    [alone] = located.trace([photo])
    assert seen[0].region == alone.region is not None
    assert np.array_equal(seen[0].pixels, alone.pixels)


def test_retraining_keeps_the_detector_and_learns_from_its_crops(located, tmp_path, monkeypatch):
    for number in range(2):
        (folder := tmp_path / "photos" / "nokia").mkdir(parents=True, exist_ok=True)
        tray([(PHONE, OTHER_PHONE)[number]], [COIN] * (1 - number))[0].save(
            folder / f"{number}.jpg"
        )
    monkeypatch.setattr("phonebrand.training.default.fit", Mock(side_effect=KeyboardInterrupt))
    options = recipe.options_of(located.model, located.bundle.catalogue, tmp_path)
    with pytest.raises(KeyboardInterrupt):  # the embedding is other tests' matter
        phonebrand.train(tmp_path / "photos", **options)
    lesson = phonebrand.training.default.fit.call_args.args[0]
    assert lesson.bundle.route[0] == located.bundle.route[0]
    for sample in lesson.dataset.samples:
        [served] = located.trace([sample.path])
        assert served.region
        assert np.array_equal(sample.start().pixels, served.pixels)


def test_a_fleet_gives_the_library_s_verdict(detector, located, tmp_path):
    attached = run_here("detector", "attach", detector, "--out", tmp_path / "model")
    assert attached.stdout.strip() == located.bundle.version
    tray([PHONE])[0].save(tmp_path / "wide.jpg")
    [job] = json_lines(run("demo", tmp_path / "wide.jpg", "--model", tmp_path / "model", "--json"))
    assert job["verdict"] == json.loads(located.recognize(tmp_path / "wide.jpg").model_dump_json())
