"""Finds the objects in a photo, tile by tile."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torchvision.ops import batched_nms

from phonebrand.detector.design import Design
from phonebrand.detector.found import Found
from phonebrand.detector.framing import Tile
from phonebrand.detector.geometry import clipped
from phonebrand.detector.network import Network, choose_device
from phonebrand.learned import Arrays
from phonebrand.photo import Photo, Pixels, Source, decode
from phonebrand.runtime import Device

SURE = 0.6  # the paper's threshold
_SAME_OBJECT = 0.5  # in IoU


@dataclass(frozen=True)
class Finder:
    design: Design
    network: Network

    @classmethod
    def of(cls, arrays: Arrays, device: Device = "auto") -> Self:
        design, weights = Design.and_weights(arrays)
        network = Network(design)
        network.load_weights(weights)
        return cls(design, network.to(choose_device(device)).eval())

    def decode(self, source: Source) -> Photo:
        return decode(source, side=self.design.framing.side)

    def find(self, photo: Photo, least_score: float = SURE) -> list[Found]:
        """Best first. Photos never share a batch, so one's boxes do not depend on another."""
        size = self.design.framing.seen_size(photo.original_size)
        picture = np.asarray(Image.fromarray(photo.pixels).resize(size, Image.Resampling.BILINEAR))
        tiles = self.design.framing.tiles(size)
        rows = torch.from_numpy(np.concatenate([self._in_tile(picture, tile) for tile in tiles]))
        rows = rows[rows[:, 4] >= least_score]
        kept = rows[batched_nms(rows[:, :4], rows[:, 4], rows[:, 5], _SAME_OBJECT)].numpy()
        boxes = kept[:, :4] * np.tile(np.divide(photo.original_size, size), 2)
        return [
            Found(label=self.design.classes[int(label) - 1], score=round(score, 4), box=box)
            for box, (score, label) in zip(
                clipped(boxes, photo.original_size).round(1).tolist(),
                kept[:, 4:].tolist(),
                strict=True,
            )
        ]

    def _in_tile(self, picture: Pixels, tile: Tile) -> NDArray[np.float32]:
        """Rows of a box in the whole picture, its score and its class."""
        left, top, right, bottom = tile.window
        with torch.inference_mode():
            [found] = self.network([self.network.as_input(picture[top:bottom, left:right])])
            rows = torch.column_stack([found["boxes"], found["scores"], found["labels"]])
        table: NDArray[np.float32] = rows.cpu().numpy()
        table[:, :4] += (left, top, left, top)
        centres = (table[:, :2] + table[:, 2:4]) / 2
        return table[((centres >= tile.core[:2]) & (centres < tile.core[2:])).all(axis=1)]
