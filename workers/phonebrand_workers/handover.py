"""How a worker gets a job's pixels, and what it leaves for the next step."""

import hashlib

from phonebrand.errors import PhotoError
from phonebrand.locate.closeup import closeup
from phonebrand.photo import Pixels, decode
from phonebrand.state import PhotoState
from phonebrand.verdict import Record
from phonebrand_shared.archive import Archive
from phonebrand_shared.job import Job

_JPEG = b"\xff\xd8\xff"


class Handover(Record):
    state: PhotoState
    sha256: str
    has_working_copy: bool


def begin(archive: Archive, job: Job) -> Handover:
    original = archive.photo(job)
    photo = decode(original)
    return Handover(
        state=PhotoState.of(photo, job.thorough).having(original=original),
        sha256=hashlib.sha256(original).hexdigest(),
        # A JPEG that needs no shrinking decodes faster than its pixels go through the store.
        has_working_copy=not original.startswith(_JPEG)
        or photo.original_size != photo.pixels.shape[1::-1],
    )


def take_over(archive: Archive, job: Job, saved: str, needs_pixels: bool) -> Handover:
    handover = Handover.model_validate_json(saved)
    if not needs_pixels:
        return handover
    state = handover.state.having(working_copy=_pixels(archive, job, handover))
    return handover.model_copy(update={"state": state})


def _pixels(archive: Archive, job: Job, handover: Handover) -> Pixels:
    if handover.has_working_copy and (copy := archive.working_copy(job.id)) is not None:
        return copy
    original = archive.photo(job)
    if hashlib.sha256(original).hexdigest() != handover.sha256:
        raise PhotoError("photo_missing", "The photo was replaced while it was being recognised.")
    size, region = handover.state.original_size, handover.state.region
    return closeup(original, size, region) if region else decode(original).pixels
