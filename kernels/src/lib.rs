//! Tephrite's OpenCL C sources, each written once for all precisions. Internal: depend on `tephrite` instead.

/// Starts every program: the element type, its arithmetic, and matrix arguments.
pub const PRELUDE: &str = include_str!("../cl/prelude.cl");

/// A kernel, and the files that follow the prelude in its program.
#[derive(Debug)]
pub struct Source {
    /// The kernel function's name, which no other source shares.
    pub name: &'static str,
    /// The files' contents, in order.
    pub files: &'static [&'static str],
}

macro_rules! sources {
    ($($constant:ident = $name:literal in [$($file:literal),+];)+) => {$(
        #[doc = concat!("The kernel `", $name, "`.")]
        pub const $constant: Source =
            Source { name: $name, files: &[$(include_str!(concat!("../cl/", $file, ".cl"))),+] };
    )+};
}

sources! {
    COPY = "copy" in ["copy"];
}
