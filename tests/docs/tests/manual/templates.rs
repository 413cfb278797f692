//! Each template engine that the manual names writes a page's tools unchanged, in the way that it gives.

use askama::Template;
use axum::{
    Router,
    body::{Body, to_bytes},
    http::{Method, Request},
    routing::get,
};
use putlog::{
    action::{Action, Actions},
    page::{Page, Pages, Submit},
};
use putlog_docs::manual::examples;
use tower::ServiceExt;

/// What `Page::form` gives for a tool whose description is awkward both in HTML and in a template.
async fn status_tool() -> String {
    let action = Action::new("set_status", "</script> & \"{{ more }}\" {% raw %}");
    let actions = Actions::<()>::new().declare(Method::POST, "/status", action);
    let routes = Router::new().route("/", get(async |page: Page| page.form("set_status", Submit::ByPerson)));
    let app = Pages::new().actions(&actions).mount(routes).unwrap();
    let body = app.oneshot(Request::new(Body::empty())).await.unwrap().into_body();
    let html = String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
    assert!(html.starts_with("<script") && html.contains("{{ more }}"), "{html}");
    html
}

const SLOT: &str = "{{ status_tool|safe }}";

/// The manual's form.
fn template() -> String {
    let form = examples("docs/page-tools.md", "html").into_iter().find(|example| example.contains(SLOT));
    form.expect("the manual has a form").trim_end().to_owned()
}

#[tokio::test]
async fn minijinja_takes_it_with_safe() {
    let html = status_tool().await;
    let context = minijinja::context! { status_tool => html.as_str() };
    let page = minijinja::Environment::new().render_named_str("form.html", &template(), context).unwrap();
    assert_eq!(page, template().replace(SLOT, &html));
}

#[tokio::test]
async fn tera_takes_it_with_safe() {
    let (html, mut context) = (status_tool().await, tera::Context::new());
    context.insert("status_tool", &html);
    assert_eq!(tera::Tera::one_off(&template(), &context, true).unwrap(), template().replace(SLOT, &html));
}

#[tokio::test]
async fn askama_takes_it_with_safe() {
    // Askama compiles its templates, so the manual's slot is spelled again here.
    #[derive(Template)]
    #[template(source = "<form>{{ status_tool|safe }}</form>", ext = "html")]
    struct Form<'a> {
        status_tool: &'a str,
    }
    let html = status_tool().await;
    assert_eq!(Form { status_tool: &html }.render().unwrap(), format!("<form>{html}</form>"));
}

#[tokio::test]
async fn maud_takes_it_with_pre_escaped() {
    let html = status_tool().await;
    assert_eq!(maud::html! { form { (maud::PreEscaped(&html)) } }.into_string(), format!("<form>{html}</form>"));
}
