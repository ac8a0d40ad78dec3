"""Runs the real command, and watches the processes that it starts."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil
from typer.testing import CliRunner

from phonebrand_cli.main import app
from phonebrand_cli.ports import free_port
from phonebrand_shared.client import Client

COMMAND = str(Path(sys.executable).with_name("phonebrand"))
_PROBE = httpx.Client(timeout=30, headers={"Connection": "close"})  # making one is slow


def run(*arguments, env=None):
    command = [COMMAND, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True)


def run_here(*arguments, env=None):
    """In this process, where a test can patch it. It must succeed."""
    ended = CliRunner().invoke(app, list(map(str, arguments)), env=env, catch_exceptions=False)
    assert ended.exit_code == 0, ended.output
    return ended


def json_lines(completed):
    return [json.loads(line) for line in completed.stdout.splitlines()]


def problem(response):
    assert response.headers["Content-Type"] == "application/problem+json"
    assert response.json()["status"] == response.status_code
    return response.status_code, response.json()["code"]


def eventually(probe, seconds=90):
    start = time.monotonic()
    while not (found := probe()):
        waited = time.monotonic() - start
        assert waited < seconds, "the condition never came true"
        time.sleep(0.02 + waited / 100)
    return found


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def is_ready(url):
    with suppress(httpx.TransportError):
        return _PROBE.get(f"{url}/readyz").is_success
    return False


@contextmanager
def started(command, env=None, **options):
    process = psutil.Popen(list(map(str, command)), env=os.environ | (env or {}), **options)
    try:
        yield process
    finally:
        if process.poll() is None:
            process.terminate()
            with suppress(psutil.TimeoutExpired):
                process.wait(30)
            with suppress(psutil.NoSuchProcess):
                process.kill()


class Up:
    """A running `phonebrand up`."""

    def __init__(self, process, data_dir, port):
        self.process, self.data_dir, self.url = process, data_dir, f"http://127.0.0.1:{port}"
        eventually(lambda: process.poll() is not None or is_ready(self.url), 500)
        assert process.poll() is None
        self.key = (data_dir / "api-key").read_text()
        self.env = {"PHONEBRAND_URL": self.url, "PHONEBRAND_API_KEY": self.key}
        self.client = Client(self.url, self.key)
        self.http = self.http_as(self.key)

    def http_as(self, key):
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=90)

    def part(self, words):
        [part] = [child for child in self.process.children() if words in " ".join(child.cmdline())]
        return part

    def stop(self, number=signal.SIGTERM):
        """The exit status, and the processes that the fleet had."""
        family = self.process.children(recursive=True)
        self.process.send_signal(number)
        return self.process.wait(60), family


@contextmanager
def up(data_dir, *options, env=None):
    port = free_port()
    with started([COMMAND, "up", "--data-dir", data_dir, "--port", port, *options], env) as process:
        yield Up(process, data_dir, port)
