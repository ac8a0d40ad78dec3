"""Rate, latency and memory of the fleet, beside the library and LitServe, in one run."""

import argparse
import base64
import os
import signal
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx
import psutil

from benchmarks.common import command_seconds, print_table, run_command, seconds
from phonebrand import Recognizer
from phonebrand.files import find_photos
from phonebrand_cli import from_settings
from phonebrand_cli.local.fleet import temporary_fleet
from phonebrand_cli.ports import free_port
from phonebrand_shared.batches.record import BatchRequest
from phonebrand_shared.client import Client
from phonebrand_shared.settings import Settings
from phonebrand_shared.store import Store
from tests.support.processes import eventually

_LATENCY_SAMPLES = 60
_LAYOUTS = {"a worker for each stage": False, "one worker": True}


@dataclass(frozen=True)
class Row:
    name: str
    rate: float
    latency: str = ""
    memory: str = ""

    def cells(self, library_rate: float | None = None) -> list[str]:
        share = f"{self.rate / library_rate:.0%}" if library_rate else ""
        return [self.name, f"{self.rate:.1f}", share, self.latency, self.memory]


@dataclass(frozen=True)
class Running:
    client: Client
    store: Store
    env: dict[str, str]

    def live(self, photo: Path) -> None:
        assert self.client.wait(self.client.submit(photo, wait=10)).status == "done"

    def upload(self, prefix: str, photos: Sequence[Path], count: int) -> BatchRequest:
        for number in range(count):
            self.store.put(f"{prefix}{number}", photos[number % len(photos)].read_bytes())
        return BatchRequest(prefix=prefix)


def latency(recognise: Callable[[Path], object], photos: Sequence[Path]) -> str:
    sample = photos[:: max(1, len(photos) // _LATENCY_SAMPLES)]
    times = [1000 * seconds(partial(recognise, photo)) for photo in sample]
    return f"{statistics.median(times):.0f} / {statistics.quantiles(times, n=20)[-1]:.0f}"


def memory(processes: Sequence[psutil.Process] | None = None) -> str:
    """Proportional set size, which counts shared pages once. Our children's by default."""
    processes = processes or psutil.Process().children(recursive=True)
    return f"{sum(process.memory_full_info().pss for process in processes) / 1e9:.2f}"


@contextmanager
def running(single_worker: bool) -> Iterator[Running]:
    with (
        temporary_fleet(Settings.load(), single_worker=single_worker) as fleet,
        Client(fleet.url, key := fleet.key_file.read_text()) as client,
    ):
        env = {"PHONEBRAND_URL": fleet.url, "PHONEBRAND_API_KEY": key}
        yield Running(client, from_settings.store(fleet.key_file.parent), env)


def fleet_rows(folder: Path, photos: Sequence[Path], layout: str) -> list[Row]:
    with running(_LAYOUTS[layout]) as fleet:
        batches = fleet.client.batches
        fleet.upload("timed/", photos, len(photos))
        backlog = fleet.upload("backlog/", photos, 2000)
        run_command("submit", "--wait", folder, env=fleet.env)
        idle = latency(fleet.live, photos)
        submit = len(photos) / command_seconds("submit", "--wait", folder, env=fleet.env)
        source = f"s3://{fleet.store.bucket}/timed/"
        batch = len(photos) / command_seconds("batch", source, "--wait", env=fleet.env)

        behind = batches.create(backlog)
        eventually(lambda: batches.get(behind.id).finished > 50)
        loaded, behind = latency(fleet.live, photos), batches.get(behind.id)
        assert behind.status == "running" and behind.photos_per_second
        return [
            Row(f"fleet, {layout}: `batch`", batch, memory=memory()),
            Row("the same: `submit --wait`; a live photo", submit, idle),
            Row("the same: live photos during a batch", behind.photos_per_second, loaded),
        ]


@contextmanager
def litserve(port: int) -> Iterator[None]:
    command = [sys.executable, "-m", "benchmarks.litserve_server", str(port)]
    with subprocess.Popen(command, stdout=sys.stderr, start_new_session=True) as server:
        try:
            yield
        finally:
            os.killpg(server.pid, signal.SIGKILL)  # SIGTERM would leave its workers polling


def litserve_rows(photos: Sequence[Path]) -> list[Row]:
    port = free_port()
    with (
        litserve(port),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http,
        ThreadPoolExecutor(16) as threads,
    ):

        def recognise(photo: Path, thorough: bool = True) -> None:
            body = {"photo": base64.b64encode(photo.read_bytes()).decode(), "thorough": thorough}
            http.post("/predict", json=body).raise_for_status()

        def is_up() -> bool:
            with suppress(httpx.TransportError):
                return http.get("/health").is_success
            return False

        def in_bulk(some: Sequence[Path]) -> None:
            list(threads.map(partial(recognise, thorough=False), some))

        eventually(is_up)
        in_bulk(photos)
        alone = latency(recognise, photos)
        return [Row("LitServe", len(photos) / seconds(partial(in_bulk, photos)), alone, memory())]


def all_rows(folder: Path, photos: Sequence[Path], rounds: int) -> Iterator[list[str]]:
    """The cores' speed drifts, so the library is timed just before and after each server.

    Each first has an untimed pass, since networks are compiled for shapes as photos bring them.
    """
    recognizer = Recognizer()
    recognizer.recognize(photos)

    def library() -> Row:
        rate = len(photos) / seconds(lambda: recognizer.recognize(photos))
        alone = latency(partial(recognizer.recognize, thorough=True), photos)
        return Row("the library", rate, alone, memory([psutil.Process()]))

    layouts = [partial(fleet_rows, folder, photos, layout) for layout in _LAYOUTS]
    before = library()
    yield before.cells()
    for server in (*layouts[:1] * rounds, *layouts[1:], partial(litserve_rows, photos)):
        rows, after = server(), library()
        yield from (row.cells((before.rate + after.rate) / 2) for row in rows)
        yield after.cells()
        before = after


def soak_rows(photos: Sequence[Path], count: int) -> Iterator[list[str]]:
    with running(single_worker=False) as fleet:
        batches, due = fleet.client.batches, count // 10
        for batch in batches.follow(batches.create(fleet.upload("soak/", photos, count)).id):
            if batch.finished >= due:
                parts = psutil.Process().children(recursive=True)
                ours = [part for part in parts if "phonebrand_cli" in part.cmdline()]
                yield [f"{due:,}", memory(ours), memory(parts)]
                due += count // 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--soak", type=int, help="instead, watch the memory over this many photos")
    parser.add_argument("--rounds", type=int, default=1, help="of a worker for each stage")
    given = parser.parse_args()
    photos = find_photos([given.folder])
    if given.soak:
        headings = ["photos", "gateway and workers, GB", "with Redis and MinIO"]
        print_table(headings, soak_rows(photos, given.soak))
        return
    headings = ["", "photos a second", "of the library's", "one photo, p50 / p95, ms", "memory, GB"]
    print_table(headings, all_rows(given.folder, photos, given.rounds))


if __name__ == "__main__":
    main()
