"""In processes of their own, since each fault would crash or hang the whole one."""

import os
import subprocess
import sys


def test_threads_may_bring_new_shapes_to_one_network_at_once(tmp_path):
    program = """
import pathlib, numpy as np
from phonebrand.overlap import overlapped
from phonebrand.runtime.openvino import MODEL, Compiled, openvino
import openvino.opset13 as ops

given = ops.parameter([-1, 3, -1, -1], np.float32)
sums = ops.convolution(given, np.ones((8, 3, 1, 1), np.float32), [1, 1], [0, 0], [0, 0], [1, 1])
openvino.save_model(openvino.Model([ops.softmax(sums, 3)], [given]), MODEL)
network = Compiled(openvino.Core(), pathlib.Path(MODEL))
inputs = [np.ones((3, 4, width), np.float32) for width in range(1, 9)]
for outputs in overlapped(lambda _: list(network(inputs)), range(1500), 3):
    assert [output.shape[-1] for output in outputs] == list(range(1, 9))
"""
    spoil_freed_memory = os.environ | {"MALLOC_PERTURB_": "165"}
    subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=spoil_freed_memory, check=True
    )


def test_threads_may_make_the_first_use_of_tensors_at_once():
    program = """
import sys, threading
from phonebrand.runtime.openvino import openvino

tensor, together = openvino.Tensor(openvino.Type.f32, [1]), threading.Barrier(8)
sys.setswitchinterval(1e-6)
for _ in range(8):
    threading.Thread(target=lambda: (together.wait(), tensor.data)).start()
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=30)
