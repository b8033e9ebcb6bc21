//! Names the library, and keeps `dlclose` from unmapping the code that its threads run.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=-Wl,-soname,libtephrite_c.so.0,-z,nodelete");
}
