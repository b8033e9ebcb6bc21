//! Taking a call to the device, to the host's library, or to our own CPU code.

use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};

use tephrite::{Context, Placement, Result, Scalar};
use tephrite_core::placement::Work;

use crate::arguments::{Bad, Checked};
use crate::host_library::{Address, HostFunction};
use crate::process::{Settings, say};
use crate::statistics::{Counts, Place};
use crate::{device, loader, xerbla};

/// Makes a call in a context. After an `Err` from one with a device, the call can still be made elsewhere.
pub trait Run<O>: FnMut(&Context) -> Result<O> {}

impl<O, F: FnMut(&Context) -> Result<O>> Run<O> for F {}

/// A call whose arguments have been checked.
pub struct Call<F> {
    /// There is none if the arguments have a meaning that only the CPU's routines give them.
    pub work: Option<Work>,
    /// Whether our own CPU code is faster than a host's library.
    pub beats_host: bool,
    pub run: F,
}

impl Call<()> {
    #[inline]
    pub fn new(work: Option<Work>) -> Self {
        Self { work, beats_host: false, run: () }
    }

    /// For a routine that could never repay moving its operands, and so reaches the device only on demand.
    #[inline]
    pub fn light<T: Scalar>(suits_device: bool) -> Self {
        Self::new(suits_device.then(|| Work::new::<T>(0.0, 0.0)))
    }

    #[inline]
    pub fn of<O, F: FnMut(&Context) -> Result<O>>(self, run: F) -> Call<F> {
        Call { work: self.work, beats_host: self.beats_host, run }
    }
}

#[derive(Clone, Copy)]
pub enum Language {
    /// Compilers differ in how a function returns its value.
    Fortran { returns: bool },
    /// So many parameters come before the Fortran routine's first.
    C { shift: usize },
    /// Not a routine, but something that routines call.
    Auxiliary,
}

/// One exported name.
pub struct Symbol {
    pub host: HostFunction,
    counts: Counts,
    language: Language,
    /// Our own function.
    entry: *mut c_void,
}

// SAFETY: the entry is the address of code.
unsafe impl Sync for Symbol {}

thread_local! {
    /// What [`choose`] leaves for our own function: the caller's address, and its host's function.
    static CALLER: Cell<(usize, Option<Address>)> = const { Cell::new((0, None)) };
}

/// An address in the code that made this thread's latest call.
pub fn caller() -> usize {
    CALLER.get().0
}

/// The function that takes a call with this return address.
pub extern "C" fn choose(symbol: &'static Symbol, caller: usize) -> *mut c_void {
    let (binding, settings) = (symbol.host.seen_from(caller), Settings::get());
    let goes_unread = match symbol.language {
        Language::Auxiliary => true,
        Language::Fortran { returns: true } if settings.placement != Placement::Device => true,
        _ => binding.is_wide,
    };
    let Some(address) = binding.address.filter(|_| goes_unread) else {
        CALLER.set((caller, binding.address));
        return symbol.entry;
    };
    if settings.keeps_statistics && !matches!(symbol.language, Language::Auxiliary) {
        symbol.counts.add(Place::Host);
    }
    address.as_ptr()
}

impl Symbol {
    pub const fn new(
        name: &'static str,
        routine: &'static str,
        language: Language,
        entry: *mut c_void,
    ) -> Self {
        Self { host: HostFunction::new(name), counts: Counts::new(routine), language, entry }
    }

    pub fn count(&'static self, is_on_device: bool) {
        if Settings::get().keeps_statistics {
            self.counts.add(if is_on_device { Place::Device } else { Place::Host });
        }
    }

    /// Makes the call of the host's function.
    #[inline]
    pub fn delegating<R>(&self, call: impl FnOnce() -> R) -> R {
        if Settings::get().keeps_statistics { self.counts.while_delegating(call) } else { call() }
    }

    /// Returns the host's function if that is to judge the bad argument instead.
    #[cold]
    fn refuse(&self, Bad(position): Bad, host: Option<Address>) -> Option<Address> {
        let routine = self.counts.routine;
        // Libraries accept more than the reference, whose strictness only a program with its own handler can expect.
        // Only the plain Fortran names have one way of reporting that all libraries share.
        let is_strict =
            self.host.name.strip_suffix('_') == Some(routine) && xerbla::programs_own(c"xerbla_").is_some();
        match self.language {
            _ if host.is_some() && !is_strict => return host,
            Language::C { shift } => xerbla::report_from_c(routine, position + shift),
            _ => xerbla::report(routine, position),
        }
        None
    }
}

pub enum Route<O> {
    Done(O),
    /// The caller is to pass its arguments on to this function.
    Host(Address),
}

/// A small call meets only a few comparisons on its way to the host.
#[inline(always)]
pub fn route<O: Default>(symbol: &'static Symbol, call: Checked<Call<impl Run<O>>>) -> Route<O> {
    let (settings, (_, host)) = (Settings::get(), CALLER.get());
    let is_plain = settings.placement != Placement::Device && !settings.keeps_statistics;
    let host = host.filter(|_| !call.as_ref().is_ok_and(|call| call.beats_host));
    match (call, host) {
        (Ok(call), Some(host)) if is_plain && call.work.is_none_or(|work| work.is_slight()) => {
            Route::Host(host)
        }
        (Ok(Call { work, mut run, .. }), _) => {
            let mut output = O::default();
            let host = decide(symbol, host, work, &mut |cx| run(cx).map(|done| output = done));
            host.map_or(Route::Done(output), Route::Host)
        }
        (Err(bad), _) => symbol.refuse(bad, host).map_or_else(|| Route::Done(O::default()), Route::Host),
    }
}

/// Makes the call, or returns the host's function if that is to.
#[inline(never)]
fn decide(
    symbol: &'static Symbol,
    host: Option<Address>,
    work: Option<Work>,
    run: &mut dyn Run<()>,
) -> Option<Address> {
    loader::note_new_call();
    let placing = AssertUnwindSafe(|| {
        let is_done = work.is_some_and(|work| device::offer(work, run));
        symbol.count(is_done);
        if !is_done && host.is_none() {
            run(&device::cpu_alone())
                .inspect_err(|error| say(format_args!("error: {}: {error}", symbol.host.name)))?;
        }
        Result::Ok(host.filter(|_| !is_done))
    });
    // A panic or a lack of host memory may leave results half written, and BLAS has no way to say so.
    catch_unwind(placing).ok().and_then(Result::<_>::ok).unwrap_or_else(|| std::process::abort())
}
