//! The builder's methods that concern who gets in over HTTP.

use axum::http::request::Parts;

use super::Putlog;
use crate::{
    auth::{Gate, Token},
    config::{List, Secret},
    tool::{Caller, Identify, SetupError},
};

impl Putlog {
    /// Admits requests with this bearer token, as `caller`. Like one `[[auth.tokens]]`.
    pub fn token(mut self, token: impl Into<Secret>, caller: Caller) -> Self {
        self.auth.tokens.push(Token { token: token.into(), caller });
        self
    }

    /// Admits requests with an access token from an OAuth issuer. Like `[auth.oauth]`.
    #[cfg(feature = "oauth")]
    pub fn oauth(mut self, oauth: crate::auth::OAuth) -> Self {
        self.auth.oauth = Some(oauth);
        self
    }

    /// Sets the server's public names, such as `tools.example.com`. Like `http.hosts`.
    pub fn hosts(mut self, hosts: impl Into<List>) -> Self {
        self.http.hosts = hosts.into();
        self
    }

    /// Sets the other sites whose pages may call, such as `https://app.example.com`. Like `http.origins`.
    pub fn origins(mut self, origins: impl Into<List>) -> Self {
        self.http.origins = origins.into();
        self
    }

    /// Whether there is a token or an OAuth issuer, without which [`Putlog::gate`] fails.
    pub fn has_auth(&self) -> bool {
        !self.auth.is_empty()
    }

    /// Whether there is a token, and not OAuth alone.
    pub fn has_tokens(&self) -> bool {
        !self.auth.tokens.is_empty()
    }

    /// The gate that admits the configured tokens and OAuth, at the configured hosts and origins.
    pub fn gate(&self) -> Result<Gate, SetupError> {
        self.checked(self.auth.gate(&self.http))
    }

    /// The gate that asks the application's function for the caller, at the configured hosts and origins.
    pub fn gate_with<F>(&self, identify: impl Fn(Parts) -> F + Send + Sync + 'static) -> Result<Gate, SetupError>
    where
        F: Future<Output = Option<Caller>> + Send + 'static,
    {
        self.checked(self.http.gate_with(Identify::new(identify)))
    }
}
