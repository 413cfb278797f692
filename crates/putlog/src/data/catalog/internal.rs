//! The tables that frameworks keep for themselves. A name alone is not enough, since a conference has `sessions` too,
//! so the columns must agree with it.

use super::{
    Table, names,
    secrets::{ENDINGS, Words, is_secret_column, is_secret_name, words},
};

const MIGRATION_TOOLS: Words = Words(
    "arinternalmetadata flywayschemahistory alembicversion goosedbversion sequelizemeta databasechangelog \
     databasechangeloglock phinxlog schemaversion schemainfo atlasschemarevision",
);
/// Words that say of a table that it serves signing in.
const SIGN_IN: Words = Words(
    "user account admin member auth authentication login web http browser active access refresh api app client personal \
     reset remember django spring php ci",
);

/// Why a table is not served unless it is listed.
pub(crate) fn reason_to_leave_out(table: &Table) -> Option<&'static str> {
    let shape = Shape::of(table);
    let reasons = [
        (shape.records_migrations(), "it records migrations"),
        (shape.holds_sessions(), "it holds sessions"),
        (shape.holds_second_factors(), "it holds second factors"),
        (shape.holds_credentials(), "it holds credentials"),
        (shape.holds_settings(), "it holds key/value settings, which often include credentials"),
        (table.key().iter().any(|&at| is_secret_column(table, at)), "its key is a secret"),
    ];
    reasons.into_iter().find_map(|(holds, reason)| holds.then_some(reason))
}

/// Whether a table holds sessions that have no token but their key.
pub(super) fn is_keyed_by_cookie(table: &Table) -> bool {
    let shape = Shape::of(table);
    shape.holds_sessions() && !shape.has_secret()
}

struct Shape<'a> {
    table: &'a Table,
    words: Vec<String>,
    columns: Vec<String>,
}

impl<'a> Shape<'a> {
    fn of(table: &'a Table) -> Self {
        let columns = table.columns.iter().map(|column| names::snake(&column.name)).collect();
        Self { table, words: words(&table.name), columns }
    }

    fn is_called(&self, endings: Words) -> bool {
        endings.end(&self.words.concat())
    }

    /// The word before the last.
    fn qualifier(&self) -> Option<&str> {
        self.words.iter().rev().nth(1).map(String::as_str)
    }

    fn has(&self, names: &'static str) -> bool {
        self.columns.iter().any(|column| Words(names).hold(column))
    }

    /// Whether a column's name ends in one of these words.
    fn has_word(&self, words: &'static str) -> bool {
        self.columns.iter().filter_map(|column| column.rsplit('_').next()).any(|last| Words(words).hold(last))
    }

    fn has_secret(&self) -> bool {
        (0..self.columns.len()).any(|at| is_secret_column(self.table, at))
    }

    fn records_migrations(&self) -> bool {
        let is_named = self.is_called(Words("migration migrationlock migrationversion migrationhistory"));
        let is_ledger = self.has(
            "version migration migration_id migration_name applied applied_at apply_time batch checksum hash is_locked \
             executed_at run_on",
        );
        let is_list = self.has("name") && self.columns.len() <= 3;
        self.is_called(MIGRATION_TOOLS) || (is_named && self.table.foreign_keys.is_empty() && (is_ledger || is_list))
    }

    fn holds_sessions(&self) -> bool {
        if !self.is_called(Words("session sessionattribute sessionstore sessiondata")) {
            return false;
        }
        let key = self.table.key();
        let has_text_key = key.iter().any(|&at| !self.table.columns[at].kind.is_number());
        let has_text_id = self.table.column("session_id").is_some_and(|at| !self.table.columns[at].kind.is_number());
        let holds_state = self.has("session_key session_data session_value sid sess sess_id sess_data attribute_bytes")
            || (self.has("data payload") && (has_text_key || has_text_id) && !self.has("name title"));
        let is_of_sign_in = self.qualifier().is_none_or(|word| SIGN_IN.hold(word)) || self.has_word("ip");
        let suggests_sign_in = self.has_secret()
            || self.has("data payload ip_address user_agent expire expires expires_at expire_date expiry expiry_date")
            || self.has_word("ip")
            || ((has_text_id || (has_text_key && self.columns.len() <= 4)) && !self.has("name title"));
        holds_state || (is_of_sign_in && suggests_sign_in)
    }

    fn holds_second_factors(&self) -> bool {
        let joined = self.words.concat();
        ["twofactor", "webauthn", "passkey"].iter().any(|mark| joined.contains(mark))
            || self.words.iter().any(|word| Words("otp totp hotp mfa 2fa u2f").hold(word))
    }

    fn holds_credentials(&self) -> bool {
        let last = self.words.last().map_or("", String::as_str);
        let is_named = ENDINGS.end(last)
            || (is_secret_name(&self.table.name) && Words("key code reset nonce historie history").hold(last));
        // A game has tokens, and a nurse has credentials.
        let is_plain_word = Words("token credential secret").hold(last)
            && !self.qualifier().is_some_and(|word| SIGN_IN.hold(word))
            && !self.has_secret()
            && !self.has_word("data payload body content json blob hex sha expires");
        (is_named && !is_plain_word) || self.words.first().is_some_and(|first| first == "oauth")
    }

    fn holds_settings(&self) -> bool {
        let is_unowned = || !self.columns.iter().skip(1).any(|column| column.ends_with("_id"));
        let is_named = self.is_called(Words(
            "setting config configuration preference cache variable configdata configparameter cacheentrie keyvalue \
             usermeta sitemeta",
        )) || (self.is_called(Words("option")) && self.table.foreign_keys.is_empty() && is_unowned());
        is_named && self.has_word("key k name var path cid") && self.has_word("value val v data")
    }
}
