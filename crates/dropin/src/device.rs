//! The device's life: opened by the first call that needs it, and left alone after a failure, a fork or `exit`.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use tephrite::{Context, ContextOptions, Error};

use crate::admission::Admission;
use crate::cost::Work;
use crate::dispatch::Refusal;
use crate::process::{Offload, Settings, variable, warn_once};
use crate::{fork_gate, host_library, loader};

/// How long `exit` waits for other threads' calls. It cannot be for good: a signal handler may exit inside one.
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(10);

static IS_CLOSED: AtomicBool = AtomicBool::new(false);
static CALLS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
static WARNED: AtomicBool = AtomicBool::new(false);

pub fn is_forced() -> bool {
    Settings::get().offload == Offload::Always
}

/// Makes the attempt if there is a device, and it would gain or is forced.
pub fn offer(work: Work, attempt: &mut dyn FnMut(&Context) -> Result<(), Refusal>) {
    if IS_CLOSED.load(SeqCst) || loader::is_calling() {
        return;
    }
    // A child that is forked during the call could not open them.
    host_library::named_libraries();
    CALLS_UNDER_WAY.fetch_add(1, SeqCst);
    let outcome = without_traps(|| {
        let Some((cx, admission)) = (!IS_CLOSED.load(SeqCst)).then(context).flatten() else { return Ok(()) };
        let is_able = !work.precision.is_double() || cx.device_for::<f64>().is_some();
        if !is_able || !(is_forced() || work.gains_on(cx)?) {
            return Ok(());
        }
        admission.with_room(work.bytes as u64, || if IS_CLOSED.load(SeqCst) { Ok(()) } else { attempt(cx) })
    });
    CALLS_UNDER_WAY.fetch_sub(1, SeqCst);
    if let Err(Refusal::Failed(error)) = outcome {
        note_failure(&error);
    }
}

pub fn note_failure(error: &Error) {
    warn_once(&WARNED, format_args!("{error}; the host takes over"));
    distrust_after(error);
}

/// Memory may come free again, but a device that has failed is not trusted with more.
pub fn distrust_after(error: &Error) {
    match error {
        Error::OutOfMemory { .. } => {}
        Error::PartlyOverwritten(cause) => distrust_after(cause),
        _ => IS_CLOSED.store(true, SeqCst),
    }
}

fn context() -> Option<&'static (Context, Admission)> {
    static CONTEXT: OnceLock<Option<(Context, Admission)>> = OnceLock::new();
    let open = || {
        let needs_any_device = is_forced() && variable("TEPHRITE_DEVICE") != "host";
        let options = ContextOptions::default().require_opencl(needs_any_device);
        fork_gate::enter();
        let opened = keeping_signal_handlers(|| Context::new(&options));
        // SAFETY: the library is never unloaded. Registered after the driver's handlers, this one runs before them.
        unsafe { libc::atexit(close) };
        fork_gate::leave();
        let cx = opened.inspect_err(note_failure).ok().filter(|cx| cx.device().is_some());
        IS_CLOSED.fetch_or(cx.is_none(), SeqCst);
        let admission = Admission::new(cx.as_ref()?.available_device_bytes());
        Some((cx?, admission))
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
