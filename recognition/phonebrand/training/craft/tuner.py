"""The training loop."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save

from phonebrand.errors import DataError, ModelError, PhotoError
from phonebrand.photo import Pixels, decode
from phonebrand.presets import CRAFT
from phonebrand.pretrained.easyocr import source_of
from phonebrand.pretrained.easyocr_converter import published_craft
from phonebrand.progress import Track, silently
from phonebrand.stage import Resources
from phonebrand.state import Floats
from phonebrand.training.craft.icdar import Word, read_words
from phonebrand.training.craft.pages import Page, cut_page, draw_page
from phonebrand.training.craft.targets import Targets, targets_of

_LEARNING_RATE = 1e-4
_PHOTOS_AT_ONCE = 3  # beside one drawn page
_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT = 32

log = logging.getLogger(__name__)


class Tuner:
    def __init__(self, resources: Resources) -> None:
        if resources.device == "cuda" and not torch.cuda.is_available():
            raise ModelError("No CUDA device is usable.")
        self._device = "cuda" if resources.device != "cpu" and torch.cuda.is_available() else "cpu"
        # It stays in evaluation mode, since so small a batch would spoil its normalisation.
        self.craft = published_craft(*source_of(CRAFT, resources)).to(self._device).eval()
        # VGG's own layers stay as they are: a few hundred words could only make them forget.
        self.craft.network.basenet.requires_grad_(False)
        self._optimiser = torch.optim.Adam(self.craft.parameters(), _LEARNING_RATE)

    def targets(self, pages: Sequence[Page]) -> list[Targets]:
        return [targets_of(page.pixels, page.words, self._region_map) for page in pages]

    def learn(self, pages: Sequence[Page]) -> None:
        self._optimiser.zero_grad()
        self._loss(pages, self.targets(pages)).backward()
        self._optimiser.step()

    def loss(self, pages: Sequence[Page], targets: Sequence[Targets]) -> float:
        with torch.no_grad():
            each = [self._loss([page], [aim]) for page, aim in zip(pages, targets, strict=True)]
        return float(sum(each) / len(each))

    def _loss(self, pages: Sequence[Page], targets: Sequence[Targets]) -> Any:
        maps = self.craft(self._tensor([page.pixels for page in pages]))
        errors = (maps - self._tensor([aim.maps for aim in targets])).square().sum(dim=-1)
        return (self._tensor([aim.weights for aim in targets]) * errors).mean()

    def _region_map(self, pixels: Pixels) -> Floats:
        with torch.no_grad():
            region: Floats = self.craft(self._tensor([pixels]))[0, ..., 0].cpu().numpy()
        return region

    def _tensor(self, arrays: Sequence[Any]) -> Any:
        return torch.from_numpy(np.stack(arrays)).to(self._device)


@dataclass(frozen=True)
class Tuned:
    weights: bytes  # a safetensors file
    loss_before: float  # on photos that were held out
    loss_after: float


def tune_craft(
    data: Path, resources: Resources, *, steps: int, seed: int = 0, track: Track = silently
) -> Tuned:
    random = np.random.default_rng(seed)
    labelled = _readable(read_words(data), track)
    if len(labelled) < 2 or not any(word.length for _, words in labelled for word in words):
        raise DataError(f"{data} needs two labelled photos or more, with some legible words.")
    labelled = [labelled[place] for place in random.permutation(len(labelled))]
    held = int(np.clip(_HELD_OUT_SHARE * len(labelled), 1, _MOST_HELD_OUT))

    tuner = Tuner(resources)
    unseen = [cut_page(*photo, random) for photo in labelled[:held] for _ in range(4)]
    aims = tuner.targets(unseen)  # fixed now, so that the two losses can be compared
    before = tuner.loss(unseen, aims)
    for _ in track(range(steps), "Tuning CRAFT"):
        chosen = random.integers(held, len(labelled), _PHOTOS_AT_ONCE)
        pages = [cut_page(path, words, random) for path, words in (labelled[n] for n in chosen)]
        tuner.learn([*pages, draw_page(random)])
    return Tuned(save(tuner.craft.state_dict()), before, tuner.loss(unseen, aims))


def _readable(labelled: dict[Path, list[Word]], track: Track) -> list[tuple[Path, list[Word]]]:
    readable = []
    for path, words in track(list(labelled.items()), "Checking photos"):
        try:
            decode(path)
            readable.append((path, words))
        except PhotoError as error:
            log.warning("Left out %s: %s", path, error)
    return readable
