//! What only Rust can say: predicates, async row rules, presenters and stores of views.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use putlog::{
    Access, Caller, Code, Error, Putlog,
    data::{
        Column, ListTool, Operator, Presenter, Resource, RowRule, Rows, SavedView, SavedViews, ShowTool, Type,
        ViewStore,
    },
};
use serde_json::{Value, json};

use crate::{library::library, support::config};

#[test]
fn the_builder_and_toml_make_the_same_tools() {
    let databases = library();
    let books = Resource::new()
        .expose(["title", "state"])
        .rows("author_id = {caller.id}")
        .column("state", Column::new().code("draft", 0).code("issued", 1))
        .list(
            ListTool::new().name("find_books").title("Books").filter_column("state", [Operator::In]).sort(["-title"]),
        );
    let built = databases.build(Putlog::new().attribute("id", Type::Integer).resource("books", books));
    let read = databases.serve(
        "caller.id = 'integer'
        [resources.books]
        expose = ['title', 'state']
        rows = 'author_id = {caller.id}'
        columns.state.enum = { draft = 0, issued = 1 }
        list = { name = 'find_books', title = 'Books', filter_columns.state = ['in'], sort = ['-title'] }",
    );
    assert_eq!(built.list(), read.list());
    for tools in [built, read] {
        let issued = json!([{"id": 2, "title": "Night in Zürich", "state": "issued"}]);
        tools.caller(json!({"id": 1})).check_rows("find_books", json!({"state_in": ["issued"]}), issued);
    }
}

#[test]
fn a_predicate_takes_the_place_of_roles() {
    let paying = Access::when(|caller| caller.get("plan").is_some_and(|plan| plan == "pro"));
    let putlog = config("resources.books.expose = ['price']").amend("books", |books| {
        books.column("price", Column::new().roles(paying.clone())).show(ShowTool::new().roles(paying))
    });
    let tools = library().build(putlog);
    assert_eq!(tools.names(), ["list_books"]);
    tools.check_rows("list_books", json!({"limit": 1}), json!([{"id": 1}]));
    tools.caller(json!({"plan": "pro"})).check_rows("show_book", json!({"id": 1}), json!({"id": 1, "price": "19.90"}));
}

#[test]
fn predicates_and_row_functions_are_asked_again_in_each_call() {
    let is_open = Arc::new(AtomicBool::new(true));
    let (for_predicate, for_rule) = (is_open.clone(), is_open.clone());
    let predicate = Access::when(move |_| for_predicate.load(Ordering::Relaxed));
    let rule = Rows::from_fn(move |_| {
        let sql = if for_rule.load(Ordering::Relaxed) { "1 = 1" } else { "1 = 0" };
        async move { Ok(RowRule::new(sql)) }
    });
    let putlog = config(
        "resources.reviews = { expose = ['book'], rows = 'all' }\nresources.books = { expose = 'all', rows = 'all' }",
    );
    let by_predicate = putlog.clone().amend("books", |books| books.roles(predicate));
    for putlog in [by_predicate, putlog.amend("books", |books| books.rows(rule))] {
        let tools = library().build(putlog);
        for state in [true, false, true] {
            is_open.store(state, Ordering::Relaxed);
            assert_eq!(tools.call("show_review", json!({"id": 1}))["record"]["book"]["label"].is_string(), state);
        }
    }
}

#[test]
fn an_async_row_rule_guards_every_path() {
    let rule = Rows::from_fn(|caller| async move {
        tokio::task::yield_now().await;
        let shelf = caller.get("shelf").cloned().ok_or(Error::new(Code::Forbidden, "You have no shelf."))?;
        Ok(RowRule::new("id IN {shelf}").bind("shelf", Type::IntegerList, shelf))
    });
    let putlog = config(
        "defaults.expose = 'all'
        [resources]
        reviews.rows_via = 'book'
        notes.rows = 'all'
        tags.rows = 'all'",
    );
    let tools = library().build(putlog.resource("books", Resource::new().rows(rule)));
    let reader = tools.caller(json!({"shelf": [2, 3]}));
    reader.check_ids("list_books", json!({}), &[2, 3]);
    reader.check_ids("list_reviews", json!({}), &[5]);
    reader.check_ids("list_tags", json!({"where": [{"column": "books", "op": "not_null"}]}), &[2]);
    let note = json!({"id": 1, "subject": {"id": 1, "label": null, "model": "Book"}, "body": "reprint"});
    reader.check_rows("show_note", json!({"id": 1}), note);
    tools.check_error("list_reviews", json!({}), "forbidden", "You have no shelf.");
    tools.check_ids("list_tags", json!({}), &[1, 2, 3]);
}

#[test]
fn presenters_shape_only_what_passed_authorization() {
    let tag = Presenter::column("tag", ["isbn", "price"], |record, call| {
        Some(json!([call.tool, call.arguments["limit"], call.caller.id(), record.get("isbn"), record.get("price")]))
    });
    let loud = Presenter::column("title", ["title"], |record, _| Some(record["title"].as_str()?.to_uppercase().into()));
    let omitted = Presenter::column("in_print", ["in_print"], |_, _| None);
    let names = Presenter::records(["isbn", "price"], |record, _| {
        [("names".to_owned(), record.keys().cloned().collect::<Value>())].into_iter().collect()
    });
    let putlog = config(
        "[resources.books]
        expose = ['title', 'in_print']
        columns.price.roles = ['admin']
        columns.isbn.visible_when = 'id = 1'",
    );
    let tools = library().build(putlog.amend("books", |books| {
        books
            .list(ListTool::new().presenter(tag).presenter(loud).presenter(omitted))
            .show(ShowTool::new().presenter(names))
    }));
    let records = json!([
        {"id": 1, "title": "SALT ROADS", "tag": ["list_books", 2, 7, "A-1", null]},
        {"id": 2, "title": "NIGHT IN ZÜRICH", "tag": ["list_books", 2, 7, null, null]},
    ]);
    tools.caller(json!({"id": 7})).check_rows("list_books", json!({"limit": 2}), records);
    tools.check_rows("show_book", json!({"id": 1}), json!({"names": ["id", "title", "in_print", "isbn"]}));
    let admin = tools.caller(json!({"roles": ["admin"]}));
    admin.check_rows("show_book", json!({"id": 2}), json!({"names": ["id", "title", "in_print", "price"]}));
}

struct Favourites;

impl ViewStore for Favourites {
    async fn views(&self, caller: &Caller) -> Result<Vec<SavedView>, Error> {
        let id = caller.id().ok_or(Error::new(Code::Unavailable, "The store is down."))?;
        let columns = vec!["isbn".into(), "price".into()];
        Ok(vec![SavedView { name: format!("Shelf {id}"), columns, sort: vec!["-price".into()] }])
    }
}

#[test]
fn saved_views_can_come_from_a_store() {
    let books = Resource::new().expose(["title", "price"]).saved_views(SavedViews::store(Favourites));
    let tools = library().build(config("").resource("books", books));
    let reader = tools.caller(json!({"id": 7}));
    reader.check(
        "list_books_views",
        json!({}),
        json!({"views": [{"label": "Shelf 7", "value": "Shelf 7", "source": "saved"}]}),
    );
    reader.check_rows("list_books", json!({"list_view": "Shelf 7", "limit": 1}), json!([{"id": 2, "price": "250.00"}]));
    tools.check_error("list_books_views", json!({}), "unavailable", "The store is down.");
    tools.check_ids("list_books", json!({"limit": 1}), &[1]);
}
