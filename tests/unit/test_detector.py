"""The detector's parts that need no training."""

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage

from phonebrand import DataError
from phonebrand.detector import splits
from phonebrand.detector.anchors import Anchors
from phonebrand.detector.crops import Crops
from phonebrand.detector.design import Design
from phonebrand.detector.finder import Finder
from phonebrand.detector.found import Found
from phonebrand.detector.framing import Framing
from phonebrand.detector.scoring import score
from tests.support.boxes import scene

TILED = Design(
    classes=("thing",), framing=Framing(side=3000, crop=320, overlap=64), anchors=Anchors.standard()
)


def white_squares(boxes, size):
    pixels = np.zeros((size[1], size[0], 3), np.uint8)
    for left, top, right, bottom in boxes:
        pixels[top:bottom, left:right] = 255
    return pixels


def blobs(mask):
    spans = ndimage.find_objects(ndimage.label(mask)[0])
    return [(x.start, y.start, x.stop, y.stop) for y, x in spans]


class SeesWhite:
    """In the network's place. It reports a square that a tile cuts, too."""

    as_input = staticmethod(lambda picture: picture)

    def __call__(self, pictures):
        boxes = torch.tensor(blobs(pictures[0][..., 0] > 127)).reshape(-1, 4).float()
        ones = torch.ones(len(boxes))
        return [{"boxes": boxes, "scores": ones, "labels": ones.long()}]


def test_each_object_of_a_tiled_photo_is_found_once_and_whole():
    squares = [(x, y, x + 80, y + 80) for x in range(0, 3900, 146) for y in range(0, 5900, 202)]
    finder = Finder(TILED, SeesWhite())
    found = finder.find(finder.decode(white_squares(squares, (4000, 6000))))
    assert sorted(each.box for each in found) == sorted(squares)


@pytest.mark.parametrize("framing", [TILED.framing, Framing(side=320, crop=320, overlap=64)])
def test_a_crop_s_box_follows_its_object(framing, tmp_path):
    box, size = (700, 200, 900, 300), (3000, 1500)
    pixels = white_squares([box], size)
    pixels[..., 1:] = 0
    Image.fromarray(pixels).save(tmp_path / "a.png")
    design = TILED.model_copy(update={"framing": framing})
    crops = Crops([scene([box], size=size, path=tmp_path / "a.png")], design, seed=0)
    seen = [crop for step in range(6) for crop in crops.batch(step) if len(crop.boxes)]
    assert len(seen) >= 8
    for crop in seen:
        left, top, right, bottom = crop.boxes[0]
        redness = crop.pixels[..., 0].astype(int) - crop.pixels[..., 1]
        assert redness[int(top) + 2 : int(bottom) - 1, int(left) + 2 : int(right) - 1].min() > 50


def found(box, score, label="thing"):
    return Found(label=label, score=score, box=box)


def test_average_precision_by_hand():
    truth = [scene([(0, 0, 10, 10), (50, 50, 60, 60)])]
    guesses = [
        found((0, 0, 10, 10), 0.9),
        found((20, 20, 30, 30), 0.8),
        found((50, 50, 60, 57.2), 0.7),
    ]
    scores = score(truth, [guesses])
    both, first = (51 + 50 * 2 / 3) / 101, 51 / 101  # the last box has an IoU of 0.72
    assert (scores.ap50, scores.ap) == pytest.approx((both, (both + first) / 2), abs=1e-4)
    assert score(truth, [[]]).ap50 == 0


def test_a_crowded_photo_can_score_in_full_and_a_difficult_object_is_not_missed():
    boxes = [(n, 0, n + 5, 5) for n in range(0, 2000, 10)]
    truth = [scene(boxes, ignored=[True] + [False] * 199)]
    assert score(truth, [[found(box, 0.9) for box in boxes[1:]]]).ap == 1


def scenes_in(folder, splits):
    for number in range(len(splits)):
        (folder / f"{number}.jpg").write_text(str(number))
    return [
        scene([(0, 0, 5, 5)], path=folder / f"{number}.jpg", split=split)
        for number, split in enumerate(splits)
    ]


@pytest.mark.parametrize(
    ("given", "sizes"),
    [
        ([None] * 50, (35, 5, 10)),
        (["train"] * 16 + ["test"] * 3, (14, 2, 3)),
        (["train"] * 5 + ["val"] * 4 + ["test"] * 3, (5, 4, 3)),
    ],
)
def test_each_photo_is_in_one_split(given, sizes, tmp_path):
    scenes = scenes_in(tmp_path, given)
    taught, held_out = splits.for_training(scenes)
    scored = splits.for_scoring(scenes, {splits.digest(each) for each in taught + held_out})
    assert tuple(map(len, (taught, held_out, scored))) == sizes
    assert len({each.path for each in taught + held_out + scored}) == len(scenes)


def test_one_photo_is_too_few(tmp_path):
    with pytest.raises(DataError, match="at least two"):
        splits.for_training(scenes_in(tmp_path, [None]))
