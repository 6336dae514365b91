//! Runs kernels side by side, and keeps a panic in one from ending the others.
//!
//! Each kernel is driven from a thread of its own, and only its obligations go to rayon's pool. As a job of the
//! pool, a kernel that waited could take on another whole kernel, and miss its own deadline meanwhile.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use itertools::Itertools;

use crate::time::Limits;

/// How long after its deadline work may take to stop by itself, with a better reason than we could give.
const GRACE: Duration = Duration::from_secs(1);

/// The passes recurse over terms and over nested control flow.
static STACK_BYTES: AtomicUsize = AtomicUsize::new(256 << 20);

/// Sets how many threads work at once.
pub fn start_threads(wanted: Option<usize>) {
    let mut count = wanted.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
    // Untouched stack costs no memory, but it does count against `ulimit -v`, as each thread's heap does.
    if let Some(limit) = address_space_limit() {
        count = count.min(limit >> 29).max(1);
        STACK_BYTES.fetch_min(limit / 8 / (3 * count + 1), Ordering::Relaxed);
    }
    let stack = STACK_BYTES.load(Ordering::Relaxed);
    // It fails only if a pool exists already, which then serves.
    let _ = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(stack).build_global();
}

fn address_space_limit() -> Option<usize> {
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    limits.lines().find_map(|line| line.strip_prefix("Max address space"))?.split_whitespace().next()?.parse().ok()
}

/// The results are in the order of the items, whatever the number of threads.
pub fn map<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let helpers = items.len().min(rayon::current_num_threads()).saturating_sub(1);
    let queue = Mutex::new(items.into_iter().enumerate());
    let take = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || std::iter::from_fn(take).map(|(index, item)| (index, work(item))).collect_vec();
    let mut results = thread::scope(|scope| {
        let threads = (0..helpers).flat_map(|_| roomy().spawn_scoped(scope, drain)).collect_vec();
        drain().into_iter().chain(threads.into_iter().flat_map(join)).collect_vec()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Runs `work` on a stack that is deep enough for any stage.
pub fn with_deep_stack<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    thread::scope(|scope| join(roomy().spawn_scoped(scope, work).expect("the system can start a thread")))
}

fn roomy() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES.load(Ordering::Relaxed))
}

fn join<R>(thread: thread::ScopedJoinHandle<R>) -> R {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}

pub fn deadline(timeout: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(timeout?)
}

/// Gives a reason for `unknown` if the work panics, or goes on well past its limits. It is then left to itself.
pub fn supervise<R: Send + 'static>(limits: &Limits, work: impl FnOnce() -> R + Send + 'static) -> Result<R, String> {
    let overrun = || match limits.deadline {
        _ if limits.interrupted.load(Ordering::Relaxed) => Err("interrupted".to_owned()),
        Some(deadline) if Instant::now().saturating_duration_since(deadline) > GRACE => {
            Err("the time ran out".to_owned())
        }
        _ => Ok(()),
    };
    overrun()?;
    let (sender, receiver) = mpsc::channel();
    let thread = roomy()
        .spawn(move || drop(sender.send(contain(work))))
        .map_err(|cause| format!("no thread could start: {cause}"))?;
    let result = loop {
        match receiver.recv_timeout(Duration::from_millis(50)) {
            Err(mpsc::RecvTimeoutError::Timeout) => overrun()?,
            result => break result,
        }
    };
    // Dropping the handle would detach the thread, and glibc can crash on detaching one that is just ending.
    thread.join().ok().and(result.ok()).ok_or("internal error: a thread was lost")?
}

/// Turns a panic into a reason for `unknown`.
pub fn contain<R>(work: impl FnOnce() -> R) -> Result<R, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        format!("internal error: {}", message.unwrap_or("a panic"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_that_ignores_an_interrupt_is_left_behind() {
        let limits = Limits::default();
        let (interrupted, (_keep, never)) = (limits.interrupted.clone(), mpsc::channel::<()>());
        let stuck = move || (interrupted.store(true, Ordering::Relaxed), never.recv());
        assert_eq!(supervise(&limits, stuck), Err("interrupted".to_owned()));
    }

    #[test]
    fn a_panic_costs_only_its_own_item() {
        let results = map(vec![1, 0, 2], |n: u32| contain(|| 4_u32.checked_div(n).expect("no zero")));
        assert_eq!(results, [Ok(4), Err("internal error: no zero".to_owned()), Ok(2)]);
    }
}
