//! The threads of one session. All are joined, or end with the session.
//!
//! Each kernel is driven from a thread of its own, and only its formulas go to rayon's pool. As a job of the pool, a
//! kernel that waited could take on another whole kernel, and miss its own deadline meanwhile.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread;

use itertools::Itertools;
use rayon::prelude::*;

use super::limits::SECOND;
use super::{Budget, Cancellation, Statistics, charge, measure};

/// The passes recurse over terms and over nested control flow.
const STACK_BYTES: usize = 256 << 20;
/// Handing fewer formulas than this to other threads costs more than it saves.
const LEAST_SHARED: usize = 3;
/// A batch of formulas that is done within this gains too little from other threads to pay for starting them.
const WORK_BEFORE_SHARING: u64 = SECOND / 200;

thread_local! {
    /// How many threads a [`Pool::map`] inside another may use, so that nesting does not multiply them.
    static SHARE: Cell<Option<usize>> = const { Cell::new(None) };
    static HAS_DEEP_STACK: Cell<bool> = const { Cell::new(false) };
}

/// Clones share the threads.
#[derive(Clone, Debug)]
pub struct Pool {
    threads: usize,
    stack_bytes: usize,
    statistics: Option<Statistics>,
    /// Started when it is first needed. `None` if the system refuses the threads.
    solvers: Arc<OnceLock<Option<rayon::ThreadPool>>>,
}

impl Pool {
    /// With no number of threads, it has one for each core.
    pub fn new(threads: Option<usize>, statistics: Option<Statistics>) -> Self {
        let mut threads = threads.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
        let mut stack_bytes = STACK_BYTES;
        // Untouched stack costs no memory, but it does count against `ulimit -v`, as each thread's heap does.
        if let Some(limit) = address_space_limit() {
            threads = threads.min(limit >> 29).max(1);
            stack_bytes = stack_bytes.min(limit / 8 / (3 * threads + 1));
        }
        Self { threads, stack_bytes, statistics, solvers: Arc::default() }
    }

    /// Runs `task` on a stack that is deep enough for any stage.
    pub fn run<R: Send>(&self, task: impl FnOnce() -> R + Send) -> R {
        if HAS_DEEP_STACK.get() {
            return self.enlisted(task);
        }
        thread::scope(|scope| {
            let thread = self.builder().spawn_scoped(scope, || self.enlisted(task));
            join(thread.expect("the system can start a thread"))
        })
    }

    /// The results are in the order of the items, whatever the number of threads.
    pub fn map<T: Send, R: Send>(&self, items: Vec<T>, task: impl Fn(T) -> R + Sync) -> Vec<R> {
        self.map_streaming(items, task, |_| ())
    }

    /// As [`Self::map`], and `deliver` gets each result as soon as those before it have been delivered.
    pub fn map_streaming<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        task: impl Fn(T) -> R + Sync,
        deliver: impl FnMut(&mut R) + Send,
    ) -> Vec<R> {
        let available = SHARE.get().unwrap_or(self.threads);
        let width = items.len().min(available).max(1);
        let queue = Mutex::new(items.into_iter().enumerate());
        let take = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let results = Mutex::new((Vec::new(), BTreeMap::new(), deliver));
        self.on_threads(width, &|| {
            let outer = SHARE.replace(Some(available / width));
            while let Some((index, item)) = take() {
                let result = task(item);
                let (delivered, early, deliver) = &mut *results.lock().unwrap_or_else(PoisonError::into_inner);
                early.insert(index, result);
                while let Some(next) = early.remove(&delivered.len()) {
                    deliver(delivered.push_mut(next));
                }
            }
            SHARE.set(outer);
        });
        results.into_inner().unwrap_or_else(PoisonError::into_inner).0
    }

    /// Maps over small tasks that start no others. Their work and their cancellation are those of this thread.
    pub fn fork_join<T: Sync, R: Send>(&self, items: &[T], task: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let alone = Budget::of(WORK_BEFORE_SHARING);
        let mut results = items.iter().take_while(|_| !alone.is_spent()).map(&task).collect_vec();
        results.extend(self.share(&items[results.len()..], task));
        results
    }

    fn share<T: Sync, R: Send>(&self, items: &[T], task: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let Some(solvers) = (self.threads > 1 && items.len() >= LEAST_SHARED).then(|| self.solvers()).flatten() else {
            return items.iter().map(task).collect();
        };
        let cancellation = Cancellation::current();
        let watched = |item: &T| cancellation.watch(|| measure(|| task(item)));
        let results: Vec<_> = solvers.install(|| items.par_iter().map(watched).collect());
        let settle = |result: Result<(R, u64), super::Cancelled>| {
            let (result, work) = result.unwrap_or_else(|cancelled| cancelled.unwind());
            charge(work);
            result
        };
        results.into_iter().map(settle).collect()
    }

    fn solvers(&self) -> Option<&rayon::ThreadPool> {
        let start = || {
            let statistics = self.statistics.clone();
            let builder = rayon::ThreadPoolBuilder::new().num_threads(self.threads).stack_size(self.stack_bytes);
            builder.start_handler(move |_| Statistics::install(statistics.clone())).build().ok()
        };
        self.solvers.get_or_init(start).as_ref()
    }

    /// Runs `task` on this thread, and on up to `count - 1` more.
    fn on_threads(&self, count: usize, task: &(dyn Fn() + Sync)) {
        thread::scope(|scope| {
            let helpers = (1..count).flat_map(|_| self.builder().spawn_scoped(scope, || self.enlisted(task)));
            let helpers = helpers.collect_vec();
            task();
            helpers.into_iter().for_each(join);
        });
    }

    fn builder(&self) -> thread::Builder {
        thread::Builder::new().stack_size(self.stack_bytes)
    }

    /// Runs `task` on this thread, which [`Self::builder`] has started.
    fn enlisted<R>(&self, task: impl FnOnce() -> R) -> R {
        HAS_DEEP_STACK.set(true);
        Statistics::install(self.statistics.clone());
        task()
    }
}

fn address_space_limit() -> Option<usize> {
    let limits = std::fs::read_to_string("/proc/self/limits").ok()?;
    limits.lines().find_map(|line| line.strip_prefix("Max address space"))?.split_whitespace().next()?.parse().ok()
}

fn join<R>(thread: thread::ScopedJoinHandle<R>) -> R {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}

/// Turns a panic into a reason for `unknown`, so that a bug costs one kernel and not the others.
pub fn contain<R>(task: impl FnOnce() -> R) -> Result<R, String> {
    catch_unwind(AssertUnwindSafe(task)).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        format!("internal error: {}", message.unwrap_or("a panic"))
    })
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;
    use crate::budget::{Cancelled, Interrupt, checkpoint, spend};

    #[test]
    fn results_are_delivered_in_order_and_before_later_work_ends() {
        let (sender, receiver) = mpsc::channel();
        let receiver = Mutex::new(receiver);
        // The last item cannot end until the first has been delivered.
        let task = |n: u32| if n == 3 { receiver.lock().unwrap().recv().unwrap() + 10 } else { n };
        let mut order = Vec::new();
        let deliver = |&mut n: &mut u32| (order.push(n), sender.send(n).unwrap()).0;
        let results = Pool::new(Some(2), None).map_streaming(vec![1, 2, 3], task, deliver);
        assert_eq!((results, order), (vec![1, 2, 11], vec![1, 2, 11]));
    }

    #[test]
    fn a_panic_costs_only_its_own_item() {
        let divide = |n: u32| contain(|| 4_u32.checked_div(n).expect("no zero"));
        let results = Pool::new(Some(2), None).map(vec![1, 0, 2], divide);
        assert_eq!(results, [Ok(4), Err("internal error: no zero".to_owned()), Ok(2)]);
    }

    #[test]
    fn forked_work_counts_the_same_on_any_number_of_threads() {
        for threads in [1, 3] {
            let (_, work) =
                measure(|| Pool::new(Some(threads), None).fork_join(&[1, SECOND, 20, 300, 4000], |it| spend(*it)));
            assert_eq!(work, SECOND + 4321);
        }
    }

    #[test]
    fn forked_work_is_cancelled_with_the_thread_that_forked_it() {
        let interrupt = Interrupt::default();
        let endless = |_: &u8| (0..u64::MAX).for_each(|_| (interrupt.raise(), checkpoint()).1);
        let result = Cancellation::new(None, &interrupt).watch(|| Pool::new(Some(2), None).share(&[0; 4], endless));
        assert_eq!(result, Err(Cancelled::Interrupted));
    }
}
