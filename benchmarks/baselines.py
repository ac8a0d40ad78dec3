"""The methods that the paper compares itself with."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import timm
import torch
from numpy.typing import NDArray
from skimage.feature import hog
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from benchmarks.common import resources
from phonebrand.embed.backbone import landscape_frame
from phonebrand.photo import Pixels
from phonebrand.pretrained.imagenet import MEAN, SPREAD
from phonebrand.state import Floats

Labels = NDArray[np.str_]

_SIDE = 224
_SIAMESE_STEPS = 300


def hog_features(pixels: Pixels) -> Floats:
    grey = cv2.cvtColor(landscape_frame(pixels), cv2.COLOR_RGB2GRAY)
    return np.asarray(hog(grey, pixels_per_cell=(40, 40), cells_per_block=(2, 2)), np.float32)


@cache
def frozen_network(name: str) -> Callable[[Pixels], Floats]:
    """One of timm's classifiers without its last layer."""

    def export(target: Path) -> None:
        network = timm.create_model(name, pretrained=True, num_classes=0).eval()
        example = torch.zeros(1, 3, _SIDE, _SIDE)
        torch.onnx.export(network, (example,), target, external_data=False, verbose=False)

    network = resources().network(resources().weights.once(f"baseline-{name}/frozen.onnx", export))

    def features(pixels: Pixels) -> Floats:
        square = cv2.resize(landscape_frame(pixels), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        return next(network([((square - MEAN) / SPREAD).astype(np.float32).transpose(2, 0, 1)]))

    return features


def last_layer(views: Floats, labels: Labels, tests: Floats) -> Labels:
    """A softmax layer, trained on every view."""
    layer = make_pipeline(StandardScaler(), LogisticRegression(alpha=100, max_iter=300))
    answers: Labels = layer.fit(np.concatenate(views), labels.repeat(views.shape[1])).predict(tests)
    return answers


def siamese(views: Floats, labels: Labels, tests: Floats) -> Labels:
    """Twin branches with shared weights, trained by contrastive loss on a clean photo and a view.

    A test photo gets the brand of the nearest clean one.
    """
    torch.manual_seed(0)
    rows = torch.from_numpy(normalize(np.concatenate(views))).reshape(views.shape)
    same = torch.from_numpy(labels[:, None] == labels)
    head = torch.nn.Linear(views.shape[2], 128)
    optimiser = torch.optim.Adam(head.parameters(), 1e-3)

    def distances(photos: Any) -> Any:
        branches = (torch.nn.functional.normalize(head(side)) for side in (photos, rows[:, 0]))
        return torch.cdist(*branches)

    for _ in range(_SIAMESE_STEPS):
        picked = torch.randint(1, views.shape[1], (len(rows),))
        apart = distances(rows[torch.arange(len(rows)), picked])
        loss = apart[same].square().mean() + (1 - apart[~same]).relu().square().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
    answers: Labels = labels[distances(torch.from_numpy(normalize(tests))).argmin(dim=1).numpy()]
    return answers
