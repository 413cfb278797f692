use serde_json::{Value, json};

use crate::support::*;

fn names(listing: &Value) -> Value {
    listing["tools"].as_array().unwrap().iter().map(|tool| tool["name"].clone()).collect()
}

#[test]
fn tools_lists_what_the_caller_gets() {
    let folder = Folder::configured(RULES);
    assert_eq!(names(&folder.run(&["tools", "--json"]).json(0)), json!(["list_notes", "show_note"]));
    let listing = folder.run(&["tools", "--json", "--caller", r#"{"roles": ["admin"]}"#]).json(0);
    assert_eq!(names(&listing), json!(["list_notes", "show_note", "list_people", "show_person"]));
}

#[test]
fn tools_as_text_has_every_description_and_argument() {
    let folder = Folder::new();
    let text = folder.run(&["tools", "notes.sqlite"]).stdout;
    let listing = folder.run(&["tools", "notes.sqlite", "--json"]).json(0);
    for tool in listing["tools"].as_array().unwrap() {
        assert_says(&text, &[&format!("\n{}\n", tool["name"].as_str().unwrap())]);
        assert_says(&text, &tool["description"].as_str().unwrap().lines().collect::<Vec<_>>());
        for (name, schema) in tool["inputSchema"]["properties"].as_object().unwrap() {
            assert_says(&text, &[&format!("    {name} ({}", schema["type"].as_str().unwrap())]);
        }
    }
    assert_says(&text, &[r#"sort_direction (string "asc"|"desc""#]);
}

#[test]
fn an_empty_list_of_tools_explains_itself() {
    let folder = Folder::configured("database = 'notes.sqlite'\n[resources.notes]\nexpose = 'all'\nroles = 'admin'");
    assert_says(&folder.run(&["tools"]).stderr, &["This caller gets no tools", "--caller"]);
}

#[test]
fn call_prints_the_result_and_fails_on_a_tool_error() {
    let folder = Folder::configured(RULES);
    let show = |arguments| folder.run(&["call", "show_note", arguments, "--caller", r#"{"id": 1}"#]);
    assert_eq!(show(r#"{"id": 1}"#).json(0), json!({"record": {"id": 1, "body": "Zürich"}}));
    assert_eq!(show(r#"{"id": 2}"#).json(1)["error"]["code"], "not_found");
    assert_eq!(folder.run(&["call", "list_people"]).json(1)["error"]["code"], "unknown_tool");
    assert_eq!(Folder::new().run(&["call", "list_notes", "--database", "notes.sqlite"]).json(0)["total_count"], 2);
}

#[test]
fn a_database_on_the_command_line_overrides_the_files() {
    let folder = Folder::configured(&RULES.replace("notes.sqlite", "missing.sqlite"));
    let mut command = folder.command(&["tools", "env:NOTES", "--config", "putlog.toml"]);
    assert!(command.env("NOTES", "notes.sqlite").output().unwrap().status.success());
}

#[test]
fn mistakes_end_with_status_2_and_name_the_cause() {
    let (bare, ruled) = (Folder::new(), Folder::configured(RULES));
    let misspelled = Folder::configured(&RULES.replace("body", "bodi"));
    let cases: [(&Folder, &[&str], &[&str]); 12] = [
        (&bare, &["serve"], &["no database is given", "putlog demo"]),
        (&bare, &["serve", "missing.sqlite", "--listen", "0"], &["missing.sqlite"]),
        (&bare, &["serve", "--config", "other.toml"], &["can't read other.toml"]),
        (&bare, &["call", "list_notes", "{id: 1}"], &["one JSON object"]),
        (&bare, &["tools", "notes.sqlite", "--caller", "[1]"], &["an object such as"]),
        (&ruled, &["serve", "notes.sqlite"], &["--config putlog.toml"]),
        (&ruled, &["serve", "--caller", "{}"], &["--stdio", "[[auth.tokens]]"]),
        (&ruled, &["serve", "--no-auth", "--listen", "0.0.0.0:0"], &["loopback only"]),
        (&ruled, &["demo", "--listen", "0.0.0.0:0"], &["loopback only"]),
        (&misspelled, &["serve", "--listen", "0"], &["putlog.toml:7", "bodi", "body"]),
        (&misspelled, &["serve", "--stdio"], &["putlog.toml:7"]),
        (&misspelled, &["tools"], &["putlog.toml:7"]),
    ];
    for (folder, arguments, phrases) in cases {
        let ended = folder.run(arguments);
        assert_eq!((ended.status, ended.stdout.as_str()), (Some(2), ""), "{arguments:?}: {ended:?}");
        assert_says(&ended.stderr, phrases);
    }
    assert!(!bare.path("missing.sqlite").exists());
}

#[test]
fn completions_know_the_commands_and_options() {
    for shell in ["bash", "zsh", "fish"] {
        assert_says(&Folder::new().run(&["completions", shell]).stdout, &["serve", "no-auth"]);
    }
}
