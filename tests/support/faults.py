"""Breaks a cluster at random, from a seed, under traffic. The fault benchmark and CI share this."""

import itertools
import random
import shutil
import subprocess
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from phonebrand_shared.connection import KEY_PREFIX
from tests.support.cluster import Cluster
from tests.support.receiver import receiving
from tests.support.traffic import Traffic, patiently

SERVERS_HOST = "10.77.0.1"  # within a network namespace of the run's own
_PATIENCE = 120


@dataclass
class Report:
    outcomes: dict[str, int]
    broken: dict[str, int]
    # By the fault, the seconds from each return until...
    resumed_after: dict[str, list[float]]  # any job finished
    caught_up_after: dict[str, list[float]]  # a new live photo and the interrupted jobs had


def with_kills(folder, jobs, seconds, seed, **settings):
    """Every part is killed at least once, and Redis is wiped once."""
    chance = random.Random(seed)
    workers = {"worker-0": [], "worker-1": []}
    with Cluster(folder, workers, gateways=2, **settings) as cluster:

        @contextmanager
        def killed(*names, wiped=False, away_seconds=None):
            for name in names:
                cluster.kill(name)
            if wiped:
                shutil.rmtree(folder / "redis" / "appendonlydir")
            yield away_seconds or chance.uniform(0, seconds / 40)
            for name in names:
                cluster.start(name)

        faults = {
            "one worker": lambda: killed(chance.choice(list(workers))),
            "every worker": partial(killed, *workers),
            "gateway": partial(killed, "gateway-0"),
            "Redis": partial(killed, "redis"),
            "MinIO": partial(killed, "minio"),
        }
        faults["Redis, wiped"] = partial(killed, "redis", wiped=True)
        faults["Redis, for long"] = partial(killed, "redis", away_seconds=seconds / 4)
        once = {"Redis, wiped": 0.5, "Redis, for long": 1}
        return _run(cluster, jobs, seconds, chance, faults, once)


def with_partitions(folder, jobs, seconds, seed, hosts, **settings):
    """`hosts` are the namespaces of `test_hosts`, and this process runs in the servers' one."""
    chance = random.Random(seed)
    workers = {host: ["ip", "netns", "exec", host] for host in hosts}
    with Cluster(folder, workers, host=SERVERS_HOST, **settings) as cluster:

        @contextmanager
        def cut_off(*names):
            for name in names:
                _ip(f"link set port{hosts.index(name)} nomaster")  # packets vanish, with no reset
            yield cluster.settings.lease_seconds * chance.uniform(1.2, 4)
            for name in names:
                _ip(f"link set port{hosts.index(name)} master switch")

        faults = {
            "one host cut off": lambda: cut_off(chance.choice(hosts)),
            "every host cut off": partial(cut_off, *hosts),
        }
        return _run(cluster, jobs, seconds, chance, faults, {})


@contextmanager
def test_hosts(name, count=2):
    """A namespace for the servers, with a switch, and one for each worker. It needs root."""
    servers, hosts = f"{name}-servers", [f"{name}-host{number}" for number in range(count)]
    made = []
    try:
        for namespace in (servers, *hosts):
            _ip(f"netns add {namespace}")
            made.append(namespace)
            _ip(f"-n {namespace} link set lo up")
        _ip(f"-n {servers} link add switch up address 02:77:00:00:00:01 type bridge")
        _ip(f"-n {servers} address add {SERVERS_HOST}/24 dev switch")
        for number, host in enumerate(hosts):
            _ip(f"-n {servers} link add port{number} type veth peer name eth0 netns {host}")
            _ip(f"-n {servers} link set port{number} master switch up")
            _ip(f"-n {host} address add {SERVERS_HOST}{number}/24 dev eth0")
            _ip(f"-n {host} link set eth0 up")
        yield servers, hosts
    finally:
        for namespace in made:
            _ip(f"netns delete {namespace}")


def _run(cluster, jobs, seconds, chance, faults, once):
    """The faults of `once` come when that share of the traffic is sent. The others go round."""
    returns, caught_up_after, fleet = defaultdict(list), defaultdict(list), cluster.fleet
    with receiving(fleet.store, host=cluster.host) as receiver, ThreadPoolExecutor(1) as thread:
        traffic = Traffic(cluster, receiver, jobs, seconds)
        sending = thread.submit(traffic.send)
        usual = [name for name in faults if name not in once]
        rounds = (chance.sample(usual, len(usual)) for _ in itertools.count())
        names = itertools.chain.from_iterable(rounds)
        while not (sending.done() and set(faults) <= set(returns)):
            time.sleep(chance.uniform(0, seconds / 60))
            sent = 1 if sending.done() else traffic.sent / jobs
            due = (name for name, share in once.items() if sent >= share and name not in returns)
            name = next(due, None) or next(names)
            in_hand = patiently(fleet.redis.zrange)(f"{KEY_PREFIX}leases", 0, -1)
            with faults[name]() as away_seconds:
                time.sleep(away_seconds)
            returns[name].append(time.time())
            traffic.probe(in_hand)
            caught_up_after[name].append(time.time() - returns[name][-1])
        sending.result()
        outcomes, broken = traffic.audit(_PATIENCE)
    resumed_after = {name: list(map(traffic.wait_for_a_result, at)) for name, at in returns.items()}
    return Report(outcomes, broken, resumed_after, dict(caught_up_after))


def _ip(arguments):
    subprocess.run(["ip", *arguments.split()], check=True)
