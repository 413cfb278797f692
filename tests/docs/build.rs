//! Gives each Rust example a `main` and a database. Rustdoc's hidden lines would show in a Markdown file.

use std::{env, fs, io, path::Path};

const PAGE: &str = "../../docs/embedding.md";
const BEFORE: &str = "```rust
#[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
let folder = putlog_docs::sample_folder();
std::env::set_current_dir(&folder)?;";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={PAGE}");
    let page = fs::read_to_string(PAGE)?;
    let examples = page.split("```rust").skip(1).filter_map(|rest| rest.split("```").next());
    let tests: String = examples.map(|example| format!("{BEFORE}{example}Ok(()) }}\n```\n")).collect();
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("examples.md"), tests)
}
