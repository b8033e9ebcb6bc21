//! The one error type.

/// The result of any Tephrite call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Fields count rows and columns from 0; messages count from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The operands' shapes do not fit together, or a view does not fit its memory.
    #[error("{0}")]
    Shape(String),
    /// An argument, option or environment variable has a value that cannot be used.
    #[error("{0}")]
    InvalidArgument(String),
    /// An operand lies in memory that the call cannot reach, such as another device's.
    #[error("{0}")]
    WrongMemory(String),
    /// A pivot is exactly zero, so the system has no unique solution.
    #[error("the matrix is singular: the pivot of column {} is zero", column + 1)]
    #[non_exhaustive]
    Singular {
        /// The first column with a zero pivot: LAPACK's `info` less one.
        column: usize,
    },
    /// Cholesky met a pivot that is not positive.
    #[error("the matrix is not positive definite: the pivot of column {} is not positive", column + 1)]
    #[non_exhaustive]
    NotPositiveDefinite {
        /// The column at which it stopped: LAPACK's `info` less one.
        column: usize,
    },
    /// A least-squares problem has no unique solution, to working precision.
    #[error(
        "the matrix is rank deficient: {} {} is a combination of the others, to working precision",
        if *is_row { "row" } else { "column" },
        index + 1
    )]
    #[non_exhaustive]
    RankDeficient {
        /// A column that depends on the others, or such a row.
        index: usize,
        /// Whether it is a row, as in a matrix with more columns than rows.
        is_row: bool,
    },
    /// A method for Hermitian matrices was asked for one that is not.
    #[error(
        "the matrix is not {} in row {}, column {}",
        if *is_complex { "Hermitian" } else { "symmetric" },
        row + 1,
        column + 1
    )]
    #[non_exhaustive]
    NotHermitian {
        /// The row of an entry that is not the conjugate of its mirror image.
        row: usize,
        /// Its column.
        column: usize,
        /// Whether the matrix is complex.
        is_complex: bool,
    },
    /// The matrix or a right-hand side has an infinity or a NaN.
    #[error("the system has an entry that is not finite")]
    NotFinite,
    /// The input is finite, but the result is not. A call that works in place has written that result.
    #[error(
        "the result leaves the range of this precision: the input needs scaling, or in a solve the matrix is nearly singular"
    )]
    Overflow,
    /// Host or device memory cannot hold what the call needs.
    #[error("{place} cannot hold {}more", size_text(*bytes))]
    #[non_exhaustive]
    OutOfMemory {
        /// The size of the allocation that failed, or 0 if it was the driver's own.
        bytes: u128,
        /// The device's name, or `host memory`.
        place: String,
    },
    /// No device matches a selector.
    #[error("{0}")]
    NoSuchDevice(String),
    /// The device lacks something that the call needs, such as FP64.
    #[error("{0}")]
    Unsupported(String),
    /// The OpenCL driver reported a failure.
    #[error("{0}")]
    Device(String),
    /// The options' `cancel_when` said to stop. A matrix that was being factored in place holds arbitrary values.
    #[error("cancelled")]
    Cancelled,
    /// A solver failed for this cause after it had begun to overwrite an operand, which now holds arbitrary values.
    /// After any other error of the device or its memory, the solver's operands are as they were.
    #[error("{0}, and an operand is already partly overwritten")]
    PartlyOverwritten(Box<Error>),
}

fn size_text(bytes: u128) -> String {
    match u64::try_from(bytes) {
        Ok(0) => String::new(),
        Ok(bytes) => format!("{} ", bytesize::ByteSize(bytes)),
        Err(_) => format!("{bytes} B "),
    }
}

impl Error {
    pub(crate) fn out_of_host_memory(bytes: u128) -> Self {
        Self::OutOfMemory { bytes, place: "host memory".into() }
    }
}

/// Making errors, and saying what they have left of the operands.
#[easy_ext::ext(ErrorInternals)]
impl Error
where
    Self: Sized,
{
    /// [`Error::Singular`].
    pub fn singular(column: usize) -> Self {
        Self::Singular { column }
    }

    /// [`Error::NotPositiveDefinite`].
    pub fn not_positive_definite(column: usize) -> Self {
        Self::NotPositiveDefinite { column }
    }

    /// [`Error::RankDeficient`].
    pub fn rank_deficient(index: usize, is_row: bool) -> Self {
        Self::RankDeficient { index, is_row }
    }

    /// [`Error::NotHermitian`].
    pub fn not_hermitian((row, column): (usize, usize), is_complex: bool) -> Self {
        Self::NotHermitian { row, column, is_complex }
    }

    /// Whether the device or a lack of memory is to blame, so that the CPU might still do the work.
    pub fn is_of_resources(&self) -> bool {
        matches!(self, Self::Device(_) | Self::OutOfMemory { .. })
    }

    /// The same failure, met after writing to a caller's operand has begun.
    pub fn after_writing(self) -> Self {
        if self.is_of_resources() { Self::PartlyOverwritten(Box::new(self)) } else { self }
    }

    /// The same failure, met in a copy into a caller's operand. A copy takes its buffers before it writes anything.
    pub fn during_a_copy(self) -> Self {
        if matches!(self, Self::OutOfMemory { .. }) { self } else { self.after_writing() }
    }

    /// The same failure, where what was partly overwritten was only a copy.
    pub fn in_a_copy(self) -> Self {
        if let Self::PartlyOverwritten(cause) = self { *cause } else { self }
    }
}

/// Returns [`Error::Shape`] with a formatted message unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! ensure_shape {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::Error::Shape(format!($($message)+)));
        }
    };
}
