"""Dense solvers on the GPU, through OpenCL, with the names and arguments of scipy.linalg.

>>> import tephrite
>>> tephrite.solve([[2, 1], [4, 4]], [4, 12])
array([1., 2.])

Every function takes `device`: one of `devices()`, its index, part of its name, or "host". The default is what
TEPHRITE_DEVICE names, else the best GPU, else the CPU. `overwrite_a` and `overwrite_b` allow an array to be destroyed,
and `check_finite` makes infinities and NaNs a ValueError. `to_device` makes an array that stays on the device, with
every result that comes of it.

Where a function has `return_status`, a matrix that fails raises nothing and spoils no other of its stack. Its result is
NaN, and its status is the column of the bad pivot counted from 1, or -1 for input that is not finite, or -2 for a result
that leaves the range. Every other status is 0.
"""

from typing import TYPE_CHECKING, Any

from numpy.linalg import LinAlgError

from . import _native, blas
from ._dda import dda
from ._dda_results import (
    ConeMeans,
    CrossSections,
    CrossSectionSpectra,
    FarField,
    Forces,
    Forecast,
    Scattered,
    Scattering,
    Spectrum,
)
from ._device_array import DeviceArray, to_device
from ._devices import Device, devices
from ._eigen import eigh, eigvalsh
from ._factor_objects import LU, Cholesky
from ._factorizations import cho_factor, cholesky, lu, lu_factor
from ._indefinite import LDL, ldl
from ._least_squares import lstsq
from ._norms import norm
from ._product import matmul
from ._qr import qr, qr_multiply
from ._ranks import cond, matrix_rank, pinv, pinvh
from ._report import Report
from ._solvers import det, inv, slogdet, solve
from ._substitution import cho_solve, lu_solve, solve_triangular
from ._svd import null_space, orth, polar, svd, svdvals
from ._verdicts import SlogdetResult
from ._verdicts import warning_class as _warning_class

if TYPE_CHECKING:

    class LinAlgWarning(RuntimeWarning): ...

else:

    def __getattr__(name: str) -> Any:
        if name == "LinAlgWarning":
            return _warning_class()
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__version__ = _native.VERSION

__all__ = [
    "LDL",
    "LU",
    "Cholesky",
    "ConeMeans",
    "CrossSectionSpectra",
    "CrossSections",
    "Device",
    "DeviceArray",
    "FarField",
    "Forces",
    "Forecast",
    "LinAlgError",
    "LinAlgWarning",
    "Report",
    "Scattered",
    "Scattering",
    "SlogdetResult",
    "Spectrum",
    "blas",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "cond",
    "dda",
    "det",
    "devices",
    "eigh",
    "eigvalsh",
    "inv",
    "ldl",
    "lstsq",
    "lu",
    "lu_factor",
    "lu_solve",
    "matmul",
    "matrix_rank",
    "norm",
    "null_space",
    "orth",
    "pinv",
    "pinvh",
    "polar",
    "qr",
    "qr_multiply",
    "slogdet",
    "solve",
    "solve_triangular",
    "svd",
    "svdvals",
    "to_device",
]

# Pickles and messages then name `tephrite`, and not a private module that may move.
for _name in __all__:
    if not _name.startswith("LinAlg") and _name != "blas":
        globals()[_name].__module__ = __name__
