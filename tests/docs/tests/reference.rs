//! The reference pages name all that there is, and their configurations load.

use std::{fs, path::Path};

use putlog::{Putlog, SetupError};

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(name)).unwrap()
}

/// The names that the parser offers in place of `unknown`.
fn offered(toml: &str) -> Vec<String> {
    let error = toml::from_str::<Putlog>(toml).err().unwrap();
    let (_, expected) = error.message().split_once("`unknown`").unwrap_or_else(|| panic!("{toml}: {error}"));
    let names: Vec<String> = expected.split('`').skip(1).step_by(2).map(str::to_owned).collect();
    assert!(!names.is_empty(), "{toml}: {error}");
    names
}

#[track_caller]
fn assert_documented(name: &str, words: impl IntoIterator<Item = String>) {
    let text = page(name);
    let missing: Vec<String> = words.into_iter().filter(|word| !text.contains(&format!("`{word}`"))).collect();
    assert!(missing.is_empty(), "docs/{name} lacks {missing:?}");
}

#[test]
fn every_setting_is_documented() {
    let tables = [
        "",
        "[limits]",
        "[http]",
        "[auth]",
        "[[auth.tokens]]",
        "[auth.oauth]",
        "[defaults]",
        "[defaults.filter_column_sets]",
        "[resources.r]",
        "[resources.r.columns.c]",
        "[resources.r.list]",
        "[resources.r.show]",
        "[resources.r.filters.f]",
        "[[resources.r.filters.f.options]]",
        "[resources.r.views.v]",
        "[resources.r.saved_views]",
    ];
    assert_documented("configuration.md", tables.iter().flat_map(|table| offered(&format!("{table}\nunknown = 1"))));
}

#[test]
fn every_error_code_is_documented() {
    let source = include_str!("../../../crates/putlog/src/tool/error.rs");
    let arms = source.lines().filter(|line| line.trim().starts_with("Code::"));
    let codes: Vec<String> = arms.filter_map(|arm| Some(arm.split('"').nth(1)?.to_owned())).collect();
    assert!(codes.contains(&"not_found".to_owned()), "the codes have moved");
    assert_documented("data-tools.md", codes);
}

#[tokio::test]
async fn every_configuration_loads() {
    let folder = putlog_docs::sample_folder();
    let pages = page("configuration.md") + &page("authorization.md");
    let examples: Vec<&str> = pages.split("```toml").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let built = Putlog::from_toml(example).unwrap().database(folder.path().join("desk.sqlite")).build().await;
        match built {
            Ok(registry) => assert!(!registry.names().is_empty(), "{example}"),
            // The sample is in SQLite, which has no row-level security.
            Err(SetupError::Mistakes(mistakes)) if mistakes.iter().all(|it| it.path == ["row_security"]) => {}
            Err(error) => panic!("{example}\n{error}"),
        }
    }
}
