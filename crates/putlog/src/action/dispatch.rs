use std::{future::Future, sync::Arc, time::Duration};

use axum::{
    Router,
    body::Body,
    extract::Request,
    http::header::{ACCEPT, CONTENT_TYPE},
    response::Response,
};
use futures_util::{FutureExt, StreamExt};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};
use tower::ServiceExt;
use tracing::Instrument;

use super::{
    Agent, Dispatched, Encoding, Envelope, Place, Route, Status,
    envelope::{Problem, parse_body},
};
use crate::tool::{
    BoxFuture, Call, Caller, Definition, Error, Object, Offer, Output, SetupError, Source, Surface, Tool,
    schema::Schema,
};

/// Actions as tools of a registry, which call the application in process.
///
/// See [`Actions::dispatch`](super::Actions::dispatch).
#[derive(Clone)]
pub struct Dispatch {
    routes: Result<Vec<Route>, SetupError>,
    app: Router,
    sign_in: SignIn,
}

type SignIn = Arc<dyn Fn(Caller, Request) -> BoxFuture<'static, Option<Request>> + Send + Sync>;

impl Dispatch {
    pub(super) fn new<F>(
        routes: Result<Vec<Route>, SetupError>,
        app: Router,
        sign_in: impl Fn(Caller, Request) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Option<Request>> + Send + 'static,
    {
        Self { routes, app, sign_in: Arc::new(move |caller, request| Box::pin(sign_in(caller, request))) }
    }
}

impl Source for Dispatch {
    fn tools(&self) -> Result<Vec<Arc<dyn Tool>>, SetupError> {
        let opted_in = self.routes.clone()?.into_iter().filter(|route| route.is_on_mcp);
        let tool = |route| Arc::new(InProcess { route, app: self.app.clone(), sign_in: self.sign_in.clone() }) as _;
        Ok(opted_in.map(tool).collect())
    }
}

struct InProcess {
    route: Route,
    app: Router,
    sign_in: SignIn,
}

impl Tool for InProcess {
    fn name(&self) -> &str {
        &self.route.signature.name
    }

    fn offer(&self, caller: &Caller, surface: Surface) -> Offer {
        // A page calls the route itself, and so meets the CSRF check from which these requests are exempt.
        if surface == Surface::Page { Offer::Withheld } else { self.route.signature.offer(caller) }
    }

    fn definition(&self, _: &Caller) -> Definition {
        self.route.signature.definition(&self.route.parameters)
    }

    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Output, Error>> {
        Box::pin(async move { Ok(self.run(call).await.into_output(self.route.result_bytes as usize)) })
    }

    fn timeout(&self) -> Option<Duration> {
        // The action's own deadline comes first, since only its envelope can say that a write's outcome is unknown.
        Some(self.time_allowed() + Duration::from_secs(1))
    }
}

impl InProcess {
    fn time_allowed(&self) -> Duration {
        Duration::from_millis(self.route.timeout_ms.into())
    }

    async fn run(&self, call: &Call) -> Envelope {
        let deadline = Instant::now() + self.time_allowed();
        let late = || Problem::new("timeout", "The server took too long.");
        let is_write = self.route.is_write();
        let request = match timeout_at(deadline, self.request(call)).await.unwrap_or_else(|_| Err(late())) {
            Ok(request) => request,
            Err(problem) => return Envelope::unanswered(Status::Failed, problem),
        };
        let response = match timeout_at(deadline, self.send(request)).await.unwrap_or_else(|_| Err(late())) {
            Ok(response) => response,
            Err(problem) => return Envelope::unanswered(Status::unsure(is_write), problem),
        };
        let status = response.status();
        let body = timeout_at(deadline, self.read(response)).await.unwrap_or_else(|_| Err(late()));
        Envelope::of_response(is_write, status, body)
    }

    async fn request(&self, call: &Call) -> Result<Request, Problem> {
        let mut request = build_request(&self.route, &Schema::read_all(&self.route.parameters, &call.arguments)?)?;
        let caller = Caller::clone(&call.caller);
        request.extensions_mut().insert(Agent { tool: call.tool.clone(), surface: call.surface });
        request.extensions_mut().insert(Dispatched { caller: caller.clone() });
        let signed_in = (self.sign_in)(caller, request).await;
        signed_in.ok_or_else(|| Problem::new("forbidden", "The application does not know this caller."))
    }

    async fn send(&self, request: Request) -> Result<Response, Problem> {
        let running = self.app.clone().oneshot(request).map(|Ok(response)| response);
        if !self.route.is_write() {
            return Ok(running.await);
        }
        // A task of its own, so that a cancelled call can't stop a write halfway.
        tokio::spawn(running.in_current_span()).await.map_err(|_| Problem::new("request_failed", "The server failed."))
    }

    async fn read(&self, response: Response) -> Result<Value, Problem> {
        let (head, body) = response.into_parts();
        let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
        while let Some(chunk) = chunks.next().await {
            bytes.extend(chunk.map_err(|_| Problem::new("request_failed", "The response broke off."))?);
            if bytes.len() > self.route.result_bytes as usize {
                return Err(Problem::too_large());
            }
        }
        parse_body(&head.headers, &bytes)
    }
}

fn build_request(route: &Route, arguments: &Object) -> Result<Request, Problem> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let given = |place| route.names_in(place).filter_map(|name| Some((name.clone(), arguments.get(name)?.clone())));
    let encoded = |place| {
        let pairs = given(place).map(|(name, value)| (name, text(&value)));
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
    };
    let path = route.path.fill(|name| text(&arguments[name])).map_err(|name| {
        Problem::new("invalid_input", format!("`{name}` can't be empty, `.` or `..`, or hold a slash."))
    })?;
    let query = encoded(Place::Query);
    let uri = if query.is_empty() { path } else { format!("{path}?{query}") };
    let request = Request::builder().method(&route.method).uri(uri).header(ACCEPT, "application/json");
    let request = match route.body {
        None => request.body(Body::empty()),
        Some(encoding @ Encoding::Json) => request
            .header(CONTENT_TYPE, "application/json")
            .body(json!(Object::from_iter(given(Place::Body(encoding)))).to_string().into()),
        Some(encoding @ Encoding::Form) => request
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .body(encoded(Place::Body(encoding)).into()),
    };
    request.map_err(|_| Problem::new("invalid_input", "The parameters are too long for a URL."))
}
