//! The `tephrite` program.

fn main() {}
