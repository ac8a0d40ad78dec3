"""Holds the fleet to its promise while its parts are killed, or cut off from each other."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import print_table
from tests.support import faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["kills", "partitions"], help="partitions needs root")
    parser.add_argument("--jobs", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=300, help="to spread the traffic over")
    parser.add_argument("--lease-seconds", type=float, default=8)
    parser.add_argument("--limit", type=float, default=30, help="seconds for work to resume")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--hosts", nargs="+", help=argparse.SUPPRESS)
    given = parser.parse_args()

    if given.kind == "partitions" and not given.hosts:
        with faults.test_hosts(f"phonebrand-{os.getpid()}") as (servers, hosts):
            again = [sys.executable, "-m", "benchmarks.faults", *sys.argv[1:], "--hosts", *hosts]
            return subprocess.call(["ip", "netns", "exec", servers, *again])

    with tempfile.TemporaryDirectory(prefix="phonebrand-faults-") as folder:
        run = (Path(folder), given.jobs, given.seconds, given.seed)
        if given.hosts:
            report = faults.with_partitions(*run, given.hosts, lease_seconds=given.lease_seconds)
        else:
            report = faults.with_kills(*run, lease_seconds=given.lease_seconds)
    counts = report.outcomes | report.broken
    print_table(["jobs", "count"], [[name, str(count)] for name, count in counts.items()])
    print_table(
        ["fault", "times", "work resumed, s: median / longest", "caught up, s"],
        [
            [name, str(len(times)), _spread(times), _spread(report.caught_up_after[name])]
            for name, times in report.resumed_after.items()
        ],
    )
    is_slow = max(map(max, report.resumed_after.values())) > given.limit
    return int(is_slow or any(report.broken.values()))


def _spread(seconds: list[float]) -> str:
    return f"{statistics.median(seconds):.1f} / {max(seconds):.1f}"


if __name__ == "__main__":
    sys.exit(main())
