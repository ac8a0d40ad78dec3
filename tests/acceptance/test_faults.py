"""The fault benchmark's short form."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import faults


def test_no_job_is_lost_or_doubled_while_every_part_is_killed_and_redis_is_wiped(tmp_path):
    report = faults.with_kills(tmp_path, jobs=300, seconds=12, seed=1, lease_seconds=2)
    assert len(report.resumed_after) == 7
    assert report.broken == dict.fromkeys(report.broken, 0)
    assert report.outcomes["done"] >= 299  # three kills in a row can fail one, visibly


def can_make_test_hosts():
    if not (sys.platform == "linux" and os.geteuid() == 0 and shutil.which("ip")):
        return False
    return subprocess.run(["unshare", "--net", "--mount", "true"]).returncode == 0


@pytest.mark.skipif(not can_make_test_hosts(), reason="network namespaces need root and iproute2")
def test_no_job_is_lost_or_doubled_by_a_partition_that_heals():
    command = [sys.executable, "-m", "benchmarks.faults", "partitions", "--jobs", "120"]
    command += ["--seconds", "4", "--lease-seconds", "1", "--limit", "inf"]
    completed = subprocess.run(command, capture_output=True, text=True)
    assert completed.returncode == 0, completed.stdout + completed.stderr
    assert "| done | 120 |" in completed.stdout
