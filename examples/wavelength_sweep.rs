//! The spectrum of a small absorbing rod, by the discrete dipole approximation.

use tephrite::{Complex64, Context};
use tephrite_dda::{Options, Orientation, Problem, Shape, Size};

/// A dye with one absorption band at 0.55 microns, as a Lorentz oscillator.
fn refractive_index(microns: f64) -> Complex64 {
    let frequency = 0.55 / microns;
    (2.25 + 0.2 / Complex64::new(1.0 - frequency * frequency, -0.15 * frequency)).sqrt()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let cx = Context::auto()?;
    // Lit from the side, the rod lies along X.
    let rod = Problem::new(Shape::Cylinder { height: 3.0 })
        .size(Size::Extent(0.06))
        .grid(5)
        .orientation(Orientation::Fixed([0.0, 90.0, 0.0]));

    let wavelengths: Vec<_> = (450..=650).step_by(25).map(|nanometres| f64::from(nanometres) / 1e3).collect();
    let at = |&microns: &f64| rod.clone().wavelength(microns).refractive_indices([refractive_index(microns)]);
    let problems: Vec<_> = wavelengths.iter().map(at).collect();
    let spectrum = tephrite_dda::spectrum(&cx, &problems, &Options::default().forces(true))?;

    println!("microns  Qext along  Qext across  Qabs along  Qabs across  Qpr along");
    for (microns, light) in wavelengths.iter().zip(spectrum) {
        let (true, Some([along, across]), Some([push, _])) = (light.converged, light.polarized, light.forces)
        else {
            return Err(format!("no convergence at {microns} microns").into());
        };
        println!(
            "{microns:7.3}  {:10.5}  {:11.5}  {:10.5}  {:11.5}  {:9.5}",
            along.q_ext, across.q_ext, along.q_abs, across.q_abs, push.q_pr[2]
        );
    }
    Ok(())
}
