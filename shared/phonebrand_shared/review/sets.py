"""The labelled photos, in two sets that share no phone: one to train on, and one to judge by."""

import io
import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PIL import Image

from phonebrand.errors import PhotoError
from phonebrand.labels import Example
from phonebrand.overlap import overlapped
from phonebrand.photo import FORMATS
from phonebrand.progress import Track, silently
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job
from phonebrand_shared.layout import Place
from phonebrand_shared.review.audit import group_of

_DOWNLOADS_AT_ONCE = 8

log = logging.getLogger(__name__)


def audit_set(fleet: Fleet) -> list[Job]:
    """Newest first."""
    return _labelled(fleet, Place.AUDITED)


def reserved(fleet: Fleet) -> list[Job]:
    """The audit set, and the drawn photos that will join it once they are answered."""
    # In this order, a photo that is answered between the reads is still seen.
    ids = {job_id for line, job_id, _ in fleet.reviews.entered() if line != "bulk"}
    ids.update(fleet.store.names(Place.AUDITED))
    return [job for job in fleet.outcomes(ids) if job.is_audit]


def training_set(fleet: Fleet, audited: Sequence[Job]) -> list[Job]:
    """Without any copy of an audited photo, or any other photo of its `reference`."""
    groups, photos = set(map(group_of, audited)), {job.sha256 for job in audited}
    return [
        job
        for job in _labelled(fleet, Place.LABELLED)
        if group_of(job) not in groups and job.sha256 not in photos
    ]


def export(
    fleet: Fleet, jobs: Sequence[Job], folder: Path, track: Track = silently
) -> list[Example]:
    """The originals, in a folder for each brand. Of copies, the newest job's label counts."""
    distinct = {job.sha256: job for job in reversed(jobs)}.values()
    branded = [job for job in distinct if job.final_brand]
    saving = overlapped(partial(_save, fleet, folder), branded, _DOWNLOADS_AT_ONCE)
    tracked = zip(track(branded, "Fetching labelled photos"), saving, strict=True)
    examples = [example for _, example in tracked if example]
    if gone := len(branded) - len(examples):
        log.warning("%d labelled photos are no longer in the store, and are left out.", gone)
    return examples


def _labelled(fleet: Fleet, place: Place) -> list[Job]:
    jobs = (job for job in fleet.outcomes(fleet.store.names(place)) if job.label)
    return sorted(jobs, key=lambda job: job.created_at, reverse=True)


def _save(fleet: Fleet, folder: Path, job: Job) -> Example | None:
    assert job.final_brand
    try:
        photo = fleet.archive.recognised_photo(job)
    except PhotoError:
        return None
    kind = str(Image.open(io.BytesIO(photo), formats=FORMATS).format).lower()
    path = folder / job.final_brand / f"{job.id}.{kind}"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(photo)
    return Example(path, job.final_brand)
