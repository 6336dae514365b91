//! Runs kernels side by side, and keeps a panic in one from ending the others.
//!
//! Each kernel is driven from a thread of its own, and only its obligations go to rayon's pool. As a job of the
//! pool, a kernel that waited could take on another whole kernel, and miss its own deadline meanwhile.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant};
use std::{mem, thread};

use itertools::Itertools;

use crate::time::{Limits, watch};

/// How long work that has overrun its limits gets to reach a checkpoint and free what it holds.
const TIME_TO_STOP: Duration = Duration::from_millis(250);

/// The passes recurse over terms and over nested control flow.
static STACK_BYTES: AtomicUsize = AtomicUsize::new(256 << 20);

thread_local! {
    /// How many threads a [`map`] inside another may use, so that nesting does not multiply them.
    static SHARE: Cell<Option<usize>> = const { Cell::new(None) };
}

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
    map_streaming(items, work, |_| ())
}

/// As [`map`], and `deliver` gets each result as soon as those before it have been delivered.
pub fn map_streaming<T: Send, R: Send>(
    items: Vec<T>,
    work: impl Fn(T) -> R + Sync,
    deliver: impl FnMut(&mut R) + Send,
) -> Vec<R> {
    let width = items.len().min(SHARE.get().unwrap_or_else(rayon::current_num_threads)).max(1);
    let share = SHARE.get().unwrap_or_else(rayon::current_num_threads) / width;
    let queue = Mutex::new(items.into_iter().enumerate());
    let take = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let results = Mutex::new((Vec::new(), BTreeMap::new(), deliver));
    let drain = || {
        let outer = SHARE.replace(Some(share));
        while let Some((index, item)) = take() {
            let result = work(item);
            let (delivered, early, deliver) = &mut *results.lock().unwrap_or_else(PoisonError::into_inner);
            early.insert(index, result);
            while let Some(next) = early.remove(&delivered.len()) {
                deliver(delivered.push_mut(next));
            }
        }
        SHARE.set(outer);
    };
    thread::scope(|scope| {
        let helpers = (1..width).flat_map(|_| roomy().spawn_scoped(scope, drain)).collect_vec();
        drain();
        helpers.into_iter().for_each(join);
    });
    results.into_inner().unwrap_or_else(PoisonError::into_inner).0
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

/// Gives a reason for `unknown` if the work panics, or goes on well past its limits.
///
/// The work stops at its next checkpoint. Only if it reaches none, as inside a library, is it left to itself.
pub fn supervise<R: Send + 'static>(limits: &Limits, work: impl FnOnce() -> R + Send + 'static) -> Result<R, String> {
    limits.enforce().map_err(|stopped| stopped.to_string())?;
    let watched = limits.clone();
    let work = move || contain(|| watch(&watched, work))?.map_err(|stopped| stopped.to_string());
    let (sender, receiver) = mpsc::channel();
    let thread =
        roomy().spawn(move || drop(sender.send(work()))).map_err(|cause| format!("no thread could start: {cause}"))?;
    let mut overrun = Ok(());
    let result = loop {
        match receiver.recv_timeout(TIME_TO_STOP) {
            Err(mpsc::RecvTimeoutError::Timeout) => mem::replace(&mut overrun, limits.enforce()),
            result => break result,
        }
        .map_err(|stopped| stopped.to_string())?;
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
    fn results_are_delivered_in_order_and_before_later_work_ends() {
        let (sender, receiver) = mpsc::channel();
        let receiver = Mutex::new(receiver);
        // The last item cannot end until the first has been delivered.
        let work = |n: u32| if n == 3 { receiver.lock().unwrap().recv().unwrap() + 10 } else { n };
        let mut order = Vec::new();
        let results = map_streaming(vec![1, 2, 3], work, |&mut n| (order.push(n), sender.send(n).unwrap()).0);
        assert_eq!((results, order), (vec![1, 2, 11], vec![1, 2, 11]));
    }

    #[test]
    fn a_panic_costs_only_its_own_item() {
        let results = map(vec![1, 0, 2], |n: u32| contain(|| 4_u32.checked_div(n).expect("no zero")));
        assert_eq!(results, [Ok(4), Err("internal error: no zero".to_owned()), Ok(2)]);
    }
}
