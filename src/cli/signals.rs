//! Ctrl-C and requests to end. Either stops the work in an orderly way, so that no compiler is left running.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{LazyLock, OnceLock};
use std::thread;
use std::time::Duration;

use nix::sys::signal::{SigSet, Signal, raise};

use crate::Interrupt;

/// Work that waits for its input does not see the flag.
const PATIENCE: Duration = Duration::from_secs(2);

static INTERRUPT: LazyLock<Interrupt> = LazyLock::new(Interrupt::default);
/// The signal that is to end the process.
static FATAL: OnceLock<Signal> = OnceLock::new();
static IS_INTERACTIVE: AtomicBool = AtomicBool::new(false);

/// The flag that stops all work.
pub fn interrupt() -> Interrupt {
    INTERRUPT.clone()
}

/// It must come before any other thread starts, since threads inherit which signals they block.
pub fn listen() {
    let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM]);
    if signals.thread_block().is_err() {
        return;
    }
    let listener = thread::Builder::new().spawn(move || {
        while let Ok(signal) = signals.wait() {
            let is_fatal = signal != Signal::SIGINT || !IS_INTERACTIVE.load(Ordering::Relaxed);
            if is_fatal {
                FATAL.get_or_init(|| signal);
            }
            INTERRUPT.raise();
            if is_fatal {
                thread::sleep(PATIENCE);
                obey();
            }
        }
    });
    if listener.is_err() {
        let _ = signals.thread_unblock();
    }
}

/// From now on, Ctrl-C stops only the statement that is running.
pub fn survive_interrupts() {
    IS_INTERACTIVE.store(true, Ordering::Relaxed);
}

/// Ends the process if a signal has asked for that, and by that signal, which is how a shell learns of it.
pub fn obey() {
    let Some(&signal) = FATAL.get() else { return };
    let _ = SigSet::from(signal).thread_unblock().and_then(|()| raise(signal));
    std::process::exit(128 + signal as i32);
}
