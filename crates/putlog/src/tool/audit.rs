use std::time::Instant;

use super::Call;

/// The audit record of a call. It is written on drop, so that a cancelled call has one too.
pub(crate) struct Audit<'a> {
    call: &'a Call,
    started: Instant,
    outcome: &'static str,
    rows: usize,
}

impl<'a> Audit<'a> {
    pub fn begin(call: &'a Call) -> Self {
        Self { call, started: Instant::now(), outcome: "cancelled", rows: 0 }
    }

    pub fn end(&mut self, outcome: &'static str, rows: usize) {
        (self.outcome, self.rows) = (outcome, rows);
    }
}

impl Drop for Audit<'_> {
    fn drop(&mut self) {
        // Names come from the agent, so they are cut to a sane size and escaped.
        let tame = |name: &str| name.chars().take(128).flat_map(char::escape_debug).collect::<String>();
        tracing::info!(
            target: "putlog::audit",
            caller = %self.call.caller.id().unwrap_or_default(),
            surface = self.call.surface.as_str(),
            tool = tame(&self.call.tool),
            arguments = self.call.arguments.keys().take(64).map(|name| tame(name)).collect::<Vec<_>>().join(","),
            outcome = self.outcome,
            rows = self.rows,
            micros = self.started.elapsed().as_micros() as u64,
        );
    }
}
