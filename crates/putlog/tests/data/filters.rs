//! Filter arguments, named filters, and how arguments are read.

use serde_json::{Value, json};

use crate::{library::library, support::Tools};

/// The arguments that a list has besides the ones that every list has.
fn filters(tools: &Tools, tool: &str) -> String {
    let usual = ["search", "sort", "sort_direction", "limit", "page", "cursor", "columns"];
    let mut own: Vec<String> =
        tools.arguments(tool).into_iter().filter(|name| !usual.contains(&name.as_str())).collect();
    own.sort();
    own.join(" ")
}

#[test]
fn filters_are_inferred_where_none_is_configured() {
    let tools = library().serve_everything();
    let inferred = "added_at_from added_at_to author_id editor_id in_print published_on_from published_on_to where";
    assert_eq!(filters(&tools, "list_books"), inferred);
    tools.check_ids("list_books", json!({"added_at_to": "2026-03-01"}), &[1, 2]);
    tools.check_ids("list_books", json!({"in_print": true, "published_on_from": "2020-03-01"}), &[1, 5]);
}

#[test]
fn column_sets_apply_unless_a_list_says_otherwise() {
    let tools = library().serve(
        "[defaults]
        expose = 'all'
        filter_column_sets = { foreign_keys = ['equal', 'in'], dates = 'range' }
        [resources]
        books.list.filter_columns = { editor_id = 'null' }
        notes = {}
        reviews.list.filter_column_sets = {}
        covers.list.filter_column_sets = { foreign_keys = 'not_equal' }",
    );
    assert_eq!(
        filters(&tools, "list_books"),
        "author_id author_id_in editor_id_null published_on_from published_on_to"
    );
    assert_eq!(filters(&tools, "list_notes"), "subject_id subject_id_in subject_type subject_type_in");
    assert_eq!(filters(&tools, "list_reviews"), "");
    assert_eq!(filters(&tools, "list_covers"), "book_id_not");
    tools.check_ids("list_notes", json!({"subject_id": 1, "subject_type": "Author"}), &[2]);
    tools.check_ids("list_books", json!({"author_id_in": []}), &[]);
}

#[test]
fn named_filters_have_complements_defaults_and_roles() {
    let tools = library().serve(
        "[resources.books]
        tools = ['list', 'show', 'aggregate']
        expose = ['title']
        list.filters = 'all'
        filters.cheap.where = 'price < 1 -- in euros'
        filters.dear = { where = 'price > 100 OR id = 1', roles = ['admin'] }
        [resources.books.filters.stock]
        default = 'held'
        options = [{ name = 'held', where = 'in_print' }, { name = 'any' }, { name = 'gone', where = 'NOT in_print', roles = ['admin'] }]
        [resources.held_books]
        table = 'books'
        expose = ['title']
        filters.stock = { default = 'held', options = [{ name = 'held', where = 'in_print' }, { name = 'any' }] }",
    );
    let admin = tools.caller(json!({"roles": ["admin"]}));
    tools.check_ids("list_books", json!({}), &[1, 3, 5]);
    tools.check_ids("list_books", json!({"cheap": true}), &[3, 5]);
    tools.check_ids("list_books", json!({"cheap": false, "stock": "ANY"}), &[1, 2, 4]);
    admin.check_ids("list_books", json!({"dear": true, "stock": "gone"}), &[2]);
    tools.check_ids("list_held_books", json!({}), &[1, 3, 5]);
    tools.check_rows("show_book", json!({"id": 4}), json!({"id": 4, "title": "Roads of Salt"}));

    let filtered_by = |mut reply: Value| reply["filtered_by"].take();
    tools.check_part(
        "list_books",
        json!({"search": "a", "cheap": false}),
        json!(["cheap", "search", "stock=held"]),
        filtered_by,
    );
    tools.check_part("list_held_books", json!({}), Value::Null, filtered_by);

    assert_eq!(
        [filters(&tools, "list_books"), filters(&admin, "list_books")],
        ["cheap stock where", "cheap dear stock where"]
    );
    assert_eq!(tools.definition("list_books")["inputSchema"]["properties"]["stock"]["enum"], json!(["held", "any"]));
    tools.check_error("list_books", json!({"dear": true}), "forbidden", "dear");
    tools.check_error("list_books", json!({"stock": "gone"}), "forbidden", "held, any");
    tools.check_error("list_held_books", json!({"stock": "any"}), "invalid_argument", "stock");

    let counted = |filters: Value| json!({"resource": "books", "filters": filters});
    tools.check_rows("aggregate_records", counted(json!([])), json!([{"count": 3}]));
    let chosen = json!([{"name": "stock", "option": "any"}, {"name": "cheap", "option": "false"}]);
    tools.check_rows("aggregate_records", counted(chosen), json!([{"count": 3}]));
    tools.check_error("aggregate_records", counted(json!([{"name": "dear"}])), "forbidden", "dear");
}

#[test]
fn a_computed_column_filters_sorts_and_searches_like_any_other() {
    let tools = library().serve(
        "[resources.books]
        expose = ['doubled', 'shout']
        columns.doubled = { sql = 'price * 2', type = 'decimal' }
        columns.shout = { sql = 'lower(isbn)', type = 'string' }
        list.filter_columns = { doubled = 'between' }",
    );
    tools.check_ids("list_books", json!({"doubled_to": "100.00"}), &[1, 3, 5]);
    tools.check_ids("list_books", json!({"sort": "doubled", "sort_direction": "desc"}), &[2, 1, 5, 3, 4]);
    tools.check_rows("list_books", json!({"search": "E-", "columns": "shout"}), json!([{"id": 5, "shout": "e-5"}]));
}

#[test]
fn stored_codes_are_known_by_name_only() {
    let tools = library().serve(
        "[resources.books]
        tools = ['list', 'aggregate']
        expose = ['state']
        columns.state.enum = { draft = 0, issued = 1, withdrawn = 2 }",
    );
    let states = json!(["draft", "issued", "withdrawn"]);
    assert_eq!(tools.definition("list_books")["inputSchema"]["properties"]["state"]["enum"], states);
    tools.check_rows("list_books", json!({"state": "Issued"}), json!([{"id": 2, "state": "issued"}]));
    tools.check_ids(
        "list_books",
        json!({"where": [{"column": "state", "op": "not_in", "values": ["draft"]}]}),
        &[2, 4, 5],
    );
    tools.check_error("list_books", json!({"state": 1}), "invalid_argument", "issued");
    let groups = json!([
        {"state": "draft", "count": 2}, {"state": "issued", "count": 1}, {"state": "withdrawn", "count": 1},
        {"state": null, "count": 1},
    ]);
    tools.check_rows("aggregate_records", json!({"resource": "books", "group_by": ["state"]}), groups);
}

#[test]
fn spelling_is_lenient_and_meaning_is_strict() {
    let tools = library().serve(
        "[resources.books]
        expose = ['title']
        list.filter_columns = { id = ['equal', 'in'], isbn = 'equal', in_print = 'equal', added_at = 'equal', price = 'equal' }",
    );
    let read: [(Value, &[i64]); 11] = [
        (json!({"id": "2"}), &[2]),
        (json!({"id": 2.0}), &[2]),
        (json!({"id": null, "in_print": "", "limit": "2"}), &[1, 2]),
        (json!({"isbn": ""}), &[]),
        (json!({"id_in": "[1,3]"}), &[1, 3]),
        (json!({"id_in": 3}), &[3]),
        (json!({"id": "9007199254740993"}), &[]),
        (json!({"in_print": "false"}), &[2]),
        (json!({"added_at": "2026-03-01 11:30:00+02:00"}), &[1]),
        (json!({"price": 19.9}), &[1]),
        (json!({"price": "19.904"}), &[]),
    ];
    for (arguments, ids) in read {
        tools.check_ids("list_books", arguments, ids);
    }
    let refused = [
        (json!({"id": 2.5}), "`id`"),
        (json!({"id": 9_007_199_254_740_993_i64}), "string"),
        (json!({"id": "2 OR 1=1"}), "`id`"),
        (json!({"id_in": vec![1; 1_001]}), "1000"),
        (json!({"in_print": "perhaps"}), "`in_print`"),
        (json!({"added_at": "2026-02-30"}), "`added_at`"),
        (json!({"limit": 101}), "100"),
        (json!({"limit": 0}), "`limit`"),
        (json!({"page": 0}), "`page`"),
        (json!({"isnb": "A-1"}), "`isbn`"),
        (json!({"columns": ["isbn"]}), "`isbn`"),
        (json!({"where": []}), "`where`"),
    ];
    for (arguments, words) in refused {
        tools.check_error("list_books", arguments, "invalid_argument", words);
    }
}

#[test]
fn where_follows_associations_and_refuses_what_it_cannot_mean() {
    let tools = library().serve_everything();
    let only = |column: &str, op: &str, value: Value| json!({"where": [{"column": column, "op": op, "value": value}]});
    tools.check_ids("list_books", only("tags.name", "equal", json!("craft")), &[1, 3]);
    tools.check_ids("list_books", only("tags.name", "not_equal", json!("travel")), &[2, 3, 4, 5]);
    tools.check_ids("list_books", only("cover.colour", "starts_with", json!("BL")), &[1]);
    tools.check_ids("list_tags", only("books", "null", Value::Null), &[3]);
    tools.check_ids("list_readers", only("reviews.book.author.last_name", "contains", json!("vos")), &[1, 2]);
    let refused = [
        (only("title", "equal", Value::Null), "needs a value"),
        (only("author.last_nam", "null", Value::Null), "`last_name`"),
        (only("author.api_key", "null", Value::Null), "api_key"),
        (only("price", "contains", json!("1")), "contains"),
        (only("title", "like", json!("a")), "`op`"),
        (only("reviews.book.reviews.book.title", "null", Value::Null), "3 associations"),
        (json!({"where": vec![json!({"column": "id", "op": "null"}); 33]}), "32"),
    ];
    for (arguments, words) in refused {
        tools.check_error("list_books", arguments, "invalid_argument", words);
    }
}
