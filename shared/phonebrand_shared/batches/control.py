"""What an operator does with a batch."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import batched
from typing import IO

from redis import RedisError

from phonebrand.bundle import Bundle
from phonebrand.errors import PhotoError
from phonebrand.overlap import overlapped
from phonebrand_shared.batches.record import (
    Action,
    BatchProgress,
    BatchRequest,
    BatchStatus,
    Repeat,
    StoredBatch,
    job_id,
)
from phonebrand_shared.batches.sheets import SHEET_SIZE
from phonebrand_shared.batches.tally import tally
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job
from phonebrand_shared.layout import Place, is_the_fleet_s, relative_path
from phonebrand_shared.refusals import Conflict, Unusable
from phonebrand_shared.store import StoreRefused

_MOVES: dict[Action, tuple[tuple[BatchStatus, ...], BatchStatus]] = {
    "start": (("uploading",), "running"),
    "pause": (("running",), "paused"),
    "resume": (("paused",), "running"),
    "cancel": (("uploading", "running", "paused"), "cancelled"),
}
_SHEETS_AT_ONCE = 4


def create(
    fleet: Fleet, batch_id: str, kiosk: str, request: BatchRequest, serving: Bundle
) -> StoredBatch:
    if request.upload == (request.prefix is not None) or (request.upload and request.bucket):
        raise Unusable("invalid_source", "A batch has either a `prefix` or `upload`.")
    bucket = request.bucket or fleet.store.bucket
    if request.prefix is not None:
        _check_prefix(fleet, bucket, request.prefix)
    return _open(
        fleet,
        serving,
        request.model,
        "uploading" if request.upload else "running",
        id=batch_id,
        kiosk=kiosk,
        bucket=bucket,
        prefix=f"{Place.BATCH_PHOTOS}{batch_id}/" if request.upload else request.prefix,
        thorough=request.thorough,
        reference=request.reference,
    )


def repeat(
    fleet: Fleet,
    batch_id: str,
    earlier: StoredBatch,
    kind: Repeat,
    serving: Bundle,
    model: str | None = None,
) -> StoredBatch:
    if not (earlier.finished_at or (earlier.is_listed and kind == "rerun")):
        raise Conflict("batch_unfinished", f"The batch is still {earlier.status}.")
    if kind == "retry" and not earlier.counts.failed:
        raise Conflict("nothing_to_retry", "None of the batch's jobs failed.")
    kept = earlier.model_dump(include={"kiosk", "bucket", "prefix", "thorough", "reference"})
    link = {f"{kind}_of": earlier.id}
    return _open(fleet, serving, model, "running", id=batch_id, **kept, **link)


def add_photo(fleet: Fleet, batch: StoredBatch, name: str, photo: IO[bytes]) -> None:
    def check(latest: StoredBatch) -> None:
        if latest.status != "uploading":
            raise Conflict("not_uploading", f"The batch is {latest.status}, and takes no photos.")

    check(batch)
    try:
        fleet.store.put(batch.prefix + relative_path(name), photo)
    except StoreRefused as error:
        raise PhotoError("invalid_name", str(error)) from None
    latest = fleet.batches.get(batch.id) or batch
    if latest.status == "cancelled" and not latest.total:
        fleet.store.delete(batch.prefix + name)  # its other uploads may have gone already
    check(latest)  # or its listing might have missed this one


def act(fleet: Fleet, batch: StoredBatch, action: Action) -> StoredBatch:
    sources, target = _MOVES[action]
    fields: dict[str, object] = {"status": target}
    if target == "running":
        finished = progress(fleet, batch).finished
        fields |= {"resumed_at": datetime.now(UTC), "finished_before_resuming": finished}
    batch = fleet.batches.change(batch, lambda now: fields if now.status in sources else None)
    has_run_on = target == "running" and batch.status == "done"  # since a request that was lost
    if batch.status != target and not has_run_on:
        raise Conflict("wrong_batch_status", f"Cannot {action} a batch that is {batch.status}.")
    return tally(fleet, batch)


def progress(fleet: Fleet, batch: StoredBatch) -> BatchProgress:
    counts, rate, seconds_left = batch.counts, None, None
    if not batch.finished_at:
        with suppress(RedisError):
            counts = counts.plus(fleet.batch_ledger.marks(batch))
    since_resuming = counts.finished - counts.cancelled - batch.finished_before_resuming
    elapsed = ((batch.finished_at or datetime.now(UTC)) - batch.resumed_at).total_seconds()
    if since_resuming > 0 and elapsed > 0 and batch.status != "paused":
        rate = round(since_resuming / elapsed, 3)
        if batch.is_listed:
            seconds_left = round((batch.total - counts.finished) * elapsed / since_resuming)
    return BatchProgress(
        **dict(batch) | {"counts": counts},
        finished=counts.finished,
        photos_per_second=rate,
        seconds_left=seconds_left,
    )


def jobs(fleet: Fleet, batch: StoredBatch) -> Iterator[list[Job]]:
    """Every job that is not erased, in order and a few at a time, finished or not."""

    def on_one_sheet(numbers: tuple[int, ...]) -> list[Job]:
        ids = {job_id(batch.id, number): number for number in numbers}
        known = fleet.sheets.read(batch.id, numbers[0])
        others = fleet.at_once(fleet.archive.outcomes.get, list(ids.keys() - known.keys()))
        known |= {job.id: job for job in others if job}
        found = (known.get(id_) or fleet.manifests.job(batch, n) for id_, n in ids.items())
        return [job for job in found if not job.is_erased]

    return overlapped(on_one_sheet, batched(range(batch.total), SHEET_SIZE), _SHEETS_AT_ONCE)


def _check_prefix(fleet: Fleet, bucket: str, prefix: str) -> None:
    is_own = bucket == fleet.store.bucket and is_the_fleet_s(prefix)
    if is_own or bucket == fleet.settings.incoming_bucket:
        raise Unusable("invalid_source", "That place holds the fleet's own objects.")
    try:
        first = next(fleet.store.in_bucket(bucket).names(prefix), None)
    except StoreRefused as error:
        raise Unusable("invalid_source", str(error)) from None
    if first is None:
        raise Unusable("no_photos", f"The bucket {bucket} has no key that starts with {prefix}.")


def _open(
    fleet: Fleet, serving: Bundle, model: str | None, status: BatchStatus, **asked: object
) -> StoredBatch:
    try:
        bundle = fleet.bundle(model) if model else serving
    except PhotoError:
        raise Unusable("unknown_model", f"The registry has no usable model {model}.") from None
    now = datetime.now(UTC)
    new = StoredBatch.model_validate(
        asked
        | {
            "status": status,
            "model": bundle.version,
            "stages": bundle.stages,
            "created_at": now,
            "resumed_at": now,
        }
    )
    standing = fleet.batches.create(new)
    compared = {*asked, "rerun_of", "retry_of", *(["model"] if model else [])}
    if standing.model_dump(include=compared) != new.model_dump(include=compared):
        raise Conflict("idempotency_conflict", "This Idempotency-Key was used for another batch.")
    return tally(fleet, standing)
