//! Names the library, and keeps `dlclose` from unmapping the code that its threads run.

fn main() {
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libtephrite_blas.so,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
