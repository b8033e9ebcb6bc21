//! The library as a client uses it. The program's tests compare whole cases with ADDA's results.

mod fft;
mod geometry;
mod geometry_properties;
mod physics;
mod refusals;
mod solvers;
mod support;
