//! Gives each Rust example a `main` and a database. Rustdoc's hidden lines would show in a Markdown file.
//!
//! The examples of a page that has a file in `context/` start with that file's names in scope.

#[path = "src/manual.rs"]
mod manual;

use std::{env, fs, io, path::Path};

const START: &str = "#[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
let folder = putlog_docs::sample_folder();
std::env::set_current_dir(&folder)?;";

fn program(page: &str, example: &str) -> String {
    if example.contains("fn main(") {
        return example.to_owned();
    }
    let context = Path::new("context").join(Path::new(page).with_extension("rs").file_name().unwrap_or_default());
    let context = fs::read_to_string(context).unwrap_or_default();
    let example = example.replace("{ /* ... */ }", "{ unreachable!() }");
    format!("{START}\n{context}{{\n{example}}}\nOk(()) }}\n")
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=context");
    let mut modules = String::new();
    for page in manual::pages() {
        println!("cargo::rerun-if-changed={}/{}", manual::ROOT, if page.starts_with("docs/") { "docs" } else { &page });
        // A module for each example, so that a failure names its page.
        let name = page.to_lowercase().replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        for (at, (tag, example)) in manual::tagged_examples(&page, "rust").iter().enumerate() {
            let doctest = format!("```{}\n{}```", tag.replace(",ignore", ""), program(&page, example));
            modules += &format!("#[doc = {doctest:?}]\nmod {name}_{} {{}}\n", at + 1);
        }
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("examples.rs"), modules)
}
