//! The manual, held against the library.

mod configurations;
mod error_codes;
mod settings;
mod templates;

/// Checks that `text` has each of `words` in backticks.
#[track_caller]
fn assert_names(place: &str, text: &str, words: &[String]) {
    assert!(!words.is_empty(), "nothing is found to look for in {place}");
    let missing: Vec<&String> = words.iter().filter(|word| !text.contains(&format!("`{word}`"))).collect();
    assert!(missing.is_empty(), "{place} lacks {missing:?}");
}

/// The first cells of a text's tables, so that a mention in passing does not count.
fn row_heads(text: &str) -> String {
    text.lines().filter_map(|line| line.strip_prefix('|')?.split('|').next()).collect()
}

/// The string literals of some source code.
fn literals(source: &str) -> impl Iterator<Item = String> {
    source.split('"').skip(1).step_by(2).map(str::to_owned)
}
