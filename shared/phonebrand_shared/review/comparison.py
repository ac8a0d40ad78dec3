"""Whether a model is worse than the serving one, by the fleet's own runs on the audit sample."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from phonebrand.progress import Track, silently
from phonebrand_shared import reruns
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job
from phonebrand_shared.review.sets import audit_set

_MOST_PHOTOS = 2000  # the newest
_FEWER_ACCEPTS = 0.1  # of the sample: more than this is a cost that reviewers would notice


@dataclass(frozen=True)
class Standing:
    model: str
    right: int
    accepted: int
    wrong_accepts: Counter[str]  # by the brand that would have been paid for

    @classmethod
    def of(cls, model: str, answers: Sequence[tuple[str | None, Job]]) -> Self:
        """`answers` has each photo's label, and this model's job for it."""
        named = [(label, job.verdict.brand, job) for label, job in answers if job.verdict]
        accepted = [(label, brand) for label, brand, job in named if job.model_decision == "accept"]
        return cls(
            model,
            right=sum(label == brand for label, brand, _ in named),
            accepted=len(accepted),
            wrong_accepts=Counter(brand for label, brand in accepted if brand and brand != label),
        )


@dataclass(frozen=True)
class Comparison:
    photos: int
    candidate: Standing
    serving: Standing

    @property
    def objections(self) -> list[str]:
        """Each way in which the candidate is worse."""
        new, old = self.candidate, self.serving
        wrong, wrong_before = new.wrong_accepts.total(), old.wrong_accepts.total()
        is_timid = old.accepted - new.accepted > _FEWER_ACCEPTS * self.photos
        found = {
            f"it has more wrong accepts ({wrong} against {wrong_before})": wrong > wrong_before,
            f"it names fewer brands right ({new.right} against {old.right})": new.right < old.right,
            f"it accepts far fewer ({new.accepted} against {old.accepted}), and is no safer": (
                is_timid and wrong >= wrong_before
            ),
        }
        return [objection for objection, holds in found.items() if holds]


def compare(fleet: Fleet, candidate: str, serving: str, track: Track = silently) -> Comparison:
    """A photo that only one model fails on counts against it. One that is gone counts for none."""
    sample = audit_set(fleet)[:_MOST_PHOTOS]
    runs = []
    for model in (candidate, serving):
        pairs = reruns.rerun(fleet, track(sample, f"Auditing {model}") if sample else (), model)
        runs.append({job.id: again for job, again in pairs if not _is_gone(again)})
    judged = [job for job in sample if all(job.id in run for run in runs)]
    new, old = ([(job.final_brand, run[job.id]) for job in judged] for run in runs)
    return Comparison(len(judged), Standing.of(candidate, new), Standing.of(serving, old))


def _is_gone(again: Job) -> bool:
    return again.error is not None and again.error.code == "photo_missing"
