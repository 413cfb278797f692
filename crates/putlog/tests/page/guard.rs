use axum::{Router, http::Method, routing::post};
use putlog::{
    action::{Action, Actions, Agent},
    page::Pages,
};

use crate::support::send;

fn app() -> Router {
    let who = async |agent: Option<Agent>, _body: String| agent.map_or("person".to_owned(), |agent| agent.tool);
    let actions = Actions::new()
        .get("/notes", who, Action::new("read", "A tool."))
        .post("/notes", who, Action::new("write", "A tool."))
        .declare(Method::POST, "/api/notes/{note_id}", Action::new("elsewhere", "A tool."));
    let routes = actions.router().nest("/api", Router::new().route("/notes/{id}", post(who))).route("/hook", post(who));
    let pages = Pages::new().actions(&actions).without_csrf_tokens().trust_origin("https://Admin.test/");
    pages.mount(routes).unwrap()
}

#[tokio::test]
async fn a_cross_site_write_to_an_action_is_refused() {
    let nested = Router::new().nest("/desk", app());
    for (headers, status) in [
        (&[][..], 200),
        (&[("sec-fetch-site", "same-origin"), ("origin", "https://public.test")], 200),
        (&[("sec-fetch-site", "none")], 200),
        (&[("origin", "https://app.test")], 200),
        (&[("sec-fetch-site", "same-site"), ("origin", "https://admin.test")], 200),
        (&[("sec-fetch-site", "same-site")], 403),
        (&[("sec-fetch-site", "cross-site"), ("origin", "http://app.test")], 403),
        (&[("origin", "https://other.test")], 403),
        (&[("origin", "https://app.test:8443")], 403),
        (&[("origin", "null")], 403),
        (&[("origin", "null"), ("idempotency-key", "1")], 403),
        (&[("origin", "null"), ("putlog-tool", "write")], 403),
    ] {
        assert_eq!(send(&app(), "POST /notes", headers, "").await.status, status, "{headers:?}");
        assert_eq!(send(&app(), "POST /api/notes/1?a=b", headers, "").await.status, status, "{headers:?}");
        assert_eq!(send(&nested, "POST /desk/notes", headers, "").await.status, status, "{headers:?}");
    }
}

#[tokio::test]
async fn links_and_other_routes_are_left_alone() {
    let foreign = [("sec-fetch-site", "cross-site")];
    assert_eq!(send(&app(), "GET /notes", &foreign, "").await.status, 200);
    assert_eq!(send(&app(), "POST /hook", &foreign, "").await.status, 200);
    assert_eq!(send(&app(), "GET /notes", &[foreign[0], ("putlog-tool", "read")], "").await.status, 403);
}

#[tokio::test]
async fn a_handler_can_tell_an_agent_from_a_person() {
    assert_eq!(send(&app(), "POST /notes", &[("putlog-tool", "write")], "").await.text, "write");
    assert_eq!(send(&app(), "POST /notes", &[("putlog-tool", "read")], "").await.text, "person");
    assert_eq!(send(&app(), "POST /notes", &[], "").await.text, "person");
}

#[tokio::test]
async fn only_an_agents_request_is_held_to_the_size_limit() {
    let large = "x".repeat(putlog::Limits::REQUEST_BYTES + 1);
    assert_eq!(send(&app(), "POST /notes", &[("putlog-tool", "write")], &large).await.status, 413);
    assert_eq!(send(&app(), "POST /notes", &[], &large).await.status, 200);
}
