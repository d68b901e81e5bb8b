"""Describes, allocates and compares the arrays that kernels work on."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]
Distribution = Callable[[np.random.Generator, Shape], Array]

ALIGNMENT = 64
NUMPY_TYPES = {"f16": "float16", "f32": "float32", "f64": "float64", "i64": "int64", "i32": "int32", "ui8": "uint8",
               "i8": "int8"}


def normal(random: np.random.Generator, shape: Shape) -> Array:
    return random.standard_normal(shape)


def uniform(low: float, high: float) -> Distribution:
    return lambda random, shape: random.uniform(low, high, shape)


def integers(low: int, high: int) -> Distribution:
    return lambda random, shape: random.integers(low, high, shape, endpoint=True)


@dataclass(frozen=True)
class Tensor:
    """An argument or a result of a program."""

    shape: Shape
    element: str = "f32"
    values: Distribution = normal
    dynamic_axes: tuple[int, ...] = ()  # written as `?`, so weft learns these extents only at the call
    is_weight: bool = False  # the same on every call, so a peer may pack it beforehand

    @property
    def mlir_type(self) -> str:
        extents = ["?" if axis in self.dynamic_axes else str(extent) for axis, extent in enumerate(self.shape)]
        return f"tensor<{'x'.join([*extents, self.element])}>"

    def allocate(self) -> Array:
        dtype = np.dtype(NUMPY_TYPES[self.element])
        size = math.prod(self.shape) * dtype.itemsize
        storage = np.zeros(size + ALIGNMENT, np.uint8)
        start = -storage.ctypes.data % ALIGNMENT
        return storage[start:start + size].view(dtype).reshape(self.shape)

    def draw(self, random: np.random.Generator) -> Array:
        array = self.allocate()
        array[...] = self.values(random, self.shape)
        return array


def poison(array: Array) -> None:
    """Fills an output with NaN or -1, so that an element which nobody writes fails the check."""
    array.reshape(-1).view(np.uint8).fill(0xFF)


def relative_error(actual: Array, expected: Array) -> float:
    """The largest difference over the largest expected magnitude; NaN if `actual` holds one."""
    return float(np.max(np.abs(actual - expected)) / np.max(np.abs(expected)))
