//! Settings that take more than one form.

use serde::{Deserialize, Deserializer};

use crate::config::List;

/// `"all"`, or a list of names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Names {
    /// Everything that there is.
    All,
    /// These.
    Listed(List),
}

impl From<&str> for Names {
    fn from(name: &str) -> Self {
        if name == "all" { Self::All } else { Self::Listed(name.into()) }
    }
}

impl<S: Into<String>, const N: usize> From<[S; N]> for Names {
    fn from(names: [S; N]) -> Self {
        Self::Listed(names.into())
    }
}

impl<S: Into<String>> From<Vec<S>> for Names {
    fn from(names: Vec<S>) -> Self {
        Self::Listed(names.into())
    }
}

impl<'de> Deserialize<'de> for Names {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected \"all\" or a list of names")]
        enum Form {
            One(String),
            Many(Vec<String>),
        }
        Ok(match Form::deserialize(deserializer)? {
            Form::One(name) => name.as_str().into(),
            Form::Many(names) => names.into(),
        })
    }
}

/// What a list's `search` argument looks in.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(untagged, expecting = "expected true, false or a list of columns")]
pub enum Search {
    /// `true` for the exposed text columns; `false` removes the argument.
    Enabled(bool),
    /// These columns and associations.
    Columns(List),
}

impl From<bool> for Search {
    fn from(enabled: bool) -> Self {
        Self::Enabled(enabled)
    }
}

impl<S: Into<String>, const N: usize> From<[S; N]> for Search {
    fn from(columns: [S; N]) -> Self {
        Self::Columns(columns.into())
    }
}
