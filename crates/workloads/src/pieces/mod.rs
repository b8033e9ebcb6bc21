//! For each routine, a function that makes its operands and says how to run it, how to check it, and how much work
//! it is. A triangle is always the lower one.

pub mod batched;
pub mod copies;
pub mod eigen;
pub mod from_host;
pub mod level1;
pub mod level2;
pub mod level3;
pub mod qr;
pub mod rotations;
pub mod solvers;
pub mod svd;

const LOWER: tephrite::Triangle = tephrite::Triangle::Lower;
