"""EasyOCR's text reader: convolutions, a BiLSTM and CTC."""

import cv2
import numpy as np

from phonebrand.bundle import Bundle, Step
from phonebrand.photo import Pixels
from phonebrand.pretrained.easyocr import READER_HEIGHT, reader_network
from phonebrand.read.reader import Reader
from phonebrand.stage import Resources


class Model(Reader):
    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        assert step.weights
        file, alphabet = reader_network(step.weights, resources)
        network = resources.network(file)
        super().__init__(lambda crops: network(map(_grey, crops)), alphabet, READER_HEIGHT, bundle)


def _grey(crop: Pixels) -> Pixels:
    """At full contrast, since a brand is often printed tone on tone."""
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.normalize(grey, grey, 0, 255, cv2.NORM_MINMAX), np.uint8)
