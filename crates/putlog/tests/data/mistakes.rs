//! A mistake in the configuration stops the start, at its line and with the nearest valid name.

use putlog::{Putlog, SetupError};
use serde_json::json;

use crate::{library::library, support::Databases};

/// Each mistake's line, and its message with its hint.
#[track_caller]
fn mistakes(database: &Databases, toml: &str) -> Vec<(usize, String)> {
    let Err(SetupError::Mistakes(mistakes)) = Putlog::from_toml(toml).and_then(|putlog| database.try_build(putlog))
    else {
        panic!("no mistake is found in {toml}")
    };
    let told = |it: putlog::Mistake| {
        (it.location.map_or(0, |at| at.line), format!("{} {}", it.message, it.hint.unwrap_or_default()))
    };
    mistakes.into_iter().map(told).collect()
}

#[test]
fn each_kind_is_shown_at_its_line() {
    // Each is the fourth line of a file that is otherwise right.
    let cases = [
        ("labels = 'title'", "`label`"),
        ("table = 'boks'", "`books`"),
        ("label = ['titel']", "`title`"),
        ("hide = ['prise']", "`price`"),
        ("tools = ['lists']", "`list`"),
        ("columns.isnb.roles = ['admin']", "`isbn`"),
        ("columns.writer.belongs_to = 'author'", "author"),
        ("columns.double.sql = 'price * 2'", "`type`"),
        ("list.filter_columns = { price = ['betwen'] }", "`between`"),
        ("list.filter_columns = { in_print = ['between'] }", "in_print"),
        ("list.filters = ['cheap']", "cheap"),
        ("list.sort = ['-prize']", "`price`"),
        ("list.per_page = 500", "100"),
        ("list.name = 'show_book'", "show_book"),
        ("list.name = 'list books'", "list books"),
        ("scope = 'prise > 1'", "`price`"),
        ("scope = 'price > '", "refuses"),
        ("scope = '1 = 1) OR (1 = 1'", "`)`"),
        ("scope = '1 = 1; DELETE FROM books'", "`;`"),
        ("rows = 'author_id = {caller.id}'", "[caller]"),
        ("rows_via = 'publisher'", "publisher"),
        ("filters.f = { default = 'b', options = [{ name = 'a' }] }", "`b`"),
        ("filters.f = { default = 'a', options = [{ name = 'a', roles = ['admin'] }] }", "roles"),
        ("views.v.columns = ['titles']", "`title`"),
        ("description = 'unclosed", ""),
    ];
    for (engine, database) in library().each() {
        for (line, words) in cases {
            let found = mistakes(&database, &format!("# Books\n[resources.books]\nexpose = 'all'\n{line}\n"));
            assert!(matches!(&found[..], [(4, text)] if text.contains(words)), "{engine:?}: {line}: {found:?}");
        }
    }
}

#[test]
fn what_is_forgotten_or_said_twice_is_a_mistake_too() {
    let cases = [
        ("[resources.books]", 1, "expose"),
        (
            "[resources.books]\nexpose = 'all'\nrows = 'in_print'\n[resources.reviews]\nexpose = 'all'",
            4,
            "rows = \"all\"",
        ),
        ("[resources.books]\nexpose = 'all'\nfilters.limit.where = 'in_print'\nlist.filters = 'all'", 3, "limit"),
        // A fragment is checked alone, so a name of the query around it does not count.
        ("[resources.books]\nexpose = 'all'\n[resources.reviews]\ntools = []\nscope = 'price > 1'", 5, "price"),
    ];
    for (engine, database) in library().each() {
        for (toml, line, words) in cases {
            let found = mistakes(&database, toml);
            assert!(
                matches!(&found[..], [(at, text)] if *at == line && text.contains(words)),
                "{engine:?}: {toml}: {found:?}"
            );
        }
    }
}

#[test]
fn all_are_reported_at_once_whatever_wrote_the_file() {
    let toml = "[resources.books]\nexpose = [\n  'title',\n  'prise',\n]\nlable = 'title'\n\n[resources.tagz]\nexpose = 'all'\n";
    for (_, database) in library().each() {
        let found = mistakes(&database, toml);
        assert_eq!(found.iter().map(|(line, _)| *line).collect::<Vec<_>>(), [4, 6, 8], "{found:?}");
        assert_eq!(mistakes(&database, &format!("\u{feff}{}", toml.replace('\n', "\r\n"))), found);
    }
}

#[test]
fn a_file_as_people_type_it_means_what_a_clean_one_does() {
    let databases = Databases::new(
        r#"CREATE TABLE "InvoiceLine" ("Id" INTEGER PRIMARY KEY, "UnitPrice" DECIMAL(6, 2), note VARCHAR(9));
        INSERT INTO "InvoiceLine" VALUES (1, 2.5, 'a'), (2, 9, 'b'), (3, 1, NULL)"#,
    );
    let clean = "[resources.invoice_lines]\nexpose = ['unit_price']\nroles = ['clerk']\ntools = ['list']\nscope = 'note IS NOT NULL'
        list = { sort = ['-unit_price'], filter_columns = { unit_price = ['between'] } }";
    let typed = "\u{feff}[resources.InvoiceLine]\r\nexpose = 'UnitPrice'\r\nroles = 'clerk'\r\ntools = 'list'\r
        scope = '''\r\n  note IS NOT NULL -- drafts have none\r\n'''\r
        list = { sort = '-UnitPrice', filter_columns = { UnitPrice = 'range' } }\r\n";
    let [clean, typed] = [clean, typed].map(|toml| databases.serve(toml).caller(json!({"roles": ["clerk"]})));
    assert_eq!(typed.list(), clean.list());
    typed.check_rows(
        "list_invoice_lines",
        json!({}),
        json!([{"id": 2, "unit_price": "9.00"}, {"id": 1, "unit_price": "2.50"}]),
    );
}

#[test]
fn a_named_placeholder_never_takes_another_value() {
    let database = library().only(&[crate::support::Engine::Sqlite]);
    let toml = |sql: &str| format!("caller.id = 'integer'\n[resources.books]\nexpose = 'all'\nrows = \"{sql}\"");
    for placeholder in [":floor", "@floor", "$floor"] {
        let found = mistakes(&database, &toml(&format!("price > {placeholder} AND id >= {{caller.id}}")));
        assert!(matches!(&found[..], [(4, only)] if only.contains("`{caller.NAME}`")), "{found:?}");
    }
    let pasted = database.serve(&toml("id\u{a0}=\u{a0}{caller.id} AND title <> ':a'"));
    pasted.caller(json!({"id": 1})).check_ids("list_books", json!({}), &[1]);
}
