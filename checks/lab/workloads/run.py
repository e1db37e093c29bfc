"""Checks and times one workload from a third-party library, on the first OpenCL device."""

import argparse
import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

# Each name is a function in `hosts/LIBRARY.py`. Workloads of one kind are listed in pairs: the
# first of a pair is in the tuned half, and the second in the untuned half. Add new pairs freely,
# but never move a workload from the tuned half to the other.
PAIRS: dict[str, list[tuple[str, str]]] = {
    "opencv": [
        ("median_u8", "erode_u8"),
        ("gaussian_u8", "sobel_u8"),
        ("resize_u8", "warp_affine_u8"),
        ("box_filter_u16", "filter2d_u16"),
        ("equalize_histogram_u8", "clahe_u8"),
        ("scale_u8", "bilateral_u8"),
        ("gray_u8", "yuv_u8"),
        ("pyramid_down_u8", "shrink_u8"),
        ("integral_u8", "transpose_u8"),
        ("warp_perspective_u8", "remap_u8"),
    ],
    "pyopencl": [
        ("radix_sort", "bitonic_sort"),
        ("prefix_sum", "copy_if"),
        ("dot", "maximum"),
        ("philox", "threefry"),
        ("unique", "partition"),
        ("complex_product", "take"),
    ],
    "clblast": [
        ("sgemm", "dsyrk"),
        ("sgemv", "sasum"),
        ("transpose", "sger"),
        ("dgemm", "cgemm"),
        ("dgemv", "ssymv"),
    ],
    "vkfft": [("rows", "plane")],
    "silx": [("backprojection", "projection"), ("statistics", "median")],
    "pyfai": [
        ("sparse_integration", "histogram_integration"),
        ("histogram_2d", "table_integration"),
    ],
    "sasmodels": [("cylinder", "ellipsoid_2d")],
    "clesperanto": [("laplace", "gaussian_3d"), ("maximum_u16", "mean_u8"), ("variance", "median")],
    "tinygrad": [
        ("convolution", "attention"),
        ("softmax", "layer_norm"),
        ("standardise", "rms_norm"),
        ("matrix_product", "max_pool"),
        ("row_argmax", "column_sums"),
    ],
}
HALVES = ("tuned", "untuned")
SETUP = 'see "Third-party workloads" in docs/performance.md'


def names(half: str) -> list[str]:
    place = HALVES.index(half)
    return [f"{library}.{pair[place]}" for library, pairs in PAIRS.items() for pair in pairs]


def check_packages() -> None:
    """Another version may bring other kernels, whose times can't be compared."""
    for line in Path(__file__).with_name("requirements.txt").read_text().split():
        package, wanted = line.split("==")
        try:
            found = metadata.version(package)
        except metadata.PackageNotFoundError:
            found = "none"
        if found != wanted:
            sys.exit(f"{package} {wanted} is needed, and {sys.executable} has {found}; {SETUP}")


def best_milliseconds(work: Callable[[], object], seconds: float) -> float:
    """The best of repeated runs. A slow driver gets fewer, as noise matters less to it."""
    times: list[float] = []
    start = time.perf_counter()
    while not times or time.perf_counter() - start < seconds * (3 if len(times) < 5 else 1):
        before = time.perf_counter()
        work()
        times.append(time.perf_counter() - before)
    return min(times) * 1e3


def measure(name: str, seconds: float) -> float:
    # NumPy's idle threads would spin beside the driver's. A library's cache of programs would
    # carry them from one build of a driver to the next.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", PYOPENCL_NO_CACHE="1")
    library, function = name.split(".")
    try:
        workload = getattr(importlib.import_module(f"hosts.{library}"), function)()
    except ModuleNotFoundError as error:
        sys.exit(f"{error}; {SETUP}")
    workload.run()
    workload.check()
    best = best_milliseconds(workload.run, seconds)
    workload.check()
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    what = parser.add_mutually_exclusive_group(required=True)
    everything = [name for half in HALVES for name in names(half)]
    what.add_argument("workload", nargs="?", choices=everything, metavar="WORKLOAD")
    what.add_argument("--list", choices=HALVES, help="name the workloads of one half")
    parser.add_argument("--seconds", type=float, default=0.5, help="how long to repeat it for")
    arguments = parser.parse_args()
    check_packages()
    if arguments.list:
        answer: object = names(arguments.list)
    else:
        answer = measure(arguments.workload, arguments.seconds)
    # The marker sets the answer apart from what drivers and libraries print.
    print(f"\nreply: {json.dumps(answer)}")


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    main()
