//! The device's life: opened by the first call that needs it, and left alone after a fork or `exit`.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use tephrite::{Context, ContextOptions, Error, Placement};
use tephrite_blas::placed;
use tephrite_core::internal::*;
use tephrite_core::notice;
use tephrite_core::placement::{Host, Place, Work};

use crate::dispatch::Run;
use crate::process::{Settings, variable};
use crate::{fork_gate, host_library, loader};

/// How long `exit` waits for other threads' calls. It cannot be for good: a signal handler may exit inside one.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(10);

static IS_CLOSED: AtomicBool = AtomicBool::new(false);
static CALLS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

/// Makes the call on the device if the library's rule puts it there, and says whether it has been made.
pub fn offer(work: Work, run: &mut dyn Run<()>) -> bool {
    if !is_wanted(work) || IS_CLOSED.load(SeqCst) {
        return false;
    }
    let outcome = lend(|cx| {
        let Some(cx) = cx else { return Ok(false) };
        let attempt = |place| {
            if place == Place::Host || IS_CLOSED.load(SeqCst) {
                return Ok(false);
            }
            // What the device cannot start is to come back, since the host's library is quicker than our CPU code.
            let there = cx.adjusted(|settings| {
                (settings.placement, settings.must_finish) = (Some(Placement::Device), false)
            });
            run(&there).map(|()| true)
        };
        // Even a call with no entries is placed.
        let work = work.with_workspace(1.0);
        let place = if work.precision.is_double() { placed::<f64, _> } else { placed::<f32, _> };
        place(cx.queue(), work, attempt)
    });
    outcome.unwrap_or(false)
}

/// Whether it is worth opening the device for the work.
pub fn is_wanted(work: Work) -> bool {
    let is_wanted = match Settings::get().placement {
        Placement::Auto => !work.is_slight() && work.may_gain(host()),
        placement => placement == Placement::Device,
    };
    is_wanted && !loader::is_calling()
}

/// Makes a call with the device's context, or with none if there is no device to be had.
pub fn lend<R>(call: impl FnOnce(Option<&Context>) -> R) -> R {
    CALLS_UNDER_WAY.fetch_add(1, SeqCst);
    let result = without_traps(|| call((!IS_CLOSED.load(SeqCst)).then(context).flatten()));
    CALLS_UNDER_WAY.fetch_sub(1, SeqCst);
    result
}

pub fn cpu_alone() -> Context {
    Context::host().adjusted(|settings| (settings.host, settings.stops_as_lapack) = (Some(host()), true))
}

/// The host's library, with the threads that it may use.
pub fn host() -> Host {
    static CORES: AtomicUsize = AtomicUsize::new(0);
    if CORES.load(SeqCst) == 0 {
        let allowed = std::thread::available_parallelism().map_or(1, usize::from);
        let names = ["OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"];
        let asked = names.iter().find_map(|name| variable(name).parse().ok().filter(|&threads| threads > 0));
        CORES.store(asked.unwrap_or(allowed).min(allowed), SeqCst);
    }
    Host::library(CORES.load(SeqCst))
}

fn context() -> Option<&'static Context> {
    static CONTEXT: OnceLock<Option<Context>> = OnceLock::new();
    let open = || {
        let options = ContextOptions::default().placement(Settings::get().placement);
        fork_gate::enter();
        let opened = keeping_signal_handlers(|| Context::new(&options));
        // SAFETY: the library is never unloaded. Registered after the driver's handlers, this one runs before them.
        unsafe { libc::atexit(close) };
        fork_gate::leave();
        let cx = opened.inspect_err(|error: &Error| notice!("{error}; the host takes over")).ok();
        let cx = cx.filter(|cx| cx.device().is_some());
        IS_CLOSED.fetch_or(cx.is_none(), SeqCst);
        Some(cx?.adjusted(|settings| {
            (settings.host, settings.must_finish, settings.stops_as_lapack) = (Some(host()), true, true);
        }))
    };
    CONTEXT.get_or_init(open).as_ref()
}

/// Drivers do not survive being torn down under a call.
pub extern "C" fn close() {
    IS_CLOSED.store(true, SeqCst);
    let start = Instant::now();
    while CALLS_UNDER_WAY.load(SeqCst) > 0 && start.elapsed() < PATIENCE_AT_EXIT {
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// For a forked child, which has neither the driver's threads nor those that were making calls.
pub fn forget() {
    IS_CLOSED.store(true, SeqCst);
    if CALLS_UNDER_WAY.swap(0, SeqCst) > 0 {
        host_library::open_no_more();
    }
}

/// Fortran programs may trap on floating-point exceptions, which drivers and their compilers raise freely.
fn without_traps<R>(work: impl FnOnce() -> R) -> R {
    /// Room for any processor's `fenv_t`.
    type Environment = [u128; 4];
    unsafe extern "C" {
        fn feholdexcept(saved: *mut Environment) -> c_int;
        fn fesetenv(saved: *const Environment) -> c_int;
    }
    let mut saved = Environment::default();
    // SAFETY: there is room for the environment, and Rust code expects exceptions to be masked.
    unsafe { feholdexcept(&mut saved) };
    let result = work();
    // SAFETY: this is the environment that the caller had.
    unsafe { fesetenv(&saved) };
    result
}

/// Merely listing the devices makes PoCL and its LLVM replace the program's handlers.
fn keeping_signal_handlers<R>(work: impl FnOnce() -> R) -> R {
    // SAFETY: zeros are a valid `sigaction`, and this only reads the current one.
    let action_of = |signal| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action
    };
    let saved: Vec<_> = (1..=libc::SIGRTMAX()).map(|signal| (signal, action_of(signal))).collect();
    let result = work();
    for (signal, action) in saved {
        if action_of(signal).sa_sigaction != action.sa_sigaction {
            // SAFETY: this is the action that the program had.
            unsafe { libc::sigaction(signal, &action, std::ptr::null_mut()) };
        }
    }
    result
}
