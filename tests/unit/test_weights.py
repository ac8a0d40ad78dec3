import multiprocessing
import time

import pytest

from phonebrand import ModelError
from phonebrand.weights import WeightsFolder


def test_processes_that_start_together_make_a_file_once_and_see_it_whole(tmp_path):
    def make(draft):
        with (tmp_path / "makers").open("a") as makers:
            makers.write("x")
        draft.write_text("half")
        time.sleep(0.3)
        draft.write_text("whole")

    def start():
        assert WeightsFolder(tmp_path).once("net/file", make).read_text() == "whole"

    processes = [multiprocessing.get_context("fork").Process(target=start) for _ in range(4)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * 4
    assert (tmp_path / "makers").read_text() == "x"


def test_a_failed_making_leaves_nothing_that_passes_for_the_file(tmp_path):
    def fail(draft):
        draft.write_text("half")
        raise OSError("No space left on device")

    folder = WeightsFolder(tmp_path)
    with pytest.raises(ModelError, match="No space left"):
        folder.once("file", fail)
    assert folder.once("file", lambda draft: draft.write_text("whole")).read_text() == "whole"
