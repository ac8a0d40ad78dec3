import os
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest

from phonebrand.arithmetic import unit
from phonebrand.embed.siglip import INT8
from phonebrand.pretrained.siglip import SIDE, image_network
from phonebrand.runtime import openvino
from phonebrand.samples import draw_phone

PICTURE = np.asarray(draw_phone("NOKIA").resize((SIDE, SIDE)))


@pytest.fixture(scope="module")
def onnx_file(recognizer):
    return image_network(recognizer.bundle.step("embed").weights, recognizer.resources.weights)


def test_a_network_that_fails_its_check_gives_way_to_the_float_one(onnx_file, tmp_path, caplog):
    runtime, copy = openvino.OpenVinoRuntime(), tmp_path / onnx_file.name
    copy.symlink_to(onnx_file)
    folder = shutil.copytree(onnx_file.with_suffix(".int8"), copy.with_suffix(".int8"))
    [quantized] = runtime.load(copy, INT8)([PICTURE])
    assert not caplog.records

    check = dict(np.load(folder / openvino.CHECK))
    np.savez(folder / openvino.CHECK, **check | {"outputs": check["outputs"][::-1]})
    [exact] = runtime.load(copy, INT8)([PICTURE])
    assert "runs in floating point" in caplog.text
    assert 0.95 < np.dot(*unit(np.stack([quantized, exact]))) < 0.9999


def test_quantising_reports_to_no_one(tmp_path):
    graph = """
        <ir_version: 9, opset_import: ["": 18]>
        tiny (uint8[n, h, w, 3] pictures) => (float[n, h, w, 1] grey)
        <float[3, 1] weights = {0.3, 0.6, 0.1}>
        { tones = Cast <to = 1> (pictures)  grey = MatMul (tones, weights) }
    """
    onnx.save(onnx.parser.parse_model(graph), tmp_path / "tiny.onnx")
    program = """
import os, pathlib, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
from phonebrand.pretrained.quantizer import quantize
quantize(pathlib.Path("int8"), "tiny.onnx", sides=[32], pictures=2)
"""
    # The telemetry stays quiet where CI is set, and keeps its state under HOME.
    (home := tmp_path / "home").mkdir()
    env = {name: value for name, value in os.environ.items() if name in ("PATH", "PYTHONPATH")}
    command = [sys.executable, "-c", program]
    subprocess.run(command, cwd=tmp_path, env=env | {"HOME": str(home)}, check=True)
    assert "FakeQuantize" in (tmp_path / "int8" / openvino.MODEL).read_text()
    assert not list(home.iterdir())
