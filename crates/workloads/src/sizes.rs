//! The cases in which `warm`, `check` and the soak call a routine.

use tephrite::{Context, DeviceKind, Op, Result};

use crate::random::Random;
use crate::{Case, Family, Mark, Row};

impl Row {
    /// If the row is marked for it, makes small calls in all usual forms, which leave its kernels in the cache.
    pub fn warm(&self, cx: &Context) -> Result<()> {
        self.warming_cases(cx).into_iter().try_for_each(|case| self.prepare(case)?.run())?;
        cx.queue().finish()
    }

    fn warming_cases<'a>(&self, cx: &'a Context) -> Vec<Case<'a>> {
        let Some(device) = self.element.device(cx).filter(|_| self.has(Mark::Warm) && self.runs_in(cx))
        else {
            return Vec::new();
        };
        // A GPU has kernels for small and large work, and for even and odd leading dimensions.
        let is_gpu = device.kind() == DeviceKind::Gpu;
        let orders: &[usize] = match self.family {
            Family::Level1 => &[100, 1 << 20],
            // The kernels differ by the warps that a matrix's rows take, and in small ones by its columns.
            Family::Batched => &[8, 16, 32, 64, 96, 128, 256],
            _ if is_gpu => &[64, 320, 321, 2048, 2049],
            _ => &[16, 320, 321],
        };
        let sized = |n, k| Case { k, ..Case::new(cx, n) };
        let mut cases: Vec<_> = orders.iter().map(|&n| sized(n, None)).collect();
        match self.family {
            Family::Solver => vary(&mut cases, |case| [4, 40].map(|k| sized(case.n, Some(k)))),
            Family::Batched => vary(&mut cases, |case| [sized(case.n, Some(4))]),
            // A tall panel is reduced in blocks of rows first.
            Family::Qr => {
                cases.extend([4096, 4097].map(|rows| sized(rows, Some(64))));
                vary(&mut cases, |case| [Case { width: Some(40), ..case }]);
            }
            _ => {}
        }
        if matches!(self.family, Family::Solver | Family::Level1 | Family::Level3) {
            vary(&mut cases, |case| [Case { row_major: true, ..case }]);
        }
        // Level 3 has kernels for each layout of each factor, whether or not a flag reaches it.
        for nth in 0..if self.family == Family::Level3 { 2 } else { self.transposable_operands() } {
            vary(&mut cases, |mut case| {
                case.ops[nth] = Op::Adjoint;
                [case]
            });
        }
        if self.has(Mark::InPlace) {
            vary(&mut cases, |case| [Case { in_place: true, ..case }]);
        }
        cases
    }

    /// Whether `check` runs it: the main routines always, and if it is thorough, one for each family of kernels.
    pub fn is_checked(&self, is_thorough: bool) -> bool {
        let is_main = ["gemm", "getrf", "potrf"].contains(&self.name);
        is_main
            || is_thorough
                && (self.has(Mark::Warm)
                    || ["getri", "gesvd-batched", "rotg", "tbsv", "convert"].contains(&self.name))
    }

    /// A call that takes several work-groups, and fills none of their tiles.
    pub fn checking_case<'a>(&self, cx: &'a Context) -> Case<'a> {
        match self.family {
            Family::Batched => Case { batch: Some(50), ..Case::new(cx, 24) },
            Family::Level1 if self.has(Mark::Warm) => Case::new(cx, 100_000),
            Family::Qr => Case { k: Some(100), ..Case::new(cx, 700) },
            _ => Case::new(cx, 300),
        }
    }

    /// A call in a random form, of an order up to `largest`. The same seed gives the same call.
    pub fn random_case<'a>(&self, cx: &'a Context, seed: usize, largest: usize) -> Case<'a> {
        let draws = std::cell::Cell::new(0);
        let up_to = |most: usize| 1 + Random(0).bits(draws.replace(draws.get() + 1), seed) as usize % most;
        let perhaps = |mark| self.has(mark) && up_to(2) == 1;
        let op = || [Op::None, Op::Transpose, Op::Adjoint][up_to(3) - 1];
        let (n, most_members) = match self.family {
            Family::Batched => (up_to(40), largest),
            _ => (up_to(largest), 3),
        };
        Case {
            k: self.has(Mark::K).then(|| up_to(if self.family == Family::Solver { 20 } else { n })),
            batch: self.has(Mark::Batch).then(|| up_to(most_members)),
            adds: Some(perhaps(Mark::Beta)),
            ops: [0, 1].map(|nth| if nth < self.transposable_operands() { op() } else { Op::None }),
            row_major: up_to(2) == 1,
            pinned: perhaps(Mark::Pinned),
            in_place: perhaps(Mark::InPlace),
            rcond: perhaps(Mark::Rcond),
            ..Case::new(cx, n)
        }
    }
}

/// Adds variants of each case.
fn vary<'a, const N: usize>(cases: &mut Vec<Case<'a>>, variants: impl Fn(Case<'a>) -> [Case<'a>; N]) {
    cases.extend(cases.clone().into_iter().flat_map(variants));
}
