use std::{future::pending, io, sync::Arc};

use axum::{
    Extension, Json, Router,
    body::Body,
    extract::{Path, Request},
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{Html, IntoResponse, Redirect, Response},
    routing::any,
};
use futures_util::stream;
use putlog::{
    Call, Caller, Putlog, Registry, Surface,
    action::{Action, Actions, Agent, Dispatched, Parameter},
};
use serde_json::{Value, json};
use tokio::sync::Notify;

use crate::support::call;

async fn registry(actions: &Actions, app: Router) -> Registry {
    let sign_in = |caller: Caller, request: Request| async move { caller.id().map(|_| request) };
    Putlog::new().with(actions.dispatch(app, sign_in)).build().await.unwrap()
}

fn tool(name: &str) -> Action {
    Action::new(name, "A tool.").mcp()
}

async fn echo(method: Method, uri: Uri, body: String) -> Json<String> {
    Json(format!("{method} {uri} {body}"))
}

#[tokio::test]
async fn each_parameter_travels_in_its_own_place() {
    let action = |name| {
        tool(name).parameter(Parameter::integer("stars").one_of([3, 5])).parameter(Parameter::string("q").in_query())
    };
    let parts = Actions::new()
        .get("/", echo, action("get"))
        .post("/", echo, action("post"))
        .put("/", echo, action("put").form::<()>())
        .patch("/all", echo, action("patch").parameter(Parameter::boolean("flags").list()))
        .delete("/", echo, action("delete"));
    let actions = Actions::new().nest("/things/{id}/", parts);
    let registry = registry(&actions, actions.router()).await;
    for (name, expected) in [
        ("get", "GET /things/a%3Fb%20%252e?stars=5&q=x%26y "),
        ("post", r#"POST /things/a%3Fb%20%252e?q=x%26y {"stars":5}"#),
        ("put", "PUT /things/a%3Fb%20%252e?q=x%26y stars=5"),
        ("delete", "DELETE /things/a%3Fb%20%252e?stars=5&q=x%26y "),
    ] {
        let envelope = call(&registry, name, json!({"id": "a?b %2e", "stars": "5", "q": "x&y"})).await.unwrap();
        assert_eq!(envelope["data"], expected);
    }
    let listed = call(&registry, "patch", json!({"id": 1, "flags": [true]})).await.unwrap();
    assert_eq!(listed["data"], r#"PATCH /things/1/all {"flags":[true]}"#);

    let escapes = ["", ".", "..", "a/b", "a\\b"].map(|id| (json!({"id": id}), "invalid_input"));
    for (arguments, code) in escapes.into_iter().chain([
        (json!({}), "missing_parameter"),
        (json!({"id": "a", "other": 1}), "unknown_parameter"),
        (json!({"id": "a", "stars": "many"}), "invalid_parameter_type"),
        (json!({"id": "a", "stars": 4}), "invalid_parameter_enum"),
        (json!({"id": "a".repeat(70_000)}), "invalid_input"),
    ]) {
        let envelope = call(&registry, "post", arguments).await.unwrap();
        assert_eq!((&envelope["status"], &envelope["error"]["code"]), (&json!("failed"), &json!(code)));
    }
}

async fn respond(Path(case): Path<String>) -> Response {
    let as_json = |body: Body| ([("content-type", "application/json")], body).into_response();
    match case.as_str() {
        "wide" => as_json("[123456789012345678901234]".into()),
        "html" => Html("<p>").into_response(),
        "invalid" => as_json("{".into()),
        "broken" => as_json(Body::from_stream(stream::iter([Ok("{"), Err(io::Error::other("gone"))]))),
        "stalled" => as_json(Body::from_stream(stream::pending::<io::Result<String>>())),
        "endless" => as_json(Body::from_stream(stream::repeat_with(|| io::Result::Ok("1234567890")))),
        "nearly" => Json("x".repeat(59_990)).into_response(),
        "silent" => pending().await,
        "redirect" => Redirect::to("/wide").into_response(),
        "422" => (StatusCode::UNPROCESSABLE_ENTITY, Json("no")).into_response(),
        status => status.parse::<StatusCode>().unwrap().into_response(),
    }
}

#[tokio::test]
async fn a_response_is_read_as_the_runtime_reads_it() {
    let actions = Actions::new()
        .declare(Method::GET, "/{case}", tool("read"))
        .declare(Method::POST, "/{case}", tool("write"))
        .timeout_ms(50);
    // The handler's futures never wait on the clock, so only the cases that hang can time out.
    tokio::time::pause();
    let registry = registry(&actions, Router::new().route("/{case}", any(respond))).await;
    for (case, read, write, rest) in [
        ("wide", "completed", "completed", json!([200, ["123456789012345678901234"], null])),
        ("204", "completed", "completed", json!([204, null, null])),
        ("202", "accepted", "accepted", json!([202, null, null])),
        ("html", "failed", "unknown", json!([200, null, "non_json_response"])),
        ("invalid", "failed", "unknown", json!([200, null, "invalid_json"])),
        ("broken", "failed", "unknown", json!([200, null, "request_failed"])),
        ("stalled", "failed", "unknown", json!([200, null, "timeout"])),
        ("endless", "completed", "completed", json!([200, null, "result_too_large"])),
        ("nearly", "completed", "completed", json!([200, null, "result_too_large"])),
        ("silent", "failed", "unknown", json!([null, null, "timeout"])),
        ("redirect", "failed", "unknown", json!([303, null, "redirect_blocked"])),
        ("422", "failed", "failed", json!([422, "no", "http_error"])),
        ("408", "failed", "unknown", json!([408, null, "http_error"])),
        ("500", "failed", "unknown", json!([500, null, "http_error"])),
    ] {
        for (name, status) in [("read", read), ("write", write)] {
            let output = registry.call(Call::new(name, Caller::new(1)).argument("case", case)).await.unwrap();
            let envelope = &output.value;
            assert_eq!(envelope["status"], status, "{name} {case}");
            assert_eq!(json!([envelope["httpStatus"], envelope["data"], envelope["error"]["code"]]), rest, "{case}");
            assert_eq!(output.text.contains("check before you try again"), status == "unknown");
            assert_eq!(output.failed, ["failed", "unknown"].contains(&status));
        }
    }
}

#[tokio::test]
async fn the_handler_gets_a_fresh_request_with_the_caller() {
    async fn describe(agent: Option<Agent>, Extension(call): Extension<Dispatched>, headers: HeaderMap) -> Json<Value> {
        let names: Vec<_> = headers.keys().map(|name| name.as_str()).collect();
        Json(json!([agent.map(|agent| (agent.tool, agent.surface.as_str())), call.caller, names]))
    }
    let actions = Actions::new().post("/a", describe, tool("a"));
    let registry = registry(&actions, actions.router()).await;
    let output = registry.call(Call::new("a", Caller::new(7)).surface(Surface::Mcp)).await.unwrap();
    assert_eq!(output.value["data"], json!([["a", "mcp"], {"id": 7}, ["accept", "content-type"]]));

    let refused = registry.call(Call::new("a", Caller::anonymous())).await.unwrap();
    assert_eq!((&refused.value["status"], &refused.value["error"]["code"]), (&json!("failed"), &json!("forbidden")));
}

#[tokio::test]
async fn only_what_is_opted_in_is_offered_and_never_to_a_page() {
    let actions = Actions::new()
        .get("/a", echo, tool("read"))
        .post("/a", echo, tool("write").roles("admin").consequential_hint(true))
        .get("/b", echo, Action::new("page_only", "A tool."));
    let registry = registry(&actions, actions.router()).await;
    let offered = |caller: Caller, surface| {
        let tools = registry.list(&caller, surface).into_iter();
        json!(Vec::from_iter(tools.map(|t| (t.name, t.annotations.read_only_hint, t.annotations.consequential_hint))))
    };
    let admin = Caller::new(1).role("admin");
    assert_eq!(offered(Caller::new(1), Surface::Mcp), json!([["read", true, false]]));
    assert_eq!(offered(admin.clone(), Surface::Mcp), json!([["read", true, false], ["write", false, true]]));
    assert_eq!(offered(admin, Surface::Page), json!([]));
}

#[tokio::test]
async fn a_cancelled_call_does_not_stop_its_write_halfway() {
    let steps = Arc::new([Notify::new(), Notify::new(), Notify::new()]);
    let handler = async |Extension(steps): Extension<Arc<[Notify; 3]>>| {
        steps[0].notify_one();
        steps[1].notified().await;
        steps[2].notify_one();
    };
    let actions = Actions::new().post("/a", handler, tool("write"));
    let registry = registry(&actions, actions.router().layer(Extension(steps.clone()))).await;
    tokio::select! {
        _ = call(&registry, "write", json!({})) => panic!("the handler is still waiting"),
        () = steps[0].notified() => steps[1].notify_one(),
    }
    tokio::time::timeout(std::time::Duration::from_secs(30), steps[2].notified()).await.expect("the write ends");
}
