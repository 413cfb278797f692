//! Which HTTP requests get in, and as whom: Host and Origin checks, tokens and OAuth.
//!
//! ```
//! use putlog::Putlog;
//!
//! let putlog = Putlog::from_toml(r#"
//!     [http]
//!     hosts = ["tools.example.com"]
//!
//!     [[auth.tokens]]
//!     token = "0b6d3f5c8a1e4d27"
//!     caller = { id = 1, roles = ["agent"] }
//! "#)?;
//! let gate = putlog.gate()?;
//! # Ok::<(), putlog::SetupError>(())
//! ```

mod gate;
#[cfg(feature = "oauth")]
mod keys;
#[cfg(feature = "oauth")]
mod oauth;
mod refusal;
mod settings;
mod sites;
mod tokens;
#[cfg(feature = "oauth")]
mod verifier;

pub use gate::Gate;
#[cfg(feature = "oauth")]
pub use oauth::OAuth;
pub use refusal::Refusal;
pub(crate) use settings::{Auth, Http};
pub(crate) use tokens::Token;
pub use tokens::random_token;
