"""What training fitted for a step: named arrays in a safetensors file, which cannot hold code."""

import hashlib
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def pack(arrays: Arrays) -> bytes:
    return safetensors.numpy.save({name: np.array(a, order="C") for name, a in arrays.items()})


def unpack(file: bytes) -> Arrays:
    return safetensors.numpy.load(file)


def checksum(file: bytes) -> str:
    return hashlib.sha256(file).hexdigest()


def prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}."
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}
