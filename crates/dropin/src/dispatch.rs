//! Taking a call to the device, to the host's library, or to our own CPU code.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tephrite::{Context, Error, Scalar};

use crate::arguments::{Bad, Checked};
use crate::cost::Work;
use crate::host_library::{Address, HostFunction};
use crate::process::{Offload, Settings};
use crate::statistics::{Counts, Place};
use crate::{device, loader, xerbla};

/// A call whose arguments have been checked.
pub trait Call {
    type Output: Default;

    fn work(&self) -> Work;

    /// After an `Err`, the call can still be made elsewhere.
    fn on_device(&mut self, cx: &Context) -> Result<Self::Output, Refusal>;

    fn on_cpu(self) -> Self::Output;
}

/// Why the device has not done a call.
pub enum Refusal {
    /// BLAS or LAPACK gives these arguments a meaning that the device's routine does not.
    Unsuited,
    Failed(Error),
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// A call that could never repay moving its operands, and so reaches the device only when that is forced.
pub fn light<T: Scalar, O: Default>(
    on_device: impl FnMut(&Context) -> Result<O, Refusal>,
    on_cpu: impl FnOnce() -> O,
) -> Checked<impl Call<Output = O>> {
    struct Light<D, C>(Work, D, C);

    impl<O: Default, D: FnMut(&Context) -> Result<O, Refusal>, C: FnOnce() -> O> Call for Light<D, C> {
        type Output = O;

        fn work(&self) -> Work {
            self.0
        }

        fn on_device(&mut self, cx: &Context) -> Result<O, Refusal> {
            self.1(cx)
        }

        fn on_cpu(self) -> O {
            self.2()
        }
    }

    Ok(Light(Work::new::<T>(0.0, 0.0), on_device, on_cpu))
}

#[derive(PartialEq)]
pub enum Language {
    Fortran,
    C,
}

/// One exported name.
pub struct Symbol {
    host: HostFunction,
    counts: Counts,
    language: Language,
    /// How many parameters come before the Fortran routine's first.
    shift: usize,
}

impl Symbol {
    pub const fn new(name: &'static str, routine: &'static str, language: Language, shift: usize) -> Self {
        Self { host: HostFunction::new(name), counts: Counts::new(routine), language, shift }
    }

    /// Makes the call of the host's function.
    #[inline]
    pub fn delegating<R>(&self, call: impl FnOnce() -> R) -> R {
        if Settings::get().keeps_statistics { self.counts.while_delegating(call) } else { call() }
    }

    /// Returns the host's function if that is to judge the bad argument instead.
    #[cold]
    fn refuse(&self, Bad(position): Bad) -> Option<Address> {
        let (name, routine) = (self.host.name, self.counts.routine);
        // Libraries accept more than the reference, whose strictness only a program with its own handler can expect.
        // Only the plain Fortran names have one way of reporting that all libraries share.
        let is_plain = name.strip_suffix('_') == Some(routine);
        match self.host.address() {
            Some(address) if !(is_plain && xerbla::is_the_programs_own()) => return Some(address),
            _ if self.language == Language::C => xerbla::report_from_c(routine, position + self.shift),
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
pub fn route<C: Call>(symbol: &'static Symbol, call: Checked<C>) -> Route<C::Output> {
    let settings = Settings::get();
    let is_plain = settings.offload != Offload::Always && !settings.keeps_statistics;
    match symbol.host.known_address() {
        Some(address) if is_plain && call.as_ref().is_ok_and(|call| call.work().is_small()) => {
            Route::Host(address)
        }
        _ => decide(symbol, call),
    }
}

#[inline(never)]
fn decide<C: Call>(symbol: &'static Symbol, call: Checked<C>) -> Route<C::Output> {
    let mut call = match call {
        Ok(call) => call,
        Err(bad) => return symbol.refuse(bad).map_or_else(|| Route::Done(Default::default()), Route::Host),
    };
    loader::note_new_call();
    let (settings, work) = (Settings::get(), call.work());
    let is_wanted = match settings.offload {
        Offload::Auto => work.may_gain(),
        Offload::Always => true,
        Offload::Never => false,
    };
    let mut output = None;
    if is_wanted {
        let mut attempt = |cx: &Context| call.on_device(cx).map(|done| output = Some(done));
        never_unwinding(|| device::offer(work, &mut attempt));
    }
    if settings.keeps_statistics {
        symbol.counts.add(if output.is_some() { Place::Device } else { Place::Host });
    }
    match output {
        Some(output) => Route::Done(output),
        None => {
            symbol.host.address().map_or_else(|| Route::Done(never_unwinding(|| call.on_cpu())), Route::Host)
        }
    }
}

/// A panic may leave results half written, and BLAS has no way to say so.
fn never_unwinding<R>(work: impl FnOnce() -> R) -> R {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| std::process::abort())
}
