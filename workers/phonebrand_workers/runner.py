"""The one task: run a step on a list of jobs, and send each job on."""

import logging
import time
from collections import defaultdict
from collections.abc import Sequence

from phonebrand.errors import PhotoError
from phonebrand.photo import Photo, decode
from phonebrand.stage import run_stage
from phonebrand.state import PhotoState
from phonebrand.verdict import Failure
from phonebrand_shared import metrics
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job
from phonebrand_shared.ledger import Claim, Move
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

    def run_step(self, cursor: int, ids: Sequence[str]) -> None:
        try:
            with self._leases.hold(ids, cursor) as claims:
                by_version: dict[str, list[Claim]] = defaultdict(list)
                for claim in claims:
                    by_version[claim.job.model].append(claim)
                for version, group in by_version.items():
                    self._run(version, cursor, group)
        except PASSING as error:
            log.warning("Jobs %s are put off: %s", " ".join(ids), error)

    def _run(self, version: str, cursor: int, claims: list[Claim]) -> None:
        try:
            bundle = self._fleet.bundle(version)
            stage = self._models.stage(bundle, cursor)
        except PhotoError as error:
            for claim in claims:
                self._fleet.finish(claim.job, Failure.of(error))
            return

        started = time.perf_counter()
        jobs, states = [], []
        for claim in claims:
            try:
                states.append(self._state(claim, stage.needs_pixels))
                jobs.append(claim.job)
            except PhotoError as error:
                self._fleet.finish(claim.job, Failure.of(error))

        moves = []
        for job, state in zip(jobs, run_stage(stage, states), strict=True):
            if isinstance(state, PhotoError):
                self._fleet.finish(job, Failure.of(state))
            elif (onward := bundle.next_cursor(cursor, state)) is None:
                assert state.verdict, "a route ends with `fuse`"
                self._fleet.finish(job, state.verdict)
            else:
                onward_stage = bundle.route[onward].stage
                moves.append(Move(job.id, onward, onward_stage, state.model_dump_json()))
        self._send_on(cursor, moves)
        self._record_time(bundle.route[cursor].stage, time.perf_counter() - started, len(claims))

    def _state(self, claim: Claim, needs_pixels: bool) -> PhotoState:
        job, archive = claim.job, self._fleet.archive
        if claim.attempts > MAX_ATTEMPTS:
            message = f"A worker crashed or timed out on this photo {MAX_ATTEMPTS} times."
            raise PhotoError("worker_crashed", message)
        if claim.state is None:
            photo = self._decode(job)
            archive.put_working_copy(job.id, photo.pixels)
            return PhotoState.of(photo, job.thorough)
        state = PhotoState.model_validate_json(claim.state)
        if not needs_pixels:
            return state
        pixels = archive.working_copy(job.id)
        return state.having(working_copy=self._decode(job).pixels if pixels is None else pixels)

    def _decode(self, job: Job) -> Photo:
        original = self._fleet.archive.photo(job)
        if original is None:
            raise PhotoError("photo_missing", "The photo is no longer in the object store.")
        return decode(original)

    def _send_on(self, cursor: int, moves: list[Move]) -> None:
        if not moves:
            return
        tickets = self._fleet.ledger.advance(cursor, moves)
        self._fleet.queues.send(tickets)
        # A worker that was overtaken may have written a working copy after the job's end.
        for job_id in {move.id for move in moves} - {ticket.job_id for ticket in tickets}:
            if self._fleet.archive.outcomes.get(job_id):
                self._fleet.archive.delete_working_copy(job_id)

    def _record_time(self, stage: str, seconds: float, photos: int) -> None:
        each = seconds / photos
        before = self.pace.get(stage, each)
        self.pace = self.pace | {stage: before + _PACE_SMOOTHING * (each - before)}
        for _ in range(photos):
            metrics.STAGE_SECONDS.labels(stage).observe(each)
