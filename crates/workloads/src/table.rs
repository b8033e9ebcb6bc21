//! The table of workloads.

use tephrite::{Complex32, Complex64, Float, Scalar, SingularVectors, f16};

use crate::Mark::{self, *};
use crate::pieces::level2::Storage::{Banded, Dense, Packed};
use crate::pieces::level2::Structure::{General, Hermitian, Symmetric, Triangular};
use crate::pieces::{batched, copies, eigen, from_host, level1, level2, level3, qr, rotations, solvers, svd};
use crate::row::Piece;
use crate::{ElementType, Family, Row};

/// Every routine, including those that do not exist for this type of element.
pub fn table(element: ElementType) -> Vec<Row> {
    let families = match element {
        ElementType::Double => families::<f64, f64>(),
        ElementType::Single => families::<f32, f32>(),
        ElementType::DoubleComplex => families::<Complex64, Complex64>(),
        ElementType::Complex => families::<Complex32, Complex32>(),
        ElementType::Half => families::<f32, f16>(),
    };
    let rows_of = |(family, lines): (Family, Vec<Line>)| {
        let row = move |(name, marks, piece, about)| Row { name, about, family, element, marks, piece };
        lines.into_iter().map(row)
    };
    families.into_iter().flat_map(rows_of).collect()
}

type Line = (&'static str, &'static [Mark], Piece, &'static str);

/// `T` is the type of the arithmetic. Routines that take halves store `F`.
#[rustfmt::skip]
fn families<T: Scalar, F: Float>() -> [(Family, Vec<Line>); 8] {
    let solvers: Vec<Line> = vec![
        ("getrf", &[], solvers::getrf::<T>, "LU factorization, on the device"),
        ("getrs", &[K, Trans(1), Warm], solvers::getrs::<T>, "Solve with LU factors, on the device"),
        ("potrf", &[], solvers::potrf::<T>, "Cholesky factorization of the lower triangle, on the device"),
        ("sytrf", &[Warm], solvers::sytrf::<T>, "LDL factorization of a symmetric matrix, on the device"),
        ("hetrf", &[], solvers::hetrf::<T>, "The same for a Hermitian matrix"),
        ("getri", &[], solvers::getri::<T>, "Inverse from LU factors, on the device"),
        ("potri", &[], solvers::potri::<T>, "Inverse from a Cholesky factor, on the device"),
        ("trtri", &[], solvers::trtri::<T>, "Inverse of a lower triangle, on the device"),
        ("gesvx", &[K, Condition, Warm], solvers::gesvx::<T>, "LU solve with refinement and error bounds"),
        ("posvx", &[K, Condition, Warm], solvers::posvx::<T>, "The same by Cholesky"),
        ("gesv-mixed", &[K, Condition, Warm], solvers::gesv_mixed::<T>, "LU solve in mixed precision"),
        ("posv-mixed", &[K, Condition, Warm], solvers::posv_mixed::<T>, "The same by Cholesky"),
        ("gesv", &[K, InPlace, Rcond], from_host::gesv::<T>, "LU solve, from and to ordinary host memory"),
        ("posv", &[K], from_host::posv::<T>, "The same by Cholesky"),
        ("gesv-qr", &[K], from_host::gesv_qr::<T>, "The same by QR"),
        ("solve", &[K], from_host::solve::<T>, "The same by tephrite::solve, with its checks"),
    ];
    let qr: Vec<Line> = vec![
        ("geqrf", &[K], qr::geqrf::<T>, "QR factorization, on the device"),
        ("geqp3", &[K, Warm], qr::geqp3::<T>, "The same with column pivoting"),
        ("unmqr", &[K], qr::unmqr::<T>, "Multiplying by the adjoint of Q, on the device"),
        ("ungqr", &[K, Warm], qr::ungqr::<T>, "Forming Q, on the device"),
        ("gels", &[K, Trans(1), Warm], qr::gels::<T>, "Least squares by QR, on the device"),
    ];
    let eigen: Vec<Line> = vec![
        ("heev", &[Warm], |c| eigen::heev::<T>(c, true), "Eigenvalues and vectors of a Hermitian matrix, on the device"),
        ("heev-values", &[], |c| eigen::heev::<T>(c, false), "Its eigenvalues alone"),
        ("gesvd", &[K, Warm], |c| svd::gesvd::<T>(c, SingularVectors::Thin), "Thin SVD, on the device"),
        ("gesvd-values", &[K], |c| svd::gesvd::<T>(c, SingularVectors::None), "The singular values alone"),
    ];
    let batched: Vec<Line> = vec![
        ("getrf-batched", &[Batch], batched::getrf::<T>, "LU factorization of each matrix of a batch"),
        ("getrs-batched", &[Batch, K, Trans(1), Warm], batched::getrs::<T>, "Solve with those factors"),
        ("potrf-batched", &[Batch, Warm], batched::potrf::<T>, "Cholesky of each lower triangle of a batch"),
        ("potrs-batched", &[Batch, K], batched::potrs::<T>, "Solve with those factors"),
        ("heev-batched", &[Batch, Warm], eigen::heev_batched::<T>, "Eigenvalues and vectors of each matrix of a batch"),
        ("gesvd-batched", &[Batch, K], svd::gesvd_batched::<T>, "Thin SVD of each matrix of a batch"),
    ];
    let level1: Vec<Line> = vec![
        ("rotg", &[], rotations::rotg::<T>, "Making N plane rotations, one call each"),
        ("rotmg", &[Only("s or d")], rotations::rotmg::<T::Real>, "Making N modified rotations (s, d)"),
        ("rot", &[Warm], level1::rot::<T>, "Plane rotation of two vectors"),
        ("rot-real", &[], level1::rot_real::<T>, "The same, with a real sine"),
        ("csrot", &[Only("c")], level1::rot_real::<T>, "rot-real in single precision (c)"),
        ("zdrot", &[Only("z")], level1::rot_real::<T>, "rot-real in double precision (z)"),
        ("rotm", &[Only("s or d")], level1::rotm::<T::Real>, "Modified rotation of two vectors (s, d)"),
        ("swap", &[Warm], level1::swap::<T>, "Exchanging two vectors"),
        ("scal", &[Warm], level1::scal::<T>, "x = alpha x"),
        ("scal-real", &[], level1::scal_real::<T>, "The same, with a real alpha"),
        ("csscal", &[Only("c")], level1::scal_real::<T>, "scal-real in single precision (c)"),
        ("zdscal", &[Only("z")], level1::scal_real::<T>, "scal-real in double precision (z)"),
        ("copy", &[Warm], level1::copy::<T>, "y = x"),
        ("axpy", &[Warm], level1::axpy::<T>, "y += alpha x"),
        ("axpby", &[Warm], level1::axpby::<T>, "y = alpha x + beta y"),
        ("dot", &[Warm], level1::dot::<T>, "Dot product"),
        ("dotu", &[], level1::dot::<T>, "dot, under its name for complex vectors"),
        ("dotc", &[Warm], level1::dotc::<T>, "Dot product with the conjugate"),
        ("sdsdot", &[Only("s")], level1::sdsdot, "Dot product summed in double precision, and rounded (s)"),
        ("dsdot", &[Only("s")], level1::dsdot, "Dot product summed in double precision (s)"),
        ("nrm2", &[Warm], level1::nrm2::<T>, "Euclidean norm"),
        ("scnrm2", &[Only("c")], level1::nrm2::<T>, "nrm2 of complex vectors in single precision (c)"),
        ("dznrm2", &[Only("z")], level1::nrm2::<T>, "nrm2 of complex vectors in double precision (z)"),
        ("asum", &[Warm], level1::asum::<T>, "Sum of absolute values"),
        ("scasum", &[Only("c")], level1::asum::<T>, "asum of complex vectors in single precision (c)"),
        ("dzasum", &[Only("z")], level1::asum::<T>, "asum of complex vectors in double precision (z)"),
        ("iamax", &[Warm], level1::iamax::<T>, "Index of the largest element"),
        ("iamin", &[Warm], level1::iamin::<T>, "Index of the smallest element"),
    ];
    use level2::{add_one, add_two, gerc, multiply, solve};
    let level2: Vec<Line> = vec![
        ("gemv", &[K, Trans(1), Warm], |c| multiply::<T>(c, General, Dense), "Matrix-vector product"),
        ("gbmv", &[K, Trans(1)], |c| multiply::<T>(c, General, Banded), "The same, banded"),
        ("symv", &[], |c| multiply::<T>(c, Symmetric, Dense), "Symmetric matrix-vector product"),
        ("sbmv", &[K], |c| multiply::<T>(c, Symmetric, Banded), "The same, banded"),
        ("spmv", &[], |c| multiply::<T>(c, Symmetric, Packed), "The same, packed"),
        ("hemv", &[Warm], |c| multiply::<T>(c, Hermitian, Dense), "Hermitian matrix-vector product"),
        ("hbmv", &[K], |c| multiply::<T>(c, Hermitian, Banded), "The same, banded"),
        ("hpmv", &[], |c| multiply::<T>(c, Hermitian, Packed), "The same, packed"),
        ("trmv", &[Trans(1), Warm], |c| multiply::<T>(c, Triangular, Dense), "Triangle times a vector"),
        ("tbmv", &[K, Trans(1)], |c| multiply::<T>(c, Triangular, Banded), "The same, banded"),
        ("tpmv", &[Trans(1)], |c| multiply::<T>(c, Triangular, Packed), "The same, packed"),
        ("trsv", &[Trans(1), Warm], |c| solve::<T>(c, Dense), "Triangular solve for one vector"),
        ("tbsv", &[K, Trans(1)], |c| solve::<T>(c, Banded), "The same, banded"),
        ("tpsv", &[Trans(1)], |c| solve::<T>(c, Packed), "The same, packed"),
        ("ger", &[K, Warm], |c| add_one::<T>(c, General, Dense), "Update of rank one"),
        ("geru", &[K], |c| add_one::<T>(c, General, Dense), "ger, under its name for complex matrices"),
        ("gerc", &[K], gerc::<T>, "The same, with the conjugate"),
        ("syr", &[], |c| add_one::<T>(c, Symmetric, Dense), "Symmetric update of rank one"),
        ("spr", &[], |c| add_one::<T>(c, Symmetric, Packed), "The same, packed"),
        ("her", &[], |c| add_one::<T>(c, Hermitian, Dense), "Hermitian update of rank one"),
        ("hpr", &[], |c| add_one::<T>(c, Hermitian, Packed), "The same, packed"),
        ("syr2", &[], |c| add_two::<T>(c, Symmetric, Dense), "Symmetric update of rank two"),
        ("spr2", &[], |c| add_two::<T>(c, Symmetric, Packed), "The same, packed"),
        ("her2", &[Warm], |c| add_two::<T>(c, Hermitian, Dense), "Hermitian update of rank two"),
        ("hpr2", &[], |c| add_two::<T>(c, Hermitian, Packed), "The same, packed"),
    ];
    use level3::{rank_2k, rank_k, symmetric};
    let gemm: Piece = if size_of::<F>() < size_of::<T>() { level3::half_gemm } else { level3::gemm::<T> };
    let level3: Vec<Line> = vec![
        ("gemm", &[K, Beta, Trans(2), Batch, Half, Warm], gemm, "Matrix product"),
        ("gemmt", &[K, Beta, Trans(2)], level3::gemmt::<T>, "The same, for one triangle of the result"),
        ("symm", &[K, Beta, Device], |c| symmetric::<T>(c, false), "Product with a symmetric matrix"),
        ("hemm", &[K, Beta, Device, Warm], |c| symmetric::<T>(c, true), "Product with a Hermitian matrix"),
        ("syrk", &[K, Beta, Trans(1), Device], |c| rank_k::<T>(c, false), "Symmetric update of rank k"),
        ("herk", &[K, Beta, Trans(1), Device, Warm], |c| rank_k::<T>(c, true), "Hermitian update of rank k"),
        ("syr2k", &[K, Beta, Trans(1), Device], |c| rank_2k::<T>(c, false), "Symmetric update of rank 2k"),
        ("her2k", &[K, Beta, Trans(1), Device], |c| rank_2k::<T>(c, true), "Hermitian update of rank 2k"),
        ("trmm", &[K, Trans(1), Device, Warm], level3::trmm::<T>, "Product with a triangle, in place"),
        ("trsm", &[K, Trans(1), Warm], level3::trsm::<T>, "Lower triangular solve from the left"),
    ];
    let copies: Vec<Line> = vec![
        ("transpose", &[InPlace, Half, Warm], copies::transpose::<F>, "Transposition, on the device"),
        ("upload", &[Pinned, Device], |c| from_host::transfer::<T>(c, true), "Transposing copy to the device"),
        ("download", &[Pinned, Device], |c| from_host::transfer::<T>(c, false), "The same, from the device"),
        ("omatcopy", &[K, Trans(1), Batch, Half, Warm], copies::omatcopy::<F>, "B = alpha A"),
        ("omatcopy2", &[K, Trans(1), Batch, Half], copies::omatcopy2::<F>, "The same, from every second row"),
        ("imatcopy", &[K, Trans(1), Batch, Half, Warm], copies::imatcopy::<F>, "A = alpha A, where it lies"),
        ("omatadd", &[K, Trans(2), Batch, Half, Warm], copies::omatadd::<F>, "C = alpha A + B"),
        ("geam", &[K, Trans(1), Batch, Half, Warm], copies::geam::<F>, "C += alpha A"),
        ("lacpy", &[K, Half], copies::lacpy::<F>, "B = A"),
        ("laset", &[K, Batch, Half, Warm], copies::laset::<F>, "Setting a matrix to a diagonal one"),
        ("laswp", &[K], copies::laswp::<T>, "Swapping rows"),
        ("lange", &[K, Trans(1), Half, Warm], copies::lange::<F>, "The 1-norm"),
        ("convert", &[K, Trans(1), Batch, Half], copies::convert::<F>, "d to s, s to h, h to s, z to c, c to z"),
    ];
    [
        (Family::Solver, solvers), (Family::Qr, qr), (Family::Spectral, eigen), (Family::Batched, batched),
        (Family::Level1, level1), (Family::Level2, level2), (Family::Level3, level3), (Family::Copy, copies),
    ]
}
