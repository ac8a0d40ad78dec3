import shutil

import numpy as np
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
