//! What a declaration tells the browser: hints, parameters, the timeout and the token.

use axum::{Router, http::Method, routing::get};
use putlog::{
    action::{Action, Actions, Parameter},
    page::{Page, Pages},
};
use serde_json::{Value, json};

use crate::support::send;

fn tool() -> Action {
    Action::new("t", "A tool.")
}

fn declared(method: Method, action: Action) -> Actions {
    Actions::new().declare(method, "/a", action)
}

/// The manifest of a page that selects `t`.
async fn manifest(pages: Pages, actions: Actions) -> Value {
    let routes = Router::new().route("/", get(async |page: Page| page.tools(["t"])));
    let html = send(&pages.actions(&actions).mount(routes).unwrap(), "GET /", &[], "").await.text;
    serde_json::from_str(html.split(['<', '>']).nth(2).unwrap()).unwrap()
}

async fn entry(actions: Actions) -> Value {
    manifest(Pages::new(), actions).await["tools"][0].take()
}

#[tokio::test]
async fn each_hint_is_as_declared_and_a_get_is_read_only_by_default() {
    for (method, action, [read_only, untrusted, consequential]) in [
        (Method::GET, tool(), [true, false, false]),
        (Method::GET, tool().read_only_hint(false), [false, false, false]),
        (Method::GET, tool().untrusted_content_hint(true), [true, true, false]),
        (Method::POST, tool().consequential_hint(true), [false, false, true]),
    ] {
        assert_eq!(
            entry(declared(method, action)).await["annotations"],
            json!({"readOnlyHint": read_only, "untrustedContentHint": untrusted, "consequentialHint": consequential})
        );
    }
}

#[tokio::test]
async fn each_type_of_parameter_can_be_required_described_and_limited_to_choices() {
    let action = tool()
        .parameter(Parameter::string("city").required().description("A city.").one_of(["Porto", "Ghent"]))
        .parameter(Parameter::integer("guests").description("Adults only."))
        .parameter(Parameter::number("rating").one_of([4.5, 5.0]))
        .parameter(Parameter::boolean("agreed").required().one_of([true]));
    let entry = entry(declared(Method::GET, action)).await;
    let properties = json!({
        "city": {"type": "string", "description": "A city.", "enum": ["Porto", "Ghent"]},
        "guests": {"type": "integer", "description": "Adults only."},
        "rating": {"type": "number", "description": "One of [4.5,5.0]."},
        "agreed": {"type": "boolean", "description": "One of [true]."},
    });
    assert_eq!(entry["inputSchema"]["properties"], properties);
    assert_eq!(entry["inputSchema"]["required"], json!(["city", "agreed"]));
    assert_eq!(entry["enums"], json!({"rating": [4.5, 5.0], "agreed": [true]}));
}

#[tokio::test]
async fn a_tools_timeout_beats_the_applications_which_beats_thirty_seconds() {
    for (actions, expected) in [
        (declared(Method::GET, tool()), 30_000),
        (declared(Method::GET, tool()).timeout_ms(10_000), 10_000),
        (declared(Method::GET, tool().timeout_ms(20_000)).timeout_ms(10_000), 20_000),
    ] {
        assert_eq!(entry(actions).await["timeoutMs"], expected);
    }
}

#[tokio::test]
async fn the_applications_own_token_names_reach_the_page() {
    let manifest = manifest(Pages::new().csrf("xsrf", "X-XSRF"), declared(Method::POST, tool())).await;
    assert_eq!(manifest["csrf"], json!({"meta": "xsrf", "header": "X-XSRF"}));
}
