"""OpenCV's image filters on `UMat`, checked against its own CPU code."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from . import Array, Workload, floats, picture

# OpenCV falls back to its CPU code in silence. It is made to raise OpenCL's errors, and the
# programs that it leaves in an empty cache show which ones it built.
CACHE = tempfile.TemporaryDirectory()
os.environ.update(
    OPENCV_OPENCL_DEVICE=":CPU:0",
    OPENCV_OPENCL_RAISE_ERROR="1",
    OPENCV_OPENCL_CACHE_DIR=CACHE.name,
)

import cv2  # noqa: E402

# Takes the source and the destination, which is None at first.
Filter = Callable[[Any, Any], Any]


def filtered(image: Array, program: str, apply: Filter, absolute: float = 0) -> Workload:
    cv2.setNumThreads(0)
    expected = apply(image, None)
    source = cv2.UMat(image)  # type: ignore[call-overload]
    destination = apply(source, None)
    built = [path.name for path in Path(CACHE.name).rglob("*.bin")]
    if not any(f"--{program}" in name for name in built):
        raise SystemExit(f"OpenCV did not use its OpenCL program {program}; it built {built}")

    def run() -> None:
        apply(source, destination)
        cv2.ocl.finish()

    return Workload(run, destination.get, expected, absolute=absolute)


def median_u8() -> Workload:
    return filtered(picture(2048, 2048), "medianFilter", lambda a, b: cv2.medianBlur(a, 5, b))


def erode_u8() -> Workload:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
    return filtered(picture(2048, 2048), "morph", lambda a, b: cv2.erode(a, disc, b))


def gaussian_u8() -> Workload:
    image = picture(1024, 1024)
    return filtered(image, "filterSep", lambda a, b: cv2.GaussianBlur(a, (7, 7), 1.5, b), 2)


def sobel_u8() -> Workload:
    image = picture(1024, 1024)
    return filtered(image, "filterSep", lambda a, b: cv2.Sobel(a, cv2.CV_16S, 1, 0, b, 5))


def resize_u8() -> Workload:
    image = picture(1080, 1920, 3)
    return filtered(image, "resize", lambda a, b: cv2.resize(a, (2560, 1440), b), 1)


def warp_affine_u8() -> Workload:
    image, turn = picture(1536, 1536), cv2.getRotationMatrix2D((768, 768), 10, 1.3)
    # Both round positions to 1/32 of a pixel, but not always the same way.
    return filtered(image, "warp_", lambda a, b: cv2.warpAffine(a, turn, (1536, 1536), b), 4)


def box_filter_u16() -> Workload:
    image = picture(512, 1024, dtype=np.uint16)
    return filtered(image, "boxFilter", lambda a, b: cv2.blur(a, (7, 7), b), 1)


def filter2d_u16() -> Workload:
    image, weights = picture(1024, 2048, dtype=np.uint16), floats(5, 5) / 16
    return filtered(image, "filter2D", lambda a, b: cv2.filter2D(a, -1, weights, b), 1)


def equalize_histogram_u8() -> Workload:
    return filtered(picture(2048, 4096), "histogram", lambda a, b: cv2.equalizeHist(a, b), 1)


def clahe_u8() -> Workload:
    clahe = cv2.createCLAHE(4.0, (8, 8))
    return filtered(picture(2048, 2048), "clahe", lambda a, b: clahe.apply(a, b), 1)


def scale_u8() -> Workload:
    image = picture(2048, 2048, 3)
    return filtered(image, "arithm", lambda a, b: cv2.convertScaleAbs(a, b, 1.7, -40), 1)


def bilateral_u8() -> Workload:
    image = picture(1024, 1024)
    return filtered(image, "bilateral", lambda a, b: cv2.bilateralFilter(a, 7, 30, 3, b), 1)


def gray_u8() -> Workload:
    image = picture(2048, 2048, 3)
    return filtered(image, "color_rgb", lambda a, b: cv2.cvtColor(a, cv2.COLOR_BGR2GRAY, b), 1)


def yuv_u8() -> Workload:
    image = picture(2048, 1024, 3)
    return filtered(image, "color_yuv", lambda a, b: cv2.cvtColor(a, cv2.COLOR_BGR2YUV, b), 1)


def pyramid_down_u8() -> Workload:
    return filtered(picture(2048, 2048), "pyr_down", cv2.pyrDown, 1)


def shrink_u8() -> Workload:
    def apply(source: Any, destination: Any) -> Any:
        return cv2.resize(source, (800, 600), destination, interpolation=cv2.INTER_AREA)

    return filtered(picture(1536, 2048), "resize", apply, 1)


def integral_u8() -> Workload:
    return filtered(picture(2048, 2048), "integral_sum", cv2.integral)


def transpose_u8() -> Workload:
    return filtered(picture(2048, 2048), "transpose", cv2.transpose)


def warp_perspective_u8() -> Workload:
    tilt = np.array([[0.9, 0.1, 20], [-0.1, 0.95, 40], [2e-5, 4e-5, 1]])

    def apply(source: Any, destination: Any) -> Any:
        return cv2.warpPerspective(source, tilt, (1024, 1024), destination)

    return filtered(picture(1024, 1024), "warp_", apply, 8)


def remap_u8() -> Workload:
    rows, columns = np.indices((1024, 1024), np.float32)
    maps = [columns + 8 * np.sin(rows / 50), rows + 8 * np.cos(columns / 70)]
    on_device = [cv2.UMat(each) for each in maps]

    def apply(source: Any, destination: Any) -> Any:
        across, down = maps if isinstance(source, np.ndarray) else on_device
        return cv2.remap(source, across, down, cv2.INTER_LINEAR, destination, cv2.BORDER_REPLICATE)

    return filtered(picture(1024, 1024), "remap", apply, 8)
