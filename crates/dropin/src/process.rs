//! What holds for the whole process: its settings, warnings, and what happens at load, fork and exit.

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU8};

use tephrite::Placement;

use crate::{device, fork_gate, host_library, loader, statistics};

#[derive(Clone, Copy)]
pub struct Settings {
    pub placement: Placement,
    pub keeps_statistics: bool,
}

/// These bits, or zero until the first call. There is no lock, which a fork could leave held.
static SETTINGS: AtomicU8 = AtomicU8::new(0);
const READ: u8 = 1;
const HOST: u8 = 2;
const DEVICE: u8 = 4;
const STATISTICS: u8 = 8;

impl Settings {
    #[inline]
    pub fn get() -> Self {
        let bits = match SETTINGS.load(Relaxed) {
            0 => read_settings(),
            bits => bits,
        };
        let placement = match bits & (HOST | DEVICE) {
            HOST => Placement::Host,
            DEVICE => Placement::Device,
            _ => Placement::Auto,
        };
        Self { placement, keeps_statistics: bits & STATISTICS != 0 }
    }
}

#[cold]
fn read_settings() -> u8 {
    let placement = Placement::from_environment();
    let wanted = [
        (HOST, placement == Ok(Placement::Host)),
        (DEVICE, placement == Ok(Placement::Device)),
        (STATISTICS, statistics::are_wanted()),
    ];
    let bits = wanted.iter().filter(|(_, is_set)| *is_set).fold(READ, |bits, (bit, _)| bits | bit);
    if SETTINGS.swap(bits, Relaxed) == 0 {
        placement.err().inspect(|error| warn(&format!("{error}: using auto")));
        if !variable("TEPHRITE_OFFLOAD").is_empty() {
            warn("TEPHRITE_OFFLOAD has no effect: set TEPHRITE_PLACEMENT to auto, host or device");
        }
    }
    bits
}

/// A variable of the environment, trimmed and in lower case. It is empty if it is not set.
pub fn variable(name: &str) -> String {
    std::env::var_os(name).unwrap_or_default().to_string_lossy().trim().to_lowercase()
}

/// Writes a line to standard error in one piece, so that those of MPI ranks do not mix.
pub fn say(message: fmt::Arguments) {
    let line = format!("tephrite: {message}\n");
    // SAFETY: the bytes are those of `line`. Rust's `stderr` has a lock, which a fork could leave held.
    unsafe { libc::write(libc::STDERR_FILENO, line.as_ptr().cast(), line.len()) };
}

fn warn(message: &str) {
    say(format_args!("warning: {message}"));
}

/// Unlike a notice, this takes no lock that a fork could leave held.
pub fn warn_once(warned: &AtomicBool, message: fmt::Arguments) {
    if !warned.swap(true, Relaxed) {
        warn(&message.to_string());
    }
}

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

/// This runs after the program's own exit handlers, whose calls are thus counted.
#[used]
#[unsafe(link_section = ".fini_array")]
static ON_UNLOAD: extern "C" fn() = statistics::print;

extern "C" fn on_load() {
    struct MainThread;

    impl Drop for MainThread {
        fn drop(&mut self) {
            device::close();
        }
    }

    // `exit` drops this before it runs any handler, even one that a driver registers later than ours.
    thread_local!(static MAIN_THREAD: MainThread = const { MainThread });
    // SAFETY: these only read identifiers, and register handlers that only use atomics and sleep.
    let is_main_thread = unsafe {
        libc::pthread_atfork(Some(fork_gate::enter), Some(fork_gate::leave), Some(in_child));
        libc::gettid() == libc::getpid()
    };
    tephrite_core::notice::listen(warn);
    loader::prepare();
    host_library::prepare();
    tephrite_core::threads::make_serial_when(loader::is_calling);
    if is_main_thread {
        MAIN_THREAD.with(|_| ());
    }
}

extern "C" fn in_child() {
    device::forget();
    fork_gate::forget();
    statistics::clear();
    tephrite_core::threads::make_serial();
}
