//! Dense solvers and BLAS for CPU and GPU together, on OpenCL.
//!
//! ```
//! use tephrite::{Context, Lu, LuOptions, Matrix};
//!
//! let cx = Context::auto()?; // the best GPU, else the CPU alone
//! let a = Matrix::from_row_major(vec![2.0, 1.0, 4.0, 4.0], 2, 2)?;
//! let lu = Lu::factor(&cx, &a, &LuOptions::default())?;
//! let x = lu.solve([4.0, 12.0].as_slice())?;
//! assert_eq!(x.as_slice(), [1.0, 2.0]);
//! # Ok::<(), tephrite::Error>(())
//! ```
//!
//! Every routine is one generic function over [`Scalar`], and takes views ([`MatRef`], [`MatMut`]) that carry shape,
//! strides, transposition and conjugation. [`Lu`] and [`Cholesky`] keep their factors on the device; [`lapack`] works
//! in place; [`blas`] and [`Queue::copy`] are the parts for algorithms of your own.
//!
//! # Features
//!
//! None is on by default. `lapack` links the system's LAPACK, and adds it as a [`PanelBackend`]. The others let the
//! matrices and vectors of another crate pass in without a copy, a vector as a matrix of one column:
//!
//! | Feature | Version | Pass as they are | Pass through `MatRef::try_from` or `MatMut::try_from` |
//! |---|---|---|---|
//! | `ndarray` | 0.17 | | Arrays and views of one or two dimensions |
//! | `nalgebra` | 0.35 | References to owned matrices and vectors | Views |
//! | `faer` | 0.24 | References to `Mat` and `Col` | `MatRef`, `MatMut`, `ColRef` and `ColMut` |
//!
//! A view that runs backwards, overlaps itself, or has gaps along both axes is [`Error::Shape`]. Each feature keeps to
//! its version; later ones will get features of their own. [`MatRef::from_raw_parts`] serves any other library.
//!
//! # Stability
//!
//! What these pages show keeps working in later releases, and so does what those of `tephrite-io` and `tephrite-dda`
//! show. Hidden items and supertraits, the other `tephrite-` crates, the wording of messages and `Debug`, and the last
//! bits of a result may change.

pub use tephrite_core::settings::purpose;
pub use tephrite_core::{
    Argument, BandRef, BatchMut, BatchRef, Buffer, CholeskyOptions, Complex32, Complex64, ComplexProduct,
    Context, ContextOptions, Device, DeviceKind, DeviceMatrix, Diagonal, EigenOptions, Element, Error, Event,
    Float, Kernel, Launch, LdlOptions, LuOptions, MatMut, MatRef, Matrix, Op, Options, PackedMut, PackedRef,
    Panel, PanelBackend, PinnedMatrix, Placement, Precision, Products, QrOptions, Queue, Real, Result,
    Scalar, Side, SvdOptions, Symmetry, Triangle, VecMut, VecRef, f16,
};
pub use tephrite_solvers::{
    Cholesky, Determinant, Diagnosis, Doubt, Effort, Eigen, ErrorBounds, Factorization, Fallback, Inertia,
    Ldl, LdlOutcome, Lu, Magnitude, Method, MixedReport, MixedRoute, MixedSolver, Operand, OwnedMatrix,
    Pencil, Qr, RankRule, Report, Scaling, SingularVectors, SolveOptions, Structure, Svd, Wanted,
    determinant, invert, invert_into, solve, solve_into,
};

/// Matrix routines that run in a [`Queue`].
///
/// With all operands on the queue's device, a call enqueues its work and returns. With all in host memory, the work
/// is done before the call returns: by the CPU, or for level 3 by the device if that is quicker. A mixture is
/// [`Error::WrongMemory`].
///
/// ```
/// use tephrite::{Context, DeviceMatrix, Matrix, blas};
///
/// let cx = Context::auto()?;
/// let a = DeviceMatrix::copy_of(&cx, &Matrix::from_row_major(vec![1.0, 2.0, 3.0, 4.0], 2, 2)?)?;
/// let mut gram = DeviceMatrix::zeros(&cx, 2, 2)?;
/// blas::gemm(cx.queue(), 1.0, a.view().t(), &a, 0.0, &mut gram)?;
/// assert_eq!(gram.to_host(cx.queue())?.as_slice(), [10.0, 14.0, 14.0, 20.0]);
/// # Ok::<(), tephrite::Error>(())
/// ```
pub mod blas {
    pub use tephrite_blas::level1::{
        asum, asum_into, axpby, axpby_from, axpy, copy, dot, dot_into, dotc, dotc_into, dsdot, dsdot_into,
        iamax, iamax_into, iamin, iamin_into, nrm2, nrm2_into, rot, rot_from, rot_real, rotg, rotm, rotmg,
        scal, scal_real, sdsdot, sdsdot_into, swap,
    };
    pub use tephrite_blas::level2::{
        gbmv, gemv, ger, gerc, hbmv, hemv, her, her2, hpmv, hpr, hpr2, sbmv, spmv, spr, spr2, symv, syr,
        syr2, tbmv, tbsv, tpmv, tpsv, trmv, trsv,
    };
    pub use tephrite_blas::level3::{hemm, her2k, herk, symm, syr2k, syrk, trmm};
    pub use tephrite_blas::matcopy::{
        Norm, Rearrangement, convert, geam, geam_grouped, imatcopy, imatcopy_grouped, lacpy, lange,
        lange_into, laset, omatadd, omatadd_grouped, omatcopy, omatcopy_grouped, omatcopy2,
        omatcopy2_grouped,
    };
    pub use tephrite_blas::{
        KernelPath, gemm, gemm_3m, gemm_f16, gemm_grouped, gemmt, kernel_path, swap_rows, transpose_in_place,
        trsm, unswap_rows,
    };
}

/// LAPACK's drivers, in place and with its layout of the factors.
///
/// Each operand may be in host, pinned or device memory, in either storage order. Pivots count from 0, but
/// for the signed ones of LDL. The calls return when the work is done.
///
/// ```
/// use tephrite::{Context, LuOptions, MatMut, lapack};
///
/// let (mut entries, mut pivots, mut x) = ([2.0, 4.0, 1.0, 4.0], [0; 2], [4.0, 12.0]);
/// let a = MatMut::from_column_major(&mut entries, 2, 2, 2)?;
/// lapack::gesv(&Context::auto()?, a, &mut pivots, x.as_mut_slice(), &LuOptions::default())?;
/// assert_eq!((x, pivots), ([1.0, 2.0], [1, 1]));
/// # Ok::<(), tephrite::Error>(())
/// ```
pub mod lapack {
    pub use tephrite_solvers::lapack::{
        gecon, gedet, geequ, gels, gelsd, geqp3, geqp3_leading, geqrf, gerfs, gesv, gesv_mixed, gesvd, gesvx,
        getrf, getri, getrs, heevd, hegvd, heinertia, hesv, hetrf, hetrs, lanhe, pocon, podet, poequ, porfs,
        posv, posv_mixed, posvx, potrf, potri, potrs, sysv, sytrf, sytrs, trcon, trtri, trtrs, ungqr, unmqr,
    };
}

/// LU, Cholesky, eigenvalues and SVDs of many small matrices at once, with LAPACK's layout of the factors.
///
/// Matrices in host memory go to the device if that gains, and else to all CPU cores. Pivots and statuses may be in any
/// memory. Each matrix gets a status, which is LAPACK's `info`, and its failure spoils no other: the call still
/// returns `Ok`, once the work is done.
///
/// ```
/// use tephrite::{BatchMut, Context, Matrix, batched};
///
/// let mut entries = [2.0, 4.0, 1.0, 4.0, /* singular: */ 1.0, 2.0, 2.0, 4.0];
/// let a = BatchMut::from_column_major(&mut entries, 2, 2, 2, 4, 2)?;
/// let (mut pivots, mut status) = (Matrix::zeros(2, 2)?, [0; 2]);
/// batched::getrf(&Context::host(), a, &mut pivots, status.as_mut_slice())?;
/// assert_eq!(status, [0, 2]);
/// # Ok::<(), tephrite::Error>(())
/// ```
pub mod batched {
    pub use tephrite_solvers::batched::{
        BAD_PIVOTS, NOT_CONVERGED, NOT_FINITE, OUT_OF_RANGE, RESULT_NOT_FINITE, determinants, gesvd, getrf,
        getrs, heev, invert, potrf, potrs, solve, trtrs,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
