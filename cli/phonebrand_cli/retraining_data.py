"""Joins the original photos and the reviewed ones into what `train` reads."""

import csv
import hashlib
import logging
from contextlib import suppress
from pathlib import Path

from phonebrand.brands import Catalogue
from phonebrand.errors import DataError, PhotoError
from phonebrand.files import read_photo
from phonebrand.labels import read_labels
from phonebrand.progress import Track
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.review import sets

log = logging.getLogger(__name__)


def write_table(
    fleet: Fleet, original: Path | None, catalogue: Catalogue, folder: Path, track: Track
) -> Path:
    """A `file,brand` table in `folder`, beside the reviewed photos. None is an audited one."""
    given = read_labels(original, catalogue) if original else []
    audited = sets.reserved(fleet)
    reviewed = sets.export(fleet, sets.training_set(fleet, audited), folder, track)
    if not reviewed:
        raise DataError("No reviewed photo is outside the audit sample, so there is nothing new.")
    in_audit = {job.sha256 for job in audited}
    unaudited = [example for example in given if _checksum(example.path) not in in_audit]
    if len(unaudited) < len(given):
        log.warning("Left out, as copies of audited photos: %d", len(given) - len(unaudited))

    table = folder / "labels.csv"
    with table.open("w", encoding="utf-8", newline="") as file:
        rows = ((example.path.absolute(), example.brand) for example in [*unaudited, *reviewed])
        csv.writer(file).writerows([("file", "brand"), *rows])
    return table


def _checksum(path: Path) -> str:
    with suppress(PhotoError):  # `train` names the file
        return hashlib.sha256(read_photo(path)).hexdigest()
    return ""
