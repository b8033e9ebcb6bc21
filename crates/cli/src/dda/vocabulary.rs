//! ADDA's options: what each takes and means, and how it changes the request.

use tephrite_dda::{
    Beam, Formulation, Interaction, Iteration, Options, Plane, Polarizability, Problem, Shape, Size,
    Symmetry, Voxels,
};

use super::geometry::FORMATS;
use super::request::Request;
use super::words::{Parsed, Phrase};

pub struct Word {
    pub name: &'static str,
    forms: &'static str,
    pub meaning: &'static str,
    pub apply: fn(&mut Request, Phrase) -> Parsed,
}

const fn word(
    name: &'static str,
    forms: &'static str,
    meaning: &'static str,
    apply: fn(&mut Request, Phrase) -> Parsed,
) -> Word {
    Word { name, forms, meaning, apply }
}

/// An option without arguments, of which it matters only whether it is given.
const fn flag(name: &'static str, meaning: &'static str) -> Word {
    word(name, "", meaning, |_, p| p.exactly::<0>().map(drop))
}

const IGNORED: &str = "Accepted, and without effect: the results are the same";

pub const WORDS: &[Word] = &[
    // The particle.
    word("-shape", "read FILE", "Lengths are relative to the extent along x [default: sphere]", shape),
    word("-grid", "NX [NY NZ]", "Cells along x, or along all axes [default: 16, or as the size needs]", grid),
    word("-dpl", "NUMBER", "Dipoles per wavelength [default: 10 |m|]", |r, p| {
        r.pose(Problem::dipoles_per_wavelength, p.real()?)
    }),
    word("-jagged", "J", "Cut each voxel into J x J x J", |r, p| r.pose(Problem::subdivision, p.whole()?)),
    word("-size", "LENGTH", "The extent along x", |r, p| r.pose(Problem::size, Size::Extent(p.real()?))),
    word("-eq_rad", "LENGTH", "The radius of the sphere of equal volume", |r, p| {
        r.pose(Problem::size, Size::EquivalentRadius(p.real()?))
    }),
    word("-no_vol_cor", "", "Do not scale the voxels to the shape's volume", |r, p| {
        p.exactly::<0>().and_then(|_| r.pose(Problem::volume_correction, false))
    }),
    word(
        "-m",
        "RE IM [RE IM ...]",
        "The refractive index of each domain [default: 1.5 0]",
        Request::set_indices,
    ),
    flag("-anisotr", "-m has three indices for each domain, along x, y and z"),
    word(
        "-orient",
        "ALPHA BETA GAMMA | avg [FILE]",
        "Euler angles in degrees, or an average [default: 0 0 0]",
        Request::set_orientation,
    ),
    word("-sym", "auto | no | enf", "Whether symmetry spares files and rows [default: auto]", |r, p| {
        r.pose(Problem::symmetry, p.one_of(Symmetry::NAMES)?)
    }),
    // The light.
    word("-lambda", "LENGTH", "The wavelength [default: 2 pi]", |r, p| {
        r.pose(Problem::wavelength, p.real()?)
    }),
    word("-prop", "X Y Z", "The direction of the wave [default: 0 0 1]", |r, p| {
        r.pose(Problem::propagation, p.vector()?)
    }),
    word("-beam", "plane | read FILEY [FILEX]", "The incident light [default: plane]", beam),
    word("-beam_center", "X Y Z", "The beam's focus [default: 0 0 0]", |r, p| {
        r.pose(Problem::beam_centre, p.vector()?)
    }),
    // The method.
    word(
        "-pol",
        "cm | rrc | ldr [avgpol] | cldr | fcd | dgf | igt_so | lak",
        "The polarisability [default: ldr]",
        |r, p| r.pose(Problem::polarizability, p.one_of(Polarizability::NAMES)?),
    ),
    word("-int", "poi | fcd | igt [LIMIT [DIGITS]]", "The interaction [default: poi]", interaction),
    word("-scat", "dr | fin | igt_so", "How the results follow from the dipoles [default: dr]", |r, p| {
        r.pose(Problem::formulation, p.one_of(Formulation::NAMES)?)
    }),
    word("-eps", "DIGITS", "Reach a relative residual of 10^-DIGITS [default: 5]", |r, p| {
        p.tolerance().map(|tolerance| r.tolerance = tolerance)
    }),
    word("-maxiter", "COUNT", "The most iterations for each wave [default: 3 for each cell]", |r, p| {
        r.ask(Options::max_iterations, p.whole()?)
    }),
    word(
        "-iter",
        "qmr | bicgstab | qmr2 | bicg | bcgs2 | cgnr | csym",
        "The FFT solver's iteration; QMR stands in for the last five [default: qmr]",
        |r, p| r.ask(Options::iteration, p.one_of(Iteration::NAMES)?),
    ),
    word("-gpu", "INDEX", "The GPU, counted from 0, unless --device names one", |r, p| {
        p.number(p.exactly::<1>()?[0], "a whole number", |_| true).map(|index| r.gpu = Some(index))
    }),
    // The results.
    word("-dir", "FOLDER", "Where the results go [default: a new runNNN_... folder]", |r, p| {
        path(p).map(|path| r.folder = Some(path.into()))
    }),
    flag("-test", "Start the new folder's name with `test`"),
    word(
        "-scat_matr",
        "muel | ampl | both | none",
        "Which scattering matrices are written [default: muel]",
        |r, p| {
            let choices =
                [("muel", [true, false]), ("ampl", [false, true]), ("both", [true; 2]), ("none", [false; 2])];
            p.one_of(&choices).map(|matrices| [r.writes_mueller, r.writes_amplitudes] = matrices)
        },
    ),
    word(
        "-ntheta",
        "COUNT",
        "Steps of the scattering angle up to 180 degrees [default: 90 to 720]",
        |r, p| r.pose(Problem::theta_steps, p.whole()?),
    ),
    flag("-yz", "Write the matrices in the plane of the wave and Y, even beside a grid of angles"),
    word("-scat_plane", "", "Write them in the plane of the wave and z instead", |r, p| {
        p.exactly::<0>().and_then(|_| r.pose(Problem::plane, Plane::Meridian))
    }),
    flag("-store_scat_grid", "Write the matrices for a grid of angles"),
    word(
        "-phi_integr",
        "MASK",
        "Write means over phi: add 1, 2, 4, 8 and 16 for the factors 1, cos 2 phi, sin 2 phi, cos 4 phi and sin 4 phi",
        |r, p| {
            p.number(p.exactly::<1>()?[0], "a whole number from 1 to 31", |mask| (1..32).contains(mask))
                .map(|mask| r.harmonics = mask)
        },
    ),
    word(
        "-scat_grid_inp",
        "FILE",
        "The angles for those two [default: scat_params.dat, or ADDA's standard ones]",
        |_, p| path(p).map(drop),
    ),
    flag("-Csca", "Integrate the scattered light"),
    flag("-vec", "Integrate it times its direction"),
    flag("-asym", "Find both, and the asymmetry vector"),
    word(
        "-alldir_inp",
        "FILE",
        "The rule for those three [default: alldir_params.dat, or ADDA's standard one]",
        |_, p| path(p).map(drop),
    ),
    flag("-Cpr", "Find the radiation force"),
    flag("-store_force", "Find it, and write the force on each dipole"),
    flag("-store_int_field", "Write the field at each dipole"),
    flag("-store_dip_pol", "Write each dipole's moment"),
    flag("-store_beam", "Write the incident field at each dipole"),
    word("-save_geom", "[NAME]", "Write the voxels into the folder [default: the shape's name]", |_, p| {
        match p.arguments {
            [] => Ok(()),
            _ => path(p).map(drop),
        }
    }),
    word(
        "-sg_format",
        "text | text_ext | ddscat6 | ddscat7",
        "That file's format [default: text]",
        |r, p| p.one_of(FORMATS).map(|format| r.geometry_format = format),
    ),
    flag("-prognosis", "Make the voxels and predict the memory, but solve nothing"),
    flag("-recalc_resid", "Log the true residual under ADDA's label too"),
    flag("-V", "Print the version"),
    word("-init_field", "auto | inc | zero | wkb | read FILEY [FILEX]", IGNORED, |_, p| match p.arguments {
        ["read", _] | ["read", _, _] => Ok(()),
        _ => listed(p),
    }),
    word("-opt", "speed | mem", IGNORED, |_, p| listed(p)),
    word("-so_buf", "no | line | full", IGNORED, |_, p| listed(p)),
    flag("-no_reduced_fft", IGNORED),
];

impl Word {
    /// The forms of its arguments. The shapes and the beams come from the library's tables.
    pub fn usage(&self) -> String {
        let from_library: Vec<_> = match self.name {
            "-shape" => Shape::forms()
                .map(|(name, parameters)| format!("{name} {parameters}").trim_end().into())
                .collect(),
            "-beam" => Beam::gaussians().map(|name| format!("{name} WIDTH")).collect(),
            _ => Vec::new(),
        };
        [from_library, vec![self.forms.into()]].concat().join(" | ")
    }
}

fn listed(phrase: Phrase) -> Parsed {
    let [word] = phrase.exactly()?;
    if phrase.usage.split(" | ").any(|form| form == word) { Ok(()) } else { phrase.refuse() }
}

fn path(phrase: Phrase<'_>) -> Parsed<&str> {
    match phrase.exactly()? {
        [""] => phrase.refuse(),
        [path] => Ok(path),
    }
}

fn shape(request: &mut Request, phrase: Phrase) -> Parsed {
    let shape = match *phrase.arguments {
        ["read", path] => Shape::Voxels(Voxels::read(request.input(path))?),
        [name, ..] if Shape::forms().any(|form| form.0 == name) => {
            Shape::named(name, &phrase.rest().reals()?)?
        }
        _ => return phrase.refuse(),
    };
    request.shape_name = phrase.arguments[0].into();
    request.pose(Problem::shape, shape)
}

fn grid(request: &mut Request, phrase: Phrase) -> Parsed {
    match phrase.wholes()?[..] {
        [cells] => request.pose(Problem::grid, cells),
        [x, y, z] => request.pose(Problem::grid_box, [x, y, z]),
        _ => phrase.refuse(),
    }
}

fn beam(request: &mut Request, phrase: Phrase) -> Parsed {
    let beam = match *phrase.arguments {
        ["plane"] => Beam::default(),
        ["read", y] => Beam::given(None, Beam::read_field(request.input(y))?),
        ["read", y, x] => {
            Beam::given(Some(Beam::read_field(request.input(x))?), Beam::read_field(request.input(y))?)
        }
        [name, _] if Beam::gaussians().any(|known| known == name) => {
            Beam::gaussian(name, phrase.rest().real()?)?
        }
        // Up to version 1.4, ADDA took the centre here.
        [name, _, _, _, _]
            if Beam::gaussians().any(|known| known == name) && !request.has("-beam_center") =>
        {
            request.pose(Problem::beam_centre, phrase.rest().rest().vector()?)?;
            Beam::gaussian(name, phrase.rest().reals()?[0])?
        }
        _ => return phrase.refuse(),
    };
    request.pose(Problem::beam, beam)
}

fn interaction(request: &mut Request, phrase: Phrase) -> Parsed {
    let (["igt", _] | ["igt", _, _]) = phrase.arguments else {
        return request.pose(Problem::interaction, phrase.one_of(Interaction::NAMES)?);
    };
    request.pose(Problem::integration_limit, phrase.rest().reals()?[0])?;
    if phrase.arguments.len() == 3 {
        request.pose(Problem::integration_tolerance, phrase.rest().rest().tolerance()?)?;
    }
    request.pose(Problem::interaction, Interaction::Integrated)
}
