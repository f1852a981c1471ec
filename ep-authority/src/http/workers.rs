//! Runs blocking work on no more threads than there are jobs in progress.
//!
//! Tokio's pool delivers a job's result before it counts the thread as idle. On a busy machine, the job
//! that the result lets in then gets a new thread, and a limit on jobs no longer limits threads or memory.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;

/// How long a worker waits for another job, before it gives its thread back to Tokio.
const LINGER: Duration = Duration::from_millis(50);

/// A queue of jobs, and the blocking tasks of the current runtime that serve it.
#[derive(Default)]
pub(super) struct Workers {
    state: Mutex<State>,
    queued: Condvar,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    /// The workers that have no job, less one for each job in the queue.
    spare: usize,
}

type Job = Box<dyn FnOnce(&Workers) + Send>;

impl Workers {
    /// Starts `work`. The receiver gets its result, or an error if it panics.
    pub(super) fn run<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> oneshot::Receiver<T> {
        let (sender, receiver) = oneshot::channel();
        let mut state = self.state.lock();
        state.jobs.push_back(Box::new(move |workers| {
            let result = work();
            workers.state.lock().spare += 1;
            let _ = sender.send(result);
        }));
        if state.spare > 0 {
            state.spare -= 1;
            drop(state);
            self.queued.notify_one();
        } else {
            drop(state);
            let workers = Arc::clone(self);
            tokio::task::spawn_blocking(move || workers.serve());
        }
        receiver
    }

    fn serve(&self) {
        loop {
            let mut state = self.state.lock();
            self.queued.wait_while_for(&mut state, |state| state.jobs.is_empty(), LINGER);
            let Some(job) = state.jobs.pop_front() else {
                state.spare -= 1;
                return;
            };
            drop(state);
            job(self);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn jobs_run_together_and_a_panic_ends_only_its_own() {
        let workers = Arc::<Workers>::default();
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        runtime.block_on(async {
            assert!(workers.run(|| panic!("a bug")).await.is_err());
            for _ in 0..100 {
                let all_started = Arc::new(Barrier::new(4));
                let jobs = [(); 4].map(|()| {
                    let all_started = Arc::clone(&all_started);
                    workers.run(move || all_started.wait())
                });
                for job in jobs {
                    job.await.unwrap();
                }
                assert!(workers.state.lock().spare <= 4);
            }
        });
        drop(runtime);
        assert_eq!(workers.state.lock().spare, 0);
    }
}
