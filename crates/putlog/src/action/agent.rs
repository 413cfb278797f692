use std::convert::Infallible;

use axum::{extract::OptionalFromRequestParts, http::request::Parts};

use crate::tool::{Caller, Surface};

/// Tells a handler that an agent made the request.
///
/// ```
/// async fn add_comment(agent: Option<putlog::action::Agent>) -> &'static str {
///     if agent.is_some() { "written by an agent" } else { "written by a person" }
/// }
/// # let _: axum::Router = axum::Router::new().route("/", axum::routing::post(add_comment));
/// ```
///
/// From a page this is the browser's word, so use it for labels, and never to grant anything.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Agent {
    /// The tool that was called.
    pub tool: String,
    /// The way by which the call arrived.
    pub surface: Surface,
}

impl<S: Sync> OptionalFromRequestParts<S> for Agent {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Option<Self>, Infallible> {
        Ok(request.extensions.get().cloned())
    }
}

/// The extension of a request that Putlog made in process, for [`Actions::dispatch`](super::Actions::dispatch).
///
/// No request from the network has it, so an application may exempt such requests from its CSRF check.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dispatched {
    /// Whom the agent acts for.
    pub caller: Caller,
}
