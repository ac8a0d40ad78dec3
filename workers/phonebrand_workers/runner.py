"""The one task: run a step on a list of jobs, and send each job on."""

import logging
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain

from phonebrand.errors import PhotoError
from phonebrand.overlap import cores, overlapped
from phonebrand.stage import Stage, run_stage
from phonebrand.state import PhotoState
from phonebrand.verdict import Failure
from phonebrand_shared import job_log
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.job import Job
from phonebrand_shared.ledger.jobs import Claim, Move
from phonebrand_shared.roster import task_size
from phonebrand_workers.handover import Handover, begin, take_over
from phonebrand_workers.leases import PASSING, Leases
from phonebrand_workers.models import Models
from phonebrand_workers.pace import Pace, chunking

MAX_ATTEMPTS = 3

Worked = tuple[Job, Handover, PhotoState | PhotoError]

log = logging.getLogger(__name__)


class Runner:
    def __init__(self, fleet: Fleet, models: Models, leases: Leases) -> None:
        self._fleet = fleet
        self._models = models
        self._leases = leases
        self.pace = Pace()

    def run_step(self, cursor: int, ids: Sequence[str]) -> None:
        try:
            with self._leases.hold(ids, cursor, task_size(self.pace.at(cursor))) as claims:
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
        size, at_once = chunking(self.pace.at(cursor), cores())
        chunks = self._until_a_live_photo_waits(cursor, claims, size)
        worked = list(chain(*overlapped(partial(self._work, stage), chunks, at_once)))

        moves, ended, spent_copies, new_copies = [], [], [], []
        for job, handover, state in worked:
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
        if worked:
            seconds = time.perf_counter() - started
            self.pace.record(cursor, bundle.route[cursor].stage, seconds, len(worked))

    def _until_a_live_photo_waits(
        self, cursor: int, claims: list[Claim], size: int
    ) -> Iterator[list[Claim]]:
        """The claims in chunks. The first always runs, so that bulk work always advances."""
        ledger = self._fleet.ledger
        yield claims[:size]
        while claims := claims[size:]:
            if claims[0].job.lane == "bulk" and ledger.count_waiting("live", self._models.served):
                rest = [claim.job.id for claim in claims]
                self._fleet.queues.send(self._leases.put_back(rest, cursor))
                return
            yield claims[:size]

    def _work(self, stage: Stage, claims: list[Claim]) -> list[Worked]:
        with job_log.about([claim.job.id for claim in claims]):
            take = partial(self._take, stage.needs_pixels)
            taken = (self._fleet.at_once if stage.needs_pixels else map)(take, claims)
            ready = list(filter(None, taken))
            states = run_stage(stage, [handover.state for _, handover in ready])
        return [(*pair, state) for pair, state in zip(ready, states, strict=True)]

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
