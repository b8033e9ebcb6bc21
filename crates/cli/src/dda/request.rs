//! What a command line asks for.

use std::path::{Path, PathBuf};

use tephrite::Complex64;
use tephrite_dda::{Averaging, Cones, Directions, Options, Orientation, Plane, Problem, Shape, SolidAngle};

use super::files::result_names;
use super::folder::{LOG, UNFINISHED_LOG};
use super::geometry::Format;
use super::vocabulary::WORDS;
use super::words::{Parsed, Phrase, is_option};
use crate::failure::{Failure, Result};

const EXCLUSIVE: [[&str; 2]; 2] = [["-size", "-eq_rad"], ["-yz", "-scat_plane"]];
const FOR_MATRICES: [&str; 5] = ["-ntheta", "-yz", "-scat_plane", "-store_scat_grid", "-phi_integr"];

pub struct Request {
    /// Each option with its arguments.
    phrases: Vec<Vec<String>>,
    pub problem: Problem,
    pub options: Options,
    pub folder: Option<PathBuf>,
    /// The files that are read.
    pub inputs: Vec<PathBuf>,
    pub shape_name: String,
    /// With `-anisotr`, three for each domain.
    pub indices: Vec<Complex64>,
    pub tolerance: f64,
    /// For the log.
    pub orientation: String,
    pub gpu: Option<usize>,
    pub writes_mueller: bool,
    pub writes_amplitudes: bool,
    /// The bits of `-phi_integr`.
    pub harmonics: u8,
    pub geometry_format: Format,
}

impl Request {
    /// A refusal names everything that is wrong with the words.
    pub fn parse(words: &[String], is_plotted: bool) -> Result<Self> {
        let phrases: Vec<_> = words.chunk_by(|_, next| !is_option(next)).map(<[_]>::to_vec).collect();
        let mut request = Self {
            phrases: phrases.clone(),
            problem: Problem::new(Shape::Sphere),
            options: Options::default(),
            folder: None,
            inputs: Vec::new(),
            shape_name: "sphere".into(),
            indices: vec![1.5.into()],
            tolerance: 1e-5,
            orientation: "0 0 0".into(),
            gpu: None,
            writes_mueller: true,
            writes_amplitudes: false,
            harmonics: 0,
            geometry_format: Format::Text,
        };
        let mut outcomes: Vec<_> = phrases
            .iter()
            .enumerate()
            .map(|(index, phrase)| request.apply(phrase, &phrases[..index]))
            .collect();
        outcomes.extend(request.conflicts().into_iter().map(|conflict| Err(conflict.into())));
        outcomes.extend([
            request.choose_results(is_plotted),
            request.read_angles(),
            request.read_solid_angle(),
        ]);
        let refusals: Vec<_> =
            outcomes.into_iter().filter_map(Result::err).map(|refusal| refusal.to_string()).collect();
        if refusals.is_empty() { Ok(request) } else { Err(Failure::bad_input(refusals.join(". "))) }
    }

    pub fn has(&self, option: &str) -> bool {
        self.phrases.iter().any(|phrase| phrase[0] == option)
    }

    pub fn has_grid_of_angles(&self) -> bool {
        self.has("-store_scat_grid") || self.has("-phi_integr")
    }

    /// Whether `mueller` and `ampl` may be written.
    pub fn wants_plane(&self) -> bool {
        !self.has_grid_of_angles() || self.has("-yz") || self.has("-scat_plane")
    }

    pub fn geometry_name(&self) -> Option<String> {
        let usual = || format!("{}.{}", self.shape_name, self.geometry_format.extension());
        self.has("-save_geom").then(|| self.argument_of("-save_geom").unwrap_or_else(usual))
    }

    pub fn command(&self) -> String {
        self.phrases.concat().join(" ")
    }

    pub fn pose<T>(&mut self, change: fn(Problem, T) -> Problem, value: T) -> Parsed {
        self.problem = change(self.problem.clone(), value);
        Ok(())
    }

    pub fn ask<T>(&mut self, change: fn(Options, T) -> Options, value: T) -> Parsed {
        self.options = change(std::mem::take(&mut self.options), value);
        Ok(())
    }

    /// Notes a file that no result may replace.
    pub fn input(&mut self, path: &str) -> PathBuf {
        self.inputs.push(path.into());
        path.into()
    }

    pub fn set_indices(&mut self, phrase: Phrase) -> Parsed {
        let parts = phrase.reals()?;
        let (pairs @ [_, ..], []) = parts.as_chunks() else { return phrase.refuse() };
        self.indices = pairs.iter().map(|&[re, im]| Complex64::new(re, im)).collect();
        match (self.has("-anisotr"), self.indices.as_chunks()) {
            (false, _) => self.pose(Problem::refractive_indices, self.indices.clone()),
            (true, (triples, [])) => self.pose(Problem::anisotropic_indices, triples.to_vec()),
            _ => Err("with -anisotr, -m takes three indices for each domain".into()),
        }
    }

    pub fn set_orientation(&mut self, phrase: Phrase) -> Parsed {
        let (["avg"] | ["avg", _]) = phrase.arguments else {
            self.orientation = phrase.arguments.join(" ");
            return self.pose(Problem::orientation, Orientation::Fixed(phrase.vector()?));
        };
        let file = self.parameter_file(phrase.arguments.get(1).map(|&path| path.into()), "avg_params.dat");
        let name =
            file.as_ref().map_or("ADDA's standard rule".into(), |path| format!("the rule of {path:?}"));
        self.orientation = format!("averaged by {name}");
        self.pose(
            Problem::orientation,
            Orientation::Average(file.map_or(Ok(Averaging::default()), Averaging::read)?),
        )
    }

    fn apply(&mut self, words: &[String], earlier: &[Vec<String>]) -> Parsed {
        let (name, arguments): (_, Vec<_>) = (&words[0], words[1..].iter().map(String::as_str).collect());
        let word = WORDS
            .iter()
            .find(|word| word.name == name)
            .ok_or_else(|| format!("{name:?} is not supported"))?;
        if earlier.iter().any(|phrase| phrase[0] == *name) {
            return Err(format!("{name} is given twice").into());
        }
        (word.apply)(self, Phrase { name, usage: &word.usage(), arguments: &arguments })
    }

    fn conflicts(&self) -> Vec<String> {
        let both = EXCLUSIVE.iter().filter(|pair| pair.iter().all(|name| self.has(name)));
        let mut conflicts: Vec<_> =
            both.map(|[one, other]| format!("{one} and {other} cannot both be given")).collect();
        let idle = FOR_MATRICES
            .iter()
            .filter(|name| self.has(name) && !self.writes_mueller && !self.writes_amplitudes);
        conflicts.extend(idle.map(|name| format!("{name} and -scat_matr none cannot both be given")));
        if self.has("-anisotr") && !self.has("-m") {
            conflicts.push("-anisotr needs -m, with three indices for each domain".into());
        }
        let is_taken = |name: &String| {
            name.contains('/')
                || [LOG, UNFINISHED_LOG].contains(&name.as_str())
                || result_names().any(|result| result == *name)
        };
        conflicts.extend(
            self.geometry_name()
                .filter(is_taken)
                .map(|name| format!("-save_geom needs a plain name that no other result has, not {name:?}")),
        );
        conflicts
    }

    fn choose_results(&mut self, is_plotted: bool) -> Parsed {
        self.options = (std::mem::take(&mut self.options).tolerance(self.tolerance))
            .internal_field(self.has("-store_int_field"))
            .moments(self.has("-store_dip_pol"))
            .incident_field(self.has("-store_beam"))
            .forces(self.has("-Cpr"))
            .dipole_forces(self.has("-store_force"));
        let is_written = self.wants_plane() && (self.writes_mueller || self.writes_amplitudes);
        if is_written || is_plotted { Ok(()) } else { self.pose(Problem::plane, Plane::Omitted) }
    }

    fn read_angles(&mut self) -> Parsed {
        if !self.has_grid_of_angles() {
            return Ok(());
        }
        let file = self.parameter_file(self.argument_of("-scat_grid_inp"), "scat_params.dat");
        if self.has("-store_scat_grid") {
            self.ask(
                Options::directions,
                file.as_ref().map_or(Ok(Directions::default()), Directions::read)?,
            )?;
        }
        if self.has("-phi_integr") {
            self.ask(Options::cones, file.as_ref().map_or(Ok(Cones::default()), Cones::read)?)?;
        }
        Ok(())
    }

    fn read_solid_angle(&mut self) -> Parsed {
        if !["-Csca", "-vec", "-asym"].iter().any(|name| self.has(name)) {
            return Ok(());
        }
        let file = self.parameter_file(self.argument_of("-alldir_inp"), "alldir_params.dat");
        self.ask(Options::solid_angle, file.map_or(Ok(SolidAngle::default()), SolidAngle::read)?)
    }

    /// The one that is named, or else ADDA's usual one if the working folder has it.
    fn parameter_file(&mut self, named: Option<String>, usual: &str) -> Option<PathBuf> {
        named.or_else(|| Path::new(usual).exists().then(|| usual.into())).map(|path| self.input(&path))
    }

    fn argument_of(&self, option: &str) -> Option<String> {
        self.phrases.iter().find(|phrase| phrase[0] == option)?.get(1).cloned()
    }
}
