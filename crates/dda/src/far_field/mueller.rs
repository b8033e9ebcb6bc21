//! From products of amplitudes to Stokes parameters.

use tephrite::Complex64;

/// U C U^-1, where C, given by rows, is the Kronecker product of [[S2, S3], [S4, S1]] and its conjugate.
pub(super) fn from_coherency(coherency: [Complex64; 16]) -> [[f64; 4]; 4] {
    let (o, l, i) = (Complex64::ZERO, Complex64::ONE, Complex64::I);
    // Its inverse is half of its adjoint.
    let u = [[l, o, o, l], [l, o, o, -l], [o, l, l, o], [o, i, -i, o]];
    u.map(|row| u.map(|col| (0..16).map(|k| (row[k / 4] * coherency[k] * col[k % 4].conj()).re / 2.0).sum()))
}

/// From S1 to S4.
pub(crate) fn mueller_of([s1, s2, s3, s4]: [Complex64; 4]) -> [[f64; 4]; 4] {
    from_coherency(coherency([[s2, s3], [s4, s1]]))
}

/// The Kronecker product of an amplitude matrix and its conjugate, by rows.
pub(super) fn coherency(jones: [[Complex64; 2]; 2]) -> [Complex64; 16] {
    std::array::from_fn(|i| jones[i / 8][i / 2 % 2] * jones[i / 4 % 2][i % 2].conj())
}
