"""The plumbing alone, on the tests' trivial preset: a batch of 10,000, then one of 100,000."""

import argparse
import io
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import httpx
import psutil
from minio.commonconfig import SnowballObject
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.common import print_table
from phonebrand_shared.batches.record import BatchRequest, job_id
from phonebrand_shared.connection import KEY_PREFIX
from tests.support import toy
from tests.support.cluster import Cluster
from tests.support.processes import eventually

_MINIO_METRICS_SECONDS = 11  # it caches them for ten


def fill(cluster: Any, count: int) -> None:
    """A tenth of the photos under each of `archive/0/` to `archive/9/`."""
    store, photo = cluster.fleet.store, toy.photo(kind="JPEG")
    for first in range(0, count, 2000):
        store.s3.upload_snowball_objects(
            store.bucket,
            [
                SnowballObject(f"archive/{n % 10}/{n}.jpg", None, io.BytesIO(photo), len(photo))
                for n in range(first, min(first + 2000, count))
            ],
        )


def megabytes(process: psutil.Process) -> float:
    return sum(part.memory_info().rss for part in (process, *process.children())) / 1e6


def store_requests(cluster: Any) -> float:
    time.sleep(_MINIO_METRICS_SECONDS)
    text = httpx.get(f"{cluster.settings.s3_url}minio/v2/metrics/cluster", trust_env=False).text
    samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
    return sum(sample.value for sample in samples if sample.name == "minio_s3_requests_total")


def milliseconds(request: Callable[[], httpx.Response]) -> str:
    times = [request().raise_for_status().elapsed.total_seconds() for _ in range(50)]
    return f"{1000 * statistics.median(times):.1f}"


def measure(cluster: Any, prefix: str, oldest_batch: str | None) -> tuple[str, dict[str, str]]:
    redis, batches, http = cluster.fleet.redis, cluster.client.batches, cluster.http_as("admin")
    requests_before, before = store_requests(cluster), redis.info("stats")
    peaks = dict.fromkeys(("gateway-0", "worker"), 0.0)
    for batch in batches.follow(batches.create(BatchRequest(prefix=prefix)).id):  # noqa: B007
        peaks = {
            name: max(peak, megabytes(cluster.processes[name])) for name, peak in peaks.items()
        }
    assert batch.counts.accept == batch.total
    spent = {
        name: redis.info("stats")[name] - before[name] for name in before if "processed" in name
    }
    requests = store_requests(cluster) - requests_before

    def indexed() -> int:
        return int(redis.zcard(f"{KEY_PREFIX}index:all"))

    def lookup(batch_id: str, among: int) -> str:
        return milliseconds(
            lambda: http.get(f"/v1/jobs/{job_id(batch_id, random.randrange(among))}")
        )

    eventually(lambda: indexed() <= cluster.settings.index_size)
    figures = {
        "photos": f"{batch.total:,}",
        "photos a second": f"{batch.photos_per_second:.0f}",
        "S3 requests a photo": f"{requests / batch.total:.2f}",
        "Redis round trips a photo": f"{spent['total_reads_processed'] / batch.total:.2f}",
        "Redis commands a photo, with scripts' own": (
            f"{spent['total_commands_processed'] / batch.total:.0f}"
        ),
        "jobs in the index": f"{indexed():,}",
        "Redis bytes for each": f"{redis.info('memory')['used_memory'] / indexed():.0f}",
        "lookup, ms": lookup(batch.id, batch.total),
        "lookup of the first batch's jobs, ms": lookup(oldest_batch or batch.id, 100),
        "list page of 50, ms": milliseconds(lambda: http.get("/v1/jobs")),
        "the same, by batch and brand": milliseconds(
            lambda: http.get("/v1/jobs", params={"batch": batch.id, "brand": "apple"})
        ),
    }
    started, lines = time.perf_counter(), 0
    for piece in batches.results(batch.id, "csv"):
        lines += piece.count(b"\n")
        peaks["gateway-0"] = max(peaks["gateway-0"], megabytes(cluster.processes["gateway-0"]))
    assert lines == batch.total + 1
    return batch.id, figures | {
        "CSV rows a second": f"{batch.total / (time.perf_counter() - started):.0f}",
        "gateway's peak, MB": f"{peaks['gateway-0']:.0f}",
        "worker's peak, MB": f"{peaks['worker']:.0f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=100_000)
    count = parser.parse_args().photos
    with tempfile.TemporaryDirectory(prefix="phonebrand-scale-") as folder:
        cluster = Cluster(Path(folder), index_size=count)
        minio = cluster.parts["minio"]
        public = minio.environment | {"MINIO_PROMETHEUS_AUTH_TYPE": "public"}
        cluster.parts["minio"] = replace(minio, environment=public)
        with cluster:
            fill(cluster, count)
            first, small = measure(cluster, "archive/0/", None)
            _, large = measure(cluster, "archive/", first)
    print_table(["", "small batch", "large batch"], [[n, small[n], large[n]] for n in small])


if __name__ == "__main__":
    main()
