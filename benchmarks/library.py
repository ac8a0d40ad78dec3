"""The library's speed: beside plain scripts, on large photos, and on ten times the photos."""

import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import scripts
from benchmarks.common import (
    TRAINING_SETS,
    announce,
    arguments,
    command_seconds,
    easyocr_dir,
    print_table,
    run_command,
    seconds,
)
from benchmarks.race import Runner, one_by_one, race
from phonebrand import Recognizer, train
from phonebrand.brands import load_catalogue
from phonebrand.labels import Example, read_labels
from phonebrand.photo import decode
from phonebrand.stage import Resources
from phonebrand_cli.reports import percent

_LARGE = {"small": (480, 640), "12 megapixels": (3000, 4000), "48 megapixels": (6000, 8000)}
_SENSOR_NOISE = 3  # an enlarged photo is smoother, and so quicker to decode, than a camera's
_REPEATS = 21


class Benchmark:
    def __init__(self, data: Path, every: int) -> None:
        self._data, self._every = data, every
        self._examples = read_labels(data / "photos/test", load_catalogue())
        self._photos = [example.path for example in self._examples]
        self._resources = Resources(device="cpu", easyocr_dir=easyocr_dir())

    def default(self) -> None:
        recognizer, slow = Recognizer(resources=self._resources), self._every
        runners = {
            "phonebrand": Runner(recognizer.stream),
            "the paper as a script": one_by_one(scripts.published_pipeline(), slow),
            "transformers and RapidOCR": one_by_one(scripts.on_transformers(self._resources), slow),
            "the same on OpenVINO": one_by_one(scripts.on_openvino(self._resources)),
        }
        race(runners, self._examples)

    def paper(self) -> None:
        source = self._data / TRAINING_SETS["photos"]
        model = train(
            source, preset="paper", backbone="vgg16", resources=self._resources, track=announce
        )
        preset = Runner(Recognizer(model, resources=self._resources).stream, self._every)
        script = one_by_one(scripts.paper_preset_script(model), self._every)
        race({"the `paper` preset": preset, "its script": script}, self._examples)
        print(f"The same brand and decision: {percent(preset.agreement(script))}\n")

    def single(self) -> None:
        recognize = Recognizer(resources=self._resources).recognize
        original = Image.open(self._photos[0]).convert("RGB")
        rows: dict[str, Callable[[], object]] = {}
        with tempfile.TemporaryDirectory() as scratch:
            for name, size in _LARGE.items():
                file = Path(scratch, f"{name}.jpg")
                _noisy(original.resize(size, Image.Resampling.BICUBIC)).save(file, quality=90)
                title = f"a JPEG of {file.stat().st_size / 1e6:.2g} MB, {name}"
                rows[title] = partial(recognize, file)
                rows[f"{title}, `thorough`"] = partial(recognize, file, thorough=True)
            for command in (["recognize", "--thorough", self._photos[0]], ["--help"]):
                rows[f"`phonebrand {command[0]}`"] = partial(run_command, *command)
            print_table(["one photo", "milliseconds"], _medians(rows))

    def scaling(self) -> None:
        examples = read_labels(self._data / TRAINING_SETS["photos"], load_catalogue())
        rows = []
        for times in (1, 10):
            with tempfile.TemporaryDirectory() as scratch:
                photos = _multiplied(examples[:: self._every], times, Path(scratch, "photos"))
                cache = {"PHONEBRAND_FEATURES_DIR": f"{scratch}/features"}
                spent = [command_seconds("train", photos, "--out", f"{scratch}/model", env=cache)]
                spent += [command_seconds("evaluate", photos, "--model", f"{scratch}/model")]
                rows.append(
                    [str(len(list(photos.glob("*/*")))), *(f"{each:.0f}" for each in spent)]
                )
        print_table(["photos", "`train`, seconds", "`evaluate`, seconds"], rows)


def _medians(rows: dict[str, Callable[[], object]]) -> Iterator[list[str]]:
    """The rows take turns, since the cores' speed drifts by more than a large photo adds."""
    rounds = [[seconds(work) for work in rows.values()] for _ in range(_REPEATS)]
    for title, *times in zip(rows, *rounds, strict=True):
        yield [title, f"{1000 * statistics.median(times):.0f}"]


def _noisy(picture: Image.Image) -> Image.Image:
    noise = np.random.default_rng(0).standard_normal((picture.height, picture.width, 1), np.float32)
    return Image.fromarray(
        (np.asarray(picture) + _SENSOR_NOISE * noise).clip(0, 255).astype(np.uint8)
    )


def _multiplied(examples: list[Example], times: int, folder: Path) -> Path:
    """Each photo that many times, cropped differently so that none counts as a copy."""
    for number, example in enumerate(examples):
        (folder / example.brand).mkdir(parents=True, exist_ok=True)
        pixels = decode(example.path).pixels
        for crop in range(times):
            picture = Image.fromarray(pixels[3 * crop :, 3 * (times - crop) :])
            picture.save(folder / example.brand / f"{number}-{crop}.jpg", quality=92)
    return folder


def main() -> None:
    parts = ["default", "paper", "single", "scaling"]
    parser = arguments(__doc__)
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    parser.add_argument("--every", type=int, default=1, help="slow rows take every Nth photo")
    options = parser.parse_args()
    benchmark = Benchmark(options.data, options.every)
    for part in options.only:
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
