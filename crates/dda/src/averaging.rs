//! Quadrature over the Euler angles.

use std::path::Path;

use crate::Result;
use crate::orientation::Frame;
use crate::parameters::Sections;
use crate::quadrature::{Estimate, Node, Rule};
use crate::text::TextFile;

/// A rule for averaging over orientations. The default is ADDA's: 32 steps in alpha, up to 17 nodes in the cosine of
/// beta and up to 16 steps in gamma.
///
/// Where each orientation costs an iteration, beta and gamma are refined only until the estimated error of the
/// extinction is below the rule's tolerance, by default 1e-3. The dense solver uses the whole rule.
#[derive(Clone, Debug, PartialEq)]
pub struct Averaging {
    alpha: Rule,
    beta: Rule,
    gamma: Rule,
}

impl Default for Averaging {
    fn default() -> Self {
        Self { alpha: Rule::azimuthal(5), beta: Rule::polar(4), gamma: Rule::azimuthal(4) }.tolerance(1e-3)
    }
}

impl Averaging {
    /// Reads a file in the form of ADDA's `avg_params.dat`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let file = TextFile::read(path.as_ref())?;
        let sections = Sections::new(&file, &["alpha", "beta", "gamma"])?;
        let rule = |name| Rule::read(sections.get(name)?, name == "beta");
        Ok(Self { alpha: rule("alpha")?, beta: rule("beta")?, gamma: rule("gamma")? })
    }

    /// The relative error at which refinement may stop, as `eps` in the file. With 0, the whole rule is used.
    #[must_use]
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        (self.beta.tolerance, self.gamma.tolerance) = (tolerance, tolerance);
        self
    }

    /// The same rule for a particle that a quarter turn about z leaves as it is. In the whole circle, its first four
    /// angles gamma would be alike, and their agreement would pass for convergence.
    pub(crate) fn of_one_quarter(&self) -> Self {
        Self { gamma: self.gamma.first_quarter(), ..*self }
    }

    /// The angles alpha. They need no solutions of their own.
    pub(crate) fn turns(&self) -> Vec<Node> {
        self.alpha.nodes()
    }

    /// All frames at alpha = 0 with their weights, in the order in which `refine` visits them.
    pub(crate) fn frames(&self) -> Vec<(Frame, f64)> {
        let ring = |beta: Node| {
            let gammas = self.gamma_at(beta.angle).nodes().into_iter();
            gammas.map(move |gamma| (Frame::new([0.0, beta.angle, gamma.angle]), beta.weight * gamma.weight))
        };
        self.beta.nodes().into_iter().flat_map(ring).collect()
    }

    /// The number of frames at the earliest stop.
    pub(crate) fn fewest_frames(&self) -> usize {
        Self { beta: self.beta.least(), gamma: self.gamma.least(), ..*self }.frames().len()
    }

    /// `mean_of` gives the plain means over some frames, of which the first decides when to stop.
    pub(crate) fn refine(
        &self,
        stops_early: bool,
        mut mean_of: impl FnMut(&[Frame]) -> Result<Vec<f64>>,
    ) -> Result<Estimate> {
        self.beta.refine(stops_early, |betas| {
            let (mut mean, share) = (Estimate { values: Vec::new(), error: 0.0 }, 1.0 / betas.len() as f64);
            for &beta in betas {
                let ring = self.gamma_at(beta).refine(stops_early, |gammas| {
                    let frames: Vec<_> = gammas.iter().map(|&gamma| Frame::new([0.0, beta, gamma])).collect();
                    Ok(Estimate { values: mean_of(&frames)?, error: 0.0 })
                })?;
                mean.values.resize(ring.values.len(), 0.0);
                mean.values.iter_mut().zip(ring.values).for_each(|(mean, value)| *mean += share * value);
                mean.error += share * ring.error;
            }
            Ok(mean)
        })
    }

    fn gamma_at(&self, beta: f64) -> Rule {
        let mut rule = self.gamma;
        // At a pole, gamma only adds to alpha.
        if beta % 180.0 == 0.0 && self.alpha.max - self.alpha.min == 360.0 {
            (rule.min, rule.max) = (0.0, 0.0);
        }
        rule
    }
}
