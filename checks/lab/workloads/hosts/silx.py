"""silx's tomography and image statistics, checked against NumPy and SciPy."""

import numpy as np
from scipy import ndimage
from silx.opencl.backprojection import Backprojection
from silx.opencl.medfilt import MedianFilter2D
from silx.opencl.projection import Projection
from silx.opencl.statistics import Statistics

from . import Array, Workload, floats
from .device import CONTEXT, Finished


def blobs(side: int, angles: Array) -> tuple[Array, Array]:
    """A slice with some Gaussian blobs, and its sinogram, which has a closed form."""
    axis = np.arange(side) - (side - 1) / 2
    y, x = np.meshgrid(axis, axis, indexing="ij")
    image, sinogram = np.zeros((side, side)), np.zeros((angles.size, side))
    width = side / 24
    for left, top in (floats(6, 2) - 0.5) * side / 2.5:
        image += np.exp(-((x - left) ** 2 + (y - top) ** 2) / width**2)
        centres = left * np.cos(angles) - top * np.sin(angles)
        sinogram += np.sqrt(np.pi) * width * np.exp(-((axis - centres[:, None]) ** 2) / width**2)
    return image.astype(np.float32), sinogram.astype(np.float32)


def backprojection() -> Workload:
    side, angles = 256, np.linspace(0, np.pi, 100, endpoint=False, dtype=np.float32)
    _, sinogram = blobs(side, angles)
    axis = np.arange(side) - (side - 1) / 2
    y, x = np.meshgrid(axis, axis, indexing="ij")
    rays = zip(angles, sinogram)
    expected = sum(np.interp(x * np.cos(a) - y * np.sin(a), axis, row) for a, row in rays)
    projector = Backprojection(sinogram.shape, angles=angles, ctx=CONTEXT)
    run = Finished(lambda: projector.backprojection(sinogram))
    return Workload(run, lambda: run.returned, np.asarray(expected), relative=1e-3)


def projection() -> Workload:
    # No angle is diagonal. There the kernel works only if its `cos` rounds as the host's does.
    # Unless the angles are a multiple of 16, the kernel reads past the end of their tables.
    side, angles = 256, np.linspace(0, np.pi, 128, endpoint=False, dtype=np.float32) + 0.01
    image, sinogram = blobs(side, angles)
    projector = Projection(image.shape, angles, ctx=CONTEXT)
    run = Finished(lambda: projector.projection(image))
    return Workload(run, lambda: run.returned, sinogram, relative=1e-2)


def statistics() -> Workload:
    data = floats(1 << 20)
    reducer = Statistics(template=data, ctx=CONTEXT)
    run = Finished(lambda: reducer.process(data))

    def result() -> Array:
        found = run.returned
        return np.array([found.min, found.max, found.mean, found.std])

    expected = np.array([data.min(), data.max(), data.mean(dtype=float), data.std(dtype=float)])
    return Workload(run, result, expected, relative=1e-5)


def median() -> Workload:
    image = floats(128, 256)
    median_filter = MedianFilter2D(image.shape, (7, 7), ctx=CONTEXT)
    run = Finished(lambda: median_filter.medfilt2d(image))
    return Workload(run, lambda: run.returned, ndimage.median_filter(image, 7, mode="nearest"))
