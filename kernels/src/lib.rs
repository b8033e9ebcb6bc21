//! Tephrite's OpenCL C sources, each written once for all precisions. Internal: depend on `tephrite` instead.

/// Starts every program: the element type, its arithmetic, and matrix arguments.
pub const PRELUDE: &str = include_str!("../cl/prelude.cl");

/// Starts users' programs instead, which must not break when [`PRELUDE`] changes.
pub const USER_PRELUDE: &str = include_str!("../cl/user_prelude.cl");

/// For a parameter that tells a layout: the kernel is to find that out when it runs. GPUs gain from a build for each
/// layout, while a CPU is better off compiling once.
pub const ANY_LAYOUT: usize = 2;

/// A kernel, and the files that follow the prelude in its program.
#[derive(Debug)]
pub struct Source {
    /// The kernel function's name, which no other source shares.
    pub name: &'static str,
    /// The files' contents, in order.
    pub files: &'static [&'static str],
    /// The macros that every build must define.
    pub parameters: &'static [&'static str],
}

impl Source {
    /// Says what is wrong unless `given` names each parameter once. The preprocessor would take a missing one as 0.
    pub fn check(&self, given: &[&str]) -> Result<(), String> {
        let fail = |problem, name| Err(format!("the kernel {} {problem} {name}", self.name));
        if let Some(name) = given.iter().find(|name| !self.parameters.contains(name)) {
            return fail("has no parameter", name);
        }
        self.parameters.iter().try_for_each(|name| {
            match given.iter().filter(|&other| other == name).count() {
                0 => fail("was not given its parameter", name),
                1 => Ok(()),
                _ => fail("was given more than one value of", name),
            }
        })
    }
}

/// A line is `CONSTANT = "kernel" in [files] with [parameters];`. A file followed by `if PARAMETER` is left out where
/// that is 0.
macro_rules! sources {
    ($($constant:ident = $name:literal in [$($file:literal $(if $wanted:ident)?),+] $(with [$($parameter:ident),+])?;)+) => {
        $(
            #[doc = concat!("The kernel `", $name, "`.")]
            pub const $constant: Source = Source {
                name: $name,
                files: &[$(concat!(
                    "#if 1", $(" && ", stringify!($wanted),)? "\n", include_str!(concat!("../cl/", $file, ".cl")), "\n#endif\n"
                )),+],
                parameters: &[$($(stringify!($parameter)),+)?],
            };
        )+
        /// Every kernel.
        pub const ALL: &[Source] = &[$($constant),+];
    };
}

sources! {
    LOCAL_TRIAL = "local_trial" in ["local_trial"] with [WORDS, THREADS];
    COPY = "copy" in ["copy"] with [TILE, THREADS];
    COPY_SERIAL = "copy_serial" in ["prefetch", "copy_serial"] with [TILE];
    TRANSPOSE = "transpose" in ["transpose"] with [TILE, THREADS];
    MATCOPY_PARALLEL = "matcopy_parallel" in ["matcopy", "matcopy_parallel"]
        with [TILE, MIRRORED, SOURCE_BYTES, SOURCE_COMPLEX, THREADS, TERMS, A_TURNS, B_TURNS];
    MATCOPY_SERIAL = "matcopy_serial" in ["matcopy", "prefetch", "matcopy_serial"]
        with [TILE, MIRRORED, SOURCE_BYTES, SOURCE_COMPLEX];
    FOLD_LINES = "fold_lines" in ["fold_lines"] with [THREADS, SERIAL, WEIGHTED];
    SWAP_ROWS = "swap_rows" in ["swap_rows"] with [THREADS, STRIP];
    SCALE = "scale" in ["entrywise"];
    SCALE_LINES = "scale_lines" in ["entrywise"];
    MOVE_PICKED = "move_picked" in ["entrywise"];
    SPLIT_PARTS = "split_parts" in ["entrywise"];
    JOIN_PRODUCTS = "join_products" in ["entrywise"];
    GEMM_PORTABLE = "gemm_portable" in ["gemm_tiles", "gemm_portable"]
        with [TILE_M, TILE_N, BAND, A_ALONG_DEPTH, B_ALONG_DEPTH, BATCHED, MASKED, THREADS_M, THREADS_N, DEPTH, BUFFERS];
    ADD_TERMS = "add_terms" in ["entrywise"];
    MEND_TRIANGULAR = "mend_triangular" in ["entrywise"];
    MAKE_REAL = "make_real" in ["entrywise"];
    FLAG_NOT_FINITE = "flag_not_finite" in ["entrywise"];
    GEMM_HALF = "gemm_half" in ["sm80", "sm90" if WARPGROUPS, "gemm_tiles", "feed", "gemm_half"]
        with [TILE_M, TILE_N, BAND, A_ALONG_DEPTH, B_ALONG_DEPTH, STAGES, LINE_BYTES, THREADS, WIDTH, MASKED, WARPGROUPS, SINGLE_C, SPLIT, REALS];
    SPLIT_FLOATS = "split_floats" in ["split_floats"] with [THREADS, PER_THREAD];
    GEMM_TENSOR = "gemm_tensor" in ["sm70", "sm80", "sm90" if WIDE, "gemm_tiles", "feed", "gemm_tensor"]
        with [TILE_M, TILE_N, BAND, A_ALONG_DEPTH, B_ALONG_DEPTH, STAGES, LINE_BYTES, THREADS, WIDTH, BATCHED, MASKED, WARP_M, WARP_N, C_ALIGNED, WIDE];
    MODULAR_BALANCE = "modular_balance" in ["sm70" if PTX, "modular", "modular_scales"] with [MODULI, PTX, THREADS];
    MODULAR_SCALES = "modular_scales" in ["sm70" if PTX, "modular", "modular_scales"] with [MODULI, PTX, THREADS];
    MODULAR_RESIDUES = "modular_residues" in ["sm70" if PTX, "modular", "modular_planes", "modular_residues"]
        with [MODULI, PTX, THREADS, SLICE];
    MODULAR_PORTABLE = "modular_portable" in ["sm70" if PTX, "modular", "modular_planes", "modular_tasks", "modular_portable"]
        with [MODULI, PTX, THREADS, SLICE];
    MODULAR_WARPS = "modular_warps" in ["sm70", "sm80", "modular", "modular_planes", "modular_tasks", "modular_warps"]
        with [MODULI, PTX, THREADS, SLICE];
    MODULAR_GROUPS = "modular_groups" in ["sm70", "sm90", "modular", "modular_planes", "modular_tasks", "modular_groups"]
        with [MODULI, PTX, THREADS, SLICE];
    MODULAR_GUARD = "modular_guard" in ["sm70" if PTX, "modular", "modular_guard"] with [MODULI, PTX, THREADS];
    MODULAR_COMBINE = "modular_combine" in ["sm70" if PTX, "modular", "modular_combine"] with [MODULI, PTX, THREADS];
    TRSM = "trsm" in ["triangular", "trsm"] with [SLABS, SLAB, COLS, PER, A_DOWN, B_DOWN];
    TRSV = "trsv" in ["triangular", "sm70" if PTX, "trsv"] with [BLOCK, SET, PTX];
    VECTOR_MAP = "vector_map" in ["vector", "pack", "vector_map"] with [THREADS, DEPTH, ALIGNED];
    REDUCE = "reduce" in ["vector", "pack", "reductions", "reduce"] with [THREADS, DEPTH, ALIGNED, REDUCTION];
    ROTG = "rotg" in ["vector", "rotg"];
    ROTMG = "rotmg" in ["vector", "rotmg"];
    MATVEC_N = "matvec_n" in ["vector", "pack", "stored", "matvec", "matvec_n"]
        with [THREADS, DEPTH, ALIGNED, LONGEST_RUN];
    MATVEC_T = "matvec_t" in ["vector", "pack", "stored", "column_walk", "matvec", "matvec_t"]
        with [THREADS, DEPTH, ALIGNED];
    RANK_UPDATE = "rank_update" in ["vector", "pack", "stored", "column_walk", "rank_update"]
        with [THREADS, DEPTH, ALIGNED];
    SUBSTITUTE = "substitute" in ["vector", "stored", "substitute"] with [BLOCK, SHARES, ALIGNED];
    POTRF = "potrf" in ["potrf"] with [SIDE, PER, SLAB];
    LU_PORTABLE = "lu_portable" in ["claims", "lu_step", "lu_portable"] with [THREADS, WIDTH];
    LU_MEETING = "lu_meeting" in ["claims", "lu_step", "verdict", "panel_rows", "lu_meeting"] with [THREADS, ROWS, WIDTH];
    LU_RESIDENT = "lu_resident" in ["sm70", "sm80", "claims", "warp_claims", "lu_step", "verdict", "mailbox", "panel_rows", "lu_resident"]
        with [THREADS, ROWS, WIDTH, SPILLS];
    LDL_PORTABLE = "ldl_portable" in ["claims", "ldl_pivots", "ldl_step", "ldl_portable"] with [THREADS, WIDEST, CHAINED];
    LDL_CHAINED = "ldl_chained" in ["sm70", "sm80", "claims", "warp_claims", "ldl_pivots", "ldl_step", "ldl_chained"]
        with [THREADS, WIDEST, CHAINED];
    LDL_ARRANGE = "ldl_arrange" in ["entrywise", "ldl_pivots", "ldl_factors"];
    LDL_STORE = "ldl_store" in ["entrywise", "ldl_pivots", "ldl_factors"];
    LDL_SWAP = "ldl_swap" in ["entrywise", "ldl_pivots", "ldl_factors"];
    LDL_REVERSE = "ldl_reverse" in ["entrywise", "ldl_pivots", "ldl_factors"];
    LDL_DIVIDE = "ldl_divide" in ["entrywise", "ldl_pivots", "ldl_factors"];
    QR_BLOCKS = "qr_blocks" in ["householder", "qr_blocks"] with [WIDTH, LANES, SPAN, DEPTH];
    QR_EXPAND = "qr_expand" in ["qr_expand"] with [WIDTH, THREADS, BLOCK_ROWS];
    TAKE_PIVOT = "take_pivot" in ["householder", "claims", "pivoted_qr"] with [THREADS, COLUMNS];
    FINISH_ROW = "finish_row" in ["householder", "claims", "pivoted_qr"] with [THREADS, COLUMNS];
    UNPACK_REFLECTORS = "unpack_reflectors" in ["entrywise", "reflectors"];
    WEIGH_OVERLAPS = "weigh_overlaps" in ["entrywise", "reflectors"];
    TRIANGLE_NORMS = "triangle_norms" in ["entrywise", "reflectors"];
    PAIR_UP = "pair_up" in ["entrywise", "eigen_steps"];
    TAKE_BAND = "take_band" in ["entrywise", "eigen_steps"];
    CHASE_PORTABLE = "chase_portable" in ["householder", "chase_step", "chase_portable"] with [BAND, GENERAL];
    CHASE_CHAINED = "chase_chained" in ["sm70", "householder", "chase_step", "chase_chained"] with [BAND, GENERAL, SPACING];
    CHASE_GATHER = "chase_gather" in ["chase_gather"] with [BAND, SWEEPS];
    SECULAR_ROOTS = "secular_roots" in ["poles", "secular"] with [THREADS];
    SECULAR_WEIGHTS = "secular_weights" in ["poles", "secular"] with [THREADS];
    SECULAR_NORMS = "secular_norms" in ["poles", "secular"] with [THREADS];
    MERGE_VECTORS = "merge_vectors" in ["entrywise", "poles", "merge"];
    MERGE_ROTATIONS = "merge_rotations" in ["entrywise", "poles", "merge"];
    BATCHED_EIGEN = "batched_eigen" in ["householder", "batched_rows", "batched_eigen"] with [THREADS];
    BATCHED_SVD = "batched_svd" in ["householder", "batched_rows", "batched_svd"] with [THREADS];
    BATCHED_LU = "batched_lu" in ["sm70" if PTX, "sm80" if PTX, "claims", "warp_claims" if PTX, "batched_lu"]
        with [THREADS, WIDTH, PHASE, PTX];
    BATCHED_CHOLESKY = "batched_cholesky" in ["batched_cholesky"] with [THREADS, WIDTH];
    BATCHED_SOLVE = "batched_solve" in ["batched_sweep", "batched_solve"] with [THREADS, SET];
    BATCHED_FIGURES = "batched_figures" in ["batched_sweep", "batched_figures"] with [THREADS, SET];
}

#[cfg(test)]
mod tests;
