//! ScaLAPACK's LU and Cholesky. What the ranks do not all agree to do on their devices goes to the host's routine.

mod blacs;
mod call;
mod descriptor;
mod resume;

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tephrite::{Complex32 as C32, Complex64 as C64, Scalar};

use self::call::Call;
use self::descriptor::{Descriptor, Submatrix};
use crate::dispatch::{Language, Symbol, caller};
use crate::host_library::{Address, HostFunction};
use crate::lapack::FAILED;
use crate::loader;
use crate::process::say;

type Letter = *const u8;
type Int = *const c_int;
type Ints = *mut c_int;
type Desc = *const Descriptor;

/// Exports each routine for every `T: name`. Its body makes a [`Call`] of the parameters, after which comes `INFO`.
macro_rules! distributed {
    ($(#[$($t:ident: $name:ident),+] fn $parameters:tt $body:block)+) => {
        $($(distributed!(@export $t $name $parameters $body);)+)+
    };
    (@export $t:ident $name:ident ($($p:ident: $kind:ty),+) $body:block) => {
        const _: () = {
            type T = $t;
            // The length of a letter follows the arguments unseen.
            type Host = unsafe extern "C-unwind" fn($($kind,)+ Ints, usize);
            const NAME: &str = concat!(stringify!($name), "_");

            static SYMBOL: Symbol =
                Symbol::new(NAME, stringify!($name), Language::Fortran { returns: false }, entry as *mut _);
            static HOST: HostFunction = HostFunction::essential(NAME);
            entrance!(concat!(stringify!($name), "_"), SYMBOL);

            unsafe extern "C-unwind" fn entry($($p: $kind,)+ info: Ints) {
                // SAFETY: the caller keeps to the routine's documentation, and the host's has the same signature.
                unsafe {
                    if let Some(host) = route(&SYMBOL, &HOST, &$body, info) {
                        SYMBOL.delegating(|| std::mem::transmute::<Address, Host>(host)($($p,)+ info, 1));
                    }
                }
            }
        };
    };
}

distributed! {
    #[f32: psgetrf, f64: pdgetrf, C32: pcgetrf, C64: pzgetrf]
    fn (m: Int, n: Int, a: *mut T, ia: Int, ja: Int, desca: Desc, ipiv: Ints) {
        Call { letter: b'N', shape: [*m, *n], a: part(a, ia, ja, desca), factors: true, pivots: Some(ipiv), b: None }
    }

    #[f32: psgetrs, f64: pdgetrs, C32: pcgetrs, C64: pzgetrs]
    fn (
        trans: Letter, n: Int, nrhs: Int, a: *mut T, ia: Int, ja: Int, desca: Desc, ipiv: Ints,
        b: *mut T, ib: Int, jb: Int, descb: Desc
    ) {
        let (a, b) = (part(a, ia, ja, desca), Some((*nrhs, part(b, ib, jb, descb))));
        Call { letter: *trans, shape: [*n; 2], a, factors: false, pivots: Some(ipiv), b }
    }

    #[f32: psgesv, f64: pdgesv, C32: pcgesv, C64: pzgesv]
    fn (n: Int, nrhs: Int, a: *mut T, ia: Int, ja: Int, desca: Desc, ipiv: Ints, b: *mut T, ib: Int, jb: Int, descb: Desc) {
        let (a, b) = (part(a, ia, ja, desca), Some((*nrhs, part(b, ib, jb, descb))));
        Call { letter: b'N', shape: [*n; 2], a, factors: true, pivots: Some(ipiv), b }
    }

    #[f32: pspotrf, f64: pdpotrf, C32: pcpotrf, C64: pzpotrf]
    fn (uplo: Letter, n: Int, a: *mut T, ia: Int, ja: Int, desca: Desc) {
        Call { letter: *uplo, shape: [*n; 2], a: part(a, ia, ja, desca), factors: true, pivots: None, b: None }
    }

    #[f32: pspotrs, f64: pdpotrs, C32: pcpotrs, C64: pzpotrs]
    fn (uplo: Letter, n: Int, nrhs: Int, a: *mut T, ia: Int, ja: Int, desca: Desc, b: *mut T, ib: Int, jb: Int, descb: Desc) {
        let (a, b) = (part(a, ia, ja, desca), Some((*nrhs, part(b, ib, jb, descb))));
        Call { letter: *uplo, shape: [*n; 2], a, factors: false, pivots: None, b }
    }

    #[f32: psposv, f64: pdposv, C32: pcposv, C64: pzposv]
    fn (uplo: Letter, n: Int, nrhs: Int, a: *mut T, ia: Int, ja: Int, desca: Desc, b: *mut T, ib: Int, jb: Int, descb: Desc) {
        let (a, b) = (part(a, ia, ja, desca), Some((*nrhs, part(b, ib, jb, descb))));
        Call { letter: *uplo, shape: [*n; 2], a, factors: true, pivots: None, b }
    }
}

/// # Safety
/// The indices and the descriptor must be readable.
unsafe fn part<T>(entries: *mut T, row: Int, col: Int, descriptor: Desc) -> Submatrix<T> {
    // SAFETY: as the caller promises.
    unsafe { Submatrix { entries, corner: [*row, *col], descriptor: *descriptor } }
}

/// Makes the call, or returns the host's routine if that is to.
///
/// # Safety
/// The call's pointers and `info` must be what ScaLAPACK documents.
unsafe fn route<T: Scalar>(
    symbol: &'static Symbol,
    host: &HostFunction,
    call: &Call<T>,
    info: Ints,
) -> Option<Address> {
    let (caller, routine) = (caller(), host.name.trim_end_matches('_'));
    loader::note_new_call();
    let (address, mut answer) = (host.seen_from(caller).address, Some(FAILED as c_int));
    if address.is_some() {
        // SAFETY: as the caller promises.
        let offer = AssertUnwindSafe(|| unsafe { call.offer(routine, caller) });
        // After a panic the other ranks would wait for good, unless the launcher ends them.
        answer = catch_unwind(offer).unwrap_or_else(|_| std::process::abort());
        symbol.count(answer.is_some());
    } else {
        say(format_args!("error: {routine} needs ScaLAPACK as a shared library; info is {FAILED}"));
    }
    // SAFETY: as the caller promises.
    answer.inspect(|&answer| unsafe { info.write(answer) });
    address.filter(|_| answer.is_none())
}
