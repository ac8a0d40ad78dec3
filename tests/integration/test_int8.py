import os
import shutil
import subprocess
import sys

import numpy as np
import onnx
import pytest

from phonebrand.arithmetic import unit
from phonebrand.embed.siglip import INT8
from phonebrand.pretrained.quantizer import quantize
from phonebrand.pretrained.siglip import SIDE, image_network
from phonebrand.pretrained.smoothing import ops, smooth
from phonebrand.runtime import Int8, openvino
from phonebrand.samples import draw_phone

PICTURE = np.asarray(draw_phone("NOKIA").resize((SIDE, SIDE)))


@pytest.fixture(scope="module")
def onnx_file(recognizer):
    return image_network(recognizer.bundle.step("embed").weights, recognizer.resources.weights)


def test_a_network_that_fails_its_check_gives_way_to_the_float_one(onnx_file, tmp_path, caplog):
    runtime, copy = openvino.OpenVinoRuntime(), tmp_path / onnx_file.name
    copy.symlink_to(onnx_file)
    suffix = f".int{runtime.weight_bits}"
    folder = shutil.copytree(onnx_file.with_suffix(suffix), copy.with_suffix(suffix))
    [quantized] = runtime.load(copy, INT8)([PICTURE])
    assert not caplog.records

    check = dict(np.load(folder / openvino.CHECK))
    np.savez(folder / openvino.CHECK, **check | {"outputs": check["outputs"][::-1]})
    [exact] = runtime.load(copy, INT8)([PICTURE])
    assert "runs in floating point" in caplog.text
    assert 0.95 < np.dot(*unit(np.stack([quantized, exact]))) < 0.9999


@pytest.fixture
def adder(tmp_path):
    graph = """
        <ir_version: 9, opset_import: ["": 18]>
        adder (uint8[n, h, w, 3] pictures) => (float[n, h, w, 2] sums)
        <float[3, 2] weights = {1, 1, 1, 1, 1, 1}>
        { tones = Cast <to = 1> (pictures)  sums = MatMul (tones, weights) }
    """
    onnx.save(onnx.parser.parse_model(graph), tmp_path / "adder.onnx")
    return tmp_path / "adder.onnx"


def test_the_largest_sums_do_not_overflow_on_this_processor(adder):
    network = openvino.OpenVinoRuntime().load(adder, Int8(sides=(32,), pictures=4))
    [sums] = network([np.full((32, 32, 3), 220, np.uint8)])
    assert sums == pytest.approx(660, rel=0.05)
    assert not adder.with_suffix(".openvino").exists()  # the float form


def test_the_rewrite_leaves_no_matrix_product_and_computes_the_same(tmp_path):
    graph = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["": 20]>
        layer (uint8[n, h, w, 3] pictures) => (float[n, t, 2] outputs)
        <int64[3] rows = {0, -1, 3}, float[3, 2] weights = {0.01, -0.02, 0.02, 0.01, -0.01, 0.005},
         float[2] bias = {-2, 1}>
        {
            tones = Cast <to = 1> (pictures)  tokens = Reshape (tones, rows)
            sums = MatMul (tokens, weights)  biased = Add (sums, bias)
            outputs = Gelu <approximate = "tanh"> (biased)
        }
    """)
    onnx.save(graph, source := tmp_path / "layer.onnx")
    quantize(tmp_path, str(source), sides=[32], pictures=8, weight_bits=7)
    written = (tmp_path / openvino.MODEL).read_text()
    assert 'type="MatMul"' not in written and 'approximation_mode="ERF"' in written

    check = np.load(tmp_path / openvino.CHECK)
    network = openvino.Compiled(openvino.openvino.Core(), tmp_path / openvino.MODEL)
    found = np.stack([each.ravel() for each in network(check["pictures"])])
    assert check["outputs"].std() > 0.3
    assert np.abs(found - check["outputs"]).mean() < 0.06  # with room for bfloat16


def test_smoothing_narrows_a_wide_channel_and_keeps_the_outputs():
    pictures = ops.parameter([1, 8, 8, 3], np.uint8)
    tokens = ops.reshape(ops.convert(pictures, np.float32), [1, -1, 24], special_zero=False)
    wide = ops.multiply(tokens, np.float32([100, 0.01] + [1] * 22))
    layer = ops.matmul(wide, np.arange(48, dtype=np.float32).reshape(24, 2), False, False)
    network = openvino.openvino.Model([layer], [pictures])
    white = np.full((8, 8, 3), 255, np.uint8)

    def given_and_result():
        probe = openvino.openvino.Model([layer.input_value(0), layer.output(0)], [pictures])
        exact = {"INFERENCE_PRECISION_HINT": "f32"}
        given, result = openvino.openvino.compile_model(probe, "CPU", exact)(white[None]).to_tuple()
        return given[0, 0].copy(), result.copy()

    before, expected = given_and_result()
    smooth(network, [layer], [white])
    after, result = given_and_result()
    assert after[0] < before[0] / 10
    assert after[1:] == pytest.approx(before[1:])  # the quiet one too
    assert result == pytest.approx(expected, rel=1e-4)


def test_quantising_reports_to_no_one(adder, tmp_path):
    program = """
import os, pathlib, sys
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and os._exit(9))
from phonebrand.pretrained.quantizer import quantize
quantize(pathlib.Path("int8"), "adder.onnx", sides=[32], pictures=2, weight_bits=8)
"""
    # The telemetry stays quiet where CI is set, and keeps its state under HOME.
    (home := tmp_path / "home").mkdir()
    env = {name: value for name, value in os.environ.items() if name in ("PATH", "PYTHONPATH")}
    command = [sys.executable, "-c", program]
    subprocess.run(command, cwd=tmp_path, env=env | {"HOME": str(home)}, check=True)
    assert "FakeQuantize" in (tmp_path / "int8" / openvino.MODEL).read_text()
    assert not list(home.iterdir())
