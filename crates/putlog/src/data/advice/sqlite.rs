use super::{Engine, Logins};

pub(super) struct Sqlite;

impl Engine for Sqlite {
    /// There are none: the file is opened read-only.
    fn logins(&self) -> Option<&dyn Logins> {
        None
    }
}
