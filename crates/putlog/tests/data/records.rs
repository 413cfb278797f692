//! Which members a record has, in a list and in a show.

use putlog::data::{Presenter, ShowTool};
use serde_json::{Value, json};

use crate::{library::library, support::config};

#[test]
fn each_tool_has_its_own_columns_after_the_key_and_under_the_columns_rules() {
    let tools = library().serve(
        "[resources.books]
        list.columns = ['price', 'title']
        show.columns = ['isbn', 'id', 'price']
        columns = { price.roles = ['admin'], isbn.visible_when = 'in_print' }",
    );
    let admin = tools.caller(json!({"roles": ["admin"]}));
    admin.check_rows("list_books", json!({"limit": 1}), json!([{"id": 1, "price": "19.90", "title": "Salt Roads"}]));
    admin.check_rows("show_book", json!({"id": 1}), json!({"id": 1, "isbn": "A-1", "price": "19.90"}));
    tools.check_rows("list_books", json!({"limit": 1}), json!([{"id": 1, "title": "Salt Roads"}]));
    tools.check_rows("show_book", json!({"id": 2}), json!({"id": 2}));
}

#[test]
fn a_computed_or_presented_null_stays_in_the_record() {
    let putlog =
        config("resources.books = { expose = ['code'], columns.code = { sql = 'lower(isbn)', type = 'string' } }");
    let blurb = Presenter::column("blurb", ["id"], |_, _| Some(Value::Null));
    let tools = library().build(putlog.amend("books", |books| books.show(ShowTool::new().presenter(blurb))));
    tools.check_rows("show_book", json!({"id": 4}), json!({"id": 4, "code": null, "blurb": null}));
}

#[test]
fn associations_read_the_same_in_a_list_and_a_show_when_they_are_empty_too() {
    let tools = library().serve(
        "resources.authors.tools = []
        resources.tags.tools = []
        [resources.books]
        list.columns = ['author', 'tags']
        show.columns = ['author', 'tags']
        columns.tags.associated_limit = 'unlimited'",
    );
    let tagged = json!({
        "id": 1, "author": {"id": 1, "label": "Mira Voss"}, "tags": [{"id": 1, "label": "travel"}, {"id": 2, "label": "craft"}],
    });
    for record in [tagged, json!({"id": 4, "author": null, "tags": []})] {
        tools.check_rows("list_books", json!({"limit": 1, "page": record["id"]}), json!([record]));
        tools.check_rows("show_book", json!({"id": record["id"]}), record);
    }
}
