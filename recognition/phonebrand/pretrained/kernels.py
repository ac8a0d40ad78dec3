"""Rewrites an 8-bit transformer into operations for which OpenVINO has faster kernels."""

from typing import Any

import numpy as np
import openvino.opset13 as ops
from openvino.passes import AnyInput, Manager, Matcher, MatcherPass, WrapType

_CHANNELS_FIRST = [0, 2, 1]


def rewrite_transformer(network: Any) -> None:
    passes = Manager()
    passes.register_pass(_linear_as_convolution())
    passes.register_pass(_gelu_by_erf())
    passes.run_passes(network)


def _linear_as_convolution() -> Any:
    """With AVX2 or AMX, 8-bit convolutions are up to twice as fast as 8-bit matrix products.

    Where shapes are fixed, the transposes around them cost nothing.
    """
    tokens = AnyInput(lambda given: len(given.get_partial_shape()) == 3)
    integers, scales, bias = (WrapType("opset13.Constant") for _ in range(3))
    weights = WrapType("opset13.Multiply", [WrapType("opset13.Convert", integers), scales])
    layer = WrapType("opset13.Add", [WrapType("opset13.MatMul", [tokens, weights]), bias])

    def rewrite(match: Any) -> bool:
        found = match.get_pattern_value_map()
        values = {part: found[part].get_node().get_data() for part in (integers, scales, bias)}
        kernel = ops.multiply(
            ops.convert(values[integers].T[..., None].copy(), np.float32),
            values[scales].reshape(-1, 1, 1),
        )
        channels = ops.transpose(found[tokens], _CHANNELS_FIRST)
        sums = ops.convolution(channels, kernel, [1], [0], [0], [1])
        biased = ops.add(sums, values[bias].reshape(1, -1, 1))
        found[layer].replace(ops.transpose(biased, _CHANNELS_FIRST).output(0))
        return True

    return MatcherPass(Matcher(layer, "linear layer"), rewrite)


def _gelu_by_erf() -> Any:
    """The form with tanh is slower, and differs from this one by under 0.0005."""

    def rewrite(match: Any) -> bool:
        gelu = match.get_match_root()
        gelu.output(0).replace(ops.gelu(gelu.input_value(0), "erf").output(0))
        return True

    return MatcherPass(Matcher(WrapType("opset13.Gelu"), "GELU"), rewrite)
