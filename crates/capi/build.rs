//! Names the library for the dynamic loader.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg=-Wl,-soname,libtephrite_c.so.0");
}
