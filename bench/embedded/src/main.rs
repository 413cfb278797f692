//! The library inside an application, for the benchmarks. Its allocator and audit log are those of the CLI.

mod app;

use std::{
    env, io,
    sync::Arc,
    time::{Duration, Instant},
};

use putlog::{Call, Caller, Putlog, Registry, tool::Object};
use tokio::net::TcpListener;
use tracing_subscriber::{
    filter::{LevelFilter, Targets},
    fmt,
    prelude::*,
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const USAGE: &str = "usage: embedded CONFIG DATABASE (serve PORT | time TOOL JSON SECONDS)";

type Outcome = Result<(), Box<dyn std::error::Error + Send + Sync>>;

#[tokio::main]
async fn main() -> Outcome {
    fmt()
        .with_writer(io::stderr)
        .with_ansi(false)
        .finish()
        .with(Targets::new().with_target("putlog", LevelFilter::INFO))
        .init();
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let [config, database, command @ ..] = &arguments[..] else { return Err(USAGE.into()) };
    let putlog = Putlog::from_file(config)?.database(*database);
    match *command {
        ["serve", port] => {
            let app = app::router(putlog).await?;
            Ok(axum::serve(TcpListener::bind(("127.0.0.1", port.parse()?)).await?, app).await?)
        }
        ["time", tool, json, seconds] => {
            let length = Duration::try_from_secs_f64(seconds.parse()?)?;
            // An application's handlers run in tasks, which the main thread is not.
            tokio::spawn(time(putlog.build().await?, tool.to_owned(), serde_json::from_str(json)?, length)).await?
        }
        _ => Err(USAGE.into()),
    }
}

/// Repeats a call, and prints its median milliseconds and its result.
async fn time(registry: Registry, tool: String, arguments: Object, length: Duration) -> Outcome {
    let caller = Arc::new(Caller::new(9));
    let call = || registry.call(Call::new(&tool, caller.clone()).arguments(arguments.clone()));
    let result = call().await?.text;
    let (mut times, end) = (Vec::new(), Instant::now() + length);
    while times.is_empty() || Instant::now() < end {
        let start = Instant::now();
        call().await?;
        times.push(start.elapsed());
    }
    times.sort();
    println!("{}\n{result}", times[times.len() / 2].as_secs_f64() * 1000.0);
    Ok(())
}
