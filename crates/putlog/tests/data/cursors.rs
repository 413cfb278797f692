//! Cursors over values that are hard to mark a place by.

use serde_json::{Value, json};

use crate::support::{Databases, Engine, Tools, column};

/// Checks that, by each column and in both directions, a walk by cursor gives what one large page gives.
fn check_walks(tools: &Tools, sorts: &str) {
    for (engine, tools) in tools.each() {
        for (sort, direction) in sorts.split(' ').flat_map(|sort| [(sort, "asc"), (sort, "desc")]) {
            let mut arguments = json!({"sort": sort, "sort_direction": direction, "columns": ["id"], "limit": 100});
            let (whole, mut walked) = (column(&tools.call("list_samples", arguments.clone()), "id"), Vec::new());
            arguments["limit"] = json!(1);
            while walked.len() <= whole.len() {
                let mut reply = tools.call("list_samples", arguments.clone());
                walked.extend(column(&reply, "id"));
                arguments["cursor"] = reply["next_cursor"].take();
                if arguments["cursor"] == Value::Null {
                    break;
                }
            }
            assert!(whole.len() > 3);
            assert_eq!(walked, whole, "{engine:?}: by {sort} {direction}");
        }
    }
}

#[test]
fn long_text_collations_floats_and_codes_keep_their_place() {
    let long = "x".repeat(600);
    let databases = Databases::new(&format!(
        "CREATE TABLE samples (id VARCHAR(9) PRIMARY KEY, word VARCHAR(9), body TEXT, ratio FLOAT, exact DOUBLE PRECISION,
            huge BIGINT, opens TIME, state INTEGER);
        INSERT INTO samples VALUES ('a', 'oak', '{long}b', 0.1, 0.1, 9007199254740993, '09:30:00', 1),
            ('B', 'OAK', '{long}a', 0.1, 0.30000000000000004, 9007199254740992, '23:59:59', 0),
            ('c', 'oak ', '{long}b', 1.2345678, 0.3, 9223372036854775807, NULL, 7),
            ('D', 'öak', 'y', 1.2345679, -1e300, NULL, '09:30:00', 1),
            ('é', '', '', NULL, 0.3, -9223372036854775807, '00:00:00', NULL),
            ('f', NULL, NULL, 1.2345678, NULL, 9007199254740993, '09:30:01', 0)"
    ));
    let tools =
        databases.serve("resources.samples = { expose = 'all', columns.state.enum = { open = 1, closed = 0 } }");
    check_walks(&tools, "id word body ratio exact huge opens state");
}

#[test]
fn sqlite_keeps_its_place_among_values_of_any_class() {
    let databases = Databases::on(
        &[Engine::Sqlite],
        "CREATE TABLE samples (id INTEGER PRIMARY KEY, word TEXT COLLATE NOCASE, masked TEXT COLLATE NOCASE, amount INTEGER,
            price DECIMAL(6, 2), at DATETIME, day DATE, paid BOOLEAN);
        INSERT INTO samples VALUES (1, 'b', 'b', 'n/a', 0.1 + 0.2, 'soon', '2026-03-01 10:00', 't'),
            (2, 'A', 'A', 2.5, 0.3, 1772357400, '2026-03-01', 1), (3, 'B', 'B', 2, 'free', '2026-03-01 09:30', 'never', 'f'),
            (4, 'a', 'a', X'00', 0.301, 2461100.9, '', 0), (5, CAST(X'ff' AS TEXT), 'C', NULL, 7, '', NULL, 2)",
    );
    let tools = databases.serve("resources.samples = { expose = 'all', columns.masked.visible_when = 'id <> 2' }");
    check_walks(&tools, "word masked amount price at day paid");
}

#[test]
fn postgres_keeps_its_place_among_infinities() {
    let databases = Databases::on(
        &[Engine::Postgres],
        "CREATE TYPE mood AS ENUM ('low', 'high');
        CREATE TABLE samples (id UUID PRIMARY KEY DEFAULT gen_random_uuid(), mood mood, at TIMESTAMPTZ, day DATE, ratio REAL,
            amount NUMERIC, fee MONEY);
        INSERT INTO samples (mood, at, day, ratio, amount, fee) VALUES ('high', 'infinity', '0044-03-15 BC', 'NaN', 'NaN', 1),
            ('low', '-infinity', 'infinity', 'Infinity', 1.10, -2), ('high', '2026-03-01 09:30:00.000001+02', '12026-01-01', 0.1, 1.1, 1),
            (NULL, '0044-03-15 12:00+00 BC', '2026-03-01', 0.1, '-Infinity', NULL), ('low', NULL, NULL, 'NaN', 1e40, 1000.5)",
    );
    check_walks(&databases.serve_everything(), "id mood at day ratio amount fee");
}
