"""Runs a converter in a process of its own, so that PyTorch's gigabyte is given back afterwards.

The request goes to its standard input, and the cause of a failure comes back on its output.
"""

import json
import logging
import os
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from subprocess import PIPE

from phonebrand.errors import ModelError


def converter(function: str, subject: str, **arguments: object) -> Callable[[Path], None]:
    """A maker for `make_once` that calls `pretrained.<module>:<function>(target, **arguments)`."""

    def make(target: Path) -> None:
        request = json.dumps([function, str(target), arguments], default=str)
        command = [sys.executable, "-P", "-m", __name__]
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as child:
            assert child.stdin and child.stdout
            print(request, file=child.stdin, flush=True)
            output = child.stdout.read()
            child.wait()  # before its input closes, which it takes for our death
        if child.returncode:
            last_words = output.strip().rpartition("\n")[2]
            cause = last_words or f"the converter ended with status {child.returncode}"
            raise ModelError(f"Cannot prepare {subject}: {cause}")

    return make


def _end_with_parent() -> None:
    """The parent holds the lock on our target, and holds our input open while it lives."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends the slow imports without a traceback
    # Loading half of a checkpoint, and exporting, make the libraries warn at length.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    function, target, arguments = json.loads(input())
    threading.Thread(target=_end_with_parent, daemon=True).start()
    module, name = function.split(":")
    try:
        getattr(import_module(f"{__package__}.{module}"), name)(Path(target), **arguments)
    except Exception as error:
        print(" ".join(str(error).split()))
        sys.exit(1)


if __name__ == "__main__":
    _serve()
