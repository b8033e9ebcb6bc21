//! The parameters that are passed by value.

use std::ffi::{c_char, c_int};

use tephrite::blas::Norm;
use tephrite::{Complex32, Complex64, Diagonal, Op, Pencil, Result, Side, SingularVectors, Triangle};

use super::status::invalid;
pub use crate::order::Order;

/// What a parameter of an exported function means.
pub trait Parameter: Sized {
    type InC;

    fn decode(name: &str, value: Self::InC) -> Result<Self>;
}

/// The matcopy family's `trans`, which may also conjugate alone.
#[derive(Clone, Copy)]
pub struct Turn {
    pub transposes: bool,
    pub conjugates: bool,
}

impl Turn {
    pub fn shape(self, (rows, cols): (usize, usize)) -> (usize, usize) {
        if self.transposes { (cols, rows) } else { (rows, cols) }
    }
}

/// Applies a [`Turn`] to anything that has `t` and `conj`.
macro_rules! turned {
    ($turn:expr, $view:expr) => {{
        let view = if $turn.transposes { $view.t() } else { $view };
        if $turn.conjugates { view.conj() } else { view }
    }};
}
pub(super) use turned;

/// A triangle, or all of a matrix.
pub type Part = Option<Triangle>;

#[derive(Clone, Copy)]
pub enum ElementType {
    Half,
    Single,
    Double,
    Complex,
    DoubleComplex,
}

/// An eigensolver's `jobz`.
#[derive(Clone, Copy)]
pub struct Job {
    pub vectors: bool,
}

/// What chooses among the eigenvalues.
#[derive(Clone, Copy)]
pub enum Range {
    All,
    Values,
    Indices,
}

macro_rules! letters {
    ($($type:ty = $letters:literal $values:expr;)*) => {$(
        impl Parameter for $type {
            type InC = c_char;

            fn decode(name: &str, value: c_char) -> Result<Self> {
                let letter = char::from(value.to_ne_bytes()[0]);
                let unknown = || invalid(format!("{name} is {letter:?}, and must be one of {}", $letters));
                $letters.find(letter.to_ascii_uppercase()).map(|index| $values[index]).ok_or_else(unknown)
            }
        }
    )*};
}

letters! {
    Op = "NTC" [Op::None, Op::Transpose, Op::Adjoint];
    Turn = "NTRC" [0, 1, 2, 3].map(|bits| Turn { transposes: bits & 1 != 0, conjugates: bits & 2 != 0 });
    Triangle = "UL" [Triangle::Upper, Triangle::Lower];
    Diagonal = "UN" [Diagonal::Unit, Diagonal::NonUnit];
    Side = "LR" [Side::Left, Side::Right];
    Part = "ULA" [Some(Triangle::Upper), Some(Triangle::Lower), None];
    Norm = "1OIFEM" [Norm::One, Norm::One, Norm::Infinity, Norm::Frobenius, Norm::Frobenius, Norm::Max];
    Job = "NV" [false, true].map(|vectors| Job { vectors });
    SingularVectors = "ASN" [Self::Full, Self::Thin, Self::None];
    Range = "AVI" [Self::All, Self::Values, Self::Indices];
    ElementType = "HSDCZ" [Self::Half, Self::Single, Self::Double, Self::Complex, Self::DoubleComplex];
}

impl Parameter for Order {
    type InC = c_int;

    fn decode(name: &str, value: c_int) -> Result<Self> {
        match value {
            101 => Ok(Self::RowMajor),
            102 => Ok(Self::ColumnMajor),
            _ => Err(invalid(format!("{name} is {value}, not TEPHRITE_ROW_MAJOR or TEPHRITE_COLUMN_MAJOR"))),
        }
    }
}

impl Parameter for Pencil {
    type InC = c_int;

    fn decode(name: &str, value: c_int) -> Result<Self> {
        Self::try_from(i64::from(value)).map_err(|error| invalid(format!("{name}: {error}")))
    }
}

/// A `size_t` in the upper half of its range was a negative number.
pub fn size(name: &str, value: usize) -> Result<usize> {
    match value as isize {
        0.. => Ok(value),
        negative => Err(invalid(format!("{name} is {negative}, and must not be negative"))),
    }
}

impl Parameter for usize {
    type InC = Self;

    fn decode(name: &str, value: Self) -> Result<Self> {
        size(name, value)
    }
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        impl Parameter for $type {
            type InC = Self;

            fn decode(_: &str, value: Self) -> Result<Self> {
                Ok(value)
            }
        }
    )*};
}

plain!(c_int, f32, f64, Complex32, Complex64);
