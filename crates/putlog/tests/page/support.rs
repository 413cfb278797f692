use axum::{
    Router,
    body::{Body, to_bytes},
    http::{HeaderMap, Request, request::Parts},
};
use putlog::{Call, Caller, Error, Registry};
use serde_json::Value;
use tower::ServiceExt;

#[derive(Debug, PartialEq)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {}", self.text))
    }
}

/// Sends a request whose `line` is like `POST /notes`.
pub async fn send(app: &Router, line: &str, headers: &[(&str, &str)], body: &str) -> Answer {
    let (method, uri) = line.split_once(' ').unwrap();
    let request = Request::builder().method(method).uri(uri).header("host", "app.test");
    let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
    let (head, body) =
        app.clone().oneshot(request.body(Body::from(body.to_owned())).unwrap()).await.unwrap().into_parts();
    let text = String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
    Answer { status: head.status.as_u16(), headers: head.headers, text }
}

/// The `cookie` header is the caller's role. `guest` has no id.
pub async fn by_cookie(request: Parts) -> Option<Caller> {
    match request.headers.get("cookie")?.to_str().unwrap() {
        "guest" => Some(Caller::anonymous()),
        role => Some(Caller::new(1).role(role)),
    }
}

pub async fn call(registry: &Registry, tool: &str, arguments: Value) -> Result<Value, Error> {
    let call = Call::new(tool, Caller::new(1)).arguments(arguments.as_object().unwrap().clone());
    registry.call(call).await.map(|output| output.value)
}
