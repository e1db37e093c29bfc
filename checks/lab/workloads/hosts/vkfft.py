"""VkFFT's complex Fourier transforms, checked against NumPy."""

import numpy as np
from pyvkfft.opencl import VkFFTApp

from . import Workload, floats
from .device import QUEUE, Finished, upload


def transform(batch: int, *lengths: int) -> Workload:
    signal = (floats(batch, *lengths, 2) - 0.5).view(np.complex64).reshape(batch, *lengths)
    source, spectrum = upload(signal), upload(0 * signal)
    plan = VkFFTApp(signal.shape, signal.dtype, QUEUE, ndim=len(lengths), inplace=False)
    run = Finished(lambda: plan.fft(source, spectrum, queue=QUEUE))
    expected = np.fft.fftn(signal, axes=range(1, signal.ndim))
    return Workload(run, spectrum.get, expected, relative=1e-5)


def rows() -> Workload:
    return transform(1024, 1024)


def plane() -> Workload:
    return transform(1, 720, 1280)
