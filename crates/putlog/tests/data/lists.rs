//! Pages, order, search and views.

use serde_json::json;

use crate::{library::library, support::Databases};

#[test]
fn a_table_needs_no_configuration() {
    let tools = library().serve_everything();
    let salt_roads = json!({
        "id": 1, "title": "Salt Roads", "author": {"id": 1, "label": "Mira Voss"},
        "editor": {"id": 2, "label": "Anton Berg"}, "state": 0, "price": "19.90", "in_print": true,
        "published_on": "2020-03-01", "added_at": "2026-03-01T09:30:00", "isbn": "A-1",
        "cover": {"id": 7, "label": "Cover 7"},
    });
    let page = json!({"records": [salt_roads], "page": 1, "total_count": 5, "total_pages": 5, "next_cursor": "..."});
    tools.check("list_books", json!({"limit": 1}), page);
    tools.check(
        "list_books",
        json!({"page": 9}),
        json!({"records": [], "page": 9, "total_count": 5, "total_pages": 1}),
    );
    let nothing = json!({"records": [], "page": 1, "total_count": 0, "total_pages": 0, "filtered_by": ["author_id"]});
    tools.check("list_books", json!({"author_id": 4}), nothing);
    tools.check_rows("list_books", json!({"columns": ["price"], "limit": 1}), json!([{"id": 1, "price": "19.90"}]));
}

#[test]
fn names_are_snake_case_whatever_the_tables_are_called() {
    let databases = Databases::new(
        r#"CREATE TABLE "Person" ("PersonId" INTEGER PRIMARY KEY, "Full Name" VARCHAR(20), "ReportsTo" INTEGER,
            FOREIGN KEY ("ReportsTo") REFERENCES "Person" ("PersonId"));
        CREATE TABLE "InvoiceLine" ("Id" INTEGER PRIMARY KEY, "UnitPrice" DECIMAL(6, 2), "order" INTEGER, "Größe""x" INTEGER);
        CREATE TABLE logs (line VARCHAR(20));
        INSERT INTO "Person" VALUES (1, 'Ada', NULL), (2, 'Bo', 1);
        INSERT INTO "InvoiceLine" VALUES (4, 0.5, 1, 2);
        INSERT INTO logs VALUES ('b'), ('a')"#,
    );
    let tools = databases.serve_everything();
    let mut names = tools.names();
    names.sort();
    let expected = "aggregate_records describe_resources list_invoice_lines list_logs list_people query_records show_invoice_line show_person";
    assert_eq!(names.join(" "), expected);
    let line = json!({"id": 4, "unit_price": "0.50", "order": 1, "grosse_x": 2});
    tools.check_rows("show_invoice_line", json!({"id": 4}), line);
    let bo = json!({"person_id": 2, "reports_to": {"id": 1, "label": "Ada"}});
    tools.check_rows("show_person", json!({"id": 2, "columns": ["reports_to"]}), bo);
    tools.check_rows("list_logs", json!({}), json!([{"line": "a"}, {"line": "b"}]));
}

#[test]
fn search_finds_every_term_somewhere() {
    let tools = library().serve(
        "resources.books = { expose = ['title'], list.search = ['title', 'author', 'price'] }
        resources.authors = { expose = ['first_name', 'last_name'], list.search = false }",
    );
    let cases: [(&str, &[i64]); 9] = [
        ("salt roads", &[1, 4]),
        ("\"salt roads\"", &[1]),
        ("ROADS voss", &[1]),
        ("\"mira voss\"", &[1, 2]),
        ("ZÜRICH", &[2]),
        ("%", &[3]),
        ("_", &[]),
        ("19.9", &[1]),
        ("  ", &[1, 2, 3, 4, 5]),
    ];
    for (search, ids) in cases {
        tools.check_ids("list_books", json!({"search": search}), ids);
    }
    tools.check_error("list_books", json!({"search": "a ".repeat(17)}), "invalid_argument", "16");
    tools.check_error("list_authors", json!({"search": "a"}), "invalid_argument", "search");
}

#[test]
fn sort_beats_the_view_which_beats_the_lists_own_order() {
    let tools = library().serve(
        "[resources.books]
        expose = ['title', 'price']
        list = { sort = ['-in_print', 'price'], sortable = ['title', 'author'], per_page = 4 }
        views.dear = { columns = ['price'], sort = ['-price'] }
        [resources.authors]
        tools = []",
    );
    tools.check_ids("list_books", json!({}), &[3, 5, 1, 2]);
    tools.check_ids("list_books", json!({"sort_direction": "desc"}), &[5, 4, 3, 2]);
    tools.check_ids("list_books", json!({"list_view": "dear"}), &[2, 1, 5, 3]);
    tools.check_ids("list_books", json!({"sort": "author", "sort_direction": "desc", "limit": 5}), &[5, 2, 1, 3, 4]);
    let cheapest = json!([{"id": 3, "price": "0.10"}]);
    tools.check_rows("list_books", json!({"list_view": "dear", "sort": "title", "limit": 1}), cheapest);
    tools.check_error("list_books", json!({"sort": "price"}), "invalid_argument", "title");
    tools.check_error("list_books", json!({"list_view": "deer"}), "invalid_argument", "dear");
}

#[test]
fn saved_views_are_each_callers_own_and_are_cut_down() {
    let databases = library();
    databases.run(
        "CREATE TABLE shelves (owner INTEGER, name VARCHAR(20), fields VARCHAR(40), ordering VARCHAR(40));
        INSERT INTO shelves VALUES (1, 'Mine', 'price, isbn, title, gone', '-price,-id'), (1, 'brief', 'price', NULL),
            (2, 'Theirs', 'title', NULL)",
    );
    let tools = databases.serve(
        "caller.id = 'integer'
        [resources.books]
        expose = ['title', 'price']
        columns.price.roles = ['admin']
        views.brief = { columns = ['title'], description = 'Titles only.' }
        views.money = { columns = ['price'], roles = ['admin'] }
        saved_views.sql = 'SELECT name, fields AS columns, ordering AS sort FROM shelves WHERE owner = {caller.id}'",
    );
    let (reader, admin) = (tools.caller(json!({"id": 1})), tools.caller(json!({"id": 1, "roles": ["admin"]})));
    let views = json!({"views": [
        {"label": "brief", "value": "brief", "source": "configured", "description": "Titles only."},
        {"label": "Mine", "value": "Mine", "source": "saved"},
    ]});
    reader.check("list_books_views", json!({}), views);
    let first = |view: &str| json!({"list_view": view, "limit": 1});
    reader.check_rows("list_books", first("Mine"), json!([{"id": 5, "title": "Harbour"}]));
    admin.check_rows("list_books", first("Mine"), json!([{"id": 2, "price": "250.00", "title": "Night in Zürich"}]));
    admin.check_rows("list_books", first("brief"), json!([{"id": 1, "title": "Salt Roads"}]));
    reader.check_error("list_books", first("Theirs"), "invalid_argument", "list_view");
    reader.check_error("list_books", first("money"), "forbidden", "list_view");
}

#[test]
fn a_cursor_belongs_to_one_walk() {
    for (_, tools) in library().serve_everything().each() {
        let cursor = tools.call("list_books", json!({"limit": 2, "sort": "price"}))["next_cursor"].take();
        tools.check_ids("list_books", json!({"cursor": cursor, "sort": "price"}), &[1, 2, 4]);
        for mut other in [json!({}), json!({"sort": "price", "in_print": true}), json!({"sort": "price", "page": 2})] {
            other["cursor"] = cursor.clone();
            tools.check_error("list_books", other, "invalid_argument", "cursor");
        }
        tools.check_error("list_tags", json!({"cursor": cursor}), "invalid_argument", "cursor");
    }
}

#[test]
fn a_database_view_is_a_resource_with_the_key_that_it_is_given() {
    let databases = library();
    databases.run("CREATE VIEW priced AS SELECT id AS book, title, price FROM books WHERE price > 1");
    let tools =
        databases.serve("resources.offers = { table = 'priced', key = 'book', expose = 'all', scope = 'price < 99' }");
    let offer = json!({"book": 1, "title": "Salt Roads", "price": "19.90"});
    tools.check_rows("list_offers", json!({}), json!([offer]));
    tools.check_rows("show_offer", json!({"id": 1}), offer);
    tools.check_error("show_offer", json!({"id": 2}), "not_found", "");
}

#[test]
fn show_takes_the_id_or_one_lookup_column() {
    let tools = library().serve("resources.books = { expose = ['title'], show.lookup_columns = ['isbn'] }");
    tools.check("show_book", json!({"isbn": "E-5"}), json!({"record": {"id": 5, "title": "Harbour"}}));
    tools.check_error("show_book", json!({"isbn": "B-2"}), "ambiguous", "");
    tools.check_error("show_book", json!({"isbn": "Z-9"}), "not_found", "");
    tools.check_error("show_book", json!({"id": "99999999999999999999"}), "not_found", "");
    tools.check_error("show_book", json!({"id": 5, "isbn": "E-5"}), "invalid_argument", "exactly one");
    tools.check_error("show_book", json!({}), "invalid_argument", "exactly one");
}
