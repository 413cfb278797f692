//! Nothing that a caller or an operator types causes a panic or an `internal` error, which [`Tools::replies`] checks.

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD as BASE64};
use putlog::{Putlog, SetupError};
use serde_json::{Value, json};

use crate::{
    dice::{Dice, rounds},
    library::library,
    support::Tools,
};

const NAMES: &str = "id title price state in_print published_on added_at author editor cover tags reviews editions subject edition
    author.last_name tags.books.price reviews.reader.name edition.pages subject.id ratio opens details content book.added_at . a..b";
const TEXTS: &[&str] = &[
    "",
    " ",
    "\0",
    "a\0b",
    "'",
    "\"",
    "\"\"",
    "\\",
    "%",
    "_",
    "?",
    "$1",
    "{caller.id}",
    "'; DROP TABLE books; --",
    "/*",
    "İß",
    "ǅ",
    "😀",
    "\u{feff}",
    "\u{202e}",
    "\u{fffd}",
    "[",
    "[]",
    "[[1]]",
    "{}",
    "{\"book_id\":null}",
    "null",
    "true",
    "NaN",
    "-Infinity",
    "-0",
    "1",
    "2",
    "1.",
    ".5",
    "1e400",
    "1e-400",
    "1e999999999999",
    "0x10",
    "١٢",
    "2147483648",
    "9223372036854775807",
    "-9223372036854775809",
    "0.000000000000000000000000000000000000000000000000000000000000000000001",
    "0000-00-00",
    "0000-01-01",
    "0001-01-01T00:00:00+23:59",
    "-000001-01-01",
    "9999-12-31",
    "9999-12-31T23:59:59.999999999-23:59",
    "2026-03-01",
    "2026-03-01T24:00",
    "2016-12-31T23:59:60Z",
    "24:00:00",
    "09:30",
    "838:59:59",
    "infinity",
    "draft",
    "desc",
];

fn text(dice: &mut Dice) -> String {
    match dice.number(0, 19) {
        0 => dice.pick(TEXTS).repeat(dice.pick(&[17, 501, 20_000])),
        1 => dice.several(1, 12, |dice| char::from_u32(dice.number(0, 0x2fff) as u32).unwrap()).into_iter().collect(),
        2 => dice.several(2, 4, |dice| dice.pick(TEXTS)).join(dice.pick(&["", " "])),
        _ => dice.pick(TEXTS).to_owned(),
    }
}

fn anything(dice: &mut Dice) -> Value {
    match dice.number(0, 15) {
        0 => json!(dice.pick(&[i64::MIN, -1, 0, 1, 100, 1 << 31, (1 << 53) - 1, i64::MAX])),
        1 => dice.pick(&[Value::Null, json!(true), json!(u64::MAX), json!(1e308), json!(-5e-324), json!(0.1)]),
        2 => json!(dice.several(0, 3, anything)),
        3 => json!({ dice.word("column name op book_id"): anything(dice) }),
        4 => json!(vec![dice.pick(TEXTS); dice.pick(&[1_000, 1_001])]),
        _ => json!(text(dice)),
    }
}

/// Mostly of the right shape, so that a call gets past the first check.
fn argument(dice: &mut Dice, name: &str, schema: &Value) -> Value {
    let ops = "equal not_equal in not_in greater_than at_least less_than at_most contains starts_with null not_null";
    match (name, schema["enum"].as_array()) {
        _ if dice.one_in(8) => anything(dice),
        (_, Some(choices)) => dice.pick(choices),
        ("where", _) => json!(dice.several(
            1,
            2,
            |dice| json!({"column": dice.word(NAMES), "op": dice.word(ops), "value": anything(dice)})
        )),
        ("columns", _) => json!(dice.words(0, 2, NAMES)),
        ("group_by", _) => {
            json!(dice.several(0, 2, |dice| [dice.word(NAMES), dice.pick(&["", "", "", ":week", ":"])].concat()))
        }
        ("measures", _) => {
            json!(dice.several(0, 2, |dice| format!("{}:{}", dice.word("sum avg min max distinct"), dice.word(NAMES))))
        }
        ("limit" | "page" | "text_offset", _) => json!(dice.pick(&[1_i64, 2, 100, 1_000_000_000, (1 << 53) - 1])),
        _ => anything(dice),
    }
}

/// Calls one of the tools at random, and says how many engines answered with a result.
fn call_at_random(dice: &mut Dice, tools: &Tools, tool: &Value) -> usize {
    let properties: Vec<_> = tool["inputSchema"]["properties"].as_object().unwrap().iter().collect();
    let is_needed =
        |name: &str| name == "resource" || (["where", "id"].contains(&name) && tool["name"] != "list_books");
    let wanted = dice.several(1, 2, |dice| dice.pick(&properties));
    let chosen =
        properties.iter().copied().filter(|(name, _)| is_needed(name)).skip(usize::from(dice.one_in(4))).chain(wanted);
    let arguments: Value = chosen.map(|(name, schema)| (name.clone(), argument(dice, name, schema))).collect();
    let replies = tools.replies(tool["name"].as_str().unwrap(), &arguments);
    for (engine, reply) in &replies {
        assert!(reply.to_string().len() <= 60_000, "{engine:?}: {:.500}", reply.to_string());
        assert!(reply["error"]["code"] != "unavailable", "{engine:?}: {:.500}", arguments.to_string());
    }
    replies.iter().filter(|(_, reply)| reply.get("error").is_none()).count()
}

#[test]
fn no_argument_causes_an_internal_error() {
    let databases = library();
    databases.run(
        "ALTER TABLE books ADD COLUMN ratio REAL; ALTER TABLE books ADD COLUMN opens TIME;
        ALTER TABLE books ADD COLUMN details {json}; ALTER TABLE books ADD COLUMN content {bytes}",
    );
    let toml = "defaults.expose = 'all'
        [resources]
        authors = {}
        covers = {}
        tags = {}
        readers = {}
        reviews = {}
        notes.tools = ['list', 'aggregate']
        editions = {}
        printings.tools = ['list', 'aggregate']
        [resources.books]
        tools = ['list', 'show', 'aggregate']
        columns.state.enum = { draft = 0, issued = 1 }
        show.lookup_columns = ['isbn', 'added_at', 'price']
        [resources.books.list]
        where = true
        search = ['title', 'author', 'price', 'id', 'added_at', 'ratio', 'opens']
        [resources.books.list.filter_columns]
        id = ['in', 'between']
        title = ['equal', 'not_in']
        price = ['in', 'not_between']
        added_at = ['in', 'between']
        published_on = ['equal', 'between']
        ratio = ['in', 'between']
        opens = ['in', 'between']";
    for layout in ["full", "compact"] {
        let (dice, tools) =
            (&mut Dice::new(layout.len() as u64), databases.serve(&format!("layout = '{layout}'\n{toml}")));
        let names = tools
            .names()
            .into_iter()
            .chain(["list_books", "list_books", "aggregate_records"].repeat(5).into_iter().map(String::from));
        let definitions: Vec<Value> = names.map(|name| tools.definition(&name)).collect();
        let answered: usize = (0..rounds(1_500))
            .map(|_| {
                let tool = dice.pick(&definitions);
                call_at_random(dice, &tools, &tool)
            })
            .sum();
        assert!(answered > 100, "only {answered} calls reached a database");
    }
}

#[test]
fn a_damaged_cursor_is_refused() {
    let dice = &mut Dice::new(1);
    for (_, tools) in library().serve_everything().each() {
        for _ in 0..rounds(100) {
            let mut arguments = json!({"limit": 1, "sort": dice.word("title price added_at author in_print")});
            let mut bytes =
                BASE64.decode(tools.call("list_books", arguments.clone())["next_cursor"].as_str().unwrap()).unwrap();
            let at = dice.number(1, bytes.len() as i64 - 1) as usize;
            match dice.number(0, 2) {
                0 => bytes.truncate(at),
                1 => bytes[at] ^= 1 << dice.number(0, 7),
                _ => drop(bytes.splice(at..at, format!("{}x", text(dice)).into_bytes())),
            }
            arguments["cursor"] = json!(BASE64.encode(bytes));
            tools.check_error("list_books", arguments, "invalid_argument", "cursor");
        }
    }
}

#[test]
fn no_callers_attribute_causes_an_internal_error() {
    let (dice, databases) = (&mut Dice::new(2), library());
    let rules = [
        ("integer", "id = {caller.it}"),
        ("integer[]", "id IN {caller.it}"),
        ("decimal", "price < {caller.it}"),
        ("float", "price < {caller.it}"),
        ("string", "title = {caller.it}"),
        ("string[]", "title NOT IN {caller.it}"),
        ("boolean", "in_print = {caller.it}"),
        ("date", "published_on < {caller.it}"),
        ("timestamp", "added_at < {caller.it}"),
    ];
    for (kind, rule) in rules {
        let tools = databases
            .serve(&format!("caller.it = '{kind}'\nresources.books = {{ expose = ['title'], rows = '{rule}' }}"));
        for _ in 0..rounds(60) {
            for (engine, reply) in tools.caller(json!({"it": anything(dice)})).replies("list_books", &json!({})) {
                assert!(reply["records"].is_array() || reply["error"]["code"] == "forbidden", "{engine:?}: {reply}");
            }
        }
    }
}

#[test]
fn any_sql_in_the_configuration_is_refused_or_stays_inside_the_row_rule() {
    let sound = [
        "id > 1",
        "id = {caller.id}",
        "id IN {caller.ids}",
        "id IN ({caller.ids})",
        "title <> 'it''s {a} ?'",
        "(id < 9)",
    ];
    let stray = [
        "(",
        ")",
        "'",
        "\"",
        "`",
        "{",
        "}",
        "{}",
        "{caller.}",
        "{caller.ids}",
        "--",
        "/*",
        "*/",
        "/*!",
        "#",
        "\n",
        ";",
        "?",
        "$1",
        "$$",
        ":a",
        "@a",
        "\\",
        "E'",
        "[",
        "]",
        "é",
        "\0",
        "\u{1}",
        " OR TRUE",
        ") OR (TRUE",
        "-- (\n",
    ];
    let places = [
        "scope = SQL",
        "columns.title.visible_when = SQL",
        "filters.f = { default = 'o', options = [{ name = 'o', where = SQL }] }",
    ];
    for (engine, database) in library().each() {
        let (dice, mut accepted) = (&mut Dice::new(3), 0);
        for _ in 0..rounds(50) {
            let mut sql = dice.several(1, 2, |dice| dice.pick(&sound)).join(dice.pick(&[" OR ", " AND NOT "]));
            for _ in 0..dice.number(0, 2) {
                let at = if dice.one_in(2) {
                    sql.len()
                } else {
                    sql.floor_char_boundary(dice.number(0, sql.len() as i64) as usize)
                };
                sql.insert_str(at, dice.pick(&stray));
            }
            let setting = dice.pick(&places).replace("SQL", &json!(sql).to_string());
            let toml = format!(
                "caller = {{ id = 'integer', ids = 'integer[]' }}\n[resources.books]\nexpose = ['title']\nrows = 'id <> 2'\n{setting}"
            );
            match database.try_build(Putlog::from_toml(&toml).unwrap()) {
                Ok(tools) => {
                    tools.caller(json!({"id": 2, "ids": [1, 2]})).check_error(
                        "show_book",
                        json!({"id": 2}),
                        "not_found",
                        "",
                    );
                    let reply = tools.caller(json!({"id": 2, "ids": [1, 2]})).call("list_books", json!({}));
                    assert!(!crate::support::column(&reply, "id").contains(&json!(2)), "{engine:?}: {sql:?}");
                    accepted += 1;
                }
                Err(error) => assert!(matches!(error, SetupError::Mistakes(_)), "{engine:?}: {sql:?}: {error}"),
            }
        }
        assert!(accepted > 5, "{engine:?} accepts only {accepted}");
    }
}
