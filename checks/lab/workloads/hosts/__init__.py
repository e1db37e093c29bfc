"""A module for each library. Each of its workloads is a function that returns a `Workload`."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


@dataclass
class Workload:
    # Does the work, and waits until it is finished. This is what is timed.
    run: Callable[[], object]
    # Reads the last run's result from the device.
    result: Callable[[], Array]
    expected: Array
    # The greatest error, as a share of the greatest expected magnitude.
    relative: float = 0.0
    # The greatest error in the values' own unit, for integers that may round either way.
    absolute: float = 0.0

    def check(self) -> None:
        actual, expected = np.ravel(self.result()), np.ravel(self.expected)
        if actual.size != expected.size:
            raise SystemExit(f"the result has {actual.size} values, not {expected.size}")
        allowed = max(self.absolute, self.relative * float(np.abs(expected).max()))
        wide = np.result_type(expected, np.float64)
        wrong = np.flatnonzero(~(np.abs(actual.astype(wide) - expected) <= allowed))
        if wrong.size:
            at = wrong[0]
            raise SystemExit(
                f"{wrong.size} wrong values: [{at}] is {actual[at]}, not {expected[at]}"
            )


def floats(*shape: int, seed: int = 1, dtype: DTypeLike = np.float32) -> Array:
    """From 0 up to 1."""
    return np.random.default_rng(seed).random(shape).astype(dtype)


def integers(limit: int, *shape: int, dtype: DTypeLike) -> Array:
    return np.random.default_rng(1).integers(limit, size=shape).astype(dtype)


def picture(*shape: int, dtype: DTypeLike = np.uint8) -> Array:
    """Smooth waves with some noise, over the whole range of an unsigned type."""
    rows, columns = np.indices(shape, sparse=True)[:2]
    waves = 0.4 + 0.2 * np.sin(rows / 37) + 0.2 * np.cos(columns / 53)
    return np.asarray((waves + 0.2 * floats(*shape)) * np.iinfo(np.dtype(dtype).name).max, dtype)


def system_library(file: str, package: str) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(file)
    except OSError as error:
        raise ModuleNotFoundError(f"{error} (Debian's package is {package})") from error
