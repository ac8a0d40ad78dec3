"""From labelled boxes to a detector."""

from pathlib import Path
from typing import Literal

import numpy as np
import torch

from phonebrand.detector.crops import BATCH, Crops
from phonebrand.detector.design import Design
from phonebrand.detector.finder import Finder
from phonebrand.detector.labels import LabelledBoxes, Scene
from phonebrand.detector.learner import Learner
from phonebrand.detector.model import Detector, Training
from phonebrand.detector.network import BACKBONE, Network, choose_device, pretrained_trunk
from phonebrand.detector.scoring import measure
from phonebrand.detector.splits import digest, for_training
from phonebrand.detector.survey import Survey
from phonebrand.learned import checksum, prefixed, under
from phonebrand.overlap import overlapped
from phonebrand.progress import Track, silently
from phonebrand.stage import Resources

AnchorKind = Literal["clustered", "standard"]

_LEAST_STEPS = 800
_EPOCHS = 12
_VALIDATIONS = 8
_LEAST_ROUND = 20  # steps


def train(
    data: LabelledBoxes,
    *,
    anchors: AnchorKind = "clustered",
    steps: int | None = None,
    seed: int = 0,
    checkpoint: Path | None = None,
    resources: Resources | None = None,
    track: Track = silently,
) -> Detector:
    """Goes on from the file `checkpoint`, if that was written with the same data and settings."""
    resources = resources or Resources()
    taught, held_out = for_training(data.scenes)
    survey = Survey.of(taught)
    classes = tuple(sorted({label for scene in taught for label in scene.labels}))
    design = Design(classes=classes, framing=survey.framing, anchors=survey.anchors[anchors])
    steps = steps or max(_LEAST_STEPS, _EPOCHS * len(taught) // BATCH)
    seen = [digest(scene) for scene in taught + held_out]

    torch.manual_seed(seed)
    network = Network(design, pretrained_trunk(resources.weights))
    labels = [(scene.labels, scene.boxes.tolist()) for scene in taught + held_out]
    plan = checksum(repr((design, steps, seed, seen, labels)).encode())
    learner = Learner(network.to(choose_device(resources.device)), steps, seed, plan)
    if checkpoint and checkpoint.exists():
        learner.resume(checkpoint)

    crops, length = Crops(taught, design, seed), max(_LEAST_ROUND, steps // _VALIDATIONS)
    while learner.step < steps:
        ahead = range(learner.step, min(steps, learner.step + length))
        for batch in overlapped(crops.batch, track(ahead, _heading(learner, ahead, steps)), 1):
            learner.learn(batch)
        _validate(learner, design, held_out)
        if checkpoint:
            learner.save(checkpoint)

    ap50, ap = learner.best["scores"].tolist()
    training = Training(
        photos=len(taught),
        validation_photos=len(held_out),
        anchors=anchors,
        steps=steps,
        best_step=int(learner.best["step"]),
        seed=seed,
        validation={"ap50": ap50, "ap": ap},
    )
    return Detector.of(design, under("weights", learner.best), BACKBONE.name, training, seen)


def _validate(learner: Learner, design: Design, held_out: list[Scene]) -> None:
    """By COCO's AP, since AP50 soon stops telling checkpoints apart. Of equals, the later wins."""
    scores = measure(Finder(design, learner.network.eval()), held_out)
    if not learner.best or scores.ap >= learner.best["scores"][1]:
        learner.best = prefixed("weights", learner.network.weights()) | {
            "step": np.array(learner.step),
            "scores": np.array([scores.ap50, scores.ap]),
        }


def _heading(learner: Learner, ahead: range, steps: int) -> str:
    heading = f"Training to step {ahead.stop} of {steps}"
    if not learner.best:
        return heading
    return "{}; best AP50 {:.1%}, AP {:.1%}".format(heading, *learner.best["scores"])
