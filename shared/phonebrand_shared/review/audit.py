"""Which photos are in the audit sample: a random share, which is never trained on."""

from phonebrand_shared.job import Job, id_from


def group_of(job: Job) -> str:
    """Retakes show one phone, so they go together. A batch's `reference` is not a phone's."""
    if job.reference and not job.batch:
        return id_from("reference", job.kiosk, job.reference)
    return id_from("photo", job.sha256)


def is_drawn(ended: Job, share: float) -> bool:
    """Whatever the model thought of it, so that the sample is as hard as the fleet's photos are."""
    if ended.batch or ended.rerun_of or ended.model_decision not in ("accept", "review"):
        return False
    return int(group_of(ended)[:8], 16) < share * 16**8
