"""How fast a worker has lately been, and so how many photos it takes at a time."""

from phonebrand_shared import metrics
from phonebrand_shared.roster import TASK_SECONDS

_CHUNK_SECONDS = 0.2  # the longest that a live photo should wait behind bulk work at one step
_SMOOTHING = 0.2


class Pace:
    """In seconds for one photo."""

    def __init__(self) -> None:
        self.of_stages: dict[str, float] = {}
        self._of_steps: dict[int, float] = {}  # since one stage's steps can differ

    def at(self, cursor: int) -> float:
        return self._of_steps.get(cursor, TASK_SECONDS)

    def record(self, cursor: int, stage: str, seconds: float, photos: int) -> None:
        each = seconds / photos
        self.of_stages = self.of_stages | {stage: _smoothed(self.of_stages.get(stage, each), each)}
        self._of_steps[cursor] = _smoothed(self._of_steps.get(cursor, each), each)
        for _ in range(photos):
            metrics.STAGE_SECONDS.labels(stage).observe(each)


def chunking(seconds_per_photo: float, cores: int) -> tuple[int, int]:
    """The photos in a chunk, and how many chunks are in hand at once.

    With two, one is fetched while the other runs. Each photo gets a core, so a chunk is a multiple
    of the cores, unless that takes over twice as long.
    """
    at_once = 2 if seconds_per_photo <= _CHUNK_SECONDS else 1
    fitting = _CHUNK_SECONDS / at_once / seconds_per_photo
    multiple = cores if fitting >= cores / 2 else 1
    return multiple * max(1, round(fitting / multiple)), at_once


def _smoothed(before: float, latest: float) -> float:
    return before + _SMOOTHING * (latest - before)
