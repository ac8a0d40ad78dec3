"""Times several recognisers on the same photos, in turns, so that a busy spell slows all alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.common import announce, print_table, seconds
from phonebrand import Verdict
from phonebrand.labels import Example
from phonebrand_cli.reports import percent

Recognise = Callable[[list[Path]], Iterable[object]]

_HEADINGS = ["", "photos", "a second", "times slower", "right brand", "precision of `accept`"]
_ROUNDS = 6
_WARM_UP = 10  # one photo in so many, since networks are compiled as photos call for them


@dataclass
class Runner:
    recognise: Recognise
    every: int = 1  # a slow one can take every so-manyth photo
    spent: float = 0
    verdicts: dict[Path, Verdict | None] = field(default_factory=dict)

    @property
    def rate(self) -> float:
        return len(self.verdicts) / self.spent

    def run(self, photos: list[Path]) -> None:
        outcomes: list[object] = []
        self.spent += seconds(lambda: outcomes.extend(self.recognise(photos)))
        for photo, outcome in zip(photos, outcomes, strict=True):
            self.verdicts[photo] = outcome if isinstance(outcome, Verdict) else None

    def scores(self, examples: Sequence[Example]) -> list[str]:
        """The share of right brands, and the precision of `accept`."""
        pairs = [(each.brand, v) for each in examples if (v := self.verdicts.get(each.path))]
        accepted = [(brand, verdict) for brand, verdict in pairs if verdict.decision == "accept"]
        return [
            percent(sum(v.brand == brand for brand, v in own) / len(own) if own else None)
            for own in (pairs, accepted)
        ]

    def agreement(self, other: Runner) -> float:
        """The share of photos to which both give one brand and decision."""
        shared = self.verdicts.keys() & other.verdicts.keys()
        pairs = [(self.verdicts[photo], other.verdicts[photo]) for photo in shared]
        same = [a and b and (a.brand, a.decision) == (b.brand, b.decision) for a, b in pairs]
        return sum(map(bool, same)) / len(same)


def one_by_one(script: Callable[[Path], object], every: int = 1) -> Runner:
    return Runner(lambda photos: map(script, photos), every)


def race(runners: Mapping[str, Runner], examples: Sequence[Example]) -> None:
    """Prints a table, in which each is compared with the first."""
    photos = [example.path for example in examples]
    for runner in runners.values():
        list(runner.recognise(photos[:: runner.every * _WARM_UP]))
    for turn in range(_ROUNDS):
        for name, runner in runners.items():
            announce([], f"Round {turn + 1} of {_ROUNDS}: {name}")
            runner.run(photos[:: runner.every][turn::_ROUNDS])
    first, rows = next(iter(runners.values())), []
    for name, runner in runners.items():
        speed = [f"{runner.rate:.2f}", f"{first.rate / runner.rate:.1f}"]
        rows.append([name, str(len(runner.verdicts)), *speed, *runner.scores(examples)])
    print_table(_HEADINGS, rows)
