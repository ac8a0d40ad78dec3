"""Every name that the fleet writes in its bucket. docs/architecture.md says what each holds."""

from enum import StrEnum

from phonebrand.errors import PhotoError


class Place(StrEnum):
    ORIGINALS = "originals/"
    OPEN = "open/"
    WORK = "work/"
    OUTCOME = "outcome/"
    RESULTS = "results/"
    ERASING = "erasing/"
    PREVIEWS = "job-previews/"
    RERUNS = "job-reruns/"

    TO_REVIEW = "review-queue/"
    LABELLED = "labelled-jobs/"
    AUDITED = "audited-jobs/"
    HOLDS = "holds.json"

    BATCHES = "batch-records/"
    OPEN_BATCHES = "open-batches/"
    BATCH_PAGES = "batch-pages/"
    BATCH_FAILURES = "batch-failures/"
    BATCH_SHEETS = "batch-sheets/"
    BATCH_REPEATS = "batch-repeats/"
    BATCH_PHOTOS = "batch-photos/"

    MODELS = "models/"
    MODEL_FILES = "model-files/"
    PROMOTIONS = "promotions/"
    BUILT_IN_MODEL = "built-in-model"

    KEYS = "keys/"
    WEBHOOKS = "webhooks.json"
    OUTBOX = "outbox/"
    FLEET_ID = "fleet-id"
    PROBE = "write-probe"


def is_the_fleet_s(key: str) -> bool:
    """Anything else in the bucket is the operator's, and is only ever read."""
    return key.startswith(tuple(Place))


def relative_path(name: str) -> str:
    """A caller's name for an object, which must stay within the folder that it is put in."""
    if any(part.strip() in ("", ".", "..") for part in name.split("/")) or "${" in name:
        raise PhotoError("invalid_name", "A name is a relative path, without ., .. or ${ in it.")
    return name
