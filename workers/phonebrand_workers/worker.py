"""A Celery worker for any set of stages: a parent that consumes, and a child that works."""

import logging
import multiprocessing
import os
import signal
import socket
import uuid
import warnings
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.queues import SimpleQueue
from typing import Any

from celery import signals
from celery.exceptions import CPendingDeprecationWarning, SecurityWarning
from celery.worker.consumer import Consumer
from celery.worker.state import maybe_shutdown
from tenacity import Retrying, retry_if_exception_type, wait_fixed

from phonebrand.bundle import Bundle
from phonebrand.errors import ModelError, PhotoError
from phonebrand.model import Model
from phonebrand.stage import Resources
from phonebrand_shared import metrics
from phonebrand_shared.chores import every
from phonebrand_shared.connection import OUTAGES
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.previews import DRAWN_BY
from phonebrand_shared.queues import PREVIEW_QUEUE, PREVIEW_TASK, TASK
from phonebrand_shared.registry import wait_for_gateways
from phonebrand_shared.settings import Settings
from phonebrand_workers.leases import Leases
from phonebrand_workers.memory import give_back_large_buffers
from phonebrand_workers.models import Models
from phonebrand_workers.previews import Previewer
from phonebrand_workers.runner import Runner
from phonebrand_workers.schedule import start_chores

log = logging.getLogger(__name__)


class _PromptConsumer(Consumer):  # type: ignore[misc]
    """Celery's own waits between tries to reconnect grow to 30 s, and no setting limits them."""

    def ensure_connected(self, connection: Any) -> Any:
        return connection.ensure_connection(
            interval_start=1, interval_max=1, callback=maybe_shutdown
        )


class Worker:
    def __init__(
        self,
        settings: Settings,
        built_in: Bundle,
        stages: Sequence[str],
        offered: Model | None = None,
    ) -> None:
        self._settings = settings
        self._built_in = built_in
        self._stages = stages
        self._offered = offered
        self.name = f"{'+'.join(stages)}-{uuid.uuid4().hex[:8]}@{socket.gethostname()}"
        self._load_failures: SimpleQueue[str] = multiprocessing.get_context("fork").SimpleQueue()
        self._runner: Runner | None = None  # these two exist in the child alone
        self._previewer: Previewer | None = None

    def serve(self) -> int:
        """Work until SIGTERM or Ctrl-C, finish the task in hand, and return the exit status."""
        fleet = Fleet(self._settings)
        fleet.prepare()
        metrics.start_at_zero(self._built_in)
        app = fleet.queues.celery
        app.conf.update(
            # With these two, a worker takes no message before it is free, and live ones overtake.
            task_acks_late=True,
            worker_prefetch_multiplier=1,
            task_time_limit=self._settings.step_timeout_seconds,
            worker_proc_alive_timeout=24 * 3600,  # a first start downloads the models
            worker_enable_remote_control=False,
            worker_cancel_long_running_tasks_on_connection_loss=False,  # it would count as a crash
        )

        def run_step(cursor: int, ids: list[str]) -> None:
            assert self._runner
            self._runner.run_step(cursor, ids)

        def draw_preview(job_id: str) -> None:
            assert self._previewer
            self._previewer.draw(job_id)

        app.task(name=TASK, shared=False)(run_step)
        app.task(name=PREVIEW_TASK, shared=False)(draw_preview)
        signals.worker_process_init.connect(self._start_child)
        signals.setup_logging.connect(lambda **_: None, weak=False)  # keep the command's logging
        warnings.simplefilter("ignore", SecurityWarning)  # about root and pickle; this is JSON only
        consumer = app.Worker(
            hostname=self.name,
            queues=[*self._stages, *([PREVIEW_QUEUE] if DRAWN_BY in self._stages else [])],
            pool="prefork",  # the only pool that enforces time limits and outlives a crash
            concurrency=1,
            consumer_cls=_PromptConsumer,
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        warnings.simplefilter("ignore", CPendingDeprecationWarning)  # about a setting made above
        consumer.start()
        with suppress(*OUTAGES):
            fleet.roster.report(self.name, self._stages, alive_seconds=0)
        if not self._load_failures.empty():
            raise ModelError(self._load_failures.get())
        return int(consumer.exitcode or 0)

    def _start_child(self, **_: object) -> None:
        give_back_large_buffers()
        settings = self._settings
        fleet = Fleet(settings)  # connections of its own, made after the fork
        resources = Resources(settings.weights_dir, settings.device, settings.easyocr_dir)
        resources.model_file = fleet.registry.file
        models = Models(self._stages, resources)
        through_outages = Retrying(retry=retry_if_exception_type(OUTAGES), wait=wait_fixed(1))
        try:
            through_outages(self._load_first, fleet, models)
        except (ModelError, PhotoError) as error:
            # Celery would log it and carry on without a model.
            self._load_failures.put(str(error))
            os.kill(os.getppid(), signal.SIGTERM)
            os._exit(0)  # the parent reports it; any other status would add a line of Celery's

        leases = Leases(fleet.ledger, settings.lease_seconds)
        runner = self._runner = Runner(fleet, models, leases)
        self._previewer = Previewer(fleet, resources)

        def heartbeat() -> None:
            leases.tend()
            fleet.roster.report(self.name, self._stages, settings.lease_seconds / 2)
            fleet.roster.report_pace(runner.pace.of_stages)

        def try_model() -> None:
            fleet.trials.answer(self.name, load_version)

        def load_version(version: str) -> None:
            bundle = fleet.registry.manifest(version).bundle
            models.load(bundle)
            metrics.start_at_zero(bundle)

        every(settings.lease_seconds / 8, heartbeat)
        every(0.5, try_model)
        start_chores(fleet)

    def _load_first(self, fleet: Fleet, models: Models) -> None:
        """An offered model is promoted the first time only, so a restart undoes no later change."""
        if self._offered and not fleet.registry.was_ever_promoted(self._offered.bundle.version):
            fleet.registry.push(self._offered)
            models.load(self._offered.bundle)
            fleet.trials.hold(self._offered.bundle)
            fleet.registry.promote(self._offered.bundle.version)
            wait_for_gateways()
        serving = fleet.serving(self._built_in)
        if self._offered and serving.version != self._offered.bundle.version:
            log.warning("The fleet has moved on from that model, to %s", serving.version)
        models.load(serving)
        metrics.start_at_zero(serving)
