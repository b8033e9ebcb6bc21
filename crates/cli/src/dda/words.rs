//! ADDA's command line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use tephrite::Complex64;
use tephrite_dda::{
    Averaging, Interaction, Iteration, Options, Orientation, Polarizability, Problem, Shape, Size, Symmetry,
    Voxels,
};

use crate::failure::{Failure, Result};

/// The rule that ADDA takes for `-orient avg` from the working folder.
const AVERAGING_FILE: &str = "avg_params.dat";

/// Each option's name, arguments and meaning.
pub const OPTIONS: [[&str; 3]; 18] = [
    [
        "-shape",
        "sphere | box [Y Z] | ellipsoid Y Z | cylinder H | coated CORE [X Y Z] | read FILE",
        "Lengths are relative to the extent along x [default: sphere]",
    ],
    ["-grid", "NX [NY NZ]", "Cells along x, or along all axes [default: 16, or as the size needs]"],
    ["-dpl", "NUMBER", "Dipoles per wavelength [default: 10 |m|]"],
    ["-size", "LENGTH", "The extent along x"],
    ["-eq_rad", "LENGTH", "The radius of the sphere of equal volume"],
    ["-lambda", "LENGTH", "The wavelength [default: 2 pi]"],
    ["-m", "RE IM [RE IM ...]", "The refractive index of each domain [default: 1.5 0]"],
    ["-pol", "cm | rrc | ldr [avgpol] | cldr | fcd", "The polarisability [default: ldr]"],
    ["-int", "poi | fcd", "The interaction [default: poi]"],
    ["-orient", "ALPHA BETA GAMMA | avg [FILE]", "Euler angles in degrees, or an average [default: 0 0 0]"],
    ["-no_vol_cor", "", "Do not scale the voxels to the shape's volume"],
    ["-sym", "auto | no | enf", "Whether symmetry about the wave's direction is used [default: auto]"],
    ["-eps", "DIGITS", "Reach a relative residual of 10^-DIGITS [default: 5]"],
    ["-maxiter", "COUNT", "The most iterations for each wave [default: 3 for each cell]"],
    ["-iter", "qmr | bicgstab", "The FFT solver's iteration [default: qmr]"],
    ["-ntheta", "COUNT", "Steps of the scattering angle up to 180 degrees [default: 90 to 720]"],
    ["-store_int_field", "", "Write the field at each dipole"],
    ["-dir", "FOLDER", "Where the results go [default: a new runNNN_... folder]"],
];

/// What the words ask for.
pub struct Request {
    pub problem: Problem,
    pub options: Options,
    pub folder: Option<PathBuf>,
    /// The files that are read.
    pub inputs: Vec<PathBuf>,
    pub shape_name: String,
    pub indices: Vec<Complex64>,
    pub tolerance: f64,
    /// For the log.
    pub orientation: String,
}

fn is_option(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '-'))
}

/// Moves ADDA's options in a `dda` command behind `--`, where clap leaves them alone.
pub fn set_apart(command_line: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut ours: Vec<_> = command_line.into_iter().collect();
    let command = ours.iter().skip(1).position(|word| !is_option(&word.to_string_lossy()));
    let Some(command) = command.filter(|&index| ours[index + 1] == "dda") else { return ours };
    let (mut addas, mut is_ours) = (Vec::new(), false);
    for word in ours.split_off(command + 2).into_iter().filter(|word| word != "--") {
        let text = word.to_string_lossy();
        if is_option(&text) {
            is_ours = text.starts_with("--") || text == "-v" || text == "-h";
        }
        if is_ours { &mut ours } else { &mut addas }.push(word);
    }
    [ours, vec!["--".into()], addas].concat()
}

/// An option with its arguments.
#[derive(Clone, Copy)]
struct Phrase<'a> {
    name: &'a str,
    usage: &'static str,
    arguments: &'a [&'a str],
}

pub fn parse(words: &[String]) -> Result<Request> {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let phrases = phrases(&words)?;
    let given = |name| phrases.iter().find(|phrase| phrase.name == name);
    if given("-size").and(given("-eq_rad")).is_some() {
        return Err(Failure::bad_input("-size and -eq_rad cannot both be given"));
    }
    let request = Request {
        problem: Problem::new(given("-shape").map_or(Ok(Shape::Sphere), |phrase| phrase.shape())?),
        options: Options::default(),
        folder: None,
        inputs: phrases.iter().filter_map(|phrase| phrase.input()).map(PathBuf::from).collect(),
        shape_name: given("-shape").map_or("sphere", |phrase| phrase.arguments[0]).into(),
        indices: vec![1.5.into()],
        tolerance: 1e-5,
        orientation: "0 0 0".into(),
    };
    let request = phrases.iter().try_fold(request, |request, phrase| phrase.apply(request))?;
    Ok(Request {
        problem: request.problem.refractive_indices(request.indices.clone()),
        options: request.options.tolerance(request.tolerance),
        ..request
    })
}

fn phrases<'a>(words: &'a [&'a str]) -> Result<Vec<Phrase<'a>>> {
    let mut phrases = Vec::<Phrase>::new();
    for words in words.chunk_by(|_, next| !is_option(next)) {
        let (name, arguments) = (words[0], &words[1..]);
        let Some(&[_, usage, _]) = OPTIONS.iter().find(|option| option[0] == name) else {
            let known = OPTIONS.map(|option| option[0]).join(" ");
            return Err(Failure::bad_input(format_args!(
                "{name:?} is not supported; of ADDA's options, these are: {known}"
            )));
        };
        if phrases.iter().any(|phrase| phrase.name == name) {
            return Err(Failure::bad_input(format_args!("{name} is given twice")));
        }
        phrases.push(Phrase { name, usage, arguments });
    }
    Ok(phrases)
}

impl<'a> Phrase<'a> {
    fn input(self) -> Option<&'a str> {
        match (self.name, self.arguments) {
            ("-shape", &["read", path]) | ("-orient", &["avg", path]) => Some(path),
            ("-orient", ["avg"]) => Some(AVERAGING_FILE),
            _ => None,
        }
    }

    fn apply(self, mut request: Request) -> Result<Request> {
        let Request { mut problem, mut options, .. } = request;
        match (self.name, self.arguments) {
            ("-shape", _) => {}
            ("-grid", [cells]) => problem = problem.grid(self.whole(cells)?),
            ("-grid", [x, y, z]) => {
                problem = problem.grid_box([self.whole(x)?, self.whole(y)?, self.whole(z)?])
            }
            ("-dpl", [count]) => problem = problem.dipoles_per_wavelength(self.real(count)?),
            ("-size", [length]) => problem = problem.size(Size::Extent(self.real(length)?)),
            ("-eq_rad", [length]) => problem = problem.size(Size::EquivalentRadius(self.real(length)?)),
            ("-lambda", [length]) => problem = problem.wavelength(self.real(length)?),
            ("-m", parts @ [_, ..]) if parts.len() % 2 == 0 => {
                let index = |parts: &[&str]| Ok(Complex64::new(self.real(parts[0])?, self.real(parts[1])?));
                request.indices = parts.chunks(2).map(index).collect::<Result<_>>()?;
            }
            ("-pol", _) => problem = problem.polarizability(self.one_of(Polarizability::NAMES)?),
            ("-int", _) => {
                problem = problem.interaction(
                    self.one_of(&[("poi", Interaction::Point), ("fcd", Interaction::Filtered)])?,
                );
            }
            ("-orient", _) => {
                let orientation;
                (orientation, request.orientation) = self.orientation()?;
                problem = problem.orientation(orientation);
            }
            ("-no_vol_cor", []) => problem = problem.volume_correction(false),
            ("-sym", _) => {
                let choices =
                    [("auto", Symmetry::Auto), ("no", Symmetry::Ignore), ("enf", Symmetry::Require)];
                problem = problem.symmetry(self.one_of(&choices)?);
            }
            ("-eps", [digits]) => request.tolerance = self.tolerance(digits)?,
            ("-maxiter", [count]) => options = options.max_iterations(self.whole(count)?),
            ("-iter", _) => {
                options = options
                    .iteration(self.one_of(&[("qmr", Iteration::Qmr), ("bicgstab", Iteration::BiCgStab)])?);
            }
            ("-ntheta", [count]) => problem = problem.theta_steps(self.whole(count)?),
            ("-store_int_field", []) => options = options.internal_field(true),
            ("-dir", [folder]) if !folder.is_empty() => request.folder = Some(folder.into()),
            _ => return Err(self.refusal()),
        }
        Ok(Request { problem, options, ..request })
    }

    fn shape(self) -> Result<Shape> {
        let real = |text| self.real(text);
        Ok(match *self.arguments {
            ["sphere"] => Shape::Sphere,
            ["box"] => Shape::Box { y: 1.0, z: 1.0 },
            ["box", y, z] => Shape::Box { y: real(y)?, z: real(z)? },
            ["ellipsoid", y, z] => Shape::Ellipsoid { y: real(y)?, z: real(z)? },
            ["cylinder", height] => Shape::Cylinder { height: real(height)? },
            ["coated", core] => Shape::Coated { core: real(core)?, centre: [0.0; 3] },
            ["coated", core, x, y, z] => {
                Shape::Coated { core: real(core)?, centre: [real(x)?, real(y)?, real(z)?] }
            }
            ["read", path] => Shape::Voxels(Voxels::read(path)?),
            _ => return Err(self.refusal()),
        })
    }

    fn orientation(self) -> Result<(Orientation, String)> {
        let averaged =
            |rule, name| (Orientation::Average(rule), format!("averaged by {name}, with no early stop"));
        let from_file = |path: &str| Ok(averaged(Averaging::read(path)?, format!("the rule of {path:?}")));
        match *self.arguments {
            ["avg"] if Path::new(AVERAGING_FILE).exists() => from_file(AVERAGING_FILE),
            ["avg"] => Ok(averaged(Averaging::default(), "ADDA's standard rule".into())),
            ["avg", path] => from_file(path),
            [alpha, beta, gamma] => {
                let angles = [self.real(alpha)?, self.real(beta)?, self.real(gamma)?];
                Ok((Orientation::Fixed(angles), self.arguments.join(" ")))
            }
            _ => Err(self.refusal()),
        }
    }

    fn tolerance(self, digits: &str) -> Result<f64> {
        // Taken at its word, `-eps 1e-5` would pass any vector for a solution.
        let is_sane = |digits: &f64| (0.1..=300.0).contains(digits);
        let digits = self.number(
            digits,
            "a number of digits from 0.1 to 300, such as 5 for a residual of 1e-5",
            is_sane,
        )?;
        Ok(10f64.powf(-digits))
    }

    fn real(self, text: &str) -> Result<f64> {
        self.number(text, "a number", |value: &f64| value.is_finite())
    }

    fn whole(self, text: &str) -> Result<usize> {
        self.number(text, "a positive whole number", |&count| count > 0)
    }

    fn number<T: FromStr>(self, text: &str, kind: &str, is_allowed: impl Fn(&T) -> bool) -> Result<T> {
        let refusal = || Failure::bad_input(format_args!("{}: {text:?} is not {kind}", self.name));
        text.parse().ok().filter(is_allowed).ok_or_else(refusal)
    }

    fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let chosen = choices.iter().find(|(words, _)| *words == self.arguments.join(" "));
        chosen.map(|&(_, choice)| choice).ok_or_else(|| self.refusal())
    }

    fn refusal(self) -> Failure {
        let typed = [&[self.name], self.arguments].concat().join(" ");
        let usage = if self.usage.is_empty() { "no arguments" } else { self.usage };
        Failure::bad_input(format_args!("{typed:?} is not supported; {} takes {usage}", self.name))
    }
}

pub fn polarizability_name(polarizability: Polarizability) -> &'static str {
    Polarizability::NAMES.iter().find(|(_, known)| *known == polarizability).map_or("other", |(name, _)| name)
}
