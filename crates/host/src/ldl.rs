//! Bunch and Kaufman's `P A P' = L D L'` of a lower triangle.

use tephrite_core::{MatMut, MatRef, Matrix, Real, Result, Scalar, Symmetry};

use crate::gemm::Update;
use crate::kernels::Kernels;
use crate::swap_rows;
use crate::tasks::{Grain, product_work};

/// `(1 + sqrt(17)) / 8`, with which the entries grow least.
const ALPHA: f64 = 0.6403882032022076;

/// What a column is in `D`, numbered as in `ldl_pivots.cl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PivotKind {
    /// A block by itself.
    Single,
    /// The first of a pair, which swaps with no other row.
    First,
    /// The second of a pair.
    Second,
}

/// How a column was eliminated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pivot {
    /// The row and column that it was swapped with.
    pub row: u32,
    /// Its part in `D`.
    pub kind: PivotKind,
}

/// What decides the pivots, beside the entries.
#[derive(Clone, Copy, Debug)]
pub struct Pivoting {
    /// That of the matrix.
    pub symmetry: Symmetry,
    /// Whether the last of equal candidates wins, as it must in a reversed matrix for the pivots to be LAPACK's.
    pub prefers_last: bool,
}

/// The inverse of a block `[own, link'; link, other]` of `D`, with the link taken out so that nothing overflows.
#[derive(Clone, Copy)]
pub struct PairInverse<T> {
    ratio: T,
    factor: T,
    divisor: T,
}

impl<T: Scalar> PairInverse<T> {
    /// The link must not be zero.
    pub fn new(symmetry: Symmetry, own: T, other: T, link: T) -> Self {
        let (ratio, divisor) = (other.divide(link), symmetry.across(link));
        let product = symmetry.on_diagonal(ratio * own.divide(divisor));
        Self { ratio, factor: T::ONE.divide(product - T::ONE), divisor }
    }

    /// The first entry of the row `(x, y)` times the inverse.
    #[inline]
    pub fn first(&self, x: T, y: T) -> T {
        self.factor * (self.ratio * x - y).divide(self.divisor)
    }
}

/// Fills a slice with a whole column of the matrix, as it was before the panel.
pub type Fetch<'a, T> = &'a mut dyn FnMut(usize, &mut [T]) -> Result<()>;

/// Factors the first columns of a matrix that it only reads, a column at a time, wherever that lies.
pub struct LdlPanel<T> {
    pivoting: Pivoting,
    /// `L D`, with its rows in their new order.
    w: Matrix<T>,
    rows: usize,
    pivots: Vec<Pivot>,
    /// For each position, the row that is now there.
    sources: Vec<u32>,
    /// For each column of a pair, what gives its entries of `L`.
    inverses: Vec<Option<PairInverse<T>>>,
}

impl<T: Scalar> LdlPanel<T> {
    /// For panels of up to this shape.
    pub fn new(pivoting: Pivoting, rows: usize, width: usize) -> Result<Self> {
        let w = Matrix::zeros(rows, width + 1)?;
        Ok(Self { pivoting, w, rows, pivots: Vec::new(), sources: Vec::new(), inverses: Vec::new() })
    }

    /// Eliminates `width` columns of a matrix of order `rows`, and one more if the last is the first of a pair.
    pub fn factor(&mut self, rows: usize, width: usize, fetch: Fetch<T>) -> Result<()> {
        (self.rows, self.sources) = (rows, (0..rows as u32).collect());
        self.pivots.clear();
        self.inverses.clear();
        while self.pivots.len() < width {
            self.eliminate_next(fetch)?;
        }
        Ok(())
    }

    /// The pivots, counted from the top of the panel.
    pub fn pivots(&self) -> &[Pivot] {
        &self.pivots
    }

    /// For each position, the row that is now there.
    pub fn sources(&self) -> &[u32] {
        &self.sources
    }

    /// `L D`, with the rows put back in the order of the matrix. It ends the panel.
    pub fn unswapped(&mut self) -> MatRef<'_, T> {
        let swaps: Vec<u32> = self.pivots.iter().map(|pivot| pivot.row).collect();
        let mut w = self.w.view_mut().part(..self.rows, ..swaps.len());
        swap_rows(w.view_mut(), &swaps, 0, true);
        w.into_view()
    }

    fn eliminate_next(&mut self, fetch: Fetch<T>) -> Result<()> {
        let (col, alpha) = (self.pivots.len(), T::Real::round_from(ALPHA));
        let (diagonal, largest, candidate) = self.update(col, col, fetch)?;
        if diagonal < alpha * largest {
            let (second, widest, _) = self.update(candidate, col + 1, fetch)?;
            // The two columns share an entry, which they may have rounded differently.
            let widest = if widest > largest { widest } else { largest };
            if diagonal > T::Real::ZERO && diagonal >= alpha * largest * (largest / widest) {
                self.take(col, PivotKind::Single);
            } else if second >= alpha * widest {
                let (mut here, next) = self.w.view_mut().part(..self.rows, col..).split_cols(1);
                here.column_slice_mut(0).copy_from_slice(next.view().column_slice(0));
                self.take(candidate, PivotKind::Single);
            } else {
                self.take(col, PivotKind::First);
                self.take(candidate, PivotKind::Second);
            }
        } else {
            self.take(col, PivotKind::Single);
        }
        Ok(())
    }

    /// Brings the column at `position` up to date, in column `slot` of `W`. It returns the sizes of its diagonal entry
    /// and of the largest other one, and the position of that.
    fn update(&mut self, position: usize, slot: usize, fetch: Fetch<T>) -> Result<(T::Real, T::Real, usize)> {
        let (done, Pivoting { symmetry, prefers_last }) = (self.pivots.len(), self.pivoting);
        let multipliers: Vec<T> =
            (0..done).map(|col| symmetry.across(self.multiplier(position, col))).collect();
        let (earlier, mut rest) = self.w.view_mut().part(..self.rows, ..).split_cols(slot);
        let column = rest.column_slice_mut(0);
        fetch(self.sources[position] as usize, column)?;
        self.pivots.iter().enumerate().for_each(|(col, pivot)| column.swap(col, pivot.row as usize));
        column[position] = symmetry.on_diagonal(column[position]);

        let live = &mut column[done..];
        let update = Update::subtract(Grain::of(product_work::<T>(live.len(), 1, done)));
        update.full(earlier.view().part(done.., ..done), multipliers.as_slice().into(), (&mut *live).into());
        let diagonal = symmetry.on_diagonal(std::mem::replace(&mut live[position - done], T::ZERO));
        let first = Kernels::get().first_largest(live).unwrap_or(0);
        let largest = live[first].abs1();
        let last = prefers_last.then(|| live.iter().rposition(|entry| entry.abs1() == largest)).flatten();
        live[position - done] = diagonal;
        Ok((diagonal.abs1(), largest, done + last.unwrap_or(first)))
    }

    fn take(&mut self, position: usize, kind: PivotKind) {
        let (col, symmetry, row) = (self.pivots.len(), self.pivoting.symmetry, position as u32);
        swap_rows(self.w.view_mut().part(.., ..=col), &[row], col, false);
        self.sources.swap(col, position);
        self.pivots.push(Pivot { row, kind });
        self.inverses.push(None);
        if kind == PivotKind::Second {
            let (first, second, link) =
                (self.w[(col - 1, col - 1)], self.w[(col, col)], self.w[(col, col - 1)]);
            self.inverses[col - 1] = Some(PairInverse::new(symmetry, first, second, link));
            self.inverses[col] = Some(PairInverse::new(symmetry, second, first, symmetry.across(link)));
        }
    }

    fn partner_of(&self, col: usize) -> usize {
        if self.pivots[col].kind == PivotKind::First { col + 1 } else { col - 1 }
    }

    /// An entry of `L`. Below a zero pivot there are only zeros.
    fn multiplier(&self, row: usize, col: usize) -> T {
        match (self.inverses[col], self.w[(row, col)]) {
            (Some(inverse), entry) => inverse.first(entry, self.w[(row, self.partner_of(col))]),
            (None, entry) if self.w[(col, col)] == T::ZERO => entry,
            (None, entry) => entry.divide(self.w[(col, col)]),
        }
    }

    /// Makes the swaps in the rest of `a`. All that they bring there comes from the panel's columns.
    fn swap_rest(&self, a: &mut MatMut<T>) {
        let (end, symmetry) = (self.pivots.len(), self.pivoting.symmetry);
        for place in (end..self.rows).filter(|&place| self.sources[place] as usize != place) {
            for row in end..self.rows {
                let entry = symmetric_entry(
                    symmetry,
                    a.view(),
                    self.sources[row] as usize,
                    self.sources[place] as usize,
                );
                a.set(
                    row.max(place),
                    row.min(place),
                    if row < place { symmetry.across(entry) } else { entry },
                );
            }
        }
    }

    /// Writes `L`, with the blocks of `D`, into a column-major panel.
    fn write_factors(&self, mut l: MatMut<T>) {
        let w = self.w.view().part(..self.rows, ..);
        for (col, pivot) in self.pivots.iter().enumerate() {
            let (own, below) = (w.column_slice(col), col + 1 + usize::from(pivot.kind == PivotKind::First));
            let column = l.column_slice_mut(col);
            column.copy_from_slice(own);
            if let Some(inverse) = self.inverses[col] {
                let partner = &w.column_slice(self.partner_of(col))[below..];
                column[below..].iter_mut().zip(partner).for_each(|(x, &y)| *x = inverse.first(*x, y));
            } else if own[col] != T::ZERO {
                Kernels::get().divide(&mut column[below..], own[col]);
            }
        }
    }

    /// Factors the first `width` columns of a lower triangle, or one more, and updates the rest. `l` is workspace.
    pub fn advance(&mut self, mut a: MatMut<T>, width: usize, l: MatMut<T>) -> Result<()> {
        let (rows, symmetry) = (a.rows(), self.pivoting.symmetry);
        self.factor(rows, width, &mut |col, to| {
            to.iter_mut()
                .enumerate()
                .for_each(|(row, to)| *to = symmetric_entry(symmetry, a.view(), row, col));
            Ok(())
        })?;
        let end = self.pivots.len();
        let mut l = l.part(..rows, ..end);
        self.swap_rest(&mut a);
        self.write_factors(l.view_mut());
        for col in 0..end {
            l.view()
                .column_slice(col)
                .iter()
                .enumerate()
                .skip(col)
                .for_each(|(row, &entry)| a.set(row, col, entry));
        }
        let mirrored = self.w.view().part(end..rows, ..end).under(symmetry.op());
        let update = Update::subtract(Grain::of(product_work::<T>(rows - end, rows - end, end) / 2));
        update.lower(l.view().part(end.., ..), mirrored, a.part(end.., end..));
        Ok(())
    }
}

#[inline]
fn symmetric_entry<T: Scalar>(symmetry: Symmetry, lower: MatRef<T>, row: usize, col: usize) -> T {
    if row < col { symmetry.across(lower.get(col, row)) } else { lower.get(row, col) }
}
