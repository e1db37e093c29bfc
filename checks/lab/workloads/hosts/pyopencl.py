"""PyOpenCL's parallel algorithms, checked against NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyopencl.array
from pyopencl import algorithm, clrandom, scan
from pyopencl.bitonic_sort import BitonicSort

from . import Array, Workload, floats, integers
from .device import CONTEXT, POOL, QUEUE, Finished, upload

# From a counter and a key to four random words.
Hash = Callable[[list[Array], list[Array]], list[Array]]


def radix_sort() -> Workload:
    keys = integers(1 << 16, 1 << 17, dtype=np.int32)
    sort: Any = algorithm.RadixSort(CONTEXT, "int *keys", "keys[i]", ["keys"])
    source = upload(keys)
    run = Finished(lambda: sort(source, key_bits=16, allocator=POOL))
    return Workload(run, lambda: run.returned[0][0].get(), np.sort(keys))


def bitonic_sort() -> Workload:
    keys = floats(1 << 18)
    sort, source = BitonicSort(CONTEXT), upload(keys)
    run = Finished(lambda: sort(source.copy(), queue=QUEUE))
    return Workload(run, lambda: run.returned[0].get(), np.sort(keys))


def prefix_sum() -> Workload:
    items = integers(100, 1 << 22, dtype=np.int32)
    add_up = scan.InclusiveScanKernel(CONTEXT, items.dtype, "a + b", neutral="0")
    source, sums = upload(items), upload(0 * items)
    return Workload(Finished(lambda: add_up(source, sums)), sums.get, np.cumsum(items))


def first_items(output: Any, count: Any, _event: object = None) -> Array:
    return np.asarray(output.get()[: int(count.get())])


def copy_if() -> Workload:
    items = integers(1000, 1 << 21, dtype=np.int32)
    source = upload(items)
    run = Finished(lambda: algorithm.copy_if(source, "ary[i] > 300"))
    return Workload(run, lambda: first_items(*run.returned), items[items > 300])


def dot() -> Workload:
    a, b = floats(1 << 22), floats(1 << 22, seed=2)
    on_device = upload(a), upload(b)
    run = Finished(lambda: pyopencl.array.dot(*on_device))
    return Workload(run, lambda: run.returned.get(), a.astype(float) @ b, relative=1e-3)


def maximum() -> Workload:
    items = integers(1 << 30, 1 << 22, dtype=np.int32)
    source = upload(items)
    run = Finished(lambda: pyopencl.array.max(source))
    return Workload(run, lambda: run.returned.get(), items.max())


def random_floats(generator: Any, key: list[int], hashed: Hash) -> Workload:
    """Work-item `i` has the key `(i, *key)`, and counts its blocks of four numbers from 0."""
    numbers = upload(np.zeros(1 << 22, np.float32))
    source = generator(CONTEXT, key=key, counter=[0] * 4)

    def fill() -> None:
        source.counter = [0] * 4
        source.fill_uniform(numbers)

    (work_items,), _ = pyopencl.array._splay(QUEUE.device, numbers.size)
    count, item = np.divmod(np.arange(numbers.size // 4, dtype=np.uint32), np.uint32(work_items))
    zero = 0 * count
    words = hashed([count, zero, zero, zero], [item, *(zero + word for word in key)])
    return Workload(Finished(fill), numbers.get, np.stack(words, -1) / 2**32, relative=1e-6)


def philox() -> Workload:
    def hashed(x: list[Array], key: list[Array]) -> list[Array]:
        for _ in range(10):
            a, b = x[0] * np.uint64(0xD2511F53), x[2] * np.uint64(0xCD9E8D57)
            words = b >> 32 ^ x[1] ^ key[0], b, a >> 32 ^ x[3] ^ key[1], a
            x = [word.astype(np.uint32) for word in words]
            key = [key[0] + 0x9E3779B9, key[1] + 0xBB67AE85]
        return x

    return random_floats(clrandom.PhiloxGenerator, [7], hashed)


def threefry() -> Workload:
    turns = [(10, 26), (11, 21), (13, 27), (23, 5), (6, 20), (17, 11), (25, 10), (18, 20)]

    def hashed(x: list[Array], key: list[Array]) -> list[Array]:
        key = [*key, key[0] ^ key[1] ^ key[2] ^ key[3] ^ 0x1BD11BDA]
        x = [word + key[i] for i, word in enumerate(x)]
        for step in range(20):
            for a, b, turn in zip((0, 2), (3, 1) if step % 2 else (1, 3), turns[step % 8]):
                x[a] = x[a] + x[b]
                x[b] = (x[b] << turn | x[b] >> 32 - turn) ^ x[a]
            if step % 4 == 3:
                injection = step // 4 + 1
                x = [word + key[(injection + i) % 5] for i, word in enumerate(x)]
                x[3] = x[3] + injection
        return x

    return random_floats(clrandom.ThreefryGenerator, [7, 8, 9], hashed)


def unique() -> Workload:
    items = integers(4, 1 << 21, dtype=np.int32)
    source = upload(items)
    run = Finished(lambda: algorithm.unique(source))
    return Workload(run, lambda: first_items(*run.returned), items[np.diff(items, prepend=-1) != 0])


def partition() -> Workload:
    items = integers(1000, 1 << 21, dtype=np.int32)
    source = upload(items)
    run = Finished(lambda: algorithm.partition(source, "ary[i] > 500"))

    def parts() -> Array:
        chosen, others, count, _ = run.returned
        return np.concatenate([first_items(chosen, count), others.get()[: -int(count.get())]])

    return Workload(run, parts, np.concatenate([items[items > 500], items[items <= 500]]))


def complex_product() -> Workload:
    a, b = (floats(1 << 22, seed=seed).view(np.complex64) for seed in (1, 2))
    left, right = upload(a), upload(b)
    run = Finished(lambda: left * right)
    return Workload(run, lambda: run.returned.get(), a * b, relative=1e-6)


def take() -> Workload:
    items, indices = floats(1 << 18), integers(1 << 18, 1 << 22, dtype=np.int32)
    on_device = upload(items), upload(indices)
    run = Finished(lambda: pyopencl.array.take(*on_device))
    return Workload(run, lambda: run.returned.get(), items[indices])
