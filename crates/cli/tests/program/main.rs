//! Runs the program as a user would.

mod bad_input;
mod bench;
mod completions;
mod dda;
mod dda_cases;
mod dda_faults;
mod dda_features;
mod dda_scripts;
mod dda_solvers;
mod devices;
mod eig;
mod interface;
mod labels;
mod least_squares;
mod outputs;
mod pipes;
mod solve;
mod support;
mod svd;
mod trust;
mod tune;
mod tuning_file;
