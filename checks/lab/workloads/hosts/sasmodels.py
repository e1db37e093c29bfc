"""SasView's small-angle scattering models, checked against the same models built as C."""

import os
import tempfile
from typing import Any

import numpy as np

from . import Array, Workload

BUILT = tempfile.TemporaryDirectory()
os.environ.update(SAS_OPENCL="opencl", SAS_DLL_PATH=BUILT.name)

from sasmodels import core, direct_model, kernelcl  # noqa: E402


def scattering(name: str, dtype: str, q: list[Array], **parameters: float) -> Workload:
    model = core.load_model(name, dtype=dtype, platform="ocl")
    if not isinstance(model, kernelcl.GpuModel):
        raise SystemExit("sasmodels fell back to its C code")
    kernel = model.make_kernel(q)
    reference = core.load_model(name, dtype="double", platform="dll").make_kernel(q)
    last: list[Any] = [None]

    def run() -> None:
        last[0] = direct_model.call_kernel(kernel, parameters)

    # Intensities span many orders of magnitude.
    expected = np.log(direct_model.call_kernel(reference, parameters))
    return Workload(run, lambda: np.log(last[0]), expected, absolute=1e-3)


def cylinder() -> Workload:
    q = np.logspace(-3, -0.5, 1024)
    return scattering("cylinder", "single", [q], radius_pd=0.1, radius_pd_n=10)


def ellipsoid_2d() -> Workload:
    axis = np.linspace(-0.2, 0.2, 128)
    q = [np.ravel(part) for part in np.meshgrid(axis, axis)]
    return scattering("ellipsoid", "double", q, theta=30, theta_pd=10, theta_pd_n=30)
