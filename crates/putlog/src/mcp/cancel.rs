//! Cancellation over HTTP before 2026-07-28, where a client sends a notification instead of hanging up.
//!
//! Request ids repeat from client to client, so `initialize` hands out a session id. It only tells clients apart:
//! nothing is stored under it, and any replica accepts it.

use std::sync::Arc;

use axum::{
    body::{Body, to_bytes},
    extract::Request,
    http::{HeaderMap, HeaderValue, StatusCode},
    response::{IntoResponse, Response},
};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::broadcast;

use crate::{
    auth::random_token,
    tool::{Caller, Limits},
};

const SESSION: &str = "mcp-session-id";

/// Carries cancellations to the calls in flight.
pub(super) struct Cancellations(broadcast::Sender<Arc<Target>>);

#[derive(PartialEq)]
struct Target {
    id: Value,
    session: Option<HeaderValue>,
    caller: Arc<Caller>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    id: Value,
    method: String,
    params: Option<Params>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Params {
    request_id: Value,
}

impl Cancellations {
    pub fn new() -> Self {
        Self(broadcast::Sender::new(64))
    }

    /// Whether the client's version of MCP cancels by notification.
    pub fn apply_to(headers: &HeaderMap) -> bool {
        headers.get("mcp-protocol-version").is_none_or(|version| version.as_bytes() < b"2026-07-28".as_slice())
    }

    /// Has `serve` answer the request, unless a cancellation for it comes first.
    pub async fn around<F>(&self, request: Request, caller: Arc<Caller>, serve: impl FnOnce(Request) -> F) -> Response
    where
        F: Future<Output = Response>,
    {
        let (head, body) = request.into_parts();
        let Ok(body) = to_bytes(body, Limits::REQUEST_BYTES).await else {
            return (StatusCode::PAYLOAD_TOO_LARGE, "A request is at most 1 MiB.\n").into_response();
        };
        // The SDK answers a message that can't be read.
        let message: Message = serde_json::from_slice(&body).unwrap_or_default();
        let session = head.headers.get(SESSION).cloned();
        let answer = serve(Request::from_parts(head, Body::from(body)));
        match message.method.as_str() {
            "initialize" => ([(SESSION, random_token())], answer.await).into_response(),
            "notifications/cancelled" => {
                let id = message.params.unwrap_or_default().request_id;
                self.0.send(Arc::new(Target { id, session, caller })).ok();
                answer.await
            }
            "tools/call" => tokio::select! {
                biased;
                () = self.of(Target { id: message.id, session, caller }) => StatusCode::ACCEPTED.into_response(),
                response = answer => response,
            },
            _ => answer.await,
        }
    }

    async fn of(&self, call: Target) {
        let mut cancelled = self.0.subscribe();
        while !cancelled.recv().await.is_ok_and(|target| *target == call) {}
    }
}
