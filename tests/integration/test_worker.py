"""A real Celery worker, on a preset that crashes, hangs and dawdles on cue."""

import os
import signal
import sys
import time
from contextlib import contextmanager

from phonebrand import Model
from phonebrand_cli.local.fleet import start_servers
from phonebrand_cli.local.supervisor import Supervisor
from phonebrand_shared.queues import list_key
from phonebrand_shared.settings import Settings
from tests.support import toy
from tests.support.processes import eventually, started


@contextmanager
def worker(fleet, **variables):
    env = fleet.settings.environment() | variables
    with started([sys.executable, "-m", "tests.support.toy"], env) as process:
        yield process


def ended(fleet, job):
    eventually(lambda: fleet.find(job.id).is_finished)
    return fleet.find(job.id)


def test_a_photo_that_crashes_or_hangs_its_worker_fails_alone(fleet):
    fleet.roster.report_pace({"embed": 0.001})  # all in one task
    cues = [toy.PLAIN, toy.CRASHES, toy.PLAIN, toy.HANGS, toy.PLAIN]
    jobs = [toy.accept(fleet, toy.photo(cue), lane="bulk") for cue in cues]
    with worker(fleet, PHONEBRAND_STEP_TIMEOUT_SECONDS="2"):
        jobs = [ended(fleet, job) for job in jobs]
    assert [job.status for job in jobs] == ["done", "failed", "done", "failed", "done"]
    assert {job.error.code for job in jobs if job.error} == {"worker_crashed"}


def test_a_worker_killed_in_the_middle_of_a_job_only_delays_it(fleet):
    job = toy.accept(fleet, toy.photo(toy.SLOW))
    with worker(fleet) as first:
        eventually(lambda: fleet.find(job.id).status == "running")
        first.kill()
    assert not fleet.find(job.id).is_finished
    with worker(fleet):
        assert ended(fleet, job).status == "done"


def test_sigterm_finishes_the_step_in_hand_under_a_renewed_lease(fleet):
    with worker(fleet) as process:
        # A job that had waited for the worker's start could be taken for lost, and sent twice.
        assert ended(fleet, toy.accept(fleet)).status == "done"
        job = toy.accept(fleet, toy.photo(toy.SLOW))
        eventually(lambda: fleet.find(job.id).status == "running")
        process.terminate()
        assert process.wait(60) == 0
    assert [queue.queue for queue in fleet.ledger.queues() if queue.depth] == ["fuse"]
    assert fleet.redis.llen(list_key("embed", "live")) == 0


def test_a_live_photo_overtakes_queued_bulk(fleet):
    bulk = [toy.accept(fleet, lane="bulk") for _ in range(10)]
    fleet.queues.send(fleet.ledger.admit(10), singly=True)
    live = toy.accept(fleet)
    with worker(fleet):
        live, bulk = ended(fleet, live), [ended(fleet, job) for job in bulk]
    assert sum(job.finished_at < live.finished_at for job in bulk) <= 1


def test_a_worker_whose_task_ends_while_redis_is_away_goes_on_consuming(tmp_path):
    with Supervisor() as supervisor:
        fleet = start_servers(supervisor, Settings(data_dir=tmp_path, lease_seconds=1))
        fleet.registry.push(Model(toy.BUNDLE))
        job = toy.accept(fleet, toy.photo(toy.SLOW))
        with worker(fleet):
            eventually(lambda: fleet.find(job.id).status == "running")
            os.kill(fleet.redis.info()["process_id"], signal.SIGKILL)
            time.sleep(4)  # past the slow step's end
            supervisor.keep_alive()
            assert ended(fleet, job).status == "done"
            assert ended(fleet, toy.accept(fleet)).status == "done"
