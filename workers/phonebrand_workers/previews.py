"""Draws a job's photo for people: small, without metadata, and with private lettering blanked."""

import io
import logging
from functools import cached_property
from typing import TYPE_CHECKING

from PIL import Image

from phonebrand.errors import PhotoError
from phonebrand.locate.closeup import closeup
from phonebrand.photo import Pixels, decode
from phonebrand.stage import Resources
from phonebrand.state import Region
from phonebrand.verdict import Failure, Verdict
from phonebrand_shared.connection import OUTAGES
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job
from phonebrand_shared.previews import Preview

if TYPE_CHECKING:
    from phonebrand.drawing.privacy import Censor

# A photo without a verdict may show a screen, so it is treated as one.
_UNRECOGNISED = Verdict(
    brand=None, confidence=0, decision="retake", reason=None, candidates=[], text=None, model=""
)

log = logging.getLogger(__name__)


class Previewer:
    def __init__(self, fleet: Fleet, resources: Resources) -> None:
        self._fleet = fleet
        self._resources = resources

    def draw(self, job_id: str) -> None:
        fleet = self._fleet
        try:
            job = fleet.find(job_id)
            if job and not job.is_erased and not fleet.previews.get(job_id):
                fleet.previews.put(job_id, self._drawn(job))
                if (now := fleet.archive.outcomes.get(job_id)) and now.is_erased:
                    fleet.previews.delete(job_id)
        except OUTAGES as error:
            log.warning("The preview of %s is not drawn: %s", job_id, error)

    def _drawn(self, job: Job) -> Preview | Failure:
        if job.error and job.error.code == "worker_crashed":
            return job.error  # or each look at the failure could kill a worker that kiosks need
        verdict = job.verdict or _UNRECOGNISED
        try:
            pixels, region = _as_recognised(self._fleet.archive.recognised_photo(job), verdict)
        except PhotoError as error:
            if error.code == "photo_missing":  # nobody can answer for it, so all would skip it
                self._fleet.reviews.leave(job.id)
            return Failure.of(error)
        file = io.BytesIO()
        Image.fromarray(self._censor(pixels, verdict)).save(file, "JPEG", quality=85)
        return Preview(region=region, jpeg=file.getvalue())

    @cached_property
    def _censor(self) -> Censor:
        from phonebrand.drawing.privacy import Censor  # other stages' workers never load OpenCV

        return Censor(self._resources)


def _as_recognised(original: bytes, verdict: Verdict) -> tuple[Pixels, Region]:
    whole = decode(original)
    if region := verdict.region:
        return closeup(original, whole.original_size, region), region
    return whole.pixels, (0, 0, *whole.original_size)
