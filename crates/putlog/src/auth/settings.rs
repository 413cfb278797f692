use axum::http::request::Parts;
use serde::Deserialize;

use super::{
    gate::{Callers, Gate},
    sites::Sites,
    tokens::{Token, Tokens},
};
use crate::{
    Putlog,
    config::{List, Secret},
    tool::{Caller, Identify, Mistake, SetupError},
};

/// The `[auth]` settings.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Auth {
    tokens: Vec<Token>,
    #[cfg(feature = "oauth")]
    oauth: Option<super::OAuth>,
}

/// The `[http]` settings.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Http {
    pub hosts: List,
    pub origins: List,
}

impl Putlog {
    /// Admits requests with this bearer token, as `caller`. Like one `[[auth.tokens]]`.
    pub fn token(mut self, token: impl Into<Secret>, caller: Caller) -> Self {
        self.auth.tokens.push(Token { token: token.into(), caller });
        self
    }

    /// Admits requests with an access token from an OAuth issuer. Like `[auth.oauth]`.
    #[cfg(feature = "oauth")]
    pub fn oauth(mut self, oauth: super::OAuth) -> Self {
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
        #[cfg(feature = "oauth")]
        if self.auth.oauth.is_some() {
            return true;
        }
        !self.auth.tokens.is_empty()
    }

    /// The gate that admits the configured tokens and OAuth, at the configured hosts and origins.
    pub fn gate(&self) -> Result<Gate, SetupError> {
        let mut mistakes = Vec::new();
        if !self.has_auth() {
            let hint = "Add a token or an OAuth issuer, or identify callers yourself with `gate_with`.";
            mistakes.push(Mistake::new("nobody could get in: there is no token and no OAuth").hint(hint).at(["auth"]));
        }
        let callers = Callers::Bearer {
            tokens: Tokens::new(&self.auth.tokens, &mut mistakes),
            #[cfg(feature = "oauth")]
            oauth: self.auth.oauth.as_ref().and_then(|oauth| oauth.verifier(&mut mistakes)).map(Box::new),
        };
        self.gate_for(callers, mistakes)
    }

    /// The gate that asks the application's function for the caller, at the configured hosts and origins.
    pub fn gate_with<F>(&self, identify: impl Fn(Parts) -> F + Send + Sync + 'static) -> Result<Gate, SetupError>
    where
        F: Future<Output = Option<Caller>> + Send + 'static,
    {
        self.gate_for(Callers::Application(Identify::new(identify)), Vec::new())
    }

    fn gate_for(&self, callers: Callers, mut mistakes: Vec<Mistake>) -> Result<Gate, SetupError> {
        let sites = Sites::new(&self.http, callers.resource(), &mut mistakes);
        self.checked(SetupError::unless_empty(mistakes).map(|()| Gate::new(sites, callers)))
    }
}
