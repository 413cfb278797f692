use std::{
    sync::{Arc, Mutex, PoisonError},
    time::Instant,
};

use super::Call;

tokio::task_local! {
    static QUERY: Arc<Mutex<Query>>;
}

/// What the record of a query adds.
#[derive(Default)]
struct Query {
    resources: Option<String>,
    statement: Option<String>,
}

/// Adds to the record of the present call. The statement must hold none of the agent's values.
#[cfg(feature = "data")]
pub(crate) fn note_query(resources: String, statement: Option<String>) {
    let note = |query: &Arc<Mutex<Query>>| {
        *query.lock().unwrap_or_else(PoisonError::into_inner) = Query { resources: Some(resources), statement }
    };
    QUERY.try_with(note).ok();
}

/// The audit record of a call. It is written on drop, so that a cancelled call has one too.
pub(crate) struct Audit<'a> {
    call: &'a Call,
    started: Instant,
    outcome: &'static str,
    rows: usize,
    query: Arc<Mutex<Query>>,
}

impl<'a> Audit<'a> {
    pub fn begin(call: &'a Call) -> Self {
        Self { call, started: Instant::now(), outcome: "cancelled", rows: 0, query: Arc::default() }
    }

    /// Runs the call, so that it can add to this record.
    pub fn watch<F: Future>(&self, call: F) -> impl Future<Output = F::Output> + use<F> {
        QUERY.scope(self.query.clone(), call)
    }

    pub fn end(&mut self, outcome: &'static str, rows: usize) {
        (self.outcome, self.rows) = (outcome, rows);
    }
}

impl Drop for Audit<'_> {
    fn drop(&mut self) {
        // Names come from the agent, so they are cut to a sane size and escaped.
        let tame = |name: &str| name.chars().take(128).flat_map(char::escape_debug).collect::<String>();
        let query = self.query.lock().unwrap_or_else(PoisonError::into_inner);
        tracing::info!(
            target: "putlog::audit",
            caller = %self.call.caller.id().unwrap_or_default(),
            surface = self.call.surface.as_str(),
            tool = tame(&self.call.tool),
            arguments = self.call.arguments.keys().take(64).map(|name| tame(name)).collect::<Vec<_>>().join(","),
            resources = query.resources.as_deref(),
            statement = query.statement.as_deref(),
            outcome = self.outcome,
            rows = self.rows,
            micros = self.started.elapsed().as_micros() as u64,
        );
    }
}
