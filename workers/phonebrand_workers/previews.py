"""Draws a job's photo for people: small, without metadata, and with private lettering blanked."""

import io
import logging
from functools import cached_property
from typing import TYPE_CHECKING

from PIL import Image

from phonebrand.errors import PhotoError
from phonebrand.photo import decode
from phonebrand.stage import Resources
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
        try:
            photo = decode(self._fleet.archive.recognised_photo(job))
        except PhotoError as error:
            return Failure.of(error)
        file = io.BytesIO()
        blanked = self._censor(photo.pixels, job.verdict or _UNRECOGNISED)
        Image.fromarray(blanked).save(file, "JPEG", quality=85)
        return Preview(original_size=photo.original_size, jpeg=file.getvalue())

    @cached_property
    def _censor(self) -> "Censor":
        from phonebrand.drawing.privacy import Censor  # other stages' workers never load OpenCV

        return Censor(self._resources)
