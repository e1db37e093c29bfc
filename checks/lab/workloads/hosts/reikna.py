"""Reikna's complex Fourier transforms, checked against NumPy."""

import numpy as np
from reikna import cluda
from reikna.fft import FFT

from . import Workload, floats
from .device import QUEUE, Finished


def transform(batch: int, *lengths: int) -> Workload:
    signal = (floats(batch, *lengths, 2) - 0.5).view(np.complex64).reshape(batch, *lengths)
    axes = tuple(range(1, signal.ndim))
    thread = cluda.ocl_api().Thread(QUEUE)
    source, spectrum = thread.to_device(signal), thread.to_device(0 * signal)
    fft = FFT(signal, axes=axes).compile(thread)
    expected = np.fft.fftn(signal, axes=axes)
    return Workload(Finished(lambda: fft(spectrum, source)), spectrum.get, expected, relative=1e-5)


def fft_rows() -> Workload:
    return transform(1024, 1024)


def fft_plane() -> Workload:
    return transform(1, 512, 1024)
