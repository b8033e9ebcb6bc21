//! Any routine of the system's BLAS or LAPACK, by name.

use std::ffi::c_void;
use std::sync::LazyLock;

use libloading::Library;

type P = *const c_void;

/// Looking a name up in LAPACK also searches the BLAS that it depends on.
static LAPACK: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: the tests link this library anyway, so its initialisers have run.
    unsafe { Library::new("liblapack.so.3") }.expect("the tests need LAPACK")
});

/// Calls a Fortran routine, whose arguments are all addresses.
///
/// # Safety
/// The arguments must be what the routine expects, and `R` what it returns.
pub unsafe fn call_fortran<R>(name: &str, arguments: &[P]) -> R {
    // The surplus serves as the hidden lengths of one-letter strings, or is ignored.
    let mut a: [P; 14] = [std::ptr::without_provenance(1); _];
    a[..arguments.len()].copy_from_slice(arguments);
    type Routine<R> = unsafe extern "C" fn(P, P, P, P, P, P, P, P, P, P, P, P, P, P) -> R;
    // SAFETY: the caller vouches for the signature, and in C's convention the caller removes the arguments.
    unsafe {
        let routine = LAPACK.get::<Routine<R>>(format!("{name}_").as_bytes()).expect(name);
        routine(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12], a[13])
    }
}
