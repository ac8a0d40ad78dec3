"""PP-OCRv6's text reader."""

from phonebrand.bundle import Bundle, Step
from phonebrand.pretrained.ppocr import alphabet, as_input, network_file
from phonebrand.read.crops import WIDEST
from phonebrand.read.reader import Reader
from phonebrand.stage import Resources

_HEIGHT = 48
_BATCHES = ((16, 3, _HEIGHT, 160), (8, 3, _HEIGHT, 320), (4, 3, _HEIGHT, WIDEST))


class Model(Reader):
    def __init__(self, step: Step, bundle: Bundle, resources: Resources) -> None:
        assert step.weights
        file = network_file(step.weights, resources.weights)
        network = resources.network(file, batches=_BATCHES)
        super().__init__(
            lambda crops: network(map(as_input, crops)), alphabet(file), _HEIGHT, bundle
        )
