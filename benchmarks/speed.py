"""Rate, latency and memory of the library and the fleet: python -m benchmarks.speed FOLDER."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import psutil

from phonebrand import Recognizer
from phonebrand.files import find_photos
from phonebrand_cli.local.fleet import temporary_fleet
from phonebrand_shared.client import Client
from phonebrand_shared.settings import Settings

_LATENCY_SAMPLES = 60
_COMMAND = [sys.executable, "-m", "phonebrand_cli"]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def latency(recognise: Callable[[Path], object], photos: Sequence[Path]) -> str:
    sample = photos[:: max(1, len(photos) // _LATENCY_SAMPLES)]
    times = [1000 * seconds(partial(recognise, photo)) for photo in sample]
    return (
        f"p50 {statistics.median(times):.0f} ms, p95 {statistics.quantiles(times, n=20)[-1]:.0f} ms"
    )


def memory(processes: Sequence[psutil.Process]) -> str:
    """Proportional set size, which counts shared pages once."""
    return f"{sum(process.memory_full_info().pss for process in processes) / 1e9:.2f} GB"


def command_seconds(*arguments: object, env: dict[str, str] | None = None) -> float:
    command = [*_COMMAND, *map(str, arguments)]
    variables = os.environ | (env or {})
    return seconds(lambda: subprocess.run(command, env=variables, check=True, capture_output=True))


def measure_fleet(folder: Path, photos: Sequence[Path], single_worker: bool) -> None:
    with (
        temporary_fleet(Settings.load(), single_worker=single_worker) as fleet,
        Client(fleet.url, key := fleet.key_file.read_text()) as client,
    ):
        env = {"PHONEBRAND_URL": fleet.url, "PHONEBRAND_API_KEY": key}
        print(
            "fleet, " + ("one worker" if single_worker else "a worker for each stage"),
            f"{len(photos) / command_seconds('submit', '--wait', folder, env=env):.1f} photos/s",
            latency(lambda photo: client.wait(client.submit(photo, wait=10)), photos),
            memory(psutil.Process().children(recursive=True)),
            sep=" | ",
        )


def measure_library(folder: Path, photos: Sequence[Path]) -> None:
    recognizer = Recognizer()
    print(
        "library",
        f"{len(photos) / seconds(lambda: recognizer.recognize(photos)):.1f} photos/s",
        latency(lambda photo: recognizer.recognize(photo, thorough=True), photos),
        memory([psutil.Process()]),
        sep=" | ",
    )
    print(
        f"recognize, the folder | {len(photos) / command_seconds('recognize', folder):.1f} photos/s"
    )
    print(f"recognize, one photo | {command_seconds('recognize', photos[0]):.2f} s")
    print(f"--help | {command_seconds('--help'):.2f} s")


def main() -> None:
    folder = Path(sys.argv[1])
    photos = find_photos([folder])
    for single_worker in (False, True):
        measure_fleet(folder, photos, single_worker)
    measure_library(folder, photos)


if __name__ == "__main__":
    main()
