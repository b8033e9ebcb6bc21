//! The library as a client uses it. The program's tests compare whole cases with ADDA's results.

mod averages;
mod fft;
mod geometry;
mod geometry_properties;
mod parameters;
mod physics;
mod radiation;
mod refusals;
mod shapes;
mod single;
mod solvers;
mod support;
