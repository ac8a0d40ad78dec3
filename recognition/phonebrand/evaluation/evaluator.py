"""Runs a recogniser over labelled photos."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from phonebrand.errors import DataError, PhotoError
from phonebrand.evaluation.scores import Outcome, Scores, score
from phonebrand.files import display_name
from phonebrand.fingerprints import Fingerprints, copies, fingerprint
from phonebrand.labels import read_labels
from phonebrand.learned import unpack
from phonebrand.model import Model
from phonebrand.photo import decode
from phonebrand.progress import Track, silently
from phonebrand.recognizer import Recognizer
from phonebrand.verdict import Result

log = logging.getLogger(__name__)


class Report(Scores):
    model: str
    seen_in_training: list[str]  # files whose picture the model was trained on
    failures: list[Result]  # files that got no verdict, and are in none of the figures


@dataclass(frozen=True)
class Evaluation:
    report: Report
    outcomes: list[Outcome]


def evaluate(
    data: str | os.PathLike[str],
    recognizer: Recognizer,
    *,
    thorough: bool = True,
    track: Track = silently,
) -> Evaluation:
    """`data` is as for `train`. Lettering is read on every photo, as it is for a live one."""
    catalogue = recognizer.bundle.catalogue
    examples = read_labels(Path(data), catalogue)
    if unknown := sorted({example.brand for example in examples} - set(catalogue)):
        log.warning("The model has no brand %s; the right answer is `other`.", ", ".join(unknown))
    labels = {example.brand for example in examples}

    outcomes, prints, failures = [], [], []
    states = recognizer.trace([example.path for example in examples], thorough=thorough)
    for example, state in zip(track(examples, "Recognising"), states, strict=True):
        if isinstance(state, PhotoError):
            log.warning("Left out %s: %s", example.path, state)
            failures.append(Result.of(display_name(example.path), state))
        else:
            label = "other" if example.brand in unknown else example.brand
            outcomes.append(Outcome.of(example.path, label, state, labels))
            prints.append(fingerprint((decode(example.path) if state.region else state).pixels))
    if not outcomes:
        raise DataError("None of the photos can be used.")

    seen = [display_name(outcomes[at].path) for at in _seen(np.array(prints), recognizer.model)]
    if seen:
        log.warning(
            "%d of these %d photos were in the training set, so the figures are too high. "
            "One is %s.",
            *(len(seen), len(outcomes), seen[0]),
        )
    report = Report(
        **dict(score(outcomes)),
        model=recognizer.bundle.version,
        seen_in_training=seen,
        failures=failures,
    )
    return Evaluation(report, outcomes)


def _seen(prints: Fingerprints, model: Model) -> list[int]:
    if not model.training:
        return []
    trained = unpack(model.files[model.training.fingerprints])["fingerprints"]
    return [place for place, found in enumerate(copies(prints, trained)) if found]
