"""The one task: run a step on a list of jobs, and send each job on."""

import logging
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from phonebrand.errors import PhotoError
from phonebrand.overlap import cores
from phonebrand.stage import run_stage
from phonebrand.verdict import Failure
from phonebrand_shared import job_log, metrics
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job
from phonebrand_shared.ledger.jobs import Claim, Move
from phonebrand_shared.roster import chunk_size
from phonebrand_workers.handover import Handover, begin, take_over
from phonebrand_workers.leases import PASSING, Leases
from phonebrand_workers.models import Models

MAX_ATTEMPTS = 3
_PACE_SMOOTHING = 0.2

log = logging.getLogger(__name__)


class Runner:
    def __init__(self, fleet: Fleet, models: Models, leases: Leases) -> None:
        self._fleet = fleet
        self._models = models
        self._leases = leases
        self.pace: dict[str, float] = {}  # each stage's recent seconds for one photo
        self._step_pace: dict[int, float] = {}  # the same, since one stage's steps can differ

    def run_step(self, cursor: int, ids: Sequence[str]) -> None:
        fill_to = chunk_size(self._step_pace.get(cursor, 1), cores(), len(ids))
        try:
            with self._leases.hold(ids, cursor, fill_to) as claims:
                by_version: dict[str, list[Claim]] = defaultdict(list)
                for claim in claims:
                    by_version[claim.job.model].append(claim)
                for version, group in by_version.items():
                    with job_log.about([claim.job.id for claim in group]):
                        self._run(version, cursor, group)
        except PASSING as error:
            log.warning("Jobs %s are put off: %s", " ".join(ids), error, extra={"job_ids": ids})

    def _run(self, version: str, cursor: int, claims: list[Claim]) -> None:
        fleet = self._fleet
        try:
            bundle = fleet.bundle(version)
            stage = self._models.stage(bundle, cursor)
        except PhotoError as error:
            for claim in claims:
                fleet.finish(claim.job, Failure.of(error))
            return

        started = time.perf_counter()
        take = partial(self._take, stage.needs_pixels)
        ready = list(filter(None, (fleet.at_once if stage.needs_pixels else map)(take, claims)))
        states = run_stage(stage, [handover.state for _, handover in ready])

        moves, ended, spent_copies, new_copies = [], [], [], []
        for (job, handover), state in zip(ready, states, strict=True):
            if isinstance(state, PhotoError):
                fleet.finish(job, Failure.of(state))
            elif (onward := bundle.next_cursor(cursor, state)) is None:
                assert state.verdict, "a route ends with `fuse`"
                ended.append(job.having(sha256=handover.sha256).ended_with(state.verdict))
                spent_copies += [job.id] * handover.has_working_copy
            else:
                saved = handover.model_copy(update={"state": state}).model_dump_json()
                moves.append(Move(job.id, onward, bundle.route[onward].stage, saved))
                if cursor == 0 and handover.has_working_copy:  # only now, as `locate` replaces it
                    new_copies.append((job.id, state.pixels))
        fleet.at_once(lambda copy: fleet.archive.put_working_copy(*copy), new_copies)
        self._send_on(cursor, moves)
        fleet.at_once(fleet.archive.delete_working_copy, spent_copies)
        fleet.end(ended)
        self._record_time(
            cursor, bundle.route[cursor].stage, time.perf_counter() - started, len(claims)
        )

    def _take(self, needs_pixels: bool, claim: Claim) -> tuple[Job, Handover] | None:
        """None for a job that fails here."""
        job, archive = claim.job, self._fleet.archive
        try:
            if claim.attempts > MAX_ATTEMPTS:
                message = f"A worker crashed or timed out on this photo {MAX_ATTEMPTS} times."
                raise PhotoError("worker_crashed", message)
            if claim.state is None:
                return job, begin(archive, job)
            return job, take_over(archive, job, claim.state, needs_pixels)
        except PhotoError as error:
            failure = Failure.of(error)
        self._fleet.finish(job, failure)
        return None

    def _send_on(self, cursor: int, moves: list[Move]) -> None:
        if not moves:
            return
        tickets = self._fleet.ledger.advance(cursor, moves)
        self._fleet.queues.send(tickets)
        # A worker that was overtaken may have written a working copy after the job's end.
        for job_id in {move.id for move in moves} - {ticket.job_id for ticket in tickets}:
            self._fleet.archive.delete_working_copy(job_id)

    def _record_time(self, cursor: int, stage: str, seconds: float, photos: int) -> None:
        each = seconds / photos
        self.pace = self.pace | {stage: _smoothed(self.pace.get(stage, each), each)}
        self._step_pace[cursor] = _smoothed(self._step_pace.get(cursor, each), each)
        for _ in range(photos):
            metrics.STAGE_SECONDS.labels(stage).observe(each)


def _smoothed(before: float, latest: float) -> float:
    return before + _PACE_SMOOTHING * (latest - before)
