"""One part of a fleet, for a cluster."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Annotated

import typer

from phonebrand_cli import logs
from phonebrand_cli.commands.options import Host, ModelDir, Port
from phonebrand_cli.disk import scratch_folder

app = typer.Typer()

MetricsPort = Annotated[
    int | None,
    typer.Option(min=1, max=65535, help="Serve /metrics and /readyz on this port, with no key."),
]
Log = Annotated[
    logs.LogFormat, typer.Option(help="Faults as text, or those and each finished job as JSON.")
]


@app.command()
def gateway(
    host: Host = None, port: Port = None, metrics_port: MetricsPort = None, log: Log = "json"
) -> None:
    """Serve the HTTP API, on an existing Redis and object store."""
    with _as_part("gateway", log):
        import uvicorn

        from phonebrand.presets import default_bundle
        from phonebrand_cli.metrics_port import serve_metrics
        from phonebrand_cli.ports import listen
        from phonebrand_gateway.app import create_app
        from phonebrand_gateway.monitoring import gateway_registry
        from phonebrand_shared.settings import Settings

        settings = Settings.load(host=host, port=port)
        api = create_app(settings, default_bundle(settings.brands_file))
        socket = listen(settings.host, settings.port)
        if metrics_port:
            serve_metrics(settings.host, metrics_port, gateway_registry(api.state.context))
        config = uvicorn.Config(api, log_config=None, access_log=False, timeout_graceful_shutdown=3)
        uvicorn.Server(config).run([socket])


@app.command()
def worker(
    stages: Annotated[
        list[str], typer.Argument(help="locate, embed, classify, detect, read, fuse; or all.")
    ],
    model: ModelDir = None,
    host: Host = None,
    metrics_port: MetricsPort = None,
    log: Log = "json",
) -> None:
    """Serve the queues of some stages, on an existing Redis and object store."""
    with _as_part(" ".join(["worker", *stages]), log):
        from phonebrand.bundle import STAGES
        from phonebrand.model import Model
        from phonebrand.presets import default_bundle
        from phonebrand_cli.metrics_port import serve_metrics
        from phonebrand_shared.connection import connect_redis
        from phonebrand_shared.metrics import summed_registry
        from phonebrand_shared.roster import Roster
        from phonebrand_shared.settings import Settings
        from phonebrand_workers.worker import Worker

        if unknown := sorted(set(stages) - {*STAGES, "all"}):
            raise typer.BadParameter(f"{unknown[0]} is not one of {', '.join(STAGES)} or all")
        settings = Settings.load(host=host)
        served = [stage for stage in STAGES if {stage, "all"} & set(stages)]
        offered = Model.load(model) if model else None
        part = Worker(settings, default_bundle(settings.brands_file), served, offered)
        if metrics_port:
            roster = Roster(connect_redis(settings))
            serve_metrics(
                settings.host,
                metrics_port,
                summed_registry(),
                is_ready=lambda: part.name in roster.names(served[0]),
            )
        raise typer.Exit(part.serve())


@app.command()
def sweeper(host: Host = None, metrics_port: MetricsPort = None, log: Log = "json") -> None:
    """Do the fleet's chores, as workers also do, so that they go on while no worker runs."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _as_part("sweeper", log):
        from phonebrand.presets import default_bundle
        from phonebrand_cli.metrics_port import serve_metrics
        from phonebrand_shared import metrics
        from phonebrand_shared.fleet import Fleet
        from phonebrand_shared.settings import Settings
        from phonebrand_workers.schedule import start_chores

        settings = Settings.load(host=host)
        fleet = Fleet(settings)
        fleet.prepare()
        metrics.start_at_zero(default_bundle(settings.brands_file))
        if metrics_port:
            serve_metrics(settings.host, metrics_port, metrics.summed_registry(), fleet.redis.ping)
        start_chores(fleet)
        while True:
            signal.pause()


@contextmanager
def _as_part(name: str, log_format: logs.LogFormat) -> Iterator[None]:
    """Sets up its logs and its metrics' folder, which prometheus_client looks for on import."""
    logs.configure_part(name, log_format)
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # `up` gives its parts one to share
        yield
        return
    with scratch_folder("phonebrand-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield
