//! Runs jobs on threads that live for one call.
//!
//! There is no pool, so a forked child has no dead workers to wait for and no held lock to
//! inherit. Starting a thread costs far less than a job. Without `std`, jobs run in turn.

use alloc::vec::Vec;

use crate::Result;

/// The number of threads to use when the caller asked for `requested`.
pub(crate) fn thread_count(requested: Option<usize>) -> usize {
    #[cfg(feature = "std")]
    return requested.map_or_else(threaded::default_count, |count| count.min(threaded::MAX_COUNT));
    #[cfg(not(feature = "std"))]
    requested.map_or(1, |count| count.min(1))
}

/// Runs `work` on each job and returns the results in order, or the error of the earliest job that
/// failed. The calling thread takes jobs too.
pub(crate) fn try_map<Job: Send, Done: Send>(
    jobs: impl Iterator<Item = Job> + Send,
    threads: usize,
    work: impl Fn(Job) -> Result<Done> + Sync,
) -> Result<Vec<Done>> {
    match threads.min(jobs.size_hint().1.unwrap_or(usize::MAX)) {
        #[cfg(feature = "std")]
        threads @ 2.. => threaded::map(jobs, threads, work).into_iter().collect(),
        _ => jobs.map(work).collect(),
    }
}

#[cfg(feature = "std")]
mod threaded {
    use alloc::vec::Vec;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    use std::sync::{Mutex, PoisonError};
    use std::{iter, panic, thread};

    pub(super) const MAX_COUNT: usize = 256;
    /// With more threads, memory bandwidth limits the speed, and streams would only buffer more.
    const MAX_DEFAULT_COUNT: usize = 8;

    pub(super) fn default_count() -> usize {
        // The count is cached because finding it reads several cgroup files. The cache is not a
        // `OnceLock`, which would stay locked in a child that is forked during initialisation.
        static CACHED: AtomicUsize = AtomicUsize::new(0);
        if CACHED.load(Relaxed) == 0 {
            let cores = thread::available_parallelism().map_or(1, usize::from);
            CACHED.store(cores.min(MAX_DEFAULT_COUNT), Relaxed);
        }
        CACHED.load(Relaxed)
    }

    pub(super) fn map<Job: Send, Done: Send>(
        jobs: impl Iterator<Item = Job> + Send,
        threads: usize,
        work: impl Fn(Job) -> Done + Sync,
    ) -> Vec<Done> {
        let queue = Mutex::new(jobs.enumerate());
        let take_job = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain_queue = || -> Vec<_> {
            iter::from_fn(take_job).map(|(index, job)| (index, work(job))).collect()
        };
        let mut done = thread::scope(|scope| {
            // If the system refuses a thread, the others do its share.
            let workers: Vec<_> = (1..threads)
                .map_while(|_| thread::Builder::new().spawn_scoped(scope, drain_queue).ok())
                .collect();
            let mut done = drain_queue();
            for worker in workers {
                done.extend(worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
            }
            done
        });
        done.sort_unstable_by_key(|&(index, _)| index);
        done.into_iter().map(|(_, done)| done).collect()
    }
}
