import shutil

import numpy as np
import pytest
from PIL import Image

from phonebrand import DataError
from phonebrand.boxes import cut, rectangle
from phonebrand.brands import load_catalogue
from phonebrand.fingerprints import copies, fingerprint
from phonebrand.labels import read_labels
from phonebrand.progress import silently
from phonebrand.samples import draw_phone
from phonebrand.training.dataset import screen
from phonebrand.training.views import views_of
from tests.support.pictures import phone_of, write_labelled


def screened(folder):
    return screen(read_labels(folder, load_catalogue()), silently)


def test_bad_files_and_conflicting_copies_are_reported_and_left_out(tmp_path, caplog):
    write_labelled(tmp_path, range(3), ["nokia", "oppo"])
    (tmp_path / "nokia" / "empty.jpg").touch()
    phone_of("oppo", 0).reduce(2).save(tmp_path / "nokia" / "smaller.jpg", quality=80)
    dataset = screened(tmp_path)
    assert (sorted(dataset.labels), dataset.left_out) == (["nokia"] * 3 + ["oppo"] * 2, 3)
    unreadable, conflict = caplog.messages
    assert "empty.jpg" in unreadable
    assert "smaller.jpg (nokia)" in conflict
    assert "0.png (oppo)" in conflict


def test_copies_share_a_group_and_names_do_not_matter(tmp_path):
    write_labelled(tmp_path, range(2), ["nokia"])
    phone_of("nokia", 0).save(tmp_path / "nokia" / "again.jpg")
    before = screened(tmp_path)
    assert sorted(np.unique(before.groups, return_counts=True)[1]) == [1, 2]
    shutil.copy(tmp_path / "nokia" / "1.png", tmp_path / "nokia" / "identical.png")
    (tmp_path / "nokia" / "0.png").rename(tmp_path / "nokia" / "z.png")
    after = screened(tmp_path)
    assert [each.digest for each in after.samples] == [each.digest for each in before.samples]


def test_a_turned_copy_is_a_copy_and_another_word_is_not():
    sony = draw_phone("SONY")
    others = [sony.transpose(turn) for turn in Image.Transpose] + [draw_phone("OPPO")]
    prints = np.array([fingerprint(np.asarray(each)) for each in [sony, *others]])
    assert copies(prints[:1], prints[1:]) == [set(range(7))]


def test_one_picture_cannot_teach_a_brand(tmp_path):
    with pytest.raises(DataError, match="one picture of: oppo"):
        screened(write_labelled(tmp_path, [0], ["oppo"]))


def test_twelve_views_differ_and_boxes_move_with_them():
    pixels = np.zeros((200, 300, 3), np.uint8)
    pixels[70:100, 110:170] = 255
    views = list(views_of(pixels, np.random.default_rng(0)))
    assert np.array_equal(views[0].pixels, pixels)
    assert len({view.pixels.tobytes() for view in views}) == 12
    for view in views:
        [box] = view.move(rectangle(112, 72, 168, 98)[None])
        assert cut(view.pixels, box, 20, 20).mean() > 245


def test_a_brand_with_one_picture_stops_training_unless_it_may_be_left_out(tmp_path):
    write_labelled(tmp_path, range(2), ["nokia"])
    write_labelled(tmp_path, range(1), ["oppo"])
    phone_of("oppo", 0).save(tmp_path / "oppo" / "retake.jpg")
    with pytest.raises(DataError, match="only one picture of: oppo"):
        screened(tmp_path)
    dataset = screen(read_labels(tmp_path, load_catalogue()), silently, leave_out_rare=True)
    assert (dataset.brands, dataset.left_out) == (("nokia",), 2)
