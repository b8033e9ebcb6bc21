"""Light scattering by the discrete dipole approximation."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array
from ._devices import Device, Selector, context, devices


@dataclass(frozen=True, kw_only=True)
class CrossSections:
    """Areas for extinction and absorption, and those over the area of a circle of the equivalent radius."""

    c_ext: float
    q_ext: float
    c_abs: float
    q_abs: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Scattering(CrossSections):
    """What `dda` found. Its own cross sections are for unpolarised light.

    x, y: the cross sections for light polarised along X and Y, or None for an average over orientations.
    theta: the scattering angles in the YZ plane, in degrees.
    mueller: Bohren and Huffman's 4 x 4 matrix at each angle, not normalised.
    positions: the place of each dipole, if the internal field was asked for.
    internal_field: likewise, indexed by the incident polarisation (X, Y), the dipole and the component.
    dipoles, grid, dipoles_per_wavelength, equivalent_radius, polarizability: the model that was solved.
    converged, residual, solver, iterations: how that went.
    solutions: the number of incident waves that were solved for.
    device: where the work was done, or None for the CPU.
    notes: decisions that were taken on the way, such as a change of solver.
    """

    x: CrossSections | None
    y: CrossSections | None
    theta: Array = field(repr=False)
    mueller: Array = field(repr=False)
    positions: Array | None = field(repr=False)
    internal_field: Array | None = field(repr=False)
    dipoles: int
    grid: tuple[int, int, int]
    dipoles_per_wavelength: float
    equivalent_radius: float
    polarizability: str
    converged: bool
    residual: float
    solver: str
    solutions: int
    iterations: int
    device: Device | None
    notes: list[str]

    __eq__ = object.__eq__
    __hash__ = object.__hash__


def dda(
    shape: str | tuple[Any, ...] | os.PathLike[str] | ArrayLike = "sphere",
    *,
    refractive_index: complex | Sequence[complex] | Array = 1.5,
    wavelength: float = math.tau,
    size: float | None = None,
    equivalent_radius: float | None = None,
    grid: int | Sequence[int] | Array | None = None,
    dipoles_per_wavelength: float | None = None,
    volume_correction: bool = True,
    polarizability: str = "ldr",
    interaction: str = "poi",
    orientation: Sequence[float] | Array | str | os.PathLike[str] = (0, 0, 0),
    symmetry: str = "auto",
    theta_steps: int | None = None,
    solver: str = "auto",
    iteration: str = "qmr",
    tolerance: float = 1e-5,
    max_iterations: int | None = None,
    internal_field: bool = False,
    device: Selector = None,
) -> Scattering:
    """How a particle scatters and absorbs a plane wave, with ADDA's conventions and defaults.

    `shape` is "sphere", "box", ("box", y, z), ("ellipsoid", y, z), ("cylinder", height) or
    ("coated", core[, x, y, z]) in units of the extent along x; the pathlib.Path of a geometry file; or an array of
    integers with a row `x y z` or `x y z domain` for each voxel, where domains count from 0.
    `orientation` is three Euler angles in degrees, "avg", or the Path of a rule for averaging.

    Lengths are in any one unit. `size`, the extent along x, or `equivalent_radius` sets the particle's, and `grid`, the
    cells along x or along each axis, or `dipoles_per_wavelength` the lattice's. Each domain has a `refractive_index`.
    `polarizability` is "ldr", "ldr avgpol", "cldr", "cm", "rrc" or "fcd", `interaction` is "poi" or "fcd", and
    `symmetry` is "auto", "no" or "enf". `solver` is "auto", "dense" or "fft". The last iterates by "qmr" or "bicgstab"
    until the relative residual is below `tolerance`, and warns if it does not get there.
    """
    if isinstance(orientation, str) and orientation != "avg":
        raise ValueError(f'orientation must be three angles, "avg" or a pathlib.Path, not {orientation!r}')
    for file in shape, orientation:
        if isinstance(file, os.PathLike):
            os.stat(file)  # for its FileNotFoundError
    cells = [] if grid is None else np.ravel(grid).tolist()
    for name, counts in ("grid", cells), ("theta_steps", [theta_steps]), ("max_iterations", [max_iterations]):
        if not all(count is None or (isinstance(count, int | np.integer) and count > 0) for count in counts):
            raise ValueError(f"{name} must be a positive whole number, not {', '.join(map(repr, counts))}")
    arguments = {
        "shape": _shape(shape),
        "refractive_index": np.ravel(refractive_index).astype(complex).tolist(),
        "wavelength": wavelength,
        "size": size,
        "equivalent_radius": equivalent_radius,
        "grid": cells,
        "dipoles_per_wavelength": dipoles_per_wavelength,
        "volume_correction": bool(volume_correction),
        "polarizability": polarizability,
        "interaction": interaction,
        "euler_angles": None if isinstance(orientation, str | os.PathLike) else _angles(orientation),
        "averaging_file": orientation if isinstance(orientation, os.PathLike) else None,
        "symmetry": symmetry,
        "theta_steps": theta_steps,
        "solver": solver,
        "iteration": iteration,
        "tolerance": tolerance,
        "max_iterations": max_iterations,
        "internal_field": bool(internal_field),
    }
    light = _scattering(_native.scatter(_context(device), arguments))
    if not light.converged:
        message = f"the iteration stopped at a residual of {light.residual:.1e}, so the results may be wrong"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return light


def _context(device: Selector) -> _native.Context:
    """Without a GPU it takes a CPU OpenCL device if there is one, since the FFT solver needs a device."""
    is_chosen = device is not None or os.environ.get("TEPHRITE_DEVICE", "").strip()
    return context(device, require_opencl=not is_chosen and bool(devices()))


def _angles(orientation: Sequence[float] | Array) -> Sequence[float]:
    if np.shape(orientation) != (3,):
        raise ValueError(f"orientation must have three Euler angles, not {orientation!r}")
    return [float(angle) for angle in orientation]


def _shape(shape: Any) -> Any:
    if isinstance(shape, os.PathLike):
        return shape
    if isinstance(shape, str):
        return shape, []
    if isinstance(shape, tuple | list) and shape and isinstance(shape[0], str):
        return shape[0], [float(length) for length in shape[1:]]
    voxels = np.asarray(shape)
    if voxels.ndim != 2 or voxels.shape[1] not in (3, 4) or voxels.dtype.kind not in "iu":
        raise ValueError(
            f"voxels must be rows of 3 or 4 integers, not {voxels.dtype} of shape {voxels.shape}"
        )
    cells, domains = voxels[:, :3], voxels[:, 3:].sum(1)
    if (cells != cells.astype(np.int32)).any() or (domains != domains.astype(np.uint16)).any():
        raise ValueError("the places of voxels must fit in 32 bits, and their domains be from 0 to 65535")
    return cells.astype(np.int32, "C"), domains.astype(np.uint16)


def _scattering(fields: dict[str, Any]) -> Scattering:
    x, y = (CrossSections(**each) for each in both) if (both := fields.pop("polarized")) else (None, None)
    positions, inside = fields.pop("inside") or (None, None)
    worker = fields.pop("device")
    return Scattering(
        x=x,
        y=y,
        mueller=fields.pop("mueller").reshape(-1, 4, 4),
        positions=None if positions is None else positions.reshape(-1, 3),
        internal_field=None if inside is None else inside.reshape(2, -1, 3),
        device=None if worker is None else Device(**worker),
        **fields.pop("unpolarized"),
        **fields,
    )
