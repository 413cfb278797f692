use std::sync::Arc;

use serde::Deserialize;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use crate::{
    config::Secret,
    tool::{Caller, Mistake},
};

/// One `[[auth.tokens]]`.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `token` and `caller`")]
pub(crate) struct Token {
    pub token: Secret,
    #[serde(default)]
    pub caller: Caller,
}

/// A token's hash. Hashes have one length, so comparing them gives away neither a token's text nor its length.
pub(super) type Fingerprint = [u8; 32];

pub(super) fn fingerprint(token: &str) -> Fingerprint {
    Sha256::digest(token).into()
}

/// A new token of 192 random bits, in hexadecimal.
///
/// ```
/// assert_eq!(putlog::auth::random_token().len(), 48);
/// ```
pub fn random_token() -> String {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).expect("the operating system has a source of randomness");
    hex::encode(bytes)
}

/// The configured tokens and their callers.
pub(super) struct Tokens(Vec<(Fingerprint, Arc<Caller>)>);

impl Tokens {
    pub fn new(settings: &[Token], mistakes: &mut Vec<Mistake>) -> Self {
        let mut tokens = Self(Vec::new());
        for (index, setting) in settings.iter().enumerate() {
            if let Err(mistake) = tokens.add(setting) {
                mistakes.push(mistake.at(["auth", "tokens", &index.to_string(), "token"]));
            }
        }
        tokens
    }

    fn add(&mut self, setting: &Token) -> Result<(), Mistake> {
        let token = setting.token.reveal()?;
        if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Mistake::new("a token is printable ASCII without spaces, and not empty")
                .hint("Leave out `Bearer`. `openssl rand -hex 24` makes a good one."));
        }
        let print = fingerprint(&token);
        if self.caller(&print).is_some() {
            return Err(Mistake::new("this token is given twice").hint("Give each caller a token of their own."));
        }
        self.0.push((print, Arc::new(setting.caller.clone())));
        Ok(())
    }

    /// Compares with every token in full, so that the time taken says nothing about any of them.
    pub fn caller(&self, offered: &Fingerprint) -> Option<Arc<Caller>> {
        let matches = self.0.iter().filter(|(known, _)| known.ct_eq(offered).into());
        matches.fold(None, |_, (_, caller)| Some(caller.clone()))
    }
}
