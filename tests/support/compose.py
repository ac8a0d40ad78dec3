"""Runs the services of docker-compose.yml as plain processes, since tests have no containers.

Each service gets a loopback address for its network, and a folder for each volume. Its command,
environment, ports and health check are otherwise the file's and the Dockerfile's own. So a server
that holds one of those ports on every address of this machine is in the way.
"""

import json
import os
import random
import re
import secrets
import shutil
import subprocess
from contextlib import contextmanager
from graphlib import TopologicalSorter
from pathlib import Path

import yaml

from phonebrand.weights import WeightsFolder
from phonebrand_cli.local.programs import find_program
from phonebrand_cli.local.supervisor import Part, Supervisor
from tests.support.processes import COMMAND

ROOT = Path(__file__).parents[2]
PASSWORDS = {
    name: secrets.token_hex(24)
    for name in re.findall(r"^(\w+)=$", (ROOT / ".env.example").read_text(), re.M)
}
_ENTRYPOINTS = {"store": ["minio"], "prometheus": ["prometheus"]}
_PACKAGES = {
    "redis-server": "redis-server >=7",
    "minio": "minio-server >=2025",
    "prometheus": "prometheus",
}


def config(*overrides, variables=PASSWORDS, profile=""):
    command = [find_program("docker-compose", "docker-compose >=2.24"), "--env-file", os.devnull]
    for name in ("", *(f".{override}" for override in overrides)):
        command += ["--file", f"docker-compose{name}.yml"]
    command += ["config", "--format", "json"]
    environment = variables | {"COMPOSE_PROFILES": profile}
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


def services(*overrides, **options):
    completed = config(*overrides, **options)
    assert completed.returncode == 0, completed.stderr
    return json.loads(completed.stdout)["services"]


def image_settings():
    return dict(re.findall(r"^ENV (PHONEBRAND_\w+)=(.*)", (ROOT / "Dockerfile").read_text(), re.M))


class Stack:
    def __init__(self, folder, services):
        self.folder, self.services = folder, services
        network = f"127.{random.randrange(1, 255)}.{random.randrange(1, 255)}"
        self.addresses = {name: f"{network}.{n}" for n, name in enumerate(services, 1)}
        programs = [COMMAND, *(find_program(*package) for package in _PACKAGES.items())]
        self._path = os.pathsep.join([*(str(Path(p).parent) for p in programs), os.environ["PATH"]])

    @contextmanager
    def up(self):
        """Like `up --wait`: each service starts once those that it depends on are healthy."""
        order = TopologicalSorter({n: s.get("depends_on", ()) for n, s in self.services.items()})
        order.prepare()
        self._copy_prometheus_s_files()
        with Supervisor() as supervisor:
            while names := order.get_ready():
                supervisor.start(map(self._part, names), lambda: all(map(self.is_healthy, names)))
                order.done(*names)
            yield self

    def url(self, name):
        [port] = self.services[name]["ports"]
        return f"http://{self.addresses[name]}:{port['target']}"

    def exec(self, name, *command):
        command = [self._moved(name, word) for word in command]
        return subprocess.run(command, env=self._environment(name), capture_output=True, text=True)

    def is_healthy(self, name):
        _, *command = self.services[name]["healthcheck"]["test"]
        return self.exec(name, *command).returncode == 0

    def log_file(self, name):
        return self.folder / f"{name}.log"

    def _part(self, name):
        words = [*_ENTRYPOINTS.get(name, []), *self.services[name]["command"]]
        command = [self._moved(name, word) for word in words]
        return Part(name, command, self._environment(name), self.folder, self.log_file(name))

    def _environment(self, name):
        variables = image_settings() | self.services[name].get("environment", {})
        machine = {k: v for k, v in os.environ.items() if k.startswith(("PYTHON", "HF_HUB_"))}
        machine |= {"PATH": self._path, "HOME": str(self.folder), "TMPDIR": str(self.folder)}
        return machine | {key: self._moved(name, value) for key, value in variables.items()}

    def _moved(self, name, text):
        """From a container's addresses and paths to this machine's."""
        text = re.sub(r"0\.0\.0\.0|127\.0\.0\.1", self.addresses[name], text)
        text = re.sub(r"(?<=[/@])[a-z]+(?=:\d)", lambda host: self.addresses[host[0]], text)
        for volume in self.services[name].get("volumes", ()):
            text = re.sub(f"(^|(?<==)){volume['target']}", str(self._folder_of(volume)), text)
        return text

    def _folder_of(self, volume):
        if volume["source"] == "weights":
            return WeightsFolder.at(None).root
        folder = self.folder / "volumes" / volume["source"].lstrip("/")
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _copy_prometheus_s_files(self):
        """With a quicker scrape, and the addresses that Docker's DNS would give."""
        [volume] = [v for v in self.services["prometheus"]["volumes"] if v["type"] == "bind"]
        copy = shutil.copytree(volume["source"], self._folder_of(volume), dirs_exist_ok=True)
        settings = yaml.safe_load((copy / "prometheus.yml").read_text())
        settings["global"] = dict.fromkeys(settings["global"], "1s")
        for job in settings["scrape_configs"]:
            [lookup] = job.pop("dns_sd_configs")
            targets = [
                f"{self.addresses[name]}:{lookup['port']}"
                for name, service in self.services.items()
                if (service["networks"]["default"] or {}).get("aliases") == lookup["names"]
            ]
            job["static_configs"] = [{"targets": targets}]
        (copy / "prometheus.yml").write_text(yaml.safe_dump(settings))
