//! `target_session_attrs`: the kind of server to choose among a URL's hosts.

use crate::tool::Mistake;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
}

impl Target {
    /// The kinds to look for, each among all the hosts before the next.
    pub fn parse(attrs: Option<&str>) -> Result<&'static [Self], Mistake> {
        Ok(match attrs.unwrap_or("any") {
            "any" => &[Self::Any],
            "read-write" => &[Self::ReadWrite],
            "read-only" => &[Self::ReadOnly],
            "primary" => &[Self::Primary],
            "standby" => &[Self::Standby],
            "prefer-standby" => &[Self::Standby, Self::Any],
            _ => {
                let hint = "Choose from: any, read-write, read-only, primary, standby, prefer-standby.";
                return Err(Mistake::new("`target_session_attrs` is unknown").hint(hint));
            }
        })
    }

    /// What holds on a server of this kind, in a session without Putlog's own settings.
    pub fn condition(self) -> Option<&'static str> {
        match self {
            Self::Any => None,
            Self::ReadWrite => Some("current_setting('transaction_read_only') = 'off'"),
            Self::ReadOnly => Some("current_setting('transaction_read_only') = 'on'"),
            Self::Primary => Some("NOT pg_is_in_recovery()"),
            Self::Standby => Some("pg_is_in_recovery()"),
        }
    }
}
