"""tinygrad's generated kernels for neural networks, checked against NumPy and SciPy."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from . import Array, Workload, floats

os.environ.update(DEV="CL", CACHELEVEL="0")

from tinygrad import Device, Tensor, TinyJit  # noqa: E402


def computed(function: Callable[..., Any], inputs: list[Array], expected: Array) -> Workload:
    tensors = [Tensor(array, device="CL").realize() for array in inputs]
    replay = TinyJit(lambda *tensors: function(*tensors).realize())
    last: list[Any] = [None]

    def run() -> None:
        last[0] = replay(*tensors)
        Device["CL"].synchronize()

    # From the third run on, it replays its kernels and does no planning in Python.
    run()
    run()
    return Workload(run, lambda: last[0].numpy(), expected, relative=1e-4)


def convolution() -> Workload:
    images, weights = floats(4, 32, 66, 66), floats(32, 32, 3, 3, seed=2) - 0.5
    windows = np.lib.stride_tricks.sliding_window_view(images, (3, 3), axis=(2, 3))
    expected = np.einsum("nchwij,ocij->nohw", windows, weights, optimize=True).clip(0)
    return computed(lambda x, w: x.conv2d(w).relu(), [images, weights], expected)


def attention() -> Workload:
    queries, keys, values = (floats(1, 8, 256, 64, seed=seed) - 0.5 for seed in (1, 2, 3))
    expected = special.softmax(queries @ keys.swapaxes(2, 3) / 8, axis=-1) @ values
    return computed(Tensor.scaled_dot_product_attention, [queries, keys, values], expected)


def softmax() -> Workload:
    scores = 8 * floats(2048, 1024)
    return computed(Tensor.softmax, [scores], special.softmax(scores, axis=-1))


def layer_norm() -> Workload:
    x = floats(4096, 768)
    expected = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
    return computed(Tensor.layernorm, [x], expected)


def standardise() -> Workload:
    x = floats(2048, 1024)
    expected = (x - x.mean(-1, keepdims=True)) / x.std(-1, ddof=1, keepdims=True)
    return computed(
        lambda x: (x - x.mean(-1, keepdim=True)) / x.std(-1, keepdim=True), [x], expected
    )


def rms_norm() -> Workload:
    x = floats(8192, 512)
    expected = x / np.sqrt(np.square(x).mean(-1, keepdims=True))
    return computed(lambda x: x * x.square().mean(-1, keepdim=True).rsqrt(), [x], expected)


def matrix_product() -> Workload:
    a, b = floats(512, 512), floats(512, 512, seed=2)
    return computed(Tensor.matmul, [a, b], a @ b)


def max_pool() -> Workload:
    images = floats(8, 32, 128, 128)
    expected = images.reshape(8, 32, 64, 2, 64, 2).max((3, 5))
    return computed(Tensor.max_pool2d, [images], expected)


def row_argmax() -> Workload:
    x = floats(4096, 1024)
    return computed(lambda x: x.argmax(-1), [x], x.argmax(-1))


def column_sums() -> Workload:
    x = floats(2048, 2048)
    return computed(lambda x: x.sum(0), [x], x.sum(0, dtype=float))
