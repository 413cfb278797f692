use serde::Deserialize;

use super::{
    gate::{Callers, Gate},
    sites::Sites,
    tokens::{Token, Tokens},
};
use crate::{
    config::List,
    tool::{Identify, Mistake, SetupError},
};

/// The `[auth]` settings.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of settings")]
pub(crate) struct Auth {
    pub tokens: Vec<Token>,
    #[cfg(feature = "oauth")]
    pub oauth: Option<super::OAuth>,
}

/// The `[http]` settings.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of settings")]
pub(crate) struct Http {
    pub hosts: List,
    pub origins: List,
}

impl Auth {
    pub fn is_empty(&self) -> bool {
        #[cfg(feature = "oauth")]
        if self.oauth.is_some() {
            return false;
        }
        self.tokens.is_empty()
    }

    pub fn gate(&self, http: &Http) -> Result<Gate, SetupError> {
        let mut mistakes = Vec::new();
        if self.is_empty() {
            let hint = "Add a token or an OAuth issuer, or identify callers yourself with `gate_with`.";
            mistakes.push(Mistake::new("nobody could get in: there is no token and no OAuth").hint(hint).at(["auth"]));
        }
        let callers = Callers::Bearer {
            tokens: Tokens::new(&self.tokens, &mut mistakes),
            #[cfg(feature = "oauth")]
            oauth: self.oauth.as_ref().and_then(|oauth| oauth.verifier(&mut mistakes)).map(Box::new),
        };
        http.gate_for(callers, mistakes)
    }
}

impl Http {
    pub fn gate_with(&self, identify: Identify) -> Result<Gate, SetupError> {
        self.gate_for(Callers::Application(identify), Vec::new())
    }

    fn gate_for(&self, callers: Callers, mut mistakes: Vec<Mistake>) -> Result<Gate, SetupError> {
        let sites = Sites::new(self, callers.resource(), &mut mistakes);
        SetupError::unless_empty(mistakes).map(|()| Gate::new(sites, callers))
    }
}
