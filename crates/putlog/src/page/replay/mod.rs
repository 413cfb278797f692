//! Makes a replayed write take effect once. A browser resends a POST by itself when a reused connection drops.

mod memory;
#[cfg(feature = "redis")]
mod redis;
mod reply;

use std::{collections::BTreeSet, panic::AssertUnwindSafe, sync::Arc, time::Duration};

use axum::{
    http::{HeaderName, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use futures_util::FutureExt;
use sha2::{Digest, Sha256};
use tracing::Instrument;

use self::{
    memory::{Claim, Memory},
    reply::Reply,
};
use super::{TOOL_HEADER, refusal::refuse};
use crate::tool::{Code, Error};

pub(super) const KEY_HEADER: &str = "idempotency-key";

/// How long a finished write is remembered.
const LIFETIME: Duration = Duration::from_secs(120);

/// What makes two requests the same. It covers the credentials, so nobody is given another user's response.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key([u8; 32]);

impl Key {
    /// `None` for a request without an `Idempotency-Key`.
    pub fn of(head: &Parts, body: &[u8]) -> Option<Self> {
        head.headers.get(KEY_HEADER)?;
        // The runtime's keys are random. Another client's may be `1`, with its credentials in any header.
        let is_runtime = head.headers.contains_key(TOOL_HEADER);
        let names: BTreeSet<&str> = match is_runtime {
            true => [KEY_HEADER, header::COOKIE.as_str(), header::AUTHORIZATION.as_str()].into(),
            false => head.headers.keys().map(HeaderName::as_str).collect(),
        };
        let mut hash = Sha256::new();
        let mut add = |part: &[u8]| {
            hash.update((part.len() as u64).to_le_bytes());
            hash.update(part);
        };
        // A replay may come by either version of HTTP, and HTTP/2 puts the host in the URI and splits cookies up.
        let target = head.uri.path_and_query().map_or("", |target| target.as_str());
        [head.method.as_str().as_bytes(), target.as_bytes(), body].into_iter().for_each(&mut add);
        add(head.uri.host().filter(|_| !is_runtime).unwrap_or_default().as_bytes());
        for name in names {
            add(name.as_bytes());
            add(&head.headers.get_all(name).iter().map(|value| value.as_bytes()).collect::<Vec<_>>().join(&b"; "[..]));
        }
        Some(Self(hash.finalize().into()))
    }
}

#[derive(Clone, Default)]
pub(super) struct Replay {
    memory: Arc<Memory>,
    #[cfg(feature = "redis")]
    redis: Option<Arc<redis::Redis>>,
}

impl Replay {
    #[cfg(feature = "redis")]
    pub fn shared(url: &str) -> Result<Self, crate::tool::Mistake> {
        Ok(Self { redis: Some(Arc::new(redis::Redis::new(url)?)), ..Self::default() })
    }

    /// Runs `handler`, unless a request with this key already has; both get the same response.
    pub async fn once(&self, key: Option<Key>, handler: impl Future<Output = Response> + Send + 'static) -> Response {
        let Some(key) = key else { return handler.await };
        let mut outcome = match self.memory.claim(key) {
            Claim::Seen(outcome) => outcome,
            Claim::Full => {
                // Not a 4xx, which would say that it failed: another process may have run it.
                let error = Error::new(Code::Unavailable, "Too many writes are under way.").hint("Try again shortly.");
                return refuse((StatusCode::SERVICE_UNAVAILABLE, error));
            }
            Claim::First(outcome) => {
                // A task of its own, since the first client is usually gone by the time that its replay arrives.
                let replay = self.clone();
                tokio::spawn(
                    async move { replay.memory.finish(key, replay.run(key, handler).await) }.in_current_span(),
                );
                outcome
            }
        };
        let reply = outcome.wait_for(Option::is_some).await.ok().and_then(|reply| reply.clone());
        reply.unwrap_or(Reply::empty(StatusCode::INTERNAL_SERVER_ERROR)).into_response()
    }

    #[cfg_attr(not(feature = "redis"), expect(unused_variables))]
    async fn run(&self, key: Key, handler: impl Future<Output = Response>) -> Reply {
        let recorded = AssertUnwindSafe(async { Reply::record(handler.await).await }).catch_unwind();
        let recorded = recorded.map(|reply| reply.unwrap_or_else(|_| Reply::empty(StatusCode::INTERNAL_SERVER_ERROR)));
        #[cfg(feature = "redis")]
        if let Some(redis) = &self.redis {
            return redis.once(key, recorded).await;
        }
        recorded.await
    }
}
