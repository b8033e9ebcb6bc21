//! Tephrite's OpenCL C sources, each written once for all precisions. Internal: depend on `tephrite` instead.

/// Starts every program: the element type, its arithmetic, and matrix arguments.
pub const PRELUDE: &str = include_str!("../cl/prelude.cl");

/// Starts users' programs instead, which must not break when [`PRELUDE`] changes.
pub const USER_PRELUDE: &str = include_str!("../cl/user_prelude.cl");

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
    COPY_SERIAL = "copy_serial" in ["prefetch", "copy_serial"];
    TRANSPOSE = "transpose" in ["transpose"];
    MATCOPY_PARALLEL = "matcopy_parallel" in ["matcopy", "matcopy_parallel"];
    MATCOPY_SERIAL = "matcopy_serial" in ["matcopy", "prefetch", "matcopy_serial"];
    FOLD_LINES = "fold_lines" in ["fold_lines"];
    SWAP_ROWS = "swap_rows" in ["swap_rows"];
    SCALE = "scale" in ["entrywise"];
    SCALE_LINES = "scale_lines" in ["entrywise"];
    GATHER_ROWS = "gather_rows" in ["entrywise"];
    SPLIT_PARTS = "split_parts" in ["entrywise"];
    JOIN_PRODUCTS = "join_products" in ["entrywise"];
    GEMM_PORTABLE = "gemm_portable" in ["gemm_tiles", "gemm_portable"];
    ADD_TERMS = "add_terms" in ["entrywise"];
    MAKE_REAL = "make_real" in ["entrywise"];
    FLAG_NOT_FINITE = "flag_not_finite" in ["entrywise"];
    GEMM_HALF = "gemm_half" in ["ptx", "gemm_tiles", "gemm_half"];
    SPLIT_FLOATS = "split_floats" in ["split_floats"];
    GEMM_TENSOR = "gemm_tensor" in ["ptx", "gemm_tiles", "gemm_tensor"];
    TRSM = "trsm" in ["triangular", "trsm"];
    TRSV = "trsv" in ["triangular", "ptx", "trsv"];
    VECTOR_MAP = "vector_map" in ["vector", "pack", "vector_map"];
    REDUCE = "reduce" in ["vector", "pack", "reductions", "reduce"];
    ROTG = "rotg" in ["vector", "rotg"];
    ROTMG = "rotmg" in ["vector", "rotmg"];
    MATVEC_N = "matvec_n" in ["vector", "pack", "stored", "matvec", "matvec_n"];
    MATVEC_T = "matvec_t" in ["vector", "pack", "stored", "column_walk", "matvec", "matvec_t"];
    RANK_UPDATE = "rank_update" in ["vector", "pack", "stored", "column_walk", "rank_update"];
    SUBSTITUTE = "substitute" in ["vector", "stored", "substitute"];
    POTRF = "potrf" in ["potrf"];
    LU_PORTABLE = "lu_portable" in ["claims", "lu_step", "lu_portable"];
    LU_RESIDENT = "lu_resident" in ["ptx", "claims", "lu_step", "mailbox", "lu_resident"];
    QR_BLOCKS = "qr_blocks" in ["qr_blocks"];
    QR_EXPAND = "qr_expand" in ["qr_expand"];
    UNPACK_REFLECTORS = "unpack_reflectors" in ["entrywise", "reflectors"];
    WEIGH_OVERLAPS = "weigh_overlaps" in ["entrywise", "reflectors"];
    TRIANGLE_NORMS = "triangle_norms" in ["entrywise", "reflectors"];
    BATCHED_LU = "batched_lu" in ["ptx", "claims", "batched_lu"];
    BATCHED_CHOLESKY = "batched_cholesky" in ["batched_cholesky"];
    BATCHED_SOLVE = "batched_solve" in ["batched_solve"];
}
