"""The converter that makes a network's 8-bit form for OpenVINO, calibrated on drawn pictures."""

import os
from contextlib import redirect_stdout
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console

from phonebrand.runtime.openvino import CHECK, MODEL
from phonebrand.scenes import draw_scene

# After the runtime, which turns their telemetry off.
import nncf  # type: ignore[import-untyped]  # isort: skip
import openvino  # isort: skip
from phonebrand.pretrained.kernels import rewrite_transformer  # isort: skip
from phonebrand.pretrained.smoothing import smooth  # isort: skip

_CHECK_PICTURES = 4
_BY_WEIGHT_BITS = {7: nncf.OverflowFix.ENABLE, 8: nncf.OverflowFix.DISABLE}


def quantize(target: Path, source: str, sides: list[int], pictures: int, weight_bits: int) -> None:
    with Console(stderr=True).status(f"Quantising {Path(source).parent.name} (once)"):
        core = openvino.Core()
        network = core.read_model(source)
        exact = core.compile_model(network, "CPU", {"ENABLE_CPU_PINNING": False})
        # At full size, since in a glance any rounding can change which tokens are kept.
        unseen = [draw_scene(pictures + n, max(sides)) for n in range(_CHECK_PICTURES)]
        outputs = [exact(picture[None])[0].ravel() for picture in unseen]
        del exact

        scenes = [draw_scene(n, side) for n, side in zip(range(pictures), cycle(sides))]
        smooth(network, _linear_layers(network, over_tokens=True), scenes)
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):  # NNCF's own bars
            quantized = nncf.quantize(
                network,
                nncf.Dataset([scene[None] for scene in scenes]),
                subset_size=pictures,
                model_type=nncf.ModelType.TRANSFORMER,
                ignored_scope=_kept_in_float(network),
                advanced_parameters=nncf.AdvancedQuantizationParameters(
                    overflow_fix=_BY_WEIGHT_BITS[weight_bits],
                    disable_bias_correction=True,  # drawn pictures would give it the wrong means
                    smooth_quant_alphas=nncf.AdvancedSmoothQuantParameters(matmul=-1),  # done above
                ),
            )
        rewrite_transformer(quantized)
        openvino.save_model(quantized, target / MODEL, compress_to_fp16=False)
        np.savez(target / CHECK, pictures=unseen, outputs=outputs)


def _kept_in_float(network: Any) -> Any:
    """The embeddings and the head take little time, and would multiply the error."""
    head = [layer.get_friendly_name() for layer in _linear_layers(network, over_tokens=False)]
    return nncf.Scope(names=head, types=["Convolution", "Gather"], validate=False)


def _linear_layers(network: Any, over_tokens: bool) -> list[Any]:
    """Either those that take a vector for each token, or those that take plain rows."""
    return [
        node
        for node in network.get_ordered_ops()
        if node.get_type_name() == "MatMul"
        and node.input_value(1).get_node().get_type_name() == "Constant"
        and (len(node.get_input_partial_shape(0)) > 2) == over_tokens
    ]
