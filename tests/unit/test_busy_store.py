import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest
import urllib3

from phonebrand_shared.settings import Settings
from phonebrand_shared.store import Store, StoreUnavailable


class Starting(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(503)
        self.send_header("Retry-After", "60")
        self.end_headers()

    do_PUT = do_GET


def test_a_store_that_asks_for_a_minute_is_an_outage_at_once(monkeypatch):
    waits = []
    monkeypatch.setattr(urllib3.util.retry, "time", SimpleNamespace(sleep=waits.append))
    with HTTPServer(("127.0.0.1", 0), Starting) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        store = Store(Settings(s3_url=url, s3_access_key="name", s3_secret_key="secret"))
        with pytest.raises(StoreUnavailable):
            store.get("key")
        server.shutdown()
    assert 0 < max(waits) < 1
