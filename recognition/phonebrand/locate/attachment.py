"""Puts a detector at the start of a recogniser's route."""

from collections.abc import Sequence
from dataclasses import replace

from phonebrand.bundle import Step
from phonebrand.detector.model import Detector
from phonebrand.errors import ModelError
from phonebrand.learned import checksum
from phonebrand.model import Model


def attach(detector: Detector, model: Model) -> Model:
    """A new version, in which `detector` replaces any that `model` had."""
    phone_class(detector.manifest.design.classes)
    file = detector.network_file
    step = Step(stage="locate", model="faster_rcnn", learned=checksum(file))
    route = [step, *(step for step in model.bundle.route if step.stage != "locate")]
    files = {**model.files, checksum(file): file}
    return replace(model, bundle=model.bundle.having(route=route), files=files)


def phone_class(classes: Sequence[str]) -> str:
    phones = [name for name in classes if len(classes) == 1 or name.casefold() == "phone"]
    if not phones:
        raise ModelError(f"None of the detector's classes is named `phone`: {', '.join(classes)}.")
    return phones[0]
