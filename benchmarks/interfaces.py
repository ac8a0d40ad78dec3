"""Each endpoint and fleet command, on the tests' trivial preset, with few jobs stored and many."""

import argparse
import statistics
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.common import command_seconds, print_table, run_command, seconds
from benchmarks.scale import fill
from phonebrand_shared.batches.record import BatchRequest, job_id
from tests.support import toy
from tests.support.cluster import Cluster

_REPEATS = 15


def endpoints(cluster: Any, batch: str) -> dict[str, float]:
    http = cluster.http_as("admin")
    bodies: dict[str, dict[str, Any]] = {
        "POST /v1/jobs": {"content": toy.photo(), "headers": {"Prefer": "wait=10"}},
        "POST /v1/uploads": {"params": {"file": "a.jpg"}},
        "PUT /v1/jobs/{job}/label": {"json": {"brand": "sony"}},
        "POST /v1/batches": {"json": {"upload": True}},
    }
    routes = (
        "GET /readyz", "GET /metrics", "GET /v1/status", "GET /v1/overview", "GET /v1/brands",
        "POST /v1/jobs", "POST /v1/uploads", "GET /v1/jobs", "GET /v1/jobs/{job}",
        "GET /v1/jobs/{job}/original", "POST /v1/jobs/{job}/cancel", "GET /v1/batches",
        "GET /v1/batches/{batch}", "POST /v1/batches/{batch}/review", "PUT /v1/review/seats/{job}",
        "PUT /v1/jobs/{job}/label", "DELETE /v1/jobs/{job}/label", "DELETE /v1/jobs/{job}",
        "POST /v1/batches",
    )  # fmt: skip

    def ask(route: str, number: int) -> None:
        method, path = route.format(job=job_id(batch, number), batch=batch).split()
        http.request(method, path, **bodies.get(route, {})).raise_for_status()

    return {
        route: statistics.median(seconds(partial(ask, route, n)) for n in range(_REPEATS))
        for route in routes
    }


def commands(cluster: Any, batch: str, folder: Path) -> dict[str, float]:
    job = job_id(batch, _REPEATS)
    lines = (
        "status", "result {job}", "jobs list", "batch list", "batch results {batch}", "keys list",
        "webhooks list", "models list", "brands list", "incident list", "review label {job} sony",
        "review export {folder}", "jobs erase {job}",
    )  # fmt: skip
    names = {"job": job, "batch": batch, "folder": folder / batch}
    return {
        line: command_seconds(*(word.format(**names) for word in line.split()), env=cluster.env)
        for line in lines
    }


def measure(cluster: Any, prefix: str, folder: Path) -> dict[str, float]:
    batches = cluster.client.batches
    *_, batch = batches.follow(batches.create(BatchRequest(prefix=prefix)).id)
    return endpoints(cluster, batch.id) | commands(cluster, batch.id, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=10_000)
    count = parser.parse_args().photos
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        run_command("incident", "hold", "--fleet", env=cluster.env)  # so that there are reviews
        columns = []
        for photos in (100, count):
            fill(cluster, photos)
            columns.append(measure(cluster, "archive/", Path(folder)))
    print_table(
        ["ms", "100 jobs", f"{count:,} jobs"],
        ([f"`{name}`", *(f"{1000 * own[name]:,.0f}" for own in columns)] for name in columns[0]),
    )


if __name__ == "__main__":
    main()
