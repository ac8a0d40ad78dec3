"""Sees open batches through: lists their photos, counts their jobs, and closes them."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import batched

from phonebrand_shared.batches import control
from phonebrand_shared.batches.listing import list_more, needs_listing
from phonebrand_shared.batches.record import StoredBatch
from phonebrand_shared.batches.tally import tally
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.layout import Place
from phonebrand_workers.recovery import skipping_damage

UPLOAD_LASTS = timedelta(days=3)
_LISTING_SECONDS = 5  # before the next batch has its turn


def list_batches(fleet: Fleet) -> None:
    def list_and_feed(batch: StoredBatch) -> None:
        tally(fleet, list_more(fleet, batch, _LISTING_SECONDS))

    unlisted = [batch.id for batch in fleet.batch_ledger.followed() if needs_listing(batch)]
    _each(fleet, unlisted, list_and_feed)


def tend_batches(fleet: Fleet, ids: list[str] | None = None) -> None:
    def tend(batch: StoredBatch) -> None:
        if batch.status == "uploading" and datetime.now(UTC) - batch.created_at > UPLOAD_LASTS:
            batch = control.act(fleet, batch, "cancel")
        if (counted := tally(fleet, batch)).finished_at:
            _close(fleet, counted)

    _each(fleet, fleet.batch_ledger.ids() if ids is None else ids, tend)


def resume_batches(fleet: Fleet) -> None:
    tend_batches(fleet, sorted(set(fleet.batches.open_ids()) - set(fleet.batch_ledger.ids())))


def _each(fleet: Fleet, ids: list[str], work: Callable[[StoredBatch], None]) -> None:
    for batch_id in ids:
        with skipping_damage(batch_id):
            if batch := fleet.batches.get(batch_id):
                work(batch)


def _close(fleet: Fleet, batch: StoredBatch) -> None:
    if not batch.is_listed:  # uploads that never became jobs could not be erased as jobs
        uploads = f"{Place.BATCH_PHOTOS}{batch.id}/"
        keys = (
            uploads + name for name in fleet.store.names(uploads, fleet.manifests.last_name(batch))
        )
        for some in batched(keys, 100):
            fleet.at_once(fleet.store.delete, some)
    fleet.outbox.post("batch", batch.id, batch.kiosk)
    fleet.batches.close(batch.id)
    fleet.batch_ledger.close(batch.id)
