//! Work that may outlast a request. The browser is told how far it has come, and asks again.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use mvr_data::threads::locked;
use mvr_data::{Progress, Stage};
use tokio::sync::watch;

/// How long a request waits for its job.
const LONGEST_WAIT: Duration = Duration::from_millis(750);
/// A job that nobody has asked about for this long is cancelled when another page is asked for.
const ABANDONED_AFTER: Duration = Duration::from_secs(5);

pub(super) enum JobState<T> {
    Done(T),
    Running(Option<Stage>),
}

struct Job<T> {
    progress: Progress,
    result: watch::Receiver<Option<T>>,
    last_asked: Instant,
}

/// The jobs that are running or uncollected, by their page's address.
pub(super) struct Jobs<T>(Mutex<HashMap<String, Job<T>>>);

impl<T> Default for Jobs<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone + Send + Sync + 'static> Jobs<T> {
    /// Waits a little for the job at this address, which is started with `work` if there is none.
    pub(super) async fn join_or_start(
        &self,
        address: String,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> JobState<T> {
        let (progress, mut result) = {
            let mut jobs = locked(&self.0);
            let job = jobs.entry(address.clone()).or_insert_with(|| Job::start(work));
            job.last_asked = Instant::now();
            let handles = (job.progress.clone(), job.result.clone());
            for (_, abandoned) in jobs.extract_if(|_, job| job.last_asked.elapsed() > ABANDONED_AFTER) {
                abandoned.progress.cancel();
            }
            handles
        };
        let waited = tokio::time::timeout(LONGEST_WAIT, result.wait_for(Option::is_some)).await;
        let Some(done) = waited.ok().and_then(|sent| sent.ok()?.clone()) else {
            return JobState::Running(progress.stage());
        };
        locked(&self.0).remove(&address);
        JobState::Done(done)
    }

    pub(super) fn cancel_all(&self) {
        locked(&self.0).values().for_each(|job| job.progress.cancel());
    }
}

impl<T: Send + Sync + 'static> Job<T> {
    fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let progress = Progress::new();
        let watcher = progress.clone();
        let (sender, result) = watch::channel(None);
        tokio::task::spawn_blocking(move || sender.send_replace(Some(watcher.watch(work))));
        Self { progress, result, last_asked: Instant::now() }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use mvr_data::progress;

    use super::*;

    fn block_on(test: impl Future<Output = ()>) {
        tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(test);
    }

    /// Asks as a browser would, until the job is done.
    async fn result_of(jobs: &Jobs<u8>, address: &str, if_started_now: u8) -> u8 {
        loop {
            if let JobState::Done(result) = jobs.join_or_start(address.into(), move || if_started_now).await {
                return result;
            }
        }
    }

    #[test]
    fn asking_again_joins_a_slow_job_and_starts_anew_once_it_is_done() {
        block_on(async {
            let jobs = Jobs::default();
            let (finish, finishing) = mpsc::channel();
            let state = jobs.join_or_start("/slow".into(), move || finishing.recv().unwrap()).await;
            assert!(matches!(state, JobState::Running(_)));
            finish.send(1).unwrap();
            assert_eq!(result_of(&jobs, "/slow", 2).await, 1);
            assert_eq!(result_of(&jobs, "/slow", 3).await, 3);
        });
    }

    #[test]
    fn an_abandoned_job_is_cancelled_by_the_next_page() {
        block_on(async {
            let jobs = Jobs::default();
            let (report, reported) = mpsc::channel();
            let endless = move || {
                while progress::check_cancelled().is_ok() {
                    std::thread::sleep(Duration::from_millis(1));
                }
                report.send("cancelled").unwrap();
                0
            };
            jobs.join_or_start("/endless".into(), endless).await;
            locked(&jobs.0).get_mut("/endless").unwrap().last_asked -= ABANDONED_AFTER;
            result_of(&jobs, "/other", 1).await;
            assert_eq!(reported.recv(), Ok("cancelled"));
        });
    }
}
