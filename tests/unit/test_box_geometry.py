"""Properties of the lettering's turned boxes, the detector's upright ones, and its tiles."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phonebrand.boxes import cut, left_to_right, rectangle, sides, ways_to_lie
from phonebrand.detector.framing import TILE, Framing
from phonebrand.detector.geometry import areas, clipped, overlaps

SEEDED = settings(derandomize=True, deadline=None)
SIZES = st.tuples(st.integers(1, 9000), st.integers(1, 9000))
FRAMINGS = st.builds(
    Framing, side=st.integers(320, 9000), crop=st.just(320), overlap=st.integers(0, TILE // 2)
)


@st.composite
def turned_boxes(draw):
    width, height = draw(st.floats(2, 500)), draw(st.floats(2, 500))
    angle = np.radians(draw(st.integers(0, 359)))
    turn = np.array([(np.cos(angle), np.sin(angle)), (-np.sin(angle), np.cos(angle))])
    box = (rectangle(0, 0, width, height) @ turn + draw(st.floats(0, 1000))).astype(np.float32)
    return box[::-1] if draw(st.booleans()) else box  # mirrored


@st.composite
def upright_boxes(draw, low=0, high=40):
    xs, ys = (sorted(draw(st.tuples(*[st.integers(low, high)] * 2))) for _ in "xy")
    return np.array([(xs[0], ys[0], xs[1], ys[1])], float)


def painted(box):
    left, top, right, bottom = box[0].astype(int)
    canvas = np.zeros((40, 40), bool)
    canvas[top:bottom, left:right] = True
    return canvas


def corners(box):
    return sorted(box.tolist())


@SEEDED
@given(turned_boxes())
def test_left_to_right_keeps_the_box_and_turns_it_clockwise_and_forwards(box):
    ordered = left_to_right(box)
    along, across = ordered[[1, 3]] - ordered[0]
    assert corners(ordered) == corners(box)
    assert sides(ordered) == pytest.approx(sides(box), abs=0.01)
    assert along[0] * across[1] - along[1] * across[0] > 0
    assert along.max() >= np.abs(along).max() - 0.01


@SEEDED
@given(turned_boxes())
def test_lettering_may_always_run_along_the_longer_side(box):
    ways, (shorter, longer) = ways_to_lie(box), sorted(sides(box))
    assert all(corners(way) == corners(box) for way in ways)
    assert max(sides(way)[0] for way in ways) == pytest.approx(longer, abs=0.01)
    assert len(ways) == 2 or longer > 1.25 * shorter
    assert len(ways) == 1 or longer < 1.35 * shorter


@SEEDED
@given(upright_boxes().filter(areas), st.integers(0, 3))
def test_cutting_a_box_gives_its_pixels_from_its_first_corner(box, turns):
    pixels = np.random.default_rng(0).integers(0, 256, (41, 41, 3), np.uint8)
    left, top, right, bottom = box[0].astype(int)
    expected = np.rot90(pixels[top : bottom + 1, left : right + 1], turns)[:-1, :-1]
    turned = np.roll(rectangle(*box[0]), -turns, axis=0)
    assert np.array_equal(cut(pixels, turned, *expected.shape[1::-1]), expected)


@SEEDED
@given(st.lists(upright_boxes(), min_size=1, max_size=3), upright_boxes())
def test_areas_and_overlaps_are_what_counting_pixels_gives(these, that):
    assert areas(np.vstack(these)).tolist() == [painted(box).sum() for box in these]
    shared = [[(painted(box) & painted(that)).sum()] for box in these]
    assert overlaps(np.vstack(these), that).tolist() == shared


@SEEDED
@given(upright_boxes(-20, 60), st.tuples(st.integers(1, 40), st.integers(1, 40)))
def test_clipping_leaves_the_part_that_is_in_the_photo(box, size):
    photo, inside = np.array([(0, 0, *size)], float), clipped(box, size)
    assert areas(inside) == overlaps(inside, photo) == overlaps(box, photo)


@SEEDED
@given(FRAMINGS, SIZES)
def test_a_photo_is_seen_at_the_framing_s_side_in_its_own_shape(framing, size):
    seen = framing.seen_size(size)
    assert max(seen) == framing.side and min(seen) >= 1
    assert seen == pytest.approx(np.multiply(size, framing.side / max(size)), abs=1)


@SEEDED
@given(FRAMINGS, SIZES, st.data())
def test_one_tile_answers_for_a_box_and_holds_it_whole_up_to_the_overlap(framing, size, data):
    tiles = list(framing.tiles(size))
    windows = np.array([tile.window for tile in tiles])
    [extent] = np.unique(windows[:, 2:] - windows[:, :2], axis=0)
    assert extent.max() <= TILE
    assert (*windows.min(axis=0)[:2], *windows.max(axis=0)[2:]) == (0, 0, *size)

    # On a seam, where a box is likeliest to be cut.
    shape = np.minimum(size, data.draw(st.integers(0, framing.overlap)) or 0.01)
    seam = np.array(data.draw(st.sampled_from(tiles)).core[:2]) + data.draw(st.integers(-2, 2))
    centre = seam.clip(shape / 2, size - shape / 2)
    [window] = [t.window for t in tiles if all(t.core[:2] <= centre) and all(centre < t.core[2:])]
    assert all(window[:2] <= centre - shape / 2 + 0.01)
    assert all(centre + shape / 2 - 0.01 <= window[2:])
