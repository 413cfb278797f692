use std::fmt;

use serde::Deserialize;

use crate::tool::Mistake;

/// A setting that must not be logged: the value itself, or `env:NAME` for a variable that holds it.
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct Secret(String);

impl Secret {
    #[cfg(feature = "data")]
    pub(crate) fn is_variable(&self) -> bool {
        self.0.trim().starts_with("env:")
    }

    /// The value, from the environment if need be.
    pub fn reveal(&self) -> Result<String, Mistake> {
        let Some(name) = self.0.trim().strip_prefix("env:").map(str::trim) else {
            return Ok(self.0.trim().to_owned());
        };
        let value = std::env::var(name).map(|value| value.trim().to_owned());
        value.ok().filter(|value| !value.is_empty()).ok_or_else(|| {
            Mistake::new(format!("the environment variable `{name}` is not set")).hint("Set it, then start again.")
        })
    }
}

impl<S: AsRef<std::ffi::OsStr>> From<S> for Secret {
    fn from(value: S) -> Self {
        Self(value.as_ref().to_string_lossy().into_owned())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret(..)")
    }
}
