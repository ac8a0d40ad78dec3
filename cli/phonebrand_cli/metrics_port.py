"""One part's own port, for Prometheus and for a container's probes. It asks for no key."""

import threading
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import ThreadingHTTPServer

from prometheus_client import CollectorRegistry, MetricsHandler

from phonebrand_cli.ports import listen
from phonebrand_shared.connection import OUTAGES


def serve_metrics(
    host: str, port: int, metrics: CollectorRegistry, is_ready: Callable[[], bool] = lambda: True
) -> None:
    """`/metrics` and `/readyz`, in the background."""

    class Handler(MetricsHandler):
        registry = metrics

        def do_GET(self) -> None:
            with suppress(ConnectionError):  # the caller has stopped waiting
                if self.path == "/readyz":
                    self.send_response(readiness())
                    self.end_headers()
                else:
                    super().do_GET()

    def readiness() -> HTTPStatus:
        with suppress(*OUTAGES):
            if is_ready():
                return HTTPStatus.OK
        return HTTPStatus.SERVICE_UNAVAILABLE

    server = ThreadingHTTPServer((host, port), Handler, bind_and_activate=False)
    with server.socket:
        server.socket = listen(host, port)
    threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
