use clap::{Args, ValueHint};
use putlog::{
    Putlog, Registry, SetupError, Surface,
    data::{Data, Layout},
};
use serde_json::json;

use crate::{
    failure::Failure,
    logging::Logging,
    output,
    settings::{CallerOption, ConfigOption, DATABASE_HELP},
};

#[derive(Args)]
pub struct Check {
    #[arg(help = DATABASE_HELP, value_hint = ValueHint::FilePath)]
    database: Option<String>,
    #[command(flatten)]
    config: ConfigOption,
    #[command(flatten)]
    caller: CallerOption,
}

impl Check {
    pub async fn run(self, logging: &Logging) -> Result<(), Failure> {
        logging.start(None);
        let (data, registry) = load(&self.config.read(self.database.as_deref())?).await?;
        let (overview, advice) = (data.overview(), data.advise().await?);

        let tools = registry.list(&self.caller.get(), Surface::Mcp);
        let bytes = json!({ "tools": tools }).to_string().len();
        let whom = if self.caller.caller.is_some() { "this caller" } else { "a caller without roles" };
        let (database, resources, count, tokens) =
            (overview.database, overview.resources.len(), tools.len(), bytes / 4);
        let mut sections = vec![format!(
            "Database:  {database}\nResources: {resources}\nTools:     {count} for {whom}, listed in {bytes} bytes (about {tokens} tokens)"
        )];
        let left_out: String = advice.left_out.iter().map(|it| format!("\n  {}: {}", it.what, it.why)).collect();
        sections.extend((!left_out.is_empty()).then(|| format!("Left out:{left_out}")));
        let mut warnings: Vec<_> = advice.warnings.into_iter().map(|it| (it.message, it.hint)).collect();
        if resources == 0 {
            let hint = "Check the names of the database and its schemas, and the login's privileges.";
            warnings.push(("there is no table to serve".to_owned(), hint.to_owned()));
        }
        if count > Layout::MOST_TOOLS {
            let hint = "Set `layout = \"compact\"`, or serve fewer resources.";
            warnings.push((format!("clients begin to drop tools past {}", Layout::MOST_TOOLS), hint.to_owned()));
        }
        sections.extend(warnings.iter().map(|(message, hint)| format!("warning: {message}\n  hint: {hint}")));
        sections.push(format!("No mistakes. Warnings: {}.", warnings.len()));
        Ok(output::print(&output::printable(&sections.join("\n\n")))?)
    }
}

/// Fails with the mistakes in the resources and those in `[auth]` and `[http]` together.
async fn load(putlog: &Putlog) -> Result<(Data, Registry), SetupError> {
    let loaded = putlog.connect().await.and_then(|data| putlog.build_on(&data).map(|registry| (data, registry)));
    // Without [auth], the server makes up a token.
    let gate = if putlog.has_auth() { putlog.gate() } else { putlog.gate_with(|_| async { None }) };
    match (loaded, gate) {
        (Err(SetupError::Mistakes(mut mistakes)), Err(SetupError::Mistakes(mut more))) => {
            more.retain(|mistake| !mistakes.contains(mistake));
            mistakes.extend(more);
            Err(SetupError::Mistakes(mistakes))
        }
        (loaded, gate) => gate.and(loaded),
    }
}
