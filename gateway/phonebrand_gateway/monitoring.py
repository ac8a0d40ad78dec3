"""Health, readiness, status and metrics."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily, InfoMetricFamily
from redis import RedisError

from phonebrand_gateway.auth import allowing
from phonebrand_gateway.context import Context, Gateway
from phonebrand_gateway.problems import Problem
from phonebrand_shared.metrics import summed_registry
from phonebrand_shared.status import FleetStatus

router = APIRouter(tags=["monitoring"])


@router.get("/healthz")
async def health() -> dict[str, str]:
    """The gateway's process is alive."""
    return {"status": "alive"}


@router.get("/readyz")
def readiness(gateway: Gateway) -> dict[str, str]:
    """Redis and the store answer, and every stage of the route has a loaded worker."""
    gateway.fleet.store.check()
    workers = gateway.fleet.roster.workers(gateway.bundle.stages)
    if missing := [stage for stage, count in workers.items() if not count]:
        raise Problem(503, "not_ready", f"No worker is loaded for: {', '.join(missing)}.")
    return {"status": "ready"}


@router.get("/v1/status", dependencies=[allowing("read-only")])
def status(gateway: Gateway) -> FleetStatus:
    """Workers and queues."""
    return FleetStatus(
        model=gateway.bundle.version,
        workers=gateway.fleet.roster.workers(gateway.bundle.stages),
        queues=gateway.fleet.ledger.queues(),
        delayed=gateway.fleet.ledger.count_delayed(),
        open_batches=len(gateway.fleet.batch_ledger.ids()),
        undelivered_events=gateway.fleet.outbox.count(),
    )


@router.get("/metrics", dependencies=[allowing("read-only")], response_class=PlainTextResponse)
def metrics(gateway: Gateway) -> Response:
    """Prometheus metrics."""
    return Response(generate_latest(gateway_registry(gateway)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def gateway_registry(gateway: Context) -> CollectorRegistry:
    registry = summed_registry()
    registry.register(_Gauges(gateway))
    return registry


@dataclass(frozen=True)
class _Gauges:
    """Read from Redis at each scrape, so they hold for the whole fleet."""

    gateway: Context

    def collect(self) -> Iterator[Metric]:
        try:
            now = status(self.gateway)
        except RedisError:
            return  # the counters are still worth serving
        labels = ["queue", "lane"]
        depth = GaugeMetricFamily("phonebrand_queue_depth", "Jobs waiting", labels=labels)
        age = GaugeMetricFamily(
            "phonebrand_queue_oldest_age_seconds", "Wait of the oldest job", labels=labels
        )
        workers = GaugeMetricFamily("phonebrand_workers", "Loaded workers", labels=["stage"])
        for queue in now.queues:
            depth.add_metric([queue.queue, queue.lane], queue.depth)
            age.add_metric([queue.queue, queue.lane], queue.oldest_age_seconds)
        for stage, count in now.workers.items():
            workers.add_metric([stage], count)
        yield from (depth, age, workers)
        yield InfoMetricFamily("phonebrand_model", "The model for new jobs", {"version": now.model})
        yield GaugeMetricFamily("phonebrand_delayed_jobs", "Jobs put off by a fault", now.delayed)
        yield GaugeMetricFamily("phonebrand_open_batches", "Unfinished batches", now.open_batches)
        yield GaugeMetricFamily(
            "phonebrand_undelivered_events", "Events owed to webhooks", now.undelivered_events
        )
