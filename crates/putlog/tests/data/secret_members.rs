//! JSON that is kept in a text column: its hidden members can't be read by way of a search, a comparison, a label or a cursor.

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::{Value, json};

use crate::{
    dice::{Dice, rounds},
    support::{Databases, Engine, Tools, column},
};

fn serve(names: &[Value]) -> Tools {
    serve_as("{long_text}", names)
}

fn serve_as(column_type: &str, names: &[Value]) -> Tools {
    let rows = names.iter().zip(1..).map(|(name, id)| format!("({id}, '{}')", name.as_str().unwrap()));
    let databases = Databases::new(&format!(
        "CREATE TABLE hooks (id INTEGER PRIMARY KEY, name {column_type});
        CREATE TABLE runs (id INTEGER PRIMARY KEY, hook_id INTEGER, FOREIGN KEY (hook_id) REFERENCES hooks (id));
        INSERT INTO hooks VALUES {};
        INSERT INTO runs VALUES (1, 1)",
        rows.collect::<Vec<_>>().join(", ")
    ));
    databases.serve_everything()
}

fn name(op: &str, value: &str) -> Value {
    json!({"where": [{"column": "name", "op": op, "value": value}], "limit": 100})
}

#[test]
fn a_match_lies_outside_the_hidden_members() {
    let tools = serve(&[
        json!(r#"{"api_key": "zq\"zé", "city": "Köln", "pin": 7719, "size": 42}"#),
        json!("\n [{\"city\": \"Köln\", \"secrets\":\n{\"a\": [\"zq\"]}}]"),
        json!(r#"Not JSON: {"password": "zq"}"#),
        json!(r#"{"author": "zq", "shipping": "zq", "zip_code": 7719}"#),
    ]);
    for (word, ids) in
        [("zq", &[3, 4][..]), ("zé", &[]), ("7719", &[4]), ("köln", &[1, 2]), ("42", &[1]), ("api_", &[1])]
    {
        tools.check_ids("list_hooks", json!({"search": word}), ids);
        tools.check_ids("list_hooks", name("contains", word), ids);
    }
    tools.check_ids("list_hooks", name("starts_with", r#"{"api_key": "z"#), &[]);
    for op in ["equal", "not_equal", "at_least", "less_than"] {
        let has_first = |reply: Value| json!(column(&reply, "id").contains(&json!(1)));
        tools.check_part("list_hooks", name(op, r#"{"api_key": "z"#), json!(op == "not_equal"), has_first);
    }
    tools.check_ids("list_hooks", name("equal", r#"Not JSON: {"password": "zq"}"#), &[3]);
}

#[test]
fn no_name_that_is_hidden_can_be_searched_under() {
    let names = "password_digest pass_crypt api_key APIKey apiKeys auth_psk resetPasswordToken user_pass otp_secret pwHash \
                 accesstoken hmac_key remember_digest two_factor_recovery_codes SecurityStamp password2 pin2 basic_auth \
                 snmp_community code_verifier mot_de_passe Contraseña connectionString database_url X-Auth-Header 2fa-code";
    let values: Vec<Value> = names.split_whitespace().map(|name| json!({ name: "zq" }).to_string().into()).collect();
    let tools = serve(&values);
    let shown = column(&tools.call("list_hooks", json!({"limit": 100})), "name");
    assert_eq!(shown.iter().filter(|name| name.to_string().contains("[hidden]")).count(), values.len());
    tools.check_ids("list_hooks", json!({"search": "zq"}), &[]);
}

#[test]
fn a_label_of_bounded_length_holds_no_hidden_member() {
    let tools = serve_as("VARCHAR(900)", &[json!(format!(r#"{{"token": "{}", "n": 1}}"#, "zq".repeat(300)))]);
    let hook = json!({"id": 1, "label": r#"{"token": "[hidden]", "n": 1}"#});
    tools.check_rows("show_run", json!({"id": 1}), json!({"id": 1, "hook": hook}));
}

#[test]
fn labels_and_cursors_hold_no_hidden_member() {
    let tools = serve(&[json!(r#"{"token": "zq1"}"#), json!(r#"{"token": "zq2"}"#)]);
    tools.check_rows(
        "show_run",
        json!({"id": 1}),
        json!({"id": 1, "hook": {"id": 1, "label": r#"{"token": "[hidden]"}"#}}),
    );
    let by_label = |word| json!({"where": [{"column": "hook.name", "op": "contains", "value": word}]});
    tools.check_ids("list_runs", by_label("zq"), &[]);
    tools.check_ids("list_runs", by_label("token"), &[1]);

    let cursor = tools.call("list_hooks", json!({"sort": "name", "limit": 1}))["next_cursor"].take();
    assert!(!String::from_utf8_lossy(&URL_SAFE_NO_PAD.decode(cursor.as_str().unwrap()).unwrap()).contains("zq1"));
    tools.check_ids("list_hooks", json!({"sort": "name", "cursor": cursor}), &[2]);
}

#[test]
fn to_a_sort_a_group_and_a_measure_a_value_with_a_secret_is_null() {
    let tools = serve(&[json!(r#"{"api_key":"z"}"#), json!("b"), json!(r#"{"api_key":"a"}"#), json!("a")]);
    tools.check_ids("list_hooks", json!({"sort": "name"}), &[4, 2, 1, 3]);
    tools.check_ids("list_hooks", json!({"where": [{"column": "name", "op": "not_null"}]}), &[1, 2, 3, 4]);
    let groups = json!([{"name": "a", "count": 1}, {"name": "b", "count": 1}, {"name": null, "count": 2}]);
    tools.check_rows("aggregate_records", json!({"resource": "hooks", "group_by": ["name"]}), groups);
    let measures = json!({"resource": "hooks", "measures": ["distinct:name", "min:name", "max:name"]});
    tools.check_rows("aggregate_records", measures, json!([{"distinct:name": 2, "min:name": "a", "max:name": "b"}]));
}

#[test]
fn a_value_is_redacted_whole_before_it_is_cut_or_measured() {
    let value =
        |padding: usize, secret: &str| json!(format!(r#"{{"pad":"{}","api_key":"{secret}"}}"#, "x".repeat(padding)));
    let tools = serve(&[value(600, "a"), value(600, &"a".repeat(5_000)), value(1_000_000, "plover")]);
    let lengths = |reply: Value| column(&reply, "name").iter().map(|cut| cut["length"].clone()).collect();
    tools.check_part("list_hooks", json!({}), json!([631, 631, 1_000_031]), lengths);
    let end = json!({"id": 3, "name": {"first_text": r#"xx","api_key":"[hidden]"}"#, "length": 1_000_031}});
    tools.check_rows("show_hook", json!({"id": 3, "text_offset": 1_000_006, "columns": ["name"]}), end);
    // In a long page, so much is not read. The stored length would count the secret.
    tools.check_part("list_hooks", json!({"limit": 100}), json!([631, 631, null]), lengths);
}

#[test]
fn a_label_of_several_columns_is_redacted_part_by_part() {
    let databases = Databases::new(
        r#"CREATE TABLE hooks (id INTEGER PRIMARY KEY, name TEXT, config TEXT);
        CREATE TABLE runs (id INTEGER PRIMARY KEY, hook_id INTEGER);
        INSERT INTO hooks VALUES (1, 'A 12" disc', '{"token": "zq"}'); INSERT INTO runs VALUES (1, 1), (2, 1)"#,
    );
    let tools =
        databases.serve("defaults.expose = 'all'\nresources.hooks.label = ['name', 'config']\n[resources.runs]");
    let first = tools.call("list_runs", json!({"sort": "hook", "limit": 1}));
    assert_eq!(first["records"][0]["hook"]["label"], r#"A 12" disc {"token": "[hidden]"}"#);
    let cursor = URL_SAFE_NO_PAD.decode(first["next_cursor"].as_str().unwrap()).unwrap();
    assert!(!String::from_utf8_lossy(&cursor).contains("zq"));
    tools.check_ids("list_runs", json!({"sort": "hook", "cursor": first["next_cursor"]}), &[2]);
}

#[test]
fn json_in_an_array_of_text_is_redacted() {
    let sql = r#"CREATE TABLE hooks (id int PRIMARY KEY, calls text[]); INSERT INTO hooks VALUES (1, ARRAY['{"pwd":"zq"}', 'b'])"#;
    for (_, database) in Databases::on(&[Engine::Postgres], sql).each() {
        let tools = database.serve_everything();
        tools.check_rows("show_hook", json!({"id": 1}), json!({"id": 1, "calls": [r#"{"pwd":"[hidden]"}"#, "b"]}));
        tools.check_ids("list_hooks", json!({"where": [{"column": "calls", "op": "contains", "value": "zq"}]}), &[]);
    }
}

#[test]
fn a_search_finds_long_json_or_says_that_it_passed_over_it() {
    let words = "a b ".repeat(360);
    let long = format!(r#"{{"pad":"{words}{words}","token":"zq","text":"needle"}}"#);
    for (engine, tools) in
        serve(&[json!(long), json!(format!(r#"{{"text":"{} needle"}}"#, "a token ".repeat(180)))]).each()
    {
        let reply = tools.call("list_hooks", json!({"search": "needle"}));
        let note = json!(["The search passed over JSON of more than 1500 characters in `name`."]);
        let expected = if engine == Engine::MySql { json!([[2], note]) } else { json!([[1, 2], null]) };
        assert_eq!(json!([column(&reply, "id"), reply["notes"]]), expected, "{engine:?}");
    }
}

#[test]
fn a_secret_in_json_inside_a_string_is_masked_whatever_blanks_surround_it() {
    let inside = |colon| json!(json!({"request": format!(r#"{{"password"{colon}"zq"}}"#)}).to_string());
    let tools = serve(&[":", ":\t", "\r\n:\n "].map(inside));
    tools.check_ids("list_hooks", name("contains", "zq"), &[]);
    tools.check_ids("list_hooks", name("at_least", ""), &[]);
    let note = json!(["Values of `name` that may hold a secret count as null."]);
    for (arguments, groups) in [
        (json!({"resource": "hooks", "group_by": ["name"]}), json!([{"name": null, "count": 3}])),
        (json!({"resource": "hooks", "measures": ["max:name"]}), json!([{"max:name": null}])),
    ] {
        tools
            .check_part("aggregate_records", arguments, json!([groups, note]), |it| json!([it["groups"], it["notes"]]));
    }
}

#[test]
fn an_escape_in_a_name_hides_no_secret_from_the_mask() {
    let tools = serve(&[json!(r#"{"api\u005fkey": "zq"}"#)]);
    assert!(!tools.call("list_hooks", json!({})).to_string().contains("zq"));
    tools.check_ids("list_hooks", name("contains", "zq"), &[]);
}

#[test]
fn what_only_looks_like_a_secret_is_searched() {
    let names = ["FileDigest", "FILE_DIGEST", "x-content-digest", "token[type]", "secret:name", "tokenTYPE"];
    let tools = serve(&names.map(|name| json!(json!({name: "abc"}).to_string())));
    tools.check_ids("list_hooks", name("contains", "abc"), &[1, 2, 3, 4, 5, 6]);
}

#[test]
fn a_search_goes_on_past_a_nul() {
    let sql = "CREATE TABLE hooks (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO hooks VALUES (1, 'a' || char(0) || 'needle')";
    Databases::on(&[Engine::Sqlite], sql).serve_everything().check_ids("list_hooks", json!({"search": "NEEDLE"}), &[1]);
}

/// The servers find secrets by regular expressions, and results by code. They must find the same.
#[test]
fn every_engine_searches_and_compares_exactly_what_a_result_shows() {
    const WORDS: &str = "password secret token pwd otp pass pin digest auth api key code hash session user id type count at \
                         stopwords footprint compass author content connection string url zip total";
    let dice = &mut Dice::new(7);
    let member = |dice: &mut Dice| {
        let words = dice.several(1, 3, |dice| dice.word(WORDS));
        let capital = |word: &&str| word[..1].to_uppercase() + &word[1..];
        let name = match dice.number(0, 5) {
            0 => words.iter().map(capital).collect(),
            1 => words[0].to_owned() + &words[1..].iter().map(capital).collect::<String>(),
            2 => words.join("_").to_uppercase(),
            3 => words.join(dice.pick(&["-", ":", "["])) + dice.pick(&["s", "2"]),
            _ => words.join("_"),
        };
        let value = dice.pick(&[r#""x7719""#, r#""a\"b 7719""#, r#"{"a": [{"b": "}7719"}]}"#, "[7719]", "7719"]);
        json!(format!(r#"{{"{name}"{}{value}, "after": "needle"}}"#, dice.pick(&[":", ": ", " :\n", ":\t"])))
    };
    for _ in 0..rounds(3) {
        let tools = serve(&dice.several(100, 100, member));
        let shown = column(&tools.call("list_hooks", json!({"limit": 100})), "name");
        let ids_with =
            |word| (1..).zip(&shown).filter(|(_, it)| it.to_string().contains(word)).map(|(id, _)| id).collect();
        let open: Vec<i64> = ids_with("7719");
        assert!((20..80).contains(&open.len()), "{} of 100 values show", open.len());
        let disagreements = |reply: Value| {
            let found = column(&reply, "id");
            (1..)
                .zip(&shown)
                .filter(|(id, _)| open.contains(id) != found.contains(&json!(id)))
                .map(|(_, it)| it.clone())
                .collect()
        };
        tools.check_part("list_hooks", json!({"search": "7719", "limit": 100}), json!([]), disagreements);
        tools.check_part("list_hooks", name("at_least", ""), json!([]), disagreements);
        tools.check_ids("list_hooks", json!({"search": "needle", "limit": 100}), &ids_with("needle"));
    }
}
