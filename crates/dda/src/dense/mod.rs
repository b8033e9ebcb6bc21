//! Solving by a factorization of the whole matrix, which is complex symmetric.

mod assembly;
mod correction;

use rayon::prelude::*;
use tephrite::{Complex64, Context, Factorization, Ldl, Lu, MatMut, Matrix, Op, Symmetry};

use self::assembly::Assembler;
pub(crate) use self::assembly::PANEL_DIPOLES;
use crate::orientation::Wave;
use crate::system::{Diagonal, Solved, System, worse};
use crate::{Options, Result};

/// The most waves that are solved for as one block.
pub(crate) const BLOCK_WAVES: usize = 512;

/// Another factorization cannot be relied on to improve a residual below this.
const ROUNDING: f64 = 1e-12;

pub(crate) struct Dense<'a> {
    cx: &'a Context,
    system: &'a System,
    options: &'a Options,
    assembler: Assembler<'a>,
    /// Absent only while it is being replaced.
    factors: Option<Factors>,
}

struct Factors {
    factorization: Box<dyn Factorization<Complex64>>,
    cx: Context,
    diagonal: Diagonal,
}

impl Factors {
    fn solve_in_place(&self, columns: MatMut<Complex64>) -> Result<()> {
        Ok(self.factorization.solve_in(&self.cx, Op::None, columns)?)
    }
}

impl<'a> Dense<'a> {
    /// Factors the matrix that suits the waves best.
    pub fn new(cx: &'a Context, system: &'a System, options: &'a Options, waves: &[Wave]) -> Result<Self> {
        let mut dense = Self { cx, system, options, assembler: Assembler::new(cx, system)?, factors: None };
        dense.factor(system.mean_diagonal(waves))?;
        Ok(dense)
    }

    /// `note` is told before any further factorization.
    pub fn solve(&mut self, waves: &[Wave], note: impl FnOnce(String)) -> Result<Solved> {
        self.options.report("solving", 0.0)?;
        let diagonals: Vec<_> = waves.iter().map(|&wave| self.system.diagonal(wave)).collect();
        let incident = self.system.incident(waves)?;
        let factors = self.factors.as_ref().expect("a failure to factor ends the work");
        let mut moments = incident.clone();
        factors.solve_in_place(moments.view_mut())?;
        let (iterations, is_cut_off) =
            correction::correct(self.system, factors, &diagonals, &incident, &mut moments, self.options)?;
        let mut residuals = self.residuals(&diagonals, &incident, &moments)?;

        let is_good = |&residual: &f64| residual <= self.options.tolerance.max(ROUNDING);
        let failed: Vec<_> =
            (0..waves.len()).filter(|&wave| !is_cut_off && !is_good(&residuals[wave])).collect();
        let others = failed.iter().filter(|&&wave| diagonals[wave] != factors.diagonal).count();
        if others > 0 {
            note(format!(
                "the shared factorization did not serve {others} of {} waves, so the matrix is factored again for them",
                waves.len()
            ));
        }
        for &wave in &failed {
            let mut column = moments.view_mut().part(.., wave..=wave);
            self.cx.queue().copy(incident.view().part(.., wave..=wave), &mut column)?;
            self.factor(diagonals[wave].clone())?.solve_in_place(column)?;
        }
        if !failed.is_empty() {
            residuals = self.residuals(&diagonals, &incident, &moments)?;
        }
        Ok(Solved { moments, residual: residuals.into_iter().fold(0.0, worse), iterations, is_cut_off })
    }

    fn factor(&mut self, diagonal: Diagonal) -> Result<&Factors> {
        let factors = match self.factors.take().filter(|factors| factors.diagonal == diagonal) {
            Some(factors) => factors,
            None => {
                self.options.report("assembling", 0.0)?;
                let (cx, matrix) = (self.cx, self.assembler.matrix(&diagonal)?);
                let factorization: Box<dyn Factorization<_>> = match Ldl::beats_lu(cx, &matrix) {
                    true => Box::new(Ldl::factor_owned(
                        cx,
                        Symmetry::Symmetric,
                        matrix,
                        &self.options.for_factoring(),
                    )?),
                    false => Box::new(Lu::factor_owned(cx, matrix, &self.options.for_factoring())?),
                };
                Factors { factorization, cx: cx.clone(), diagonal }
            }
        };
        Ok(self.factors.insert(factors))
    }

    fn residuals(
        &self,
        diagonals: &[Diagonal],
        incident: &Matrix<Complex64>,
        moments: &Matrix<Complex64>,
    ) -> Result<Vec<f64>> {
        let (system, mut fields) = (self.system, self.assembler.induced_fields(moments)?);
        let columns = fields.as_mut_slice().par_chunks_mut(system.order()).zip(diagonals).enumerate();
        let residual = |(wave, (field, diagonal)): (usize, (&mut [Complex64], &Diagonal))| {
            let (incident, moments) = (incident.view().column_slice(wave), moments.view().column_slice(wave));
            for (row, inverse) in system.spread(diagonal).enumerate() {
                field[row] += incident[row] - inverse * moments[row];
            }
            system.norm(diagonal, field) / system.norm(diagonal, incident)
        };
        Ok(columns.map(residual).collect())
    }
}
