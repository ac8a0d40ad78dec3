"""Evens out the channels that enter a network's linear layers, so that one 8-bit scale fits all.

This is SmoothQuant (Xiao et al., 2023), but only the widest channels are narrowed. NNCF's own also
widens the quiet ones, and those that drawn pictures leave quiet are then clipped on real phones.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import openvino
import openvino.opset13 as ops

from phonebrand.photo import Pixels

_ORDINARY = 0.9  # the share of channels that are all treated alike
_STRENGTH = 0.6  # SmoothQuant's alpha: the share of a channel's excess that the weights take on


def smooth(network: Any, layers: Sequence[Any], pictures: Sequence[Pixels]) -> None:
    """`layers` are the network's products with constant weights. Its outputs stay as they were."""
    by_input = defaultdict(list)
    for layer in layers:
        by_input[layer.input_value(0)].append(layer)
    peaks = _peaks(network, list(by_input), pictures)
    for (given, own), peak in zip(by_input.items(), peaks, strict=True):
        excess = np.maximum(peak / np.quantile(peak, _ORDINARY), 1, dtype=np.float32) ** _STRENGTH
        narrowed = ops.multiply(given, 1 / excess)
        for layer in own:
            weights = layer.input_value(1).get_node().get_data() * excess[:, None]
            layer.set_arguments([narrowed.output(0), ops.constant(weights).output(0)])


def _peaks(network: Any, inputs: list[Any], pictures: Sequence[Pixels]) -> list[Any]:
    """The largest size that each channel of each input reaches."""
    largest = [
        ops.reduce_max(ops.absolute(given), list(range(len(given.get_partial_shape()) - 1)))
        for given in inputs
    ]
    probe = openvino.Model(largest, network.get_parameters())
    run = openvino.compile_model(probe, "CPU", {"ENABLE_CPU_PINNING": False})
    found = [run(picture[None]).to_tuple() for picture in pictures]
    return [np.max(own, axis=0) for own in zip(*found, strict=True)]
