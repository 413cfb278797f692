use std::{
    future::pending,
    sync::atomic::{AtomicU32, Ordering},
};

use axum::Router;
use putlog::{Caller, Code, Error, Putlog, Registry, custom::Custom, page::Pages};
use serde_json::{Value, json};

use crate::support::{by_cookie, send};

const JSON: (&str, &str) = ("content-type", "application/json");
const AGENT: (&str, &str) = ("cookie", "agent");

async fn app(pages: Pages) -> Router {
    let me = |name| Custom::new(name, "The caller.", |caller: Caller, ()| async { Ok(caller) }).read_only_hint(true);
    let slow = |name| Custom::new(name, "Never ends.", |_, ()| pending::<Result<(), Error>>()).timeout_ms(1);
    let missing = |_, ()| async { Err::<(), _>(Error::new(Code::NotFound, "Not here.").hint("Look there.")) };
    let count = AtomicU32::new(1);
    let registry = Putlog::new()
        .with(me("me"))
        .with(me("me_admin").roles("admin"))
        .with(me("me_closed"))
        .with(slow("slow_read").read_only_hint(true))
        .with(slow("slow_write"))
        .with(Custom::new("missing", "Finds nothing.", missing))
        .with(Custom::new("count", "Counts.", move |_, ()| {
            std::future::ready(Ok(count.fetch_add(1, Ordering::Relaxed)))
        }))
        .build()
        .await
        .unwrap();
    let opened = registry.names().into_iter().filter(|name| name != "me_closed");
    pages.tools(&registry, opened).identify(by_cookie).mount(Router::new()).unwrap()
}

async fn post(app: &Router, tool: &str, headers: &[(&str, &str)]) -> Value {
    let answer = send(app, &format!("POST /_putlog/tools/{tool}"), headers, "{}").await;
    assert_eq!(answer.json()["httpStatus"], answer.status);
    answer.json()
}

#[tokio::test]
async fn a_tool_runs_as_the_signed_in_user() {
    let app = app(Pages::new()).await;
    let expected =
        json!({"status": "completed", "httpStatus": 200, "data": {"roles": ["agent"], "id": 1}, "error": null});
    assert_eq!(post(&app, "me", &[JSON, AGENT]).await, expected);

    let error = json!({"code": "not_found", "message": "Not here.", "hint": "Look there."});
    let expected = json!({"status": "failed", "httpStatus": 404, "data": null, "error": error});
    assert_eq!(post(&app, "missing", &[JSON, AGENT]).await, expected);
    assert_eq!(post(&app, "slow_read", &[JSON, AGENT]).await["status"], "failed");
    assert_eq!(post(&app, "slow_write", &[JSON, AGENT]).await["status"], "unknown");
}

#[tokio::test]
async fn a_tool_that_is_closed_or_withheld_is_answered_like_an_unknown_one() {
    let app = app(Pages::new()).await;
    for tool in ["me_closed", "me_admin", "me_admim", "me_closes"] {
        let error = post(&app, tool, &[JSON, AGENT]).await["error"].take();
        assert_eq!(
            (&error["code"], &error["message"]),
            (&json!("unknown_tool"), &json!(format!("Unknown tool: `{tool}`.")))
        );
        assert_eq!(error["hint"], "Choose from: me, slow_read, slow_write, missing, count.");
    }
    assert_eq!(post(&app, "me_admin", &[JSON, ("cookie", "admin")]).await["status"], "completed");
}

#[tokio::test]
async fn anonymous_and_cross_site_requests_are_refused() {
    let (strict, open) =
        (app(Pages::new()).await, app(Pages::new().allow_anonymous().trust_origin("https://a.test")).await);
    for (app, headers, status) in [
        (&strict, &[JSON][..], 403),
        (&strict, &[JSON, ("cookie", "guest")], 403),
        (&open, &[JSON, ("cookie", "guest")], 200),
        (&open, &[JSON], 403),
        (&open, &[JSON, AGENT, ("sec-fetch-site", "same-site")], 403),
        (&open, &[JSON, AGENT, ("origin", "https://a.test")], 403),
        (&open, &[("content-type", "text/plain"), AGENT], 400),
    ] {
        assert_eq!(post(app, "me", headers).await["httpStatus"], status, "{headers:?}");
    }
    assert_eq!(send(&strict, "POST /_putlog/tools/me", &[JSON, AGENT], "[]").await.status, 400);
    let crowded = json!({"a": vec![0; putlog::Limits::REQUEST_VALUES]}).to_string();
    assert_eq!(send(&strict, "POST /_putlog/tools/me", &[JSON, AGENT], &crowded).await.status, 413);
    assert_eq!(send(&strict, "GET /_putlog/tools/me", &[JSON, AGENT], "").await.status, 405);
}

#[tokio::test]
async fn a_custom_write_takes_effect_once() {
    let app = app(Pages::new()).await;
    for (key, count) in [("a", 1), ("a", 1), ("b", 2)] {
        assert_eq!(post(&app, "count", &[JSON, AGENT, ("idempotency-key", key)]).await["data"]["result"], count);
    }
}

#[tokio::test]
async fn tools_are_unavailable_while_the_registry_waits_for_its_database() {
    let app = Pages::new().tools(&Registry::pending(), ["later"]).allow_anonymous().mount(Router::new()).unwrap();
    assert_eq!(post(&app, "later", &[JSON]).await["error"]["code"], "unavailable");
}
