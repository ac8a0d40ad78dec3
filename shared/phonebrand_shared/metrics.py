"""The counters and histograms. Processes that share PROMETHEUS_MULTIPROC_DIR are summed."""

from prometheus_client import CollectorRegistry, Counter, Histogram
from prometheus_client.multiprocess import MultiProcessCollector

from phonebrand.bundle import Bundle
from phonebrand_shared.job import LANES, Job

_SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)

JOBS = Counter("phonebrand_jobs", "Finished jobs", ["lane", "outcome", "decision", "brand"])
STAGE_SECONDS = Histogram(
    "phonebrand_stage_seconds", "A worker's time on one photo", ["stage"], buckets=_SECONDS
)
JOB_SECONDS = Histogram(
    "phonebrand_job_seconds",
    "Time from acceptance to outcome",
    ["lane"],
    buckets=(*_SECONDS[4:], 60, 300, 1800, 7200),
)
CONFIDENCE = Histogram(
    "phonebrand_confidence",
    "Confidence of verdicts that name a brand",
    buckets=(0.25, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999),
)
REQUEUED = Counter("phonebrand_requeued_jobs", "Jobs that were sent again", ["cause"])
TURNED_AWAY = Counter("phonebrand_turned_away_requests", "Requests told to try later", ["cause"])
WEBHOOK_CALLS = Counter("phonebrand_webhook_calls", "Tries to deliver an event", ["outcome"])


def start_at_zero(bundle: Bundle) -> None:
    """Prometheus cannot see the first increase of a series that did not exist before it."""
    for lane in LANES:
        for brand in bundle.catalogue:
            JOBS.labels(lane, "done", "accept", brand)
            JOBS.labels(lane, "done", "review", brand)
        JOBS.labels(lane, "done", "retake", "none")
        JOBS.labels(lane, "failed", "none", "none")
        JOBS.labels(lane, "cancelled", "none", "none")
        JOB_SECONDS.labels(lane)
    for stage in bundle.stages:
        STAGE_SECONDS.labels(stage)
    for cause in ("lease_expired", "message_lost", "passing_fault"):
        REQUEUED.labels(cause)
    for cause in ("rate_limited", "queue_full", "unavailable"):
        TURNED_AWAY.labels(cause)
    for outcome in ("delivered", "failed"):
        WEBHOOK_CALLS.labels(outcome)


def count_finished(job: Job) -> None:
    facets = job.facets()
    decision, brand = facets.get("decision", "none"), facets.get("brand", "none")
    JOBS.labels(job.lane, job.status, decision, brand).inc()
    if job.finished_at:
        JOB_SECONDS.labels(job.lane).observe((job.finished_at - job.created_at).total_seconds())
    if job.verdict and job.verdict.brand:
        CONFIDENCE.observe(job.verdict.confidence)


def summed_registry() -> CollectorRegistry:
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return registry
