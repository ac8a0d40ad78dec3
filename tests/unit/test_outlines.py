import cv2
import numpy as np
import pytest
from rapidocr.ch_ppocr_det.utils import DBPostProcess

from phonebrand.detect.outlines import outlines


def scores_of(*lines):
    scores = np.zeros((320, 480), np.float32)
    for *rectangle, score in lines:
        cv2.fillPoly(scores, [cv2.boxPoints(rectangle).astype(np.int32)], score)
    return scores


@pytest.mark.parametrize("angle", [0, 17, 60, 90])
def test_boxes_are_those_that_rapidocr_finds(angle):
    scores = scores_of(((240, 160), (120, 14), angle, 0.9), ((20, 8), (60, 12), angle, 0.6))
    theirs = DBPostProcess(thresh=0.2, box_thresh=0.4, unclip_ratio=1.6, use_dilation=True)
    expected, _ = theirs(scores[None, None], (480, 720))
    assert len(expected) == 2
    assert np.array(outlines(scores, 720, 480)) == pytest.approx(expected, abs=1)


def test_faint_lines_and_specks_are_left_out():
    scores = scores_of(((240, 160), (120, 14), 0, 0.3), ((50, 50), (40, 1), 0, 1))
    assert outlines(scores, 480, 320) == []
