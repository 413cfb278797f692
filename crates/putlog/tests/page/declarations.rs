use axum::{
    Json, Router,
    extract::{Form, Path, Query},
    http::Method,
};
use putlog::{
    Putlog,
    action::{Action, Actions, Parameter},
    custom::Custom,
    page::Pages,
};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, Default, JsonSchema)]
struct Holds<T> {
    field: T,
}

fn tool() -> Action {
    Action::new("t", "A tool.")
}

#[track_caller]
fn check(pages: Pages, expected: &str) {
    let message = pages.mount(Router::<()>::new()).expect_err(expected).to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn a_bad_declaration_names_its_fix() {
    let get = |path, action| (Method::GET, path, action);
    let post = |action| (Method::POST, "/a", action);
    for ((method, path, action), expected) in [
        (get("/a", Action::new("two words", "A tool.")), "the name must be 1 to 128"),
        (get("/a", Action::new("t".repeat(129), "A tool.")), "the name must be 1 to 128"),
        (get("/a", Action::new("t", " \n")), "the description is blank"),
        (get("/a", tool().timeout_ms(0)), "`timeout_ms` must be at least 1"),
        (get("/files/{*rest}", tool()), "is a wildcard"),
        (get("a", tool()), "must start with `/`"),
        (get("//a", tool()), "must start with `/`"),
        (get("/a/:id", tool()), "a whole `{name}`"),
        (get("/a/../b", tool()), "the segment `..`"),
        (get("/a?b=1", tool()), "the segment `a?b=1`"),
        (get("/a", tool().json::<Holds<u8>>()), "use `query`"),
        (get("/a", tool().query::<Holds<Vec<u8>>>()), "only a JSON body"),
        (get("/a/{id}", tool().path::<(u8, u8)>()), "2 values for 1 segments"),
        (get("/a/{id}", tool().path::<Holds<u8>>()), "no segment `{field}`"),
        (get("/a/{field}", tool().query::<Holds<u8>>()), "two parameters are named `field`"),
        (get("/a", tool().parameter(Parameter::integer("n").one_of(["1"]))), "must list values of type integer"),
        (get("/a", tool().parameter(Parameter::string("a b"))), "the name `a b` must be"),
        (post(tool().read_only_hint(true)), "a POST can't be read-only"),
        (post(tool().json::<Holds<Holds<u8>>>()), "`field` is nested"),
        (post(tool().json::<Holds<u8>>().form::<()>()), "one body"),
        ((Method::HEAD, "/a", tool()), "HEAD can't be a tool"),
    ] {
        check(Pages::new().actions(&Actions::<()>::new().declare(method, path, action)), expected);
    }
}

#[test]
fn a_declaration_cannot_drift_from_its_handler() {
    let on = |actions: Actions| Pages::new().actions(&actions);
    let json = async |Json(body): Json<Holds<u8>>| body.field.to_string();
    check(on(Actions::new().post("/a", json, tool().json::<Holds<i8>>())), "does not extract");
    check(on(Actions::new().post("/a", json, tool())), "add `.json::<TheirType>()`");
    check(on(Actions::new().post("/a", json, tool().form::<Holds<u8>>())), "add `.json::<TheirType>()`");
    check(on(Actions::new().post("/a", async |_: Form<Holds<u8>>| (), tool())), "add `.form::<TheirType>()`");
    check(on(Actions::new().get("/a", async |_: Query<Holds<u8>>| (), tool())), "add `.query::<TheirType>()`");
    check(
        on(Actions::new().get("/a/{id}", async |_: Path<String>| (), tool().path::<i64>())),
        "does not extract `i64`",
    );
}

#[test]
fn a_path_that_axum_would_panic_on_is_reported_instead() {
    let actions = Actions::new().get("/a/:id", async || (), tool());
    assert!(Pages::new().actions(&actions).mount::<()>(actions.router()).is_err());
}

#[tokio::test]
async fn bad_settings_stop_the_start() {
    let registry = Putlog::new().with(Custom::new("t", "A tool.", |_, ()| async { Ok(()) })).build().await.unwrap();
    let one = Actions::<()>::new().declare(Method::GET, "/a", tool());
    let two = one.clone().declare(Method::GET, "/b", tool());
    check(Pages::new().actions(&two), "two tools are named `t`");
    check(Pages::new().actions(&one).tools(&registry, ["t"]), "two page tools are named `t`");
    check(Pages::new().tools(&registry, ["tt"]), "no tool is named `tt`");
    check(Pages::new().tools(&registry, ["t"]), "Add `.identify(...)`");
    check(Pages::new().actions(&Actions::<()>::new().declare(Method::GET, "/a", tool().roles("admin"))), "identify");
    check(Pages::new().csrf("token", "not a header"), "the name of a header");
    check(Pages::new().trust_origin("app.test"), "is no origin");

    let built = Putlog::new().with(two.dispatch(Router::new(), |_, request| async { Some(request) })).build().await;
    assert!(built.err().unwrap().to_string().contains("two tools are named `t`"));
}
