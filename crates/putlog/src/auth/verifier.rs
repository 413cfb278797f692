//! From an OAuth access token to its caller.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use axum::http::StatusCode;
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use jsonwebtoken::{AlgorithmFamily, Header, Validation, errors::ErrorKind, get_current_timestamp};
use serde_json::{Value, json};
use tokio::time::Instant;
use url::Url;

use super::{
    OAuth, Refusal,
    keys::{KeySet, Keys},
    tokens::{Fingerprint, fingerprint},
};
use crate::tool::Caller;

/// The seconds by which the issuer's clock may be ahead. Expiry gets no such grace.
const CLOCK_SKEW: u64 = 60;
const MOST_REMEMBERED: usize = 10_000;

pub(super) struct Verifier {
    settings: OAuth,
    pub resource: Url,
    keys: Arc<Keys>,
    /// Checking a signature costs as much as the rest of a call.
    verified: Mutex<HashMap<Fingerprint, Verified>>,
}

#[derive(Clone)]
struct Verified {
    caller: Arc<Caller>,
    expires: u64,
    /// A token is checked again once the keys have been fetched again.
    keys_fetched: Instant,
}

pub(super) fn metadata_path(resource_path: &str) -> String {
    format!("/.well-known/oauth-protected-resource{}", resource_path.trim_end_matches('/'))
}

impl Verifier {
    pub fn new(settings: OAuth, resource: Url, keys: Arc<Keys>) -> Self {
        Self { settings, resource, keys, verified: Mutex::default() }
    }

    /// The protected-resource metadata of RFC 9728.
    pub async fn metadata(&self) -> Value {
        // A client compares this with the issuer's own metadata letter by letter, down to a final slash.
        let issuer = self.keys.issuer_spelling().await;
        let mut metadata = json!({
            "resource": self.resource.as_str(),
            "authorization_servers": [issuer.as_deref().unwrap_or(self.settings.issuer.trim())],
            "bearer_methods_supported": ["header"],
        });
        if !self.settings.scopes.is_empty() {
            metadata["scopes_supported"] = self.settings.scopes.to_vec().into();
        }
        metadata
    }

    pub async fn caller(&self, token: Option<&str>) -> Result<Arc<Caller>, Refusal> {
        let result = match token {
            Some(token) => self.recall_or_verify(token).await,
            None => Err(Refusal::no_token()),
        };
        result.map_err(|refusal| {
            let metadata = self.resource.origin().ascii_serialization() + &metadata_path(self.resource.path());
            let refusal = refusal.challenge("resource_metadata", &metadata);
            match self.settings.scopes.join(" ") {
                scopes if scopes.is_empty() => refusal,
                scopes => refusal.challenge("scope", &scopes),
            }
        })
    }

    async fn recall_or_verify(&self, token: &str) -> Result<Arc<Caller>, Refusal> {
        let (print, keys) = (fingerprint(token), self.keys.current());
        let known = self.verified().get(&print).cloned();
        if let (Some(known), Some(keys)) = (known, &keys)
            && known.keys_fetched == keys.fetched
            && get_current_timestamp() < known.expires
        {
            return Ok(known.caller);
        }
        let verified = self.verify(token, keys).await?;
        let mut all = self.verified();
        if all.len() >= MOST_REMEMBERED {
            all.clear();
        }
        all.insert(print, verified.clone());
        Ok(verified.caller)
    }

    async fn verify(&self, token: &str, keys: Option<Arc<KeySet>>) -> Result<Verified, Refusal> {
        let header = jsonwebtoken::decode_header(token)
            .ok()
            .filter(|header| header.crit.is_none() && !AlgorithmFamily::Hmac.algorithms().contains(&header.alg));
        let header = header.ok_or_else(|| Refusal::invalid_token(&why_unreadable(token)))?;
        if let Some(outcome) = keys.and_then(|keys| self.check(token, &header, &keys)) {
            return outcome;
        }
        let keys = self.keys.renewed().await.ok_or_else(|| {
            let description = "The OAuth issuer's keys can't be fetched. The server's log has the cause.";
            Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "temporarily_unavailable", description)
        })?;
        self.check(token, &header, &keys)
            .unwrap_or_else(|| Err(Refusal::invalid_token("None of the issuer's keys signed the token.")))
    }

    /// `None` when none of these keys signed the token.
    fn check(&self, token: &str, header: &Header, keys: &KeySet) -> Option<Result<Verified, Refusal>> {
        let validation = self.validation(header);
        let refuse = |description: &str| Some(Err(Refusal::invalid_token(description)));
        keys.matching(header).find_map(|key| match jsonwebtoken::decode::<Value>(token, key, &validation) {
            Ok(token) => Some(self.accept(&token.claims, keys.fetched)),
            Err(fault) => match fault.kind() {
                ErrorKind::ExpiredSignature => refuse("The token has expired."),
                ErrorKind::ImmatureSignature => refuse("The token is not valid yet."),
                ErrorKind::InvalidIssuer => refuse("The token is from another issuer."),
                ErrorKind::MissingRequiredClaim(claim) | ErrorKind::InvalidClaimFormat(claim) => {
                    refuse(&format!("The token's `{claim}` is missing or malformed."))
                }
                _ => None,
            },
        })
    }

    fn validation(&self, header: &Header) -> Validation {
        let mut validation = Validation::new(header.alg);
        validation.set_required_spec_claims(&["exp", "iss"]);
        validation.set_issuer(&spellings(self.settings.issuer.trim()));
        validation.validate_aud = false;
        (validation.validate_nbf, validation.leeway) = (true, CLOCK_SKEW);
        validation
    }

    fn is_for_us(&self, claims: &Value) -> bool {
        let is_among = |claim: &str, accepted: &[String]| {
            let values = claims[claim].as_array().map_or(std::slice::from_ref(&claims[claim]), Vec::as_slice);
            values.iter().any(|value| accepted.iter().any(|accepted| value == accepted))
        };
        let is_for_resource = is_among("aud", &spellings(self.resource.as_str()));
        match &*self.settings.audience {
            [] => is_for_resource,
            // Cognito's access tokens name their client apart, and have an `aud` only if a resource was asked for.
            clients if claims["token_use"] == "access" && is_among("client_id", clients) => {
                claims["aud"].is_null() || is_for_resource || is_among("aud", clients)
            }
            audience => is_among("aud", audience),
        }
    }

    fn accept(&self, claims: &Value, keys_fetched: Instant) -> Result<Verified, Refusal> {
        let expires = claims["exp"].as_f64().unwrap_or_default() as u64;
        if expires <= get_current_timestamp() {
            return Err(Refusal::invalid_token("The token has expired."));
        }
        // Cognito's ID tokens have the client for their audience, and are meant for it alone.
        if claims["token_use"] == "id" {
            return Err(Refusal::invalid_token("The token is an ID token. Send the access token."));
        }
        if !self.is_for_us(claims) {
            return Err(Refusal::invalid_token("The token is for another audience, or names none."));
        }
        if !self.settings.has_scopes(claims) {
            let refusal = Refusal::new(StatusCode::FORBIDDEN, "insufficient_scope", "The token lacks a scope.");
            return Err(refusal.challenge("error", "insufficient_scope"));
        }
        Ok(Verified { caller: Arc::new(self.settings.caller(claims)), expires, keys_fetched })
    }

    fn verified(&self) -> MutexGuard<'_, HashMap<Fingerprint, Verified>> {
        self.verified.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Issuers and clients disagree about a final slash.
fn spellings(url: &str) -> [String; 2] {
    [url.trim_end_matches('/').to_owned(), format!("{}/", url.trim_end_matches('/'))]
}

fn why_unreadable(token: &str) -> String {
    let header = token.split('.').next().and_then(|header| BASE64_URL_SAFE_NO_PAD.decode(header).ok());
    let header: Value = header.and_then(|header| serde_json::from_slice(&header).ok()).unwrap_or_default();
    match header["alg"].as_str() {
        Some(name @ ("ES512" | "ES256K" | "Ed448")) => {
            format!(
                "The token is signed with {name}, which is not supported. Have the issuer use RS256, ES256 or ES384."
            )
        }
        _ => "The token is not a JWT signed with a public key.".to_owned(),
    }
}
