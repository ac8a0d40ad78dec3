import os
import subprocess
import sys

import numpy as np
import pytest

from phonebrand.overlap import cores
from phonebrand.runtime.compiled import Compiled, openvino

START = """
import pathlib, numpy as np
from phonebrand.overlap import overlapped
from phonebrand.runtime.compiled import Compiled, openvino

network = Compiled(openvino.Core(), pathlib.Path("model.xml"))
inputs = [np.ones((3, 4, width), np.float32) for width in range(1, 9)]
"""


@pytest.fixture
def model(tmp_path):
    ops, ones, zeros = openvino.opset13, [1, 1], [0, 0]
    given = ops.parameter([-1, 3, -1, -1], np.float32)
    sums = ops.convolution(given, np.ones((8, 3, 1, 1), np.float32), ones, zeros, zeros, ones)
    openvino.save_model(openvino.Model([ops.softmax(sums, 3)], [given]), tmp_path / "model.xml")
    return tmp_path / "model.xml"


@pytest.fixture
def run(model, tmp_path):
    """In a process of its own, since each fault would crash or hang the whole one."""
    spoil_freed_memory = os.environ | {"MALLOC_PERTURB_": "165"}
    return lambda program: subprocess.check_output(
        [sys.executable, "-c", START + program], cwd=tmp_path, env=spoil_freed_memory, timeout=90
    )


def output_of(model):
    [output] = Compiled(openvino.Core(), model)([np.ones((3, 1, 4), np.float32)])
    return output


def test_a_second_start_loads_what_the_first_compiled(model):
    first = output_of(model)
    model.write_text("no longer a network")
    assert np.array_equal(output_of(model), first)


def test_another_release_of_openvino_compiles_for_itself(model, monkeypatch):
    output_of(model)
    monkeypatch.setattr(openvino, "__version__", "another")
    output_of(model)
    assert len(list(model.parent.glob("*.blob"))) == 2


@pytest.mark.parametrize("kept", [0, 100])
def test_a_saved_form_that_does_not_load_is_passed_over(model, kept):
    first = output_of(model)
    [saved] = model.parent.glob("*.blob")
    os.truncate(saved, kept)
    assert np.array_equal(output_of(model), first)


def test_a_folder_that_takes_no_writes_still_serves(model):
    model.with_name(".lock").mkdir()  # permissions would not stop root
    assert output_of(model) == pytest.approx(0.25, abs=0.01)
    assert not list(model.parent.glob("*.blob"))


def test_threads_may_bring_new_shapes_to_one_network_at_once(run):
    program = """
widths = lambda _: tuple(output.shape[-1] for output in network(inputs))
print(set(overlapped(widths, range(1500), 3)))
"""
    assert run(program) == b"{(1, 2, 3, 4, 5, 6, 7, 8)}\n"


def test_threads_may_bring_the_first_inputs_at_once(run):
    """The bindings import NumPy under a lock, so a slow import lets another thread reach it."""
    program = """
import builtins, time
plain_import = builtins.__import__
builtins.__import__ = lambda *names: time.sleep(0.1) or plain_import(*names)
print(len(list(network(inputs))))
"""
    assert run(program) == b"8\n"


@pytest.mark.skipif(cores() < 2, reason="one core cannot be shared out")
def test_a_lone_input_takes_all_the_cores_only_while_no_other_runs(model, monkeypatch):
    core, streams = openvino.Core(), []
    plain_import, plain_run = core.import_model, openvino.InferRequest.start_async
    monkeypatch.setattr(
        core,
        "import_model",
        lambda *given: streams.append(given[2]["NUM_STREAMS"]) or plain_import(*given),
    )
    network, lone = Compiled(core, model), [np.ones((3, 1, 4), np.float32)]
    [alone] = network(lone)
    assert streams == [1]

    def bring_another(request, given):
        monkeypatch.setattr(openvino.InferRequest, "start_async", plain_run)
        assert np.array_equal(*network(lone), alone)
        plain_run(request, given)

    monkeypatch.setattr(openvino.InferRequest, "start_async", bring_another)
    list(network(lone))
    assert streams == [1, cores()]
