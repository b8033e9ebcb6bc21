"""What `dda` returns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._devices import Device
from ._parts import HostArray


@dataclass(frozen=True, kw_only=True)
class CrossSections:
    """Areas for extinction and absorption, and those over the area of a circle of the equivalent radius."""

    c_ext: float
    q_ext: float
    c_abs: float
    q_abs: float


@dataclass(frozen=True, kw_only=True, eq=False)
class FarField:
    """The scattered light in the directions that were asked for. Each array starts with their shape.

    theta, phi: the angles in degrees, from the wave and from X towards Y.
    amplitudes: Bohren and Huffman's S1 to S4.
    mueller: their 4 x 4 matrix, not normalised.
    """

    theta: HostArray
    phi: HostArray
    amplitudes: HostArray
    mueller: HostArray


@dataclass(frozen=True, kw_only=True, eq=False)
class ConeMeans:
    """Means over phi. Each array is indexed first by the scattering angle.

    theta: the scattering angles, in degrees.
    mueller: the means of the 4 x 4 matrix times 1, cos 2 phi, sin 2 phi, cos 4 phi and sin 4 phi.
    errors: the estimated relative error of each of those five.
    """

    theta: HostArray
    mueller: HostArray
    errors: HostArray


@dataclass(frozen=True, kw_only=True, eq=False)
class Scattered:
    """Integrals of the scattered light, indexed by the polarisation (X, Y). Vectors are along X, Y and the wave.

    c_sca, q_sca: the cross section and the efficiency for scattering.
    g: the mean direction of the scattered light, whose last component is the asymmetry parameter.
    c_sca_g: their product.
    """

    c_sca: HostArray
    q_sca: HostArray
    c_sca_g: HostArray
    g: HostArray


@dataclass(frozen=True, kw_only=True, eq=False)
class Forces:
    """The radiation force as cross sections, indexed by the polarisation (X, Y), and along X, Y and the wave.

    c_pr, q_pr: the cross section and the efficiency for radiation pressure.
    c_ext_a, c_sca_g: the push of the incident wave, and what the scattered light takes off it.
    """

    c_ext_a: HostArray
    c_sca_g: HostArray
    c_pr: HostArray
    q_pr: HostArray


@dataclass(frozen=True, kw_only=True, eq=False)
class Scattering(CrossSections):
    """What `dda` found. Its own cross sections are for unpolarised light, and what was not asked for is None.

    x, y: the cross sections for light polarised along X and Y, or None for an average over orientations.
    theta: the angles in the scattering plane, in degrees.
    mueller: Bohren and Huffman's 4 x 4 matrix at each angle, not normalised.
    amplitudes: their S1 to S4 at each angle, or None for an average.
    in_directions, on_cones, scattered, forces: the results of `directions`, `cones`, `solid_angle` and `forces`.
    positions: the place of each dipole, if one of the next four was asked for.
    internal_field, moments, incident_field, dipole_forces: indexed by the incident polarisation (X, Y), the dipole and
        the component in the particle's axes.
    dipoles, grid, dipoles_per_wavelength, equivalent_radius, polarizability: the model that was solved.
    voxels: a row `x y z domain` for each dipole, which `dda` takes as a shape.
    converged, residual, solver, product, iterations: how that went.
    averaging_error: the estimated relative error of the extinction in an average.
    solutions: the number of incident waves that were solved for.
    device: where the work was done, or None for the CPU.
    notes: decisions that were taken on the way, such as a change of solver.
    """

    x: CrossSections | None
    y: CrossSections | None
    theta: HostArray = field(repr=False)
    mueller: HostArray = field(repr=False)
    amplitudes: HostArray | None = field(default=None, repr=False)
    in_directions: FarField | None = field(default=None, repr=False)
    on_cones: ConeMeans | None = field(default=None, repr=False)
    scattered: Scattered | None = field(default=None, repr=False)
    forces: Forces | None = field(default=None, repr=False)
    positions: HostArray | None = field(repr=False)
    internal_field: HostArray | None = field(repr=False)
    moments: HostArray | None = field(default=None, repr=False)
    incident_field: HostArray | None = field(default=None, repr=False)
    dipole_forces: HostArray | None = field(default=None, repr=False)
    voxels: HostArray | None = field(default=None, repr=False)
    dipoles: int
    grid: tuple[int, int, int]
    dipoles_per_wavelength: float
    equivalent_radius: float
    polarizability: str
    converged: bool
    residual: float
    averaging_error: float | None = None
    solver: str
    product: str | None = None
    solutions: int
    iterations: int
    device: Device | None
    notes: list[str]

    __eq__ = object.__eq__
    __hash__ = object.__hash__


@dataclass(frozen=True, kw_only=True, eq=False)
class CrossSectionSpectra:
    """The fields of `CrossSections`, as arrays over the wavelengths."""

    c_ext: HostArray
    q_ext: HostArray
    c_abs: HostArray
    q_abs: HostArray


@dataclass(frozen=True, kw_only=True, eq=False)
class Spectrum(CrossSectionSpectra):
    """What `dda` found at several wavelengths. Its own cross sections are for unpolarised light.

    wavelength, converged: an entry for each wavelength.
    x, y: the cross sections for light polarised along X and Y, or None for an average over orientations.
    results: the whole `Scattering` at each wavelength. Indexing the spectrum, or iterating over it, gives them too.
    """

    wavelength: HostArray
    converged: HostArray
    x: CrossSectionSpectra | None = field(repr=False)
    y: CrossSectionSpectra | None = field(repr=False)
    results: tuple[Scattering, ...] = field(repr=False)

    @property
    def theta(self) -> HostArray:
        """The angles in the scattering plane, in degrees."""
        return self[0].theta

    @property
    def mueller(self) -> HostArray:
        """The 4 x 4 matrix at each wavelength and angle."""
        return np.stack([light.mueller for light in self])

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, index: int) -> Scattering:
        return self.results[index]

    def __iter__(self) -> Iterator[Scattering]:
        return iter(self.results)


@dataclass(frozen=True, kw_only=True, eq=False)
class Forecast:
    """What `dda` knows before it solves. The fields are those of `Scattering`, and the predicted `memory_bytes`."""

    voxels: HostArray = field(repr=False)
    dipoles: int
    grid: tuple[int, int, int]
    dipoles_per_wavelength: float
    equivalent_radius: float
    polarizability: str
    memory_bytes: int
    notes: list[str]


_SHAPES = {
    "voxels": (-1, 4),
    "mueller": (-1, 4, 4),
    "amplitudes": (-1, 4),
    "positions": (-1, 3),
    **dict.fromkeys(["internal_field", "moments", "incident_field", "dipole_forces"], (2, -1, 3)),
}


def _reshaped(fields: dict[str, Any]) -> dict[str, Any]:
    flat = {name: array for name, array in fields.items() if name in _SHAPES and array is not None}
    return fields | {name: array.reshape(_SHAPES[name]) for name, array in flat.items()}


def forecast(fields: dict[str, Any]) -> Forecast:
    return Forecast(**_reshaped(fields))


def scattering(fields: dict[str, Any], directions_shape: tuple[int, ...]) -> Scattering:
    fields = _reshaped(fields)
    x, y = (CrossSections(**each) for each in both) if (both := fields.pop("polarized")) else (None, None)
    if found := fields["in_directions"]:
        grid, angles, amplitudes, mueller = found
        shape = grid or directions_shape
        fields["in_directions"] = FarField(
            theta=angles[::2].reshape(shape),
            phi=angles[1::2].reshape(shape),
            amplitudes=amplitudes.reshape(*shape, 4),
            mueller=mueller.reshape(*shape, 4, 4),
        )
    if found := fields["on_cones"]:
        theta, means, errors = found
        fields["on_cones"] = ConeMeans(
            theta=theta, mueller=means.reshape(-1, 5, 4, 4), errors=errors.reshape(-1, 5)
        )
    if found := fields["scattered"]:
        c_sca, q_sca, c_sca_g, g = map(np.array, found)
        fields["scattered"] = Scattered(c_sca=c_sca, q_sca=q_sca, c_sca_g=c_sca_g, g=g)
    if found := fields["forces"]:
        c_ext_a, c_sca_g, c_pr, q_pr = np.swapaxes(found, 0, 1)
        fields["forces"] = Forces(c_ext_a=c_ext_a, c_sca_g=c_sca_g, c_pr=c_pr, q_pr=q_pr)
    if found := fields["device"]:
        fields["device"] = Device(**found)
    return Scattering(x=x, y=y, **fields.pop("unpolarized"), **fields)


def spectrum(wavelength: HostArray, lights: list[Scattering]) -> Spectrum:
    def stacked(sections: list[Any]) -> dict[str, Any]:
        return {
            name: np.array([getattr(each, name) for each in sections])
            for name in CrossSections.__annotations__
        }

    x, y = ([getattr(light, name) for light in lights] for name in "xy")
    return Spectrum(
        wavelength=wavelength,
        converged=np.array([light.converged for light in lights]),
        x=CrossSectionSpectra(**stacked(x)) if x[0] else None,
        y=CrossSectionSpectra(**stacked(y)) if y[0] else None,
        results=tuple(lights),
        **stacked(lights),
    )
