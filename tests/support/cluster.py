"""A cluster on the toy preset, whose parts the caller stops and starts by name."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import httpx
import psutil

from phonebrand import Model, PhonebrandError
from phonebrand_cli.local.servers import missing_servers
from phonebrand_cli.local.supervisor import Part
from phonebrand_cli.ports import free_port
from phonebrand_shared.client import Client
from phonebrand_shared.fleet import Fleet
from phonebrand_shared.keys import Keys
from phonebrand_shared.settings import Settings
from tests.support import toy
from tests.support.processes import COMMAND, eventually, is_ready

_ROOT = Path(__file__).parents[2]


class Cluster:
    """`workers` gives each one's name and what goes before its command. Servers bind `host`."""

    def __init__(self, folder, workers=None, gateways=1, host="127.0.0.1", preset=toy, **settings):
        self.folder, self.host, self.processes, self._preset = folder, host, {}, preset
        servers, self.settings = missing_servers(Settings(data_dir=folder, **settings))
        self.parts = {part.name: part for part in servers}
        self._workers, self._ports = (
            workers or {"worker": []},
            [free_port() for _ in range(gateways)],
        )
        self.urls = [f"http://127.0.0.1:{port}" for port in self._ports]
        if host != "127.0.0.1":
            self._move_servers(host)

    def __enter__(self):
        try:
            self._bring_up()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for name in list(self.processes):
            self.kill(name)

    def start(self, name):
        part = self.parts[name]
        with (self.folder / f"{name}.log").open("ab") as log:
            self.processes[name] = psutil.Popen(
                part.command,
                env=part.environment,
                cwd=part.folder,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def kill(self, name):
        process = self.processes.pop(name)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()

    @contextmanager
    def frozen(self, name):
        os.killpg(self.processes[name].pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.killpg(self.processes[name].pid, signal.SIGCONT)

    def http_as(self, role, name=None, rate=0, gateway=0):
        key = Keys(self.fleet.store).create(name or role, role, rate)
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.Client(base_url=self.urls[gateway], headers=headers, timeout=60)

    def _move_servers(self, host):
        def moved(text):
            return str(text).replace("127.0.0.1", host)

        config = self.parts["redis"].folder / "redis.conf"
        config.write_text(moved(config.read_text()))
        minio = self.parts["minio"]
        self.parts["minio"] = replace(minio, command=list(map(moved, minio.command)))
        addresses = {name: moved(getattr(self.settings, name)) for name in ("redis_url", "s3_url")}
        self.settings = Settings.load(**dict(self.settings) | addresses)

    def _bring_up(self):
        for name in self.parts:
            self.start(name)
        self.fleet = Fleet(self.settings)
        eventually(self._servers_answer)
        self.fleet.registry.push(Model(self._preset.BUNDLE))
        self.fleet.registry.promote(self._preset.BUNDLE.version)
        self.key = Keys(self.fleet.store).create("admin", "admin")
        self.client = Client(self.urls[0], self.key)
        self.env = self.settings.environment() | {
            "PHONEBRAND_URL": self.urls[0],
            "PHONEBRAND_API_KEY": self.key,
        }
        commands = {
            f"gateway-{number}": [COMMAND, "gateway", "--port", str(port)]
            for number, port in enumerate(self._ports)
        } | {
            name: [*before, sys.executable, "-m", self._preset.__name__]
            for name, before in self._workers.items()
        }
        environment = os.environ | self.env | {"TMPDIR": str(self.folder)}
        for name, command in commands.items():
            self.parts[name] = Part(name, command, environment, _ROOT)
            self.start(name)
        eventually(lambda: all(map(is_ready, self.urls)))

    def _servers_answer(self):
        with suppress(PhonebrandError):
            self.fleet.prepare()
            return True
        return False
