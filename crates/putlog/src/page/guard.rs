//! What stands in front of an action's route.

use axum::{extract::Request, http::request::Parts, middleware::Next, response::Response};
use indexmap::IndexMap;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{
    TOOL_HEADER,
    origin::is_foreign,
    refusal::{cross_site, read_body, refuse},
    replay::{KEY_HEADER, Key},
    site::Site,
};
use crate::{
    action::{Agent, Encoding, Route},
    tool::{Audit, Call, Object, Surface},
};

pub(super) async fn guard(site: &Site, request: Request, next: Next) -> Response {
    let (mut head, body) = request.into_parts();
    let reaches = |route: &&Route| route.method == head.method && route.path.matches(head.uri.path());
    let called = head.headers.get(TOOL_HEADER).and_then(|name| site.actions.get(name.to_str().ok()?)).filter(reaches);
    let is_write = site.actions.values().any(|route| route.is_write() && reaches(&route));
    let refusal = ((is_write || called.is_some()) && is_foreign(&head, &site.trusted_origins)).then(cross_site);

    // A person's own request, which may be a large upload, passes unread.
    if called.is_none() && (refusal.is_some() || !is_write || !head.headers.contains_key(KEY_HEADER)) {
        return match refusal {
            Some(refusal) => refuse(refusal),
            None => next.run(Request::from_parts(head, body)).await,
        };
    }
    let body = match refusal {
        Some(refusal) => Err(refusal),
        None => read_body(body).await,
    };
    let mut call = None;
    if let Some(route) = called {
        let tool = route.signature.name.clone();
        let arguments = argument_names(route, &head, body.as_deref().unwrap_or_default());
        let caller = site.caller(&head).await.unwrap_or_default();
        call = Some(Call::new(&tool, caller).arguments(arguments).surface(Surface::Page));
        head.extensions.insert(Agent { tool, surface: Surface::Page });
    }
    match body {
        Err(refusal) => {
            call.iter().for_each(|call| Audit::begin(call).end(refusal.1.code.into(), 0));
            refuse(refusal)
        }
        Ok(body) => {
            let key = is_write.then(|| Key::of(&head, &body)).flatten();
            site.replay.once(key, audited(call, next.run(Request::from_parts(head, body.into())))).await
        }
    }
}

async fn audited(call: Option<Call>, handler: impl Future<Output = Response>) -> Response {
    let mut audit = call.as_ref().map(Audit::begin);
    let response = handler.await;
    audit.iter_mut().for_each(|audit| audit.end(if response.status().is_success() { "ok" } else { "failed" }, 0));
    response
}

/// The parameters that the request carries, without their values.
fn argument_names(route: &Route, head: &Parts, body: &[u8]) -> Object {
    let encoded = |text| url::form_urlencoded::parse(text).map(|(name, _)| name.into_owned());
    let mut names: Vec<String> = route.path.names().into_iter().map(str::to_owned).collect();
    names.extend(encoded(head.uri.query().unwrap_or_default().as_bytes()));
    match route.body {
        Some(Encoding::Json) => {
            names.extend(serde_json::from_slice::<IndexMap<String, IgnoredAny>>(body).unwrap_or_default().into_keys())
        }
        Some(Encoding::Form) => names.extend(encoded(body)),
        None => {}
    }
    names.into_iter().map(|name| (name, Value::Null)).collect()
}
