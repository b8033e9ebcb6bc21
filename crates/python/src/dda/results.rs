//! Results as dictionaries of numbers and flat arrays.

use std::collections::BTreeMap;

use numpy::{Element, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use tephrite::Complex64;
use tephrite_dda::{
    Amplitudes, CrossSections, Forecast, Lattice, Polarizability, Product, Scattering, Solver, Voxels,
};

use crate::context::describe;

fn name_of<T: PartialEq>(value: T, choices: &[(&'static str, T)]) -> Option<&'static str> {
    choices.iter().find(|choice| choice.1 == value).map(|choice| choice.0)
}

fn array<T: Element>(py: Python<'_>, items: impl IntoIterator<Item = T>) -> Bound<'_, PyArray1<T>> {
    PyArray1::from_iter(py, items)
}

fn model<'py>(
    py: Python<'py>,
    lattice: Lattice,
    voxels: &Voxels,
    polarizability: Polarizability,
    notes: &[String],
) -> PyResult<Bound<'py, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("dipoles", lattice.dipoles)?;
    fields.set_item("grid", <(_, _, _)>::from(lattice.grid))?;
    fields.set_item("dipoles_per_wavelength", lattice.dipoles_per_wavelength)?;
    fields.set_item("equivalent_radius", lattice.equivalent_radius)?;
    fields.set_item("polarizability", name_of(polarizability, Polarizability::NAMES))?;
    let rows = voxels.cells().flat_map(|([x, y, z], domain)| [x as i32, y as i32, z as i32, domain as i32]);
    fields.set_item("voxels", array(py, rows))?;
    fields.set_item("notes", notes)?;
    Ok(fields)
}

pub fn forecast(py: Python<'_>, forecast: Forecast) -> PyResult<Bound<'_, PyDict>> {
    let fields = model(py, forecast.lattice, &forecast.voxels, forecast.polarizability, &forecast.notes)?;
    fields.set_item("memory_bytes", forecast.bytes)?;
    Ok(fields)
}

/// `shape` is that of the grid of directions.
pub fn scattering(
    py: Python<'_>,
    light: Scattering,
    shape: Option<[usize; 2]>,
) -> PyResult<Bound<'_, PyDict>> {
    let fields = model(py, light.lattice, &light.voxels, light.polarizability, &light.notes)?;
    let sections = |CrossSections { c_ext, q_ext, c_abs, q_abs, .. }| {
        BTreeMap::from([("c_ext", c_ext), ("q_ext", q_ext), ("c_abs", c_abs), ("q_abs", q_abs)])
    };
    fields.set_item("unpolarized", sections(light.unpolarized))?;
    fields.set_item("polarized", light.polarized.map(|both| both.map(sections)))?;
    fields.set_item("averaging_error", light.averaging_error)?;
    fields.set_item("converged", light.converged)?;
    fields.set_item("residual", light.residual)?;
    fields.set_item("solver", name_of(light.solver, Solver::NAMES))?;
    fields.set_item("product", light.product.and_then(|product| name_of(product, Product::NAMES)))?;
    fields.set_item("solutions", light.solutions)?;
    fields.set_item("iterations", light.iterations)?;
    fields.set_item("device", light.device.as_ref().map(|device| describe(py, device)).transpose()?)?;
    add_far_field(&fields, &light, shape)?;
    add_dipoles(&fields, light)?;
    Ok(fields)
}

fn add_far_field(fields: &Bound<PyDict>, light: &Scattering, shape: Option<[usize; 2]>) -> PyResult<()> {
    let (py, rows, cones) = (fields.py(), &light.in_directions, &light.on_cones);
    let amplitudes = |rows: &[Amplitudes]| array(py, rows.iter().flat_map(|row| row.s));
    fields.set_item("theta", array(py, light.mueller.iter().map(|row| row.theta)))?;
    fields.set_item("mueller", array(py, light.mueller.iter().flat_map(|row| row.s).flatten()))?;
    fields.set_item("amplitudes", light.polarized.map(|_| amplitudes(&light.amplitudes)))?;
    let in_directions = (!rows.is_empty()).then(|| {
        let angles = array(py, rows.iter().flat_map(|row| [row.theta, row.phi]));
        (shape, angles, amplitudes(rows), array(py, rows.iter().flat_map(Amplitudes::mueller).flatten()))
    });
    fields.set_item("in_directions", in_directions)?;
    let on_cones = (!cones.is_empty()).then(|| {
        let means = array(py, cones.iter().flat_map(|cone| cone.means).flatten().flatten());
        (
            array(py, cones.iter().map(|cone| cone.theta)),
            means,
            array(py, cones.iter().flat_map(|cone| cone.errors)),
        )
    });
    fields.set_item("on_cones", on_cones)?;
    let scattered = light.scattered.map(|both| {
        (
            both.map(|one| one.c_sca),
            both.map(|one| one.q_sca),
            both.map(|one| one.c_sca_g),
            both.map(|one| one.g),
        )
    });
    fields.set_item("scattered", scattered)
}

fn add_dipoles(fields: &Bound<PyDict>, light: Scattering) -> PyResult<()> {
    let py = fields.py();
    let on_dipoles =
        light.forces.as_ref().and_then(|[x, y]| Some([x.on_dipoles.as_ref()?, y.on_dipoles.as_ref()?]));
    let has_rows = on_dipoles.is_some()
        || light.internal_field.is_some()
        || light.moments.is_some()
        || light.incident_field.is_some();
    fields.set_item(
        "positions",
        has_rows.then(|| PyArray1::from_vec(py, light.positions().into_flattened())),
    )?;
    fields.set_item(
        "dipole_forces",
        on_dipoles.map(|both| array(py, both.into_iter().flatten().flatten().copied())),
    )?;
    let totals = light.forces.map(|both| both.map(|one| [one.c_ext_a, one.c_sca_g, one.c_pr, one.q_pr]));
    fields.set_item("forces", totals)?;
    let flat = |both: [Vec<[Complex64; 3]>; 2]| PyArray1::from_vec(py, both.concat().into_flattened());
    fields.set_item("internal_field", light.internal_field.map(|inside| flat(inside.fields)))?;
    fields.set_item("moments", light.moments.map(flat))?;
    fields.set_item("incident_field", light.incident_field.map(flat))
}
