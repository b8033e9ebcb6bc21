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


def test_an_unconverged_iteration_warns():
    with pytest.warns(RuntimeWarning, match="residual"):
        light = tephrite.dda(grid=6, solver="fft", max_iterations=2)
    assert (light.converged, light.solver, light.iterations) == (False, "fft", 2)
    assert light.device in tephrite.devices()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"shape": "egg"}, "is no shape"),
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


@pytest.mark.parametrize("argument", ["shape", "orientation"])
def test_a_missing_file(tmp_path, argument):
    with pytest.raises(FileNotFoundError):
        tephrite.dda(**{argument: tmp_path / "missing"})
