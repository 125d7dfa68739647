//! The threads that trace.

use std::thread::JoinHandle;

use rayon::{ThreadBuilder, ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use super::usable_cpus;

/// Followed by the worker's index.
pub const WORKER_NAME: &str = "louver-";
/// An idle worker searches the queues of all others in its pool, which in a pool of hundreds outlasts a short render.
const SMALL_POOL: usize = 32;

pub struct Workers {
    /// The first has a thread for each CPU, if there are so many. The threads of the others only take broadcasts.
    pools: Vec<ThreadPool>,
    /// Dropped after the pools, which tell them to stop.
    threads: Threads,
}

impl Workers {
    pub fn new(count: usize) -> Result<Self, ThreadPoolBuildError> {
        let mut workers = Self { pools: Vec::new(), threads: Threads(Vec::new()) };
        while workers.count() < count {
            let most = if workers.pools.is_empty() { usable_cpus().max(SMALL_POOL) } else { SMALL_POOL };
            let builder = ThreadPoolBuilder::new().num_threads(most.min(count - workers.count()));
            let Threads(handles) = &mut workers.threads;
            let spawn = |worker: ThreadBuilder| {
                let thread = std::thread::Builder::new().name(format!("{WORKER_NAME}{}", handles.len()));
                thread.spawn(|| worker.run()).map(|handle| handles.push(handle))
            };
            workers.pools.push(builder.spawn_handler(spawn).build()?);
        }
        // A thread that is still starting would be charged to the first job.
        workers.broadcast(&|_| ());
        Ok(workers)
    }

    pub fn count(&self) -> usize {
        self.threads.0.len()
    }

    /// For work that rayon shares out.
    pub fn pool(&self) -> &ThreadPool {
        &self.pools[0]
    }

    /// Runs `work` once on every thread, with its index.
    pub fn broadcast(&self, work: &(dyn Fn(usize) + Sync)) {
        broadcast(&self.pools, 0, work);
    }
}

fn broadcast(pools: &[ThreadPool], first: usize, work: &(dyn Fn(usize) + Sync)) {
    let [pool, rest @ ..] = pools else { return };
    pool.in_place_scope(|scope| {
        scope.spawn_broadcast(move |_, context| work(first + context.index()));
        broadcast(rest, first + pool.current_num_threads(), work);
    });
}

/// Waits for the threads to end, which rayon does not, so that they cannot disturb a later timing.
struct Threads(Vec<JoinHandle<()>>);

impl Drop for Threads {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|worker| _ = worker.join());
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Barrier, Mutex};

    use super::*;

    #[test]
    fn a_broadcast_runs_on_all_threads_at_once() {
        for count in [1, 3, usable_cpus() + 2 * SMALL_POOL + 1] {
            let (workers, barrier, seen) =
                (Workers::new(count).unwrap(), Barrier::new(count), Mutex::new(Vec::new()));
            workers.broadcast(&|index| {
                barrier.wait();
                assert_eq!(std::thread::current().name(), Some(&*format!("{WORKER_NAME}{index}")));
                seen.lock().unwrap().push(index);
            });
            let mut seen = seen.into_inner().unwrap();
            seen.sort_unstable();
            assert!(seen.into_iter().eq(0..count));
        }
    }
}
