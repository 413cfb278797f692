use std::time::Duration;

use tokio::{
    sync::{Mutex, MutexGuard},
    time::{Instant, sleep_until},
};

const PAUSE: Duration = Duration::from_secs(1);

/// Paces work that any request can set off, such as a fetch: one run at a time, and at most one a second.
#[derive(Default)]
pub(crate) struct Pace {
    last_start: Mutex<Option<Instant>>,
}

impl Pace {
    /// Waits for the turn to run, which lasts until it is dropped. `None` when a run that began after `asked` has
    /// ended meanwhile, so that requests which wait together share one.
    pub async fn turn(&self, asked: Instant) -> Option<MutexGuard<'_, Option<Instant>>> {
        let mut last_start = self.last_start.lock().await;
        match *last_start {
            Some(start) if start > asked => return None,
            Some(start) => sleep_until(start + PAUSE).await,
            None => {}
        }
        *last_start = Some(Instant::now());
        Some(last_start)
    }
}
