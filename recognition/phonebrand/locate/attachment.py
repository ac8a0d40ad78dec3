"""Puts a detector at the start of a recogniser's route."""

from collections.abc import Sequence
from dataclasses import replace

from phonebrand.bundle import Step
from phonebrand.detector.design import Design
from phonebrand.detector.model import Detector
from phonebrand.errors import ModelError
from phonebrand.learned import checksum, unpack
from phonebrand.model import Model


def attach(detector: Detector | bytes, model: Model) -> Model:
    """A new version, in which `detector` replaces any that `model` had.

    Bytes are the file of another model's `locate` step.
    """
    file = detector if isinstance(detector, bytes) else detector.network_file
    phone_class(Design.and_weights(unpack(file))[0].classes)
    step = Step(stage="locate", model="faster_rcnn", learned=checksum(file))
    route = [step, *(step for step in model.bundle.route if step.stage != "locate")]
    files = {**model.files, checksum(file): file}
    return replace(model, bundle=model.bundle.having(route=route), files=files)


def phone_class(classes: Sequence[str]) -> str:
    phones = [name for name in classes if len(classes) == 1 or name.casefold() == "phone"]
    if not phones:
        raise ModelError(f"None of the detector's classes is named `phone`: {', '.join(classes)}.")
    return phones[0]
