"""A webhook's other end."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pydantic import HttpUrl
from standardwebhooks import Webhook

from phonebrand_shared.webhooks import Webhooks


class Receiver(ThreadingHTTPServer):
    """Keeps the events whose signatures hold. It answers with `statuses` first, then 204."""

    request_queue_size = 128

    def __init__(self, host):
        super().__init__((host, 0), _Handler)
        self.url = f"http://{host}:{self.server_port}/events"
        self.statuses, self.calls, self.events = [], 0, []

    def handle_error(self, *_):
        pass  # a sender was killed half-way, or its signature is wrong: the event is missing


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server
        receiver.calls += 1
        body = self.rfile.read(int(self.headers["Content-Length"]))
        event = Webhook(receiver.secret).verify(body, dict(self.headers))
        status = receiver.statuses.pop(0) if receiver.statuses else 204
        if status == 204:
            receiver.events.append(event | {"id": self.headers["webhook-id"]})
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def receiving(store=None, kiosk=None, host="127.0.0.1"):
    with Receiver(host) as receiver:
        if store:
            receiver.secret = Webhooks(store).add(HttpUrl(receiver.url), kiosk).secret
        threading.Thread(target=receiver.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.shutdown()
