import subprocess
import sys

import pytest

KEPT_MEGABYTES = """
import psutil, sys
from phonebrand_workers.memory import give_back_large_buffers

if sys.argv[1] == "tuned":
    give_back_large_buffers()
before = psutil.Process().memory_info().rss
b"x" * int(30e6)
buffers = [b"x" * int(size * 1e6) for size in range(10, 20)]
del buffers[:-1]
print((psutil.Process().memory_info().rss - before) // 10**6)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it is about glibc")
def test_freed_buffers_go_back_to_the_system():
    plain, tuned = (
        int(subprocess.check_output([sys.executable, "-c", KEPT_MEGABYTES, way]))
        for way in ("plain", "tuned")
    )
    assert tuned < 30 < 100 < plain
