"""clEsperanto's filters for microscopy, checked against SciPy."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import ndimage

from . import Array, Workload, floats, picture

os.environ["CLESPERANTO_NO_CACHE"] = "1"

import pyclesperanto as cle  # noqa: E402


def filtered(
    image: Array, apply: Callable[[Any, Any], Any], expected: Array, **error: float
) -> Workload:
    cle.wait_for_kernel_to_finish(True)
    source, destination = cle.push(image), cle.push(0 * image)
    return Workload(
        lambda: apply(source, destination), lambda: cle.pull(destination), expected, **error
    )


def laplace() -> Workload:
    image = floats(2048, 2048)
    expected = -ndimage.laplace(image, mode="nearest")
    return filtered(
        image, lambda a, b: cle.laplace(a, b, connectivity="sphere"), expected, relative=1e-5
    )


def gaussian_3d() -> Workload:
    volume = floats(32, 128, 128)
    expected = ndimage.gaussian_filter(volume, 1.5, mode="nearest")
    return filtered(
        volume, lambda a, b: cle.gaussian_blur(a, b, 1.5, 1.5, 1.5), expected, relative=1e-3
    )


def maximum_u16() -> Workload:
    image = picture(1024, 1024, dtype=np.uint16)
    expected = ndimage.maximum_filter(image, 7, mode="nearest")
    return filtered(image, lambda a, b: cle.maximum_filter(a, b, 3, 3, 0), expected)


def mean_u8() -> Workload:
    image = picture(1024, 1024)
    expected = ndimage.uniform_filter(image.astype(float), 5, mode="nearest")
    # Each of its two passes rounds down.
    return filtered(image, lambda a, b: cle.mean_filter(a, b, 2, 2, 0), expected, absolute=2)


def variance() -> Workload:
    image = floats(1024, 1024)
    mean, squares = (ndimage.uniform_filter(it, 5, mode="nearest") for it in (image, image**2))
    return filtered(
        image, lambda a, b: cle.variance_filter(a, b, 2, 2, 0), squares - mean**2, relative=1e-4
    )


def median() -> Workload:
    image = floats(512, 512)
    expected = ndimage.median_filter(image, 3, mode="nearest")
    return filtered(image, lambda a, b: cle.median(a, b, 1, 1, 0), expected)
