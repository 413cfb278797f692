//! What conditions, sums and orders mean through associations and enums.

use serde_json::{Value, json};

use crate::support::{Databases, Engine, Tools};

fn market() -> Tools {
    Databases::new(
        "CREATE TABLE sellers (id INTEGER PRIMARY KEY, quota INTEGER);
        CREATE TABLE sales (id INTEGER PRIMARY KEY, seller_id INTEGER, sold_on DATE, town VARCHAR(9), stars INTEGER);
        CREATE TABLE badges (id INTEGER PRIMARY KEY, seller_id INTEGER UNIQUE);
        INSERT INTO sellers VALUES (1, 10), (2, 20), (3, 30), (4, 40);
        INSERT INTO badges VALUES (1, 2), (2, 3);
        INSERT INTO sales VALUES (1, 1, '2023-05-01', 'Porto', 5), (2, 1, '2025-05-01', 'Ghent', NULL),
            (3, 2, '2024-05-01', 'Porto', NULL), (4, 4, '2024-02-01', 'Porto', 1), (5, 4, '2024-03-01', 'Ghent', 2)",
    )
    .serve_everything()
}

fn all(conditions: &[(&str, &str, &str)]) -> Value {
    let condition = |(column, op, value): &(&str, &str, &str)| json!({"column": column, "op": op, "value": value});
    json!({"where": conditions.iter().map(condition).collect::<Vec<_>>()})
}

#[test]
fn positive_conditions_hold_for_one_record_of_a_collection() {
    let (tools, in_2024) =
        (market(), [("sales.sold_on", "at_least", "2024-01-01"), ("sales.sold_on", "at_most", "2024-12-31")]);
    let both_towns = [("sales.town", "equal", "Porto"), ("sales.town", "in", "Ghent")];
    tools.check_ids("list_sellers", all(&in_2024), &[2, 4]);
    tools.check_ids("list_sellers", all(&both_towns), &[1, 4]);
    tools.check_ids("list_sellers", all(&[in_2024, both_towns].concat()), &[4]);
    tools.check_ids("list_sellers", all(&[("sales.town", "equal", "Ghent"), ("sales.stars", "not_null", "")]), &[4]);
    tools.check_ids(
        "list_sellers",
        all(&[("sales.town", "equal", "Porto"), ("sales.town", "not_equal", "Ghent")]),
        &[2],
    );
    tools.check_ids(
        "list_badges",
        all(&[("seller.sales.town", "equal", "Porto"), ("seller.sales.stars", "at_least", "1")]),
        &[],
    );
}

#[test]
fn through_a_collection_null_means_that_no_record_has_a_value() {
    market().check_ids("list_sellers", all(&[("sales.stars", "not_null", "")]), &[1, 4]);
    market().check_ids("list_sellers", all(&[("sales.stars", "null", "")]), &[2, 3]);
}

#[test]
fn a_parents_value_is_not_added_once_for_each_child() {
    let (tools, measure) = (market(), |resource, measure| json!({"resource": resource, "measures": [measure]}));
    for name in ["sum:seller.quota", "avg:seller.quota"] {
        tools.check_error("aggregate_records", measure("sales", name), "invalid_argument", "aggregate `sellers`");
    }
    tools.check_rows("aggregate_records", measure("sales", "max:seller.quota"), json!([{"max:seller.quota": 40}]));
    tools.check_rows("aggregate_records", measure("badges", "sum:seller.quota"), json!([{"sum:seller.quota": 50}]));
}

#[test]
fn a_declared_enum_sorts_in_its_declared_order() {
    let tools = Databases::new(
        "CREATE TABLE jobs (id INTEGER PRIMARY KEY, size VARCHAR(9), rush INTEGER);
        INSERT INTO jobs VALUES (1, 'm', 3), (2, 's', 1), (3, 'xl', 2), (4, 'l', NULL)",
    )
    .serve(
        "[resources.jobs]\nexpose = 'all'\ntools = ['list', 'aggregate']
        columns.size.enum = { small = 's', medium = 'm', large = 'l', huge = 'xl' }
        columns.rush.enum = { later = 3, soon = 2, now = 1 }",
    );
    tools.check_ids("list_jobs", json!({"sort": "rush"}), &[1, 3, 2, 4]);
    let first = tools.call("list_jobs", json!({"sort": "size", "limit": 1}));
    tools.check_ids("list_jobs", json!({"sort": "size", "cursor": first["next_cursor"]}), &[1, 4, 3]);
    let sizes = |reply: Value| reply["groups"].as_array().unwrap().iter().map(|group| group["size"].clone()).collect();
    let by_size = json!({"resource": "jobs", "group_by": ["size"]});
    tools.check_part("aggregate_records", by_size, json!(["small", "medium", "large", "huge"]), sizes);
}

#[test]
fn texts_that_share_a_long_start_are_different_groups() {
    let start = "x".repeat(9_000);
    let sql = format!(
        "CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT); INSERT INTO notes VALUES (1, '{start}a'), (2, '{start}b'), (3, '{start}a')"
    );
    let by_body = json!({"resource": "notes", "group_by": ["body"], "measures": ["distinct:id"]});
    Databases::new(&sql)
        .serve_everything()
        .check_part("aggregate_records", by_body, json!(2), |reply| reply["total_count"].clone());
}

#[test]
fn show_says_when_it_leaves_out_a_costly_collection() {
    let replies: Vec<String> = (1..=10_100).map(|id| format!("({id}, {})", id.min(2))).collect();
    let databases = Databases::new(&format!(
        "CREATE TABLE posts (id INTEGER PRIMARY KEY); CREATE TABLE replies (id INTEGER PRIMARY KEY, post_id INTEGER);
        INSERT INTO posts VALUES (1), (2); INSERT INTO replies VALUES {}",
        replies.join(", ")
    ));
    databases.only(&[Engine::Postgres]).run("ANALYZE");
    databases.only(Engine::MYSQL_FAMILY).run("ANALYZE TABLE replies");
    let note = "`replies` is left out, since it is slow to read. To get it, name it in `columns`.";
    databases.serve_everything().check("show_post", json!({"id": 1}), json!({"record": {"id": 1}, "notes": [note]}));

    // A file that names it gets it. So does one whose rules hide rows, which the table's size would tell of.
    let whole = json!({"record": {"id": 1, "replies": {"records": [{"id": 1, "label": "Reply 1"}], "count": 1}}});
    let named = "resources.posts.expose = ['replies']\nresources.replies.expose = 'all'";
    let ruled = "defaults.expose = 'all'\nresources.posts.rows = 'id = 1'\nresources.replies.rows_via = 'post'";
    for toml in [named, ruled] {
        databases.serve(toml).check("show_post", json!({"id": 1}), whole.clone());
    }
}

#[test]
fn a_record_too_wide_for_the_engine_says_what_to_do() {
    let columns: String = (0..1_000).map(|number| format!(", c{number} TEXT")).collect();
    let sql =
        format!("CREATE TABLE surveys (id INTEGER PRIMARY KEY{columns}); INSERT INTO surveys (id, c7) VALUES (1, 'a')");
    let tools = Databases::on(&[Engine::Sqlite, Engine::Postgres], &sql).serve_everything();
    tools.check_error("show_survey", json!({"id": 1}), "invalid_argument", "`columns`");
    tools.check_rows("show_survey", json!({"id": 1, "columns": ["c7"]}), json!({"id": 1, "c7": "a"}));
}

#[test]
fn a_thousand_days_are_found_as_one_is() {
    let tools = Databases::new(
        "CREATE TABLE events (id INTEGER PRIMARY KEY, at {timestamp});
        INSERT INTO events VALUES (1, '2020-01-01 23:59:59'), (2, '2020-01-02 00:00:00'), (3, '2025-06-21 12:00:00'), (4, NULL)",
    )
    .serve_everything();
    let days = jiff::civil::date(2020, 1, 1).series(jiff::Span::new().days(2)).take(1_000).map(|day| day.to_string());
    let days: Vec<String> = days.collect();
    tools.check_ids("list_events", json!({"where": [{"column": "at", "op": "in", "values": days}]}), &[1, 3]);
    tools.check_ids("list_events", json!({"where": [{"column": "at", "op": "not_in", "values": days}]}), &[2, 4]);
}
