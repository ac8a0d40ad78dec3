"""Deletes old objects of ours. A batch's source is never in one of these places."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from itertools import batched

from phonebrand_shared.batches.record import ID_LENGTH
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.layout import Place

_WORKING_COPIES_LAST = timedelta(minutes=10)
_PREVIEWS_LAST = timedelta(hours=1)
_UNANSWERED_DAYS = 30


def drop_stale_working_copies(fleet: Fleet) -> None:
    """Those that a worker wrote after its job's end, and then died before it could notice."""
    _expire(fleet, Place.WORK, datetime.now(UTC) - _WORKING_COPIES_LAST)


def apply_retention(fleet: Fleet) -> None:
    """A photo goes with its result at the latest, since it could no longer be erased by its id."""
    photo_days, result_days = fleet.settings.keep_photos_days, fleet.settings.keep_results_days
    now = datetime.now(UTC)
    worth_showing = timedelta(days=min(filter(None, (photo_days, result_days, _UNANSWERED_DAYS))))
    _expire(fleet, Place.PREVIEWS, now - min(worth_showing, _PREVIEWS_LAST))
    for _, job_id, at in fleet.reviews.entered():
        if at < now - worth_showing:
            fleet.reviews.leave(job_id)
    if not (photo_days or result_days):
        return
    open_jobs = set(fleet.archive.open.ids())
    open_batches = list(filter(None, map(fleet.batches.get, fleet.batches.open_ids())))

    before = now - timedelta(days=min(filter(None, (photo_days, result_days))))
    _expire(fleet, Place.ORIGINALS, before, lambda name: name.partition("-")[0] in open_jobs)
    in_use = tuple(batch.prefix for batch in open_batches)
    _expire(
        fleet, Place.BATCH_PHOTOS, before, lambda n: (Place.BATCH_PHOTOS + n).startswith(in_use)
    )
    if not result_days:
        return

    before = now - timedelta(days=result_days)
    needed = {b for batch in open_batches for b in (batch.id, batch.rerun_of, batch.retry_of)}
    _expire(fleet, Place.BATCHES, before, needed.__contains__)
    batches = set(fleet.store.names(Place.BATCHES))  # a batch's results go together, after it
    # Whatever their age, since a label renews a sheet that holds other jobs too.
    _expire(fleet, Place.BATCH_SHEETS, now, lambda n: n[:ID_LENGTH] in batches)
    for place in (Place.BATCH_PAGES, Place.BATCH_FAILURES, Place.BATCH_REPEATS, Place.OUTCOME):
        _expire(fleet, place, before, lambda n: n[:ID_LENGTH] in batches or n in open_jobs)
    _expire(fleet, Place.RESULTS, before)
    _expire(fleet, Place.RERUNS, before, lambda n: n.partition("/")[0][:ID_LENGTH] in batches)
    for place in (Place.LABELLED, Place.AUDITED):
        for job_id, at in fleet.store.dates(place):
            if at < before and not fleet.archive.outcomes.get(job_id):
                fleet.reviews.forget(job_id)


def _expire(
    fleet: Fleet, place: Place, before: datetime, is_kept: Callable[[str], bool] = lambda _: False
) -> None:
    old = (name for name, at in fleet.store.dates(place) if at < before and not is_kept(name))
    for names in batched(old, 100):
        if place == Place.OUTCOME:
            fleet.index.forget(names)
        for name in names:
            fleet.store.delete(place + name)
