//! From products of amplitudes to Stokes parameters.

use tephrite::Complex64;

/// U C U^-1, where C, given by rows, is the Kronecker product of [[S2, S3], [S4, S1]] and its conjugate.
pub(super) fn from_coherency(coherency: [Complex64; 16]) -> [[f64; 4]; 4] {
    let (o, l, i) = (Complex64::ZERO, Complex64::ONE, Complex64::I);
    // Its inverse is half of its adjoint.
    let u = [[l, o, o, l], [l, o, o, -l], [o, l, l, o], [o, i, -i, o]];
    u.map(|row| u.map(|col| (0..16).map(|k| (row[k / 4] * coherency[k] * col[k % 4].conj()).re / 2.0).sum()))
}
