"""The converter that makes a network's 8-bit form for OpenVINO, calibrated on drawn pictures."""

import os
from contextlib import redirect_stdout
from itertools import cycle
from pathlib import Path

import numpy as np
from rich.console import Console

from phonebrand.runtime.openvino import CHECK, MODEL
from phonebrand.scenes import draw_scene

# After the runtime, which turns their telemetry off.
import nncf  # type: ignore[import-untyped]  # isort: skip
import openvino  # isort: skip
from phonebrand.pretrained.avx2 import rewrite_for_avx2  # isort: skip

_CHECK_PICTURES = 4
_SMOOTHING = 0.6  # SmoothQuant's alpha: the share of the activations' range that weights take on
# The patches' and positions' embeddings take little time, and would double the error.
_KEPT_IN_FLOAT = nncf.IgnoredScope(types=["Convolution", "Gather"], validate=False)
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
        with Path(os.devnull).open("w") as nowhere, redirect_stdout(nowhere):  # NNCF's own bars
            quantized = nncf.quantize(
                network,
                nncf.Dataset([scene[None] for scene in scenes]),
                subset_size=pictures,
                model_type=nncf.ModelType.TRANSFORMER,
                ignored_scope=_KEPT_IN_FLOAT,
                advanced_parameters=nncf.AdvancedQuantizationParameters(
                    overflow_fix=_BY_WEIGHT_BITS[weight_bits],
                    disable_bias_correction=True,  # drawn pictures would give it the wrong means
                    smooth_quant_alphas=nncf.AdvancedSmoothQuantParameters(matmul=_SMOOTHING),
                ),
            )
        if weight_bits == 7:  # for a processor that may lack VNNI
            rewrite_for_avx2(quantized)
        openvino.save_model(quantized, target / MODEL, compress_to_fp16=False)
        np.savez(target / CHECK, pictures=unseen, outputs=outputs)
