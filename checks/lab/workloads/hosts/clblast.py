"""CLBlast's routines, with its default parameters, checked against NumPy."""

from collections.abc import Callable
from ctypes import Structure, byref, c_double, c_float, c_int, c_size_t, c_void_p
from typing import Any

import numpy as np

from . import Array, Workload, floats, system_library
from .device import QUEUE, Finished, upload

LIBRARY = system_library("libclblast.so.1", "libclblast1")
ROW_MAJOR, PLAIN, TRANSPOSED, UPPER = c_int(101), c_int(111), c_int(112), c_int(121)


class Complex(Structure):
    _fields_ = (("real", c_float), ("imaginary", c_float))


def routine(name: str, *arguments: Any) -> Callable[[], None]:
    """An `int` is a size. An array is its buffer, at offset 0."""
    values: list[Any] = []
    for argument in arguments:
        if hasattr(argument, "data"):
            values += [c_void_p(argument.data.int_ptr), c_size_t(0)]
        else:
            values.append(c_size_t(argument) if isinstance(argument, int) else argument)

    def enqueue() -> object:
        status = LIBRARY[f"CLBlast{name}"](*values, byref(c_void_p(QUEUE.int_ptr)), None)
        if status != 0:
            raise SystemExit(f"CLBlast{name} returned {status}")
        # This keeps the arrays alive.
        return arguments

    return Finished(enqueue)


def gemm(name: str, number: Callable[[int], Any], a: Array, b: Array, relative: float) -> Workload:
    n, c = len(a), upload(0 * a)
    factors = number(1), upload(a), n, upload(b), n
    run = routine(name, ROW_MAJOR, PLAIN, PLAIN, n, n, n, *factors, number(0), c, n)
    return Workload(run, c.get, a @ b, relative=relative)


def sgemm() -> Workload:
    return gemm("Sgemm", c_float, floats(640, 640), floats(640, 640, seed=2), 1e-5)


def dgemm() -> Workload:
    a, b = (floats(512, 512, seed=seed, dtype=np.float64) for seed in (1, 2))
    return gemm("Dgemm", c_double, a, b, 1e-12)


def cgemm() -> Workload:
    a, b = (floats(384, 2 * 384, seed=seed).view(np.complex64) for seed in (1, 2))
    return gemm("Cgemm", Complex, a, b, 1e-5)


def dsyrk() -> Workload:
    n = 512
    a = floats(n, n, dtype=np.float64)
    c, factor = upload(0 * a), (c_double(1), upload(a), n)
    run = routine("Dsyrk", ROW_MAJOR, UPPER, PLAIN, n, n, *factor, c_double(0), c, n)
    return Workload(run, c.get, np.triu(a @ a.T), relative=1e-12)


def sgemv() -> Workload:
    n = 3072
    a, x, y = floats(n, n), floats(n, seed=2), upload(0 * floats(n))
    factors = c_float(1), upload(a), n, upload(x), 1
    run = routine("Sgemv", ROW_MAJOR, PLAIN, n, n, *factors, c_float(0), y, 1)
    return Workload(run, y.get, a @ x, relative=1e-4)


def dgemv() -> Workload:
    n = 2048
    a, x = floats(n, n, dtype=np.float64), floats(n, seed=2, dtype=np.float64)
    y, factors = upload(0 * x), (c_double(1), upload(a), n, upload(x), 1)
    run = routine("Dgemv", ROW_MAJOR, TRANSPOSED, n, n, *factors, c_double(0), y, 1)
    return Workload(run, y.get, a.T @ x, relative=1e-12)


def ssymv() -> Workload:
    n = 2048
    a, x, y = floats(n, n) + floats(n, n).T, floats(n, seed=2), upload(0 * floats(n))
    factors = c_float(1), upload(np.ascontiguousarray(a)), n, upload(x), 1
    run = routine("Ssymv", ROW_MAJOR, UPPER, n, *factors, c_float(0), y, 1)
    return Workload(run, y.get, a @ x, relative=1e-4)


def sasum() -> Workload:
    x, total = floats(1 << 23) - 0.5, upload(floats(1))
    run = routine("Sasum", x.size, total, upload(x), 1)
    return Workload(run, total.get, np.abs(x).sum(dtype=float), relative=1e-4)


def transpose() -> Workload:
    n = 2048
    a, b = floats(n, n), upload(0 * floats(n, n))
    run = routine("Somatcopy", ROW_MAJOR, TRANSPOSED, n, n, c_float(1), upload(a), n, b, n)
    return Workload(run, b.get, a.T)


def sger() -> Workload:
    n = 2048
    x, y, a = floats(n), floats(n, seed=2), upload(0 * floats(n, n))
    add, subtract = (
        routine("Sger", ROW_MAJOR, n, n, c_float(scale), upload(x), 1, upload(y), 1, a, n)
        for scale in (1, -1)
    )

    def result() -> Any:
        # A run adds the product and takes it away again, so that every run does the same.
        add()
        product = a.get()
        subtract()
        return product

    return Workload(lambda: (add(), subtract()), result, np.outer(x, y), relative=1e-4)
