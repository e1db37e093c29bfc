"""pyFAI's azimuthal integration of a detector's image, checked against its Cython code."""

from typing import Any

import numpy as np
from pyFAI.detectors import Detector
from pyFAI.integrator.azimuthal import AzimuthalIntegrator

from . import Workload, picture


def integration(side: int, splitting: str, algorithm: str, sectors: int = 0) -> Workload:
    image = picture(side, side, dtype=np.uint16)
    detector, centre = Detector(1e-4, 1e-4, max_shape=image.shape), side * 0.4e-4
    integrator = AzimuthalIntegrator(0.1, centre, centre, detector=detector, wavelength=1e-10)
    results: dict[str, Any] = {}

    def integrate(implementation: str) -> None:
        method = (splitting, algorithm, implementation)
        run, bins = (
            (integrator.integrate2d, (20, sectors)) if sectors else (integrator.integrate1d, (500,))
        )
        results[implementation] = run(image, *bins, method=method, unit="2th_deg")

    def result() -> Any:
        if results["opencl"].method.impl_lower != "opencl":
            raise SystemExit(f"pyFAI fell back to {results['opencl'].method}")
        return results["opencl"].intensity

    integrate("cython")
    expected = results["cython"].intensity
    # In single precision, a few pixels fall in the next bin.
    return Workload(lambda: integrate("opencl"), result, expected, relative=5e-3)


def sparse_integration() -> Workload:
    return integration(768, "bbox", "csr")


def histogram_integration() -> Workload:
    return integration(512, "no", "histogram")


def histogram_2d() -> Workload:
    return integration(512, "no", "histogram", sectors=12)


def table_integration() -> Workload:
    return integration(512, "bbox", "lut")
