"""Where in the frame the phone is, judged by its colours and its place in the middle."""

import cv2
import numpy as np

from phonebrand.photo import Pixels
from phonebrand.state import Floats

_GRID = (75, 54)
_BACKGROUND_WEIGHT = 0.3  # not 0, since the cut can miss a part of the phone
_WINDOW = (0.9, 0.7)  # half its width and height, as shares of the frame's halves


def phone_weights(landscape: Pixels) -> Floats:
    """A coarse map that is near 1 on the phone, and falls to 0 at the frame's edge."""
    x, y = np.meshgrid(*(np.linspace(-1, 1, cells) for cells in _GRID))
    marks = np.full(x.shape, cv2.GC_BGD, np.uint8)
    marks[2:-2, 2:-2] = cv2.GC_PR_BGD
    marks[(abs(x) < 0.75) & (abs(y) < 0.5)] = cv2.GC_PR_FGD
    marks[(abs(x) < 0.33) & (abs(y) < 0.2)] = cv2.GC_FGD
    cv2.setRNGSeed(0)  # GrabCut starts from k-means
    small = cv2.resize(landscape, _GRID, interpolation=cv2.INTER_AREA)
    colours = np.zeros((2, 1, 65))
    cv2.grabCut(small, marks, (0, 0, 0, 0), colours[0], colours[1], 2, cv2.GC_INIT_WITH_MASK)

    phone = np.isin(marks, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.uint8)
    cv2.fillConvexPoly(phone, cv2.convexHull(cv2.findNonZero(phone)), 1)
    window = np.exp(-((x / _WINDOW[0]) ** 4) - (y / _WINDOW[1]) ** 4)
    return np.asarray(window * np.where(phone, 1, _BACKGROUND_WEIGHT), np.float32)
