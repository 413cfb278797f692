use std::sync::Arc;

use arc_swap::ArcSwap;
use axum::{
    Router,
    http::{HeaderMap, header::AUTHORIZATION, request::Parts},
};
use url::Url;

#[cfg(feature = "oauth")]
use super::verifier::Verifier;
use super::{
    Refusal,
    sites::Sites,
    tokens::{Tokens, fingerprint},
};
use crate::tool::{Caller, Identify};

/// Decides whether an HTTP request gets in, and as whom.
///
/// [`Putlog::gate`](crate::Putlog::gate) and [`Putlog::gate_with`](crate::Putlog::gate_with) make one, and
/// [`mcp::router_at`](crate::mcp::router_at) serves behind it. It can guard other routes too. Clones are cheap and
/// share their rules.
///
/// ```
/// use axum::{extract::State, http::request::Parts};
/// use putlog::auth::{Gate, Refusal};
///
/// async fn roles(State(gate): State<Gate>, request: Parts) -> Result<String, Refusal> {
///     Ok(gate.admit(&request).await?.roles().join(", "))
/// }
/// ```
#[derive(Clone)]
pub struct Gate {
    current: Arc<ArcSwap<Rules>>,
}

struct Rules {
    sites: Sites,
    callers: Callers,
}

/// Where callers come from.
pub(super) enum Callers {
    Application(Identify),
    Bearer {
        tokens: Tokens,
        #[cfg(feature = "oauth")]
        oauth: Option<Box<Verifier>>,
    },
}

impl Gate {
    pub(super) fn new(sites: Sites, callers: Callers) -> Self {
        Self { current: Arc::new(ArcSwap::from_pointee(Rules { sites, callers })) }
    }

    pub(crate) fn on_any_host<F>(identify: impl Fn(Parts) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Option<Caller>> + Send + 'static,
    {
        Self::new(Sites::any_host(), Callers::Application(Identify::new(identify)))
    }

    /// Checks the request's Host and Origin, then finds its caller.
    pub async fn admit(&self, request: &Parts) -> Result<Arc<Caller>, Refusal> {
        let rules = self.current.load_full();
        rules.sites.check(request)?;
        rules.callers.identify(request).await
    }

    /// Checks the request's Host and Origin alone, for a route that needs no caller.
    pub fn check_site(&self, request: &Parts) -> Result<(), Refusal> {
        self.current.load().sites.check(request)
    }

    /// Follows the rules of `other` from now on, in every clone.
    pub fn replace(&self, other: &Self) {
        self.current.store(other.current.load_full());
    }

    pub(crate) fn cors(&self, request: &HeaderMap) -> Option<HeaderMap> {
        self.current.load().sites.cors(request)
    }

    /// The routes of the OAuth metadata for an endpoint at `path`, whose public path a proxy may make another.
    #[cfg(feature = "oauth")]
    pub(crate) fn metadata_router<S: Clone + Send + Sync + 'static>(&self, path: &str) -> Router<S> {
        use axum::{Json, http::StatusCode, routing::get};

        let gate = self.clone();
        let metadata = get(move |request: HeaderMap| async move {
            let metadata = match gate.current.load_full().callers.oauth() {
                Some(oauth) => Ok(Json(oauth.metadata().await)),
                None => Err(StatusCode::NOT_FOUND),
            };
            (gate.cors(&request), metadata)
        });
        let rules = self.current.load();
        let mut paths = vec![path, rules.callers.resource().map_or(path, |url| url.path().trim_end_matches('/'))];
        paths.dedup();
        let paths = paths.into_iter().map(super::verifier::metadata_path);
        paths.fold(Router::new().without_v07_checks(), |router, path| router.route(&path, metadata.clone()))
    }

    #[cfg(not(feature = "oauth"))]
    pub(crate) fn metadata_router<S: Clone + Send + Sync + 'static>(&self, _path: &str) -> Router<S> {
        Router::new()
    }
}

impl Callers {
    async fn identify(&self, request: &Parts) -> Result<Arc<Caller>, Refusal> {
        match self {
            Self::Application(identify) => {
                let caller = identify.caller(request.clone()).await;
                caller.map(Arc::new).ok_or_else(|| Refusal::unauthorized("The request has no valid credentials."))
            }
            Self::Bearer { tokens, .. } => {
                let token = bearer(&request.headers);
                if let Some(caller) = token.and_then(|token| tokens.caller(&fingerprint(token))) {
                    return Ok(caller);
                }
                #[cfg(feature = "oauth")]
                if let Some(oauth) = self.oauth() {
                    return oauth.caller(token).await;
                }
                Err(token.map_or_else(Refusal::no_token, |_| Refusal::invalid_token("The token is not known here.")))
            }
        }
    }

    #[cfg(feature = "oauth")]
    fn oauth(&self) -> Option<&Verifier> {
        match self {
            Self::Application(_) => None,
            Self::Bearer { oauth, .. } => oauth.as_deref(),
        }
    }

    /// The endpoint's public URL, where OAuth states it.
    pub fn resource(&self) -> Option<&Url> {
        #[cfg(feature = "oauth")]
        if let Some(oauth) = self.oauth() {
            return Some(&oauth.resource);
        }
        None
    }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then_some(token.trim())
}
