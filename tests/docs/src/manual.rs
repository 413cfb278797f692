//! The manual's pages, their sections and their examples.

// The build script and each test binary use their own part of this.
#![allow(dead_code)]

use std::{fs, path::Path};

/// The repository, from a crate that is two folders deep in it.
pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// A file of the repository.
pub fn read(path: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// The paths of the files in a folder of the repository, at any depth, whose names end in `ending`.
pub fn files(folder: &str, ending: &str) -> Vec<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(Path::new(ROOT).join(folder)).unwrap().map(Result::unwrap) {
        let path = format!("{folder}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            found.extend(files(&path, ending));
        } else if path.ends_with(ending) {
            found.push(path);
        }
    }
    found.sort();
    found
}

/// The paths of all the pages.
pub fn pages() -> Vec<String> {
    ["README.md", "SECURITY.md"].map(String::from).into_iter().chain(files("docs", ".md")).collect()
}

/// The text under one of a page's `##` headings.
pub fn section(page: &str, heading: &str) -> String {
    let text = read(page);
    let (_, rest) =
        text.split_once(&format!("\n## {heading}\n")).unwrap_or_else(|| panic!("{page} lacks ## {heading}"));
    rest.split("\n## ").next().unwrap().to_owned()
}

/// A page's fenced examples in one language, each after its tag, such as `rust,no_run`.
pub fn tagged_examples(page: &str, language: &str) -> Vec<(String, String)> {
    let text = read(page);
    let fenced = text.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced
        .filter(|(tag, _)| tag.split(',').next() == Some(language))
        .map(|(tag, code)| (tag.into(), code.into()))
        .collect()
}

/// A page's fenced examples in one language.
pub fn examples(page: &str, language: &str) -> Vec<String> {
    tagged_examples(page, language).into_iter().map(|(_, code)| code).collect()
}
