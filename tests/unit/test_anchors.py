import numpy as np
import pytest

from phonebrand.detector.anchors import Anchors
from phonebrand.detector.clusters import cluster, mean_bwp
from phonebrand.detector.framing import TILE, Framing
from phonebrand.detector.labels import read_boxes
from phonebrand.detector.survey import Survey
from tests.support.boxes import scene
from tests.support.pictures import real_data


def plain_bwp(values, labels):
    def of(place):
        distances = (values - values[place]) ** 2
        is_peer = (labels == labels[place]) & (np.arange(len(values)) != place)
        if not is_peer.any():
            return 0
        w = distances[is_peer].mean()
        b = min(distances[labels == other].mean() for other in set(labels) - {labels[place]})
        return (b - w) / (b + w)

    return np.mean([of(place) for place in range(len(values))])


@pytest.mark.parametrize("k", [2, 3, 7])
def test_bwp_from_sums_is_the_plain_definition(k):
    random = np.random.default_rng(k)
    values = random.lognormal(0, 0.5, 60)
    labels = np.append(np.arange(59) % (k - 1), k - 1)  # the last cluster has one member
    assert mean_bwp(values, labels) == pytest.approx(plain_bwp(values, labels))


def around(centres, each):
    random = np.random.default_rng(0)
    return np.concatenate([random.normal(centre, 0.02, each) for centre in centres])


@pytest.mark.parametrize("each", [40, 340_000])
def test_the_paper_s_three_ratios_are_found(each):
    found = cluster(around([0.64, 0.99, 1.27], each))
    assert found.centres == pytest.approx([0.64, 0.99, 1.27], abs=0.01)


def test_a_slip_of_the_mouse_gets_no_anchor():
    assert cluster(np.append(around([0.5, 2], 80), 60)).centres == pytest.approx([0.5, 2], abs=0.01)


@pytest.mark.parametrize("ratios", [[1.5], [1.5] * 30, [1.0, 2.0]])
def test_too_few_shapes_to_cluster_give_one_ratio(ratios):
    assert cluster(np.array(ratios)).centres == [1.5]


def test_the_beetles_give_the_independently_computed_clusters():
    summary = Survey.of(read_boxes(real_data("beetles/train")).scenes).summary
    assert (summary.k, summary.ratios) == (2, (0.655, 1.649))
    assert [summary.bwp[k] for k in (2, 3, 4)] == pytest.approx([0.770, 0.683, 0.677], abs=1e-3)


def test_sizes_that_fit_nothing_are_dropped():
    shapes = np.linspace(12, 70, 200)[:, None] * (0.8, 1.25)
    anchors = Anchors.fitted([1.56], shapes)
    assert list(anchors.levels) == [4, 8]
    assert anchors.coverage(shapes).mean_iou > Anchors.standard().coverage(shapes).mean_iou + 0.1


def test_coverage_is_the_iou_of_the_best_anchor():
    coverage = Anchors(ratios=(1, 4), levels={4: (10,)}).coverage(np.array([(5, 20), (20, 20)]))
    assert (coverage.mean_iou, coverage.covered) == ((1 + 0.25) / 2, 0.5)


def test_large_photos_are_tiled_only_for_small_objects():
    large = Framing.suiting([scene([(500, 500, 3000, 4000)], size=(4000, 6000))])
    small = Framing.suiting([scene([(500, 500, 540, 540)], size=(4000, 6000))])
    assert (large.side, large.crop, small.side, small.crop) == (320, 320, 1824, 320)
    assert len(list(large.tiles(large.seen_size((4000, 6000))))) == 1
    windows = np.array([tile.window for tile in small.tiles(small.seen_size((4000, 6000)))])
    assert len(windows) == 4
    assert (windows[:, 2:] - windows[:, :2]).max() <= TILE
