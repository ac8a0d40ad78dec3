"""One part of a fleet, for a cluster."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from phonebrand.errors import PhonebrandError
from phonebrand_cli.commands.options import Host, ModelDir, Port

app = typer.Typer()


@app.command()
def gateway(host: Host = None, port: Port = None) -> None:
    """Serve the HTTP API, on an existing Redis and object store."""
    with _metrics_folder():
        import uvicorn

        from phonebrand.presets import default_bundle
        from phonebrand_cli.ports import listen
        from phonebrand_gateway.app import create_app
        from phonebrand_shared.settings import Settings

        settings = Settings.load(host=host, port=port)
        api = create_app(settings, default_bundle(settings.brands_file))
        config = uvicorn.Config(api, log_config=None, access_log=False, timeout_graceful_shutdown=3)
        uvicorn.Server(config).run([listen(settings.host, settings.port)])


@app.command()
def worker(
    stages: Annotated[
        list[str], typer.Argument(help="Any of embed, classify, detect, read and fuse; or all.")
    ],
    model: ModelDir = None,
    host: Host = None,
    metrics_port: Annotated[int | None, typer.Option(help="Serve metrics on this port.")] = None,
) -> None:
    """Serve the queues of some stages, on an existing Redis and object store."""
    with _metrics_folder():
        from prometheus_client import start_http_server

        from phonebrand.bundle import STAGES
        from phonebrand.model import Model
        from phonebrand.presets import default_bundle
        from phonebrand_shared.metrics import summed_registry
        from phonebrand_shared.settings import Settings
        from phonebrand_workers.worker import Worker

        if unknown := sorted(set(stages) - {*STAGES, "all"}):
            raise typer.BadParameter(f"{unknown[0]} is not one of {', '.join(STAGES)} or all")
        settings = Settings.load(host=host)
        if metrics_port is not None:
            try:
                start_http_server(metrics_port, settings.host, summed_registry())
            except OSError as error:
                raise PhonebrandError(f"Cannot serve metrics: {error.strerror}.") from None
        served = [stage for stage in STAGES if {stage, "all"} & set(stages)]
        built_in, offered = (
            default_bundle(settings.brands_file),
            Model.load(model) if model else None,
        )
        raise typer.Exit(Worker(settings, built_in, served, offered).serve())


@contextmanager
def _metrics_folder() -> Iterator[None]:
    """A clean one, unless `up` gave a shared one. prometheus_client looks for it on import."""
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        yield
        return
    with tempfile.TemporaryDirectory(prefix="phonebrand-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield
