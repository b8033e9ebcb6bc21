import numpy as np
import pytest

import tephrite


def test_a_small_sphere_has_addas_numbers(device):
    light = tephrite.dda(grid=8, tolerance=1e-10, internal_field=True, device=device)
    assert (light.dipoles, light.grid, light.converged, light.polarizability) == (280, (8, 8, 8), True, "ldr")
    assert light.q_ext == pytest.approx(1.078845028, 1e-8)
    assert light.x.c_ext == pytest.approx(light.q_ext * np.pi * light.equivalent_radius**2)
    assert light.mueller.shape == (91, 4, 4) and light.theta[45] == 90
    assert light.mueller[45, 0, 0] == pytest.approx(0.35269027014, 1e-8)
    assert light.positions.shape == (280, 3) and light.internal_field.shape == (2, 280, 3)
    # The field inside points mostly where the incident one does.
    assert np.abs(light.internal_field).sum(1).argmax(1).tolist() == [0, 1]


def test_voxels_from_an_array_and_from_a_file(tmp_path):
    cells = np.argwhere(np.ones((2, 3, 4)))
    voxels, file = np.column_stack([cells, cells[:, 2] // 2]), tmp_path / "block.geom"
    np.savetxt(file, voxels + np.array([0, 0, 0, 1]), "%d", header="Nmat=2", comments="")
    how = {"refractive_index": [1.5 + 0.1j, 2], "orientation": (10, 20, 30), "device": "host"}
    from_array, from_file = tephrite.dda(voxels.copy("F"), **how), tephrite.dda(file, **how)
    assert from_array.q_abs == from_file.q_abs > 0
    block, box = tephrite.dda(cells, device="host"), tephrite.dda(("box", 1.5, 2), grid=2, device="host")
    assert block.y.q_ext == pytest.approx(box.y.q_ext) != pytest.approx(block.x.q_ext)


def test_an_average():
    light = tephrite.dda("box", grid=2, equivalent_radius=0.1, wavelength=2, orientation="avg", device="host")
    assert light.x is None and light.polarizability == "ldr avgpol" and "avgpol" in light.notes[0]
    assert light.equivalent_radius == pytest.approx(0.1) and light.solutions > 400


# The values are ADDA's.
OBLIQUE = {"shape": ("ellipsoid", 0.5, 1.5), "grid": 8, "tolerance": 1e-10, "device": "host"}


def test_the_scattered_light_has_addas_numbers():
    light = tephrite.dda(
        **OBLIQUE, size=4, refractive_index=1.5 + 0.05j, propagation=(1, 2, 3), solid_angle=True
    )
    assert light.scattered.q_sca == pytest.approx([1.101883508, 1.251018658], 1e-8)
    assert light.scattered.g[1] == pytest.approx([-0.2698542322, -0.03617673224, 0.6106951335], 1e-8)
    assert light.scattered.c_sca_g == pytest.approx(light.scattered.c_sca[:, None] * light.scattered.g)

    light = tephrite.dda(
        **OBLIQUE, size=3, refractive_index=1.5 + 0.1j, propagation=(1, 2, 3), cones=[10, 40]
    )
    assert light.on_cones.theta.tolist() == [10, 40] and light.on_cones.errors.shape == (2, 5)
    assert light.on_cones.mueller[1, :2, 0, 1] == pytest.approx([-1.1664356181e-01, -1.0351421822e-02], 1e-8)


def test_the_forces_have_addas_numbers():
    light = tephrite.dda(
        **OBLIQUE, size=3, refractive_index=1.4 + 0.1j, orientation=(20, 30, 40), dipole_forces=True
    )
    assert light.forces.q_pr[0] == pytest.approx([-0.01511782065, 0.004519661695, 0.4934102244], 1e-7)
    assert light.forces.c_pr == pytest.approx(light.forces.c_ext_a - light.forces.c_sca_g)
    assert light.dipole_forces.shape == (2, *light.positions.shape)
    total = 8 * np.pi * np.linalg.norm(light.dipole_forces.sum(1), axis=1)
    assert total == pytest.approx(np.linalg.norm(light.forces.c_pr, axis=1))


def test_directions_keep_their_shape():
    how = {
        "shape": ("prism", 3, 1),
        "grid": 4,
        "orientation": (10, 20, 30),
        "theta_steps": 4,
        "device": "host",
    }
    light = tephrite.dda(**how, directions=(np.array([[45], [90]]), [0, 90, 200]))
    found = light.in_directions
    assert found.amplitudes.shape == (2, 3, 4) and found.phi.tolist() == [[0, 90, 200]] * 2
    assert found.amplitudes[:, 1] == pytest.approx(light.amplitudes[1:3])
    assert found.mueller[:, 1] == pytest.approx(light.mueller[1:3])
    assert tephrite.dda(**how, directions=True, plane="none").in_directions.mueller.shape == (91, 61, 4, 4)
    assert tephrite.dda(**how, directions=(45, 90)).in_directions.mueller == pytest.approx(light.mueller[1])


def test_a_beam_and_its_voxels_can_be_given_back():
    indices = np.array([1.3, 1.5, 1.7 + 0.1j])
    how = {"refractive_index": indices, "anisotropic": True, "interaction": ("igt", 1.5), "device": "host"}
    kept = {"incident_field": True, "moments": True, "internal_field": True}
    light = tephrite.dda(grid=2, subdivision=2, beam=("davis3", 2), beam_center=(1, 0, 0), **how, **kept)
    again = tephrite.dda(light.voxels, beam=light.incident_field, **how)
    assert (light.dipoles, again.x, again.y) == (64, light.x, light.y)
    volume = (2 * np.pi / light.dipoles_per_wavelength) ** 3
    assert light.moments == pytest.approx(light.internal_field * volume * (indices**2 - 1) / (4 * np.pi))


def test_a_spectrum():
    wavelengths, how = [2.0, 1.0], {"shape": ("coated", 0.5), "size": 0.5, "grid": 4, "device": "host"}
    expected = [tephrite.dda(**how, wavelength=w, refractive_index=(1.5, 2 + 1j / w)) for w in wavelengths]
    for index in (1.5, [2 + 0.5j, 2 + 1j]), [[1.5, 2 + 0.5j], [1.5, 2 + 1j]], lambda w: (1.5, 2 + 1j / w):
        spectrum = tephrite.dda(**how, wavelength=wavelengths, refractive_index=index)
        assert spectrum.q_abs.tolist() == [light.q_abs for light in expected]
    assert spectrum.x.c_ext.tolist() == [light.x.c_ext for light in expected]
    assert (spectrum.wavelength.tolist(), spectrum.converged.tolist(), len(spectrum)) == (
        wavelengths,
        [True] * 2,
        2,
    )
    assert spectrum.mueller.shape == (2, *spectrum.theta.shape, 4, 4) and spectrum[1].y == expected[1].y
    assert (
        tephrite.dda(grid=2, size=1, wavelength=[9], orientation="avg", theta_steps=1, device="host").x
        is None
    )


def test_a_prognosis_solves_nothing():
    forecast = tephrite.dda(("coated", 0.5), grid=64, prognosis=True, device="host")
    assert forecast.voxels.shape == (137376, 4) and forecast.voxels[:, 3].sum() == 17256
    assert forecast.memory_bytes > 1e8 and "cannot be solved here" in forecast.notes[0]


def test_the_iteration_takes_its_precision_and_the_averages_tolerance():
    how = {"grid": 2, "size": 0.2, "orientation": "avg", "theta_steps": 1, "solver": "fft"}
    light = tephrite.dda(("box", 1, 2), **how, product="single", averaging_tolerance=0.5)
    assert (light.product, light.solutions) == ("single", 28) and 0 < light.averaging_error < 0.5


def test_an_unconverged_iteration_warns():
    with pytest.warns(RuntimeWarning, match="residual"):
        light = tephrite.dda(grid=6, solver="fft", max_iterations=2)
    assert (light.converged, light.solver, light.iterations) == (False, "fft", 2)
    assert light.device in tephrite.devices()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"shape": "torus"}, "is no shape"),
        ({"shape": "egg"}, "takes EPS NU"),
        ({"refractive_index": (1.5, 0.1)}, r"the shape uses 1; .* 1.5 \+ 0.1j"),
        ({"refractive_index": (1.5, 0.1), "wavelength": [1, 2], "size": 1}, "the shape uses 1"),
        ({"refractive_index": [1.5, 1.6, 1.7], "wavelength": [1, 2], "size": 1}, "3 rows for 2 wavelengths"),
        ({"refractive_index": (1.5, 1.6), "anisotropic": True}, "three refractive indices"),
        ({"wavelength": [1, 2]}, "needs a size"),
        ({"wavelength": []}, "wavelength must be"),
        ({"beam": "barton5"}, "with its waist"),
        ({"beam": ("bessel", 2)}, "is no Gaussian beam"),
        ({"beam": np.ones((3, 4))}, "must have the shape"),
        ({"interaction": ("fcd", 2)}, "takes numbers"),
        ({"directions": [[10, 20], [30, 40]]}, "must be a tuple"),
        ({"directions": (np.nan, 0)}, "must be finite"),
        ({"solid_angle": (6, 50)}, "from 1 to 10 stages"),
        ({"orientation": "avg", "forces": True}, "has no forces"),
        ({"shape": [[0.5, 0, 0]]}, "integers"),
        ({"shape": [[2**40, 0, 0]]}, "32 bits"),
        ({"shape": [[0, 0, 0]] * 2}, "repeats"),
        ({"grid": -3}, "grid must be a positive whole number"),
        ({"grid": (4, 4)}, "or three"),
        ({"size": 1, "equivalent_radius": 1}, "cannot both"),
        ({"polarizability": "best"}, "polarizability must be one of"),
        ({"orientation": (0, 0)}, "three Euler angles"),
        ({"solver": "fft"}, "needs an OpenCL device"),
        ({"wavelength": 0}, "wavelength"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(ValueError, match=words):
        tephrite.dda(**arguments, device="host")


def test_a_problem_that_is_too_large():
    with pytest.raises(MemoryError):
        tephrite.dda(grid=5000, device="host")


@pytest.mark.parametrize("argument", ["shape", "orientation", "directions", "cones", "solid_angle"])
def test_a_missing_file(tmp_path, argument):
    with pytest.raises(FileNotFoundError):
        tephrite.dda(**{argument: tmp_path / "missing"})
