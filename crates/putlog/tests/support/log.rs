//! What Putlog logs during a test, kept for each thread apart.

use std::{cell::RefCell, io::Write};
use tracing_subscriber::{filter::Targets, prelude::*};

use serde_json::Value;

thread_local!(static LOG: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });

struct ThreadLog;

impl Write for ThreadLog {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        LOG.with_borrow_mut(|log| log.write(bytes))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

pub(super) fn capture() {
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_writer(|| ThreadLog)
        .finish()
        .with(Targets::new().with_target("putlog", tracing::Level::INFO))
        .init();
}

/// The records that this thread has logged since it last began a call.
pub fn take_log() -> Vec<Value> {
    serde_json::Deserializer::from_slice(&LOG.take()).into_iter().map(Result::unwrap).collect()
}
