use clap::Args;
use putlog::{Surface, tool::Object};

use crate::{
    failure::Failure,
    logging::Logging,
    output,
    settings::{CallerOption, ConfigOption, DATABASE_HELP},
};

#[derive(Args)]
pub struct Call {
    /// The tool's name, as `putlog tools` shows it
    tool: String,
    /// The arguments, such as '{"status": "open", "limit": 5}'
    #[arg(value_name = "JSON", value_parser = arguments)]
    arguments: Option<Object>,
    #[arg(long, short, help = DATABASE_HELP)]
    database: Option<String>,
    #[command(flatten)]
    config: ConfigOption,
    #[command(flatten)]
    caller: CallerOption,
}

impl Call {
    pub async fn run(self, logging: &Logging) -> Result<(), Failure> {
        logging.start(None);
        let registry = self.config.read(self.database.as_deref())?.build().await?;
        let call = putlog::Call::new(self.tool, self.caller.get()).arguments(self.arguments.unwrap_or_default());
        let (result, failed) = match registry.call(call.surface(Surface::Cli)).await {
            Ok(output) => (output.value, output.failed),
            Err(error) => (error.to_json(), true),
        };
        output::print_json(&result)?;
        if failed { Err(Failure::Printed) } else { Ok(()) }
    }
}

fn arguments(text: &str) -> Result<Object, String> {
    if text.trim().is_empty() {
        return Ok(Object::new());
    }
    serde_json::from_str(text).map_err(|cause| {
        format!("{cause}\n  hint: Write one JSON object in single quotes, such as '{{\"id\": 1}}'. A database goes after --database.")
    })
}
