//! Level 1, in which no argument is bad.

mod reductions;
mod rotations;
mod updates;
