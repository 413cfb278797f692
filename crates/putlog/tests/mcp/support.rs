use std::{sync::Arc, time::Duration};

use axum::{Router, http::request::Parts};
use putlog::{
    Call, Caller, Code, Error, Putlog, Registry, SetupError, Surface,
    tool::{Annotations, BoxFuture, Definition, Object, Offer, Output, Source, Tool},
};
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::watch};

pub const MODERN: &str = "2026-07-28";
pub const LEGACY: &str = "2025-11-25";

/// The tools `whoami`, `refuse`, `report_failure`, `wait` and, for administrators, `purge`.
#[derive(Clone, Default)]
pub struct Samples {
    /// How many calls of `wait` are running.
    waiting: watch::Sender<usize>,
    is_released: watch::Sender<bool>,
}

impl Samples {
    pub async fn registry(&self) -> Registry {
        let limits = putlog::Limits { timeout_ms: 600_000, ..Default::default() };
        Putlog::new().limits(limits).with(self.clone()).build().await.unwrap()
    }

    pub async fn until_waiting(&self, calls: usize) {
        let mut waiting = self.waiting.subscribe();
        soon(waiting.wait_for(|&count| count == calls)).await.unwrap();
    }

    pub fn release(&self) {
        self.is_released.send_replace(true);
    }
}

impl Source for Samples {
    fn tools(&self) -> Result<Vec<Arc<dyn Tool>>, SetupError> {
        let names = ["whoami", "refuse", "report_failure", "wait", "purge"];
        Ok(names.map(|name| Arc::new(Sample(name, self.clone())) as Arc<dyn Tool>).into())
    }

    fn instructions(&self) -> Option<String> {
        Some("These are samples.".to_owned())
    }
}

struct Sample(&'static str, Samples);

struct Waiting<'a>(&'a watch::Sender<usize>);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.send_modify(|count| *count -= 1);
    }
}

impl Tool for Sample {
    fn name(&self) -> &str {
        self.0
    }

    fn offer(&self, caller: &Caller, _: Surface) -> Offer {
        if self.0 == "purge" && !caller.has_role("admin") { Offer::Withheld } else { Offer::Listed }
    }

    fn definition(&self, _: &Caller) -> Definition {
        Definition {
            name: self.0.to_owned(),
            title: None,
            description: "A sample.".to_owned(),
            input_schema: object(json!({"type": "object", "properties": {}})),
            output_schema: object(json!({"type": "object"})),
            annotations: Annotations {
                read_only_hint: !["purge", "report_failure"].contains(&self.0),
                consequential_hint: self.0 == "purge",
                untrusted_content_hint: self.0 == "whoami",
            },
        }
    }

    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Output, Error>> {
        Box::pin(async move {
            match self.0 {
                "refuse" => return Err(Error::new(Code::NotFound, "Nothing there.").hint("Look elsewhere.")),
                "report_failure" => return Ok(Output::new(object(json!({"ok": false}))).failed(true)),
                "wait" => {
                    self.1.waiting.send_modify(|count| *count += 1);
                    let _waiting = Waiting(&self.1.waiting);
                    self.1.is_released.subscribe().wait_for(|&is_released| is_released).await.unwrap();
                }
                _ => {}
            }
            Ok(Output::new(object(json!(*call.caller))))
        })
    }
}

fn object(value: Value) -> Object {
    serde_json::from_value(value).unwrap()
}

/// Fails a test that would otherwise hang.
pub async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(120), future).await.expect("it never happened")
}

/// Caller 1, with the role in `X-Role`. The role `nobody` is refused.
pub async fn by_header(request: Parts) -> Option<Caller> {
    match request.headers.get("x-role").map(|role| role.to_str().unwrap()) {
        Some("nobody") => None,
        role => Some(role.into_iter().fold(Caller::new(1), Caller::role)),
    }
}

/// A free loopback port, and its URL.
pub async fn listener() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

pub fn serve_on(listener: TcpListener, app: Router) {
    tokio::spawn(async { axum::serve(listener, app).await });
}

pub fn client() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap()
}

/// An MCP endpoint's URL.
pub struct Endpoint(pub String);

impl Endpoint {
    /// Serves `app`, whose endpoint is at `/api/mcp`.
    pub async fn of(app: Router) -> Self {
        let (listener, url) = listener().await;
        serve_on(listener, app);
        Self(url + "/api/mcp")
    }

    /// The registry as an application with a state of its own embeds it.
    pub async fn embedding(registry: Registry) -> Self {
        Self::of(Router::new().nest("/api/mcp", putlog::mcp::router(registry, by_header)).with_state(7)).await
    }

    /// The samples behind the gate of these settings.
    pub async fn behind(settings: &Putlog) -> Self {
        Self::of(putlog::mcp::router_at("/api/mcp", Samples::default().registry().await, settings.gate().unwrap()))
            .await
    }

    pub fn post(&self, message: &Value) -> RequestBuilder {
        client().post(&self.0).header("accept", "application/json, text/event-stream").json(message)
    }

    pub fn request(&self, version: &str, method: &str, params: Value) -> RequestBuilder {
        let name = params["name"].as_str().map(str::to_owned);
        let request = self.post(&message(version, 1, method, params)).header("mcp-protocol-version", version);
        name.into_iter().fold(request.header("mcp-method", method), |request, name| request.header("mcp-name", name))
    }

    pub fn call(&self, version: &str, tool: &str) -> RequestBuilder {
        self.request(version, "tools/call", json!({"name": tool}))
    }
}

pub fn message(version: &str, id: u32, method: &str, mut params: Value) -> Value {
    if version == MODERN {
        params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}});
    }
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub fn greeting(version: &str) -> Value {
    json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}})
}

pub fn cancellation(id: u32) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
}

pub async fn send(request: RequestBuilder) -> Response {
    soon(request.send()).await.unwrap()
}

pub async fn reply(request: RequestBuilder) -> Value {
    send(request).await.json().await.unwrap()
}

pub async fn status(request: RequestBuilder) -> u16 {
    send(request).await.status().as_u16()
}

/// The caller that a call of `whoami` ran for.
pub async fn caller(request: RequestBuilder) -> Value {
    reply(request).await["result"]["structuredContent"].take()
}
