"""Light scattering by the discrete dipole approximation."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _dda_results, _native
from ._dda_results import Forecast, Scattering, Spectrum
from ._devices import Selector, context, devices
from ._parts import HostArray


@overload
def dda(shape: Any = ..., *, prognosis: Literal[True], **arguments: Any) -> Forecast: ...
@overload
def dda(
    shape: Any = ..., *, wavelength: float = ..., prognosis: Literal[False] = ..., **arguments: Any
) -> Scattering: ...
@overload
def dda(
    shape: Any = ...,
    *,
    wavelength: Sequence[float] | HostArray,
    prognosis: Literal[False] = ...,
    **arguments: Any,
) -> Spectrum: ...
def dda(  # type: ignore[misc]
    shape: str | tuple[Any, ...] | os.PathLike[str] | ArrayLike = "sphere",
    *,
    refractive_index: complex | Sequence[Any] | HostArray | Callable[[float], Any] = 1.5,
    wavelength: float | Sequence[float] | HostArray = math.tau,
    size: float | None = None,
    equivalent_radius: float | None = None,
    grid: int | Sequence[int] | HostArray | None = None,
    dipoles_per_wavelength: float | None = None,
    volume_correction: bool = True,
    polarizability: str = "ldr",
    interaction: str | tuple[Any, ...] = "poi",
    orientation: Sequence[float] | HostArray | str | os.PathLike[str] = (0, 0, 0),
    symmetry: str = "auto",
    theta_steps: int | None = None,
    solver: str = "auto",
    iteration: str = "qmr",
    tolerance: float = 1e-5,
    max_iterations: int | None = None,
    internal_field: bool = False,
    device: Selector = None,
    anisotropic: bool = False,
    subdivision: int = 1,
    formulation: str = "dr",
    averaging_tolerance: float | None = None,
    propagation: Sequence[float] | HostArray | None = None,
    beam: str | tuple[str, float] | ArrayLike = "plane",
    beam_center: Sequence[float] | HostArray = (0, 0, 0),
    plane: str = "yz",
    directions: bool | tuple[ArrayLike, ArrayLike] | os.PathLike[str] = False,
    cones: bool | ArrayLike | os.PathLike[str] = False,
    solid_angle: bool | tuple[int, int] | os.PathLike[str] = False,
    forces: bool = False,
    dipole_forces: bool = False,
    moments: bool = False,
    incident_field: bool = False,
    product: str = "auto",
    prognosis: bool = False,
) -> Scattering | Spectrum | Forecast:
    """How a particle scatters and absorbs light, with ADDA's conventions and defaults.

    The particle. `shape` is one of ADDA's, such as "sphere", ("ellipsoid", y, z), ("coated", core) or
    ("prism", sides, height), in units of the extent along x; the pathlib.Path of a geometry file; or an array of
    integers with a row `x y z` or `x y z domain` for each voxel, where domains count from 0. Lengths are in any one
    unit. `size`, the extent along x, or `equivalent_radius` sets the particle's, and `grid`, the cells along x or along
    each axis, or `dipoles_per_wavelength` the lattice's. `subdivision` cuts each voxel along each axis. Each domain has
    one complex `refractive_index`, or if it is `anisotropic` three, along x, y and z. `orientation` is three Euler
    angles in degrees, "avg", or the Path of a rule for averaging, whose `eps` an `averaging_tolerance` replaces.

    The light. It runs along z or along `propagation`. `beam` is "plane"; ("lminus", waist), ("davis3", waist) or
    ("barton5", waist), with its focus at `beam_center`; or an array like the `incident_field` of a result. Its first
    axis may be left out, and it is then for Y.

    An array for `wavelength` gives a `Spectrum`, on the finest grid that any wavelength needs. `refractive_index` is
    then a number, a function of the wavelength, or a list or array with a row for each wavelength. A tuple of such
    things has one for each domain.

    The results. The matrices are found in the `plane` "yz" of the wave and Y, in the "meridian" of the wave and z, or
    in "none". `directions` adds them for a pair of arrays, theta and phi in degrees, that broadcast together. `cones`
    adds means over phi at some thetas. `solid_angle` integrates the scattered light, and a pair of numbers such as
    (6, 5) gives it 2**6 steps in cos theta and 2**5 in phi. Each of the three also takes True for ADDA's standard
    angles, or the Path of its parameter file. `forces` adds the radiation force. `dipole_forces`, `internal_field`,
    `moments` and `incident_field` add arrays over the dipoles. With `prognosis`, nothing is solved, and the result is a
    `Forecast` of the voxels and the memory.

    The method. `polarizability` is "ldr", "ldr avgpol", "cldr", "cm", "rrc", "fcd", "dgf", "igt_so" or "lak".
    `interaction` is "poi", "fcd", "igt" or ("igt", limit[, tolerance]), `formulation` is "dr", "fin" or "igt_so", and
    `symmetry` is "auto", "no" or "enf". `solver` is "auto", "dense" or "fft". The last iterates by "qmr" or "bicgstab",
    with a `product` in "auto", "single" or "double" precision, until the relative residual is below `tolerance`, and
    warns if it does not get there.
    """
    if isinstance(orientation, str) and orientation != "avg":
        raise ValueError(f'orientation must be three angles, "avg" or a pathlib.Path, not {orientation!r}')
    for file in shape, orientation, directions, cones, solid_angle:
        if isinstance(file, os.PathLike):
            os.stat(file)  # for its FileNotFoundError
    cells = [] if grid is None else np.ravel(grid).tolist()
    singles: dict[str, list[Any]] = {
        "theta_steps": [theta_steps],
        "max_iterations": [max_iterations],
        "subdivision": [subdivision],
    }
    for name, counts in ({"grid": cells} | singles).items():
        if not all(count is None or (isinstance(count, int | np.integer) and count > 0) for count in counts):
            raise ValueError(f"{name} must be a positive whole number, not {', '.join(map(repr, counts))}")
    wavelengths = np.array(wavelength, float)
    if wavelengths.ndim > (0 if prognosis else 1) or wavelengths.size == 0:
        raise ValueError("wavelength must be a number, or without prognosis a list of them")
    pairs, directions_shape = _directions(directions)
    arguments = {
        "shape": _shape(shape),
        "media": list(
            zip(wavelengths.ravel().tolist(), _indices(refractive_index, wavelengths).tolist(), strict=True)
        ),
        "is_spectrum": wavelengths.ndim == 1,
        "anisotropic": bool(anisotropic),
        "subdivision": subdivision,
        "size": size,
        "equivalent_radius": equivalent_radius,
        "grid": cells,
        "dipoles_per_wavelength": dipoles_per_wavelength,
        "volume_correction": bool(volume_correction),
        "polarizability": polarizability,
        "interaction": _named(interaction) or (str(interaction), []),
        "formulation": formulation,
        "euler_angles": None
        if isinstance(orientation, str | os.PathLike)
        else _three(orientation, "orientation must have three Euler angles"),
        "averaging_tolerance": averaging_tolerance,
        "propagation": None
        if propagation is None
        else _three(propagation, "propagation must have three components"),
        "beam": _named(beam) or _fields(beam),
        "beam_center": _three(beam_center, "beam_center must have three coordinates"),
        "plane": plane,
        "product": product,
        "directions": pairs,
        "cones": _angles(cones),
        "solid_angle": _angles(solid_angle),
        "forces": bool(forces),
        "dipole_forces": bool(dipole_forces),
        "moments": bool(moments),
        "incident_field": bool(incident_field),
        "averaging_file": orientation if isinstance(orientation, os.PathLike) else None,
        "symmetry": symmetry,
        "theta_steps": theta_steps,
        "solver": solver,
        "iteration": iteration,
        "tolerance": tolerance,
        "max_iterations": max_iterations,
        "internal_field": bool(internal_field),
    }
    if prognosis:
        return _dda_results.forecast(_native.forecast(_context(device), arguments)[0])
    found = _native.scatter(_context(device), arguments)
    lights = [_dda_results.scattering(fields, directions_shape) for fields in found]
    if missed := [light.residual for light in lights if not light.converged]:
        message = f"the iteration stopped at a residual of {max(missed):.1e}, so the results may be wrong"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return _dda_results.spectrum(wavelengths, lights) if wavelengths.ndim else lights[0]


def _context(device: Selector) -> _native.Context:
    """Without a GPU it takes a CPU OpenCL device if there is one, since the FFT solver needs a device."""
    is_chosen = device is not None or os.environ.get("TEPHRITE_DEVICE", "").strip()
    return context(device, require_opencl=not is_chosen and bool(devices()))


def _three(numbers: Sequence[float] | HostArray, demand: str) -> Sequence[float]:
    if np.shape(numbers) != (3,):
        raise ValueError(f"{demand}, not {numbers!r}")
    return [float(number) for number in numbers]


def _named(choice: Any) -> tuple[str, list[float]] | None:
    """A name, alone or with numbers after it."""
    if isinstance(choice, str):
        return choice, []
    if isinstance(choice, tuple | list) and choice and isinstance(choice[0], str):
        return choice[0], [float(number) for number in choice[1:]]
    return None


def _indices(index: Any, wavelengths: HostArray) -> HostArray:
    """A row for each wavelength."""
    if callable(index):
        return np.array([np.ravel(index(each)) for each in wavelengths.ravel().tolist()], complex)
    if isinstance(index, tuple) and index:
        return np.hstack([_indices(each, wavelengths) for each in index])
    table = np.array(index, complex, ndmin=1) if wavelengths.ndim else np.array([index], complex)
    if len(table) not in (1, wavelengths.size):
        raise ValueError(
            f"refractive_index has {len(table)} rows for {wavelengths.size} wavelengths; domains go in a tuple"
        )
    return np.broadcast_to(table.reshape(len(table), -1), (wavelengths.size, table[0].size))


def _fields(beam: Any) -> HostArray:
    fields = np.array(beam, complex, order="C", ndmin=3)
    if fields.ndim != 3 or fields.shape[0] not in (1, 2) or fields.shape[2] != 3:
        raise ValueError(f"a beam's fields must have the shape (2, dipoles, 3), not {np.shape(beam)}")
    return fields


def _angles(angles: Any) -> Any:
    if isinstance(angles, os.PathLike):
        return angles
    return (
        bool(angles)
        if angles is None or isinstance(angles, bool | np.bool_)
        else np.ravel(angles).astype(float).tolist()
    )


def _directions(directions: Any) -> tuple[Any, tuple[int, ...]]:
    """With the shape that their results get."""
    if directions is None or isinstance(directions, bool | np.bool_ | os.PathLike):
        return _angles(directions), (-1,)
    if not isinstance(directions, tuple) or len(directions) != 2:
        raise ValueError("directions must be a tuple (theta, phi), True or a pathlib.Path")
    pairs = np.stack(np.broadcast_arrays(*directions), -1)
    return _angles(pairs), pairs.shape[:-1]


def _shape(shape: Any) -> Any:
    if isinstance(shape, os.PathLike):
        return shape
    if named := _named(shape):
        return named
    voxels = np.asarray(shape)
    if voxels.ndim != 2 or voxels.shape[1] not in (3, 4) or voxels.dtype.kind not in "iu":
        raise ValueError(
            f"voxels must be rows of 3 or 4 integers, not {voxels.dtype} of shape {voxels.shape}"
        )
    cells, domains = voxels[:, :3], voxels[:, 3:].sum(1)
    if (cells != cells.astype(np.int32)).any() or (domains != domains.astype(np.uint16)).any():
        raise ValueError("the places of voxels must fit in 32 bits, and their domains be from 0 to 65535")
    return cells.astype(np.int32, "C"), domains.astype(np.uint16)
