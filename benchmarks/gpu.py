"""Checks a GPU's verdicts against the CPU's, and times it beside a plain script on that card."""

import statistics
import sys
from functools import partial
from itertools import batched
from pathlib import Path

from benchmarks import scripts
from benchmarks.common import arguments, run_command, seconds
from benchmarks.race import Runner, one_by_one, race
from phonebrand import Recognizer
from phonebrand.labels import read_labels
from phonebrand.overlap import overlapped
from phonebrand.recognizer import CHUNKS_AT_ONCE
from phonebrand.runtime.onnx import OnnxRuntime
from phonebrand.stage import Resources
from phonebrand.state import PhotoState
from phonebrand.verdict import Result
from phonebrand_cli.reports import percent

_LEAST_AGREEMENT = 0.9  # a photo near a threshold may fall on either side of it
_SCRIPT_EVERY = 6
_REPEATS = 10  # a GPU is through the set before its pipeline has filled


def on_the_cpu(photos: list[Path], model: Path | None) -> Runner:
    """In another process, since TensorFlow keeps to the device that it starts on."""
    options = ["--model", model] if model else []
    printed = run_command(
        "recognize", "--json", *options, *photos, env={"PHONEBRAND_DEVICE": "cpu"}
    )
    verdicts = [Result.model_validate_json(line).verdict for line in printed.splitlines()]
    return Runner(list, verdicts=dict(zip(photos, verdicts, strict=True)))


def embed_rate(recognizer: Recognizer, photos: list[Path]) -> float:
    """Of the first `embed` step alone, at full size, on photos that are already decoded."""
    stage = recognizer.stages[recognizer.bundle.route.index(recognizer.bundle.step("embed"))]
    traced = recognizer.trace(photos, thorough=True)
    states = [state for state in traced if isinstance(state, PhotoState)]
    batches = batched(states, recognizer.resources.runtime.chunk)
    return len(states) / seconds(lambda: list(overlapped(stage, batches, CHUNKS_AT_ONCE)))


def live_milliseconds(recognizer: Recognizer, photos: list[Path]) -> float:
    alone = partial(recognizer.recognize, thorough=True)
    return 1000 * statistics.median(seconds(partial(alone, photo)) for photo in photos)


def main() -> int:
    parser = arguments(__doc__)
    parser.add_argument("--model", type=Path, help="a trained model, of either preset")
    parser.add_argument("--rehearse", action="store_true", help="the same code on a CPU, in brief")
    options = parser.parse_args()
    resources = Resources(device="cpu" if options.rehearse else "cuda")
    if options.rehearse:
        resources.runtime = OnnxRuntime("CPUExecutionProvider", most_values=1)
    recognizer = Recognizer(options.model, resources=resources)
    examples = read_labels(options.data / "photos/test", recognizer.bundle.catalogue)
    examples = examples[:: 20 if options.rehearse else 1]
    photos = [example.path for example in examples]

    product = Runner(recognizer.stream)
    script = one_by_one(scripts.on_transformers(resources, resources.device), _SCRIPT_EVERY)
    race({"phonebrand": product, "transformers and RapidOCR": script}, examples)
    many = photos * (1 if options.rehearse else _REPEATS)
    rate = len(many) / seconds(lambda: recognizer.recognize(many))
    print(f"A list of {len(many):,}: {rate:.0f} photos a second")
    print(f"`embed` alone: {embed_rate(recognizer, many):.0f} photos a second")
    print(f"One thorough photo: {live_milliseconds(recognizer, photos[::_SCRIPT_EVERY]):.0f} ms")
    agreement = product.agreement(on_the_cpu(photos, options.model))
    print(f"The same brand and decision as on the CPU: {percent(agreement)}")
    return int(agreement < _LEAST_AGREEMENT)


if __name__ == "__main__":
    sys.exit(main())
