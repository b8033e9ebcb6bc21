"""Dense solvers on the GPU, through OpenCL, with the names and arguments of scipy.linalg.

>>> import tephrite
>>> tephrite.solve([[2, 1], [4, 4]], [4, 12])
array([1., 2.])

Every function takes `device`: one of `devices()`, its index, part of its name, or "host". The default is what
TEPHRITE_DEVICE names, else the best GPU, else the CPU. `overwrite_a` and `overwrite_b` allow an array to be destroyed,
and `check_finite` makes infinities and NaNs a ValueError.
"""

from typing import TYPE_CHECKING, Any

from numpy.linalg import LinAlgError

from . import _native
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
from ._devices import Device, devices
from ._eigen import eigh, eigvalsh
from ._factor_objects import LU, Cholesky
from ._factorizations import cho_factor, cho_solve, cholesky, lu_factor, lu_solve
from ._indefinite import LDL, ldl
from ._least_squares import lstsq, qr
from ._product import matmul
from ._solvers import det, inv, slogdet, solve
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
    "FarField",
    "Forces",
    "Forecast",
    "LinAlgError",
    "LinAlgWarning",
    "Scattered",
    "Scattering",
    "SlogdetResult",
    "Spectrum",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "dda",
    "det",
    "devices",
    "eigh",
    "eigvalsh",
    "inv",
    "ldl",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "matmul",
    "qr",
    "slogdet",
    "solve",
]

# Pickles and messages then name `tephrite`, and not a private module that may move.
for _name in __all__:
    if not _name.startswith("LinAlg"):
        globals()[_name].__module__ = __name__
