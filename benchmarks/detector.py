"""The detector: its anchors, their worth against the standard ones, `locate`, and its speed."""

import json
import statistics
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from operator import itemgetter
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torchvision.models.detection import fasterrcnn_resnet50_fpn
from torchvision.transforms.functional import to_tensor

from benchmarks.common import arguments, command_seconds, print_table, run_command, seconds
from benchmarks.wide_frames import write_wide
from phonebrand import Model, Recognizer, evaluate
from phonebrand.detector.finder import Finder
from phonebrand.detector.model import Detector
from phonebrand.files import search_folder
from phonebrand.labels import read_labels
from phonebrand.locate.attachment import attach
from phonebrand.overlap import cores
from phonebrand_cli.reports import percent

SETS = ("beetles", "traps", "phone-boxes")
KINDS = ("standard", "clustered")
_TIMED_PHOTOS = 10


def anchors(data: Path, work: Path) -> None:
    def row(name: str) -> list[str]:
        found = json.loads(run_command("detector", "anchors", data / name / "train", "--json"))
        fits = (f"{found['coverage'][kind]['mean_iou']:.2f}" for kind in KINDS)
        ratios, sizes = (", ".join(map(str, found[key])) for key in ("ratios", "sizes"))
        best = f"{max(found['bwp'].values()):.3f}"
        return [name, str(found["k"]), best, ratios, str(found["side"]), sizes, " → ".join(fits)]

    print_table(["set", "k", "BWP", "ratios", "side", "sizes", "mean IoU"], map(row, SETS))


def accuracy(data: Path, work: Path, seeds: int, steps: int | None) -> None:
    """Trainings get a core each, which is quicker in all than one after another on every core."""

    def scores(seed: int, name: str, kind: str) -> Any:
        folder, one_core = work / f"{name}-{kind}-{seed}", {"OMP_NUM_THREADS": "1"}
        if not folder.exists():
            options = ("--out", folder, "--anchors", kind, "--seed", seed)
            length = ("--steps", steps) if steps else ()
            run_command("detector", "train", data / name, *options, *length, env=one_core)
        return _scores(data / name, folder, one_core)

    with ThreadPoolExecutor(cores()) as pool:
        runs = {run: pool.submit(scores, *run) for run in product(range(seeds), SETS, KINDS)}

    def spread(name: str, kind: str, measure: str) -> str:
        values = [100 * runs[seed, name, kind].result()[measure] for seed in range(seeds)]
        extremes = f" ({min(values):.1f} to {max(values):.1f})" if seeds > 1 else ""
        return f"{statistics.mean(values):.1f}{extremes}"

    columns = list(product(("ap50", "ap"), KINDS))
    print_table(
        ["set", *(f"{measure.upper()}, {kind}" for measure, kind in columns)],
        ([name, *(spread(name, kind, measure) for measure, kind in columns)] for name in SETS),
    )


def locate(data: Path, work: Path, part: str = "photos/test") -> None:
    plain = Model.named(None, None)
    located = attach(Detector.load(work / "phone-boxes-clustered-0"), plain)
    wide = work / f"wide-{part.replace('/', '-')}"
    if not wide.exists():
        write_wide(read_labels(data / part, plain.bundle.catalogue), wide)

    def rows() -> Iterator[list[str]]:
        for model, mark in ((plain, "no"), (located, "yes")):
            recognizer = Recognizer(model)
            for photos, name in ((wide, "wide frames"), (data / part, "as taken")):
                report = evaluate(photos, recognizer, thorough=False).report
                shares = (report.accuracy, report.decisions["accept"], report.accept_precision)
                yield [name, mark, *map(percent, shares)]

    print_table(["photos", "locate", "right brand", "accepted", "precision of accept"], rows())


def speed(data: Path, work: Path) -> None:
    """From the file to its boxes. The stock network is untrained, which does not change its work:
    it refines 1,000 proposals whatever their scores."""
    stock = fasterrcnn_resnet50_fpn(weights=None, weights_backbone=None, num_classes=2).eval()

    def with_stock(path: Path) -> None:
        with torch.inference_mode():
            stock([to_tensor(Image.open(path).convert("RGB"))])

    def row(name: str) -> list[str]:
        finder = Finder.of(Detector.load(work / f"{name}-clustered-0").arrays, "cpu")
        photos = search_folder(data / name / "test")[:_TIMED_PHOTOS]
        ways: list[Callable[[Path], object]] = [lambda p: finder.find(finder.decode(p)), with_stock]
        times = [[seconds(partial(way, path)) for way in ways] for path in [photos[0], *photos]]
        ours, theirs = map(statistics.median, zip(*times[1:], strict=True))
        return [name, f"{1000 * ours:,.0f}", f"{1000 * theirs:,.0f}", f"{theirs / ours:.1f}"]

    print_table(["set", "ms a photo", "stock ResNet-50", "times faster"], map(row, SETS))


def training_time(data: Path, work: Path) -> None:
    folder = work / "beetles-timed"
    taken = command_seconds("detector", "train", data / "beetles", "--out", folder)
    ap50, ap = map(percent, itemgetter("ap50", "ap")(_scores(data / "beetles", folder)))
    print(f"beetles, default settings: {taken:.0f} s, AP50 {ap50}, AP {ap}")


def _scores(data: Path, model: Path, env: dict[str, str] | None = None) -> Any:
    return json.loads(
        run_command("detector", "evaluate", data, "--model", model, "--json", env=env)
    )


def main() -> None:
    parts = ("anchors", "accuracy", "locate", "speed", "training-time")
    parser = arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int, help="of each training that is compared")
    parser.add_argument("--work", type=Path, help="keeps the detectors, for a later run to reuse")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    runs: list[Callable[[Path, Path], None]] = [
        anchors,
        partial(accuracy, seeds=options.seeds, steps=options.steps),
        locate,
        speed,
        training_time,
    ]
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.work or Path(scratch)) / f"{options.steps or 'default'}-steps"
        for part, run in zip(parts, runs, strict=True):
            if part in options.only:
                run(options.data, work)


if __name__ == "__main__":
    main()
