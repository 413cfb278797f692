//! Telling credentials by their names.

use super::{Table, names};
use crate::data::value::Kind;

/// A word that is, or ends in, one of these marks a credential.
const ENDINGS: &[&str] = &[
    "password",
    "passwd",
    "passphrase",
    "passcode",
    "passwordhash",
    "passhash",
    "pwhash",
    "secret",
    "token",
    "credential",
    "apikey",
    "privatekey",
    "secretkey",
    "accesskey",
    "authkey",
    "sessionkey",
];
const WORDS: &[&str] = &[
    "pwd",
    "pw",
    "salt",
    "psk",
    "otp",
    "totp",
    "hotp",
    "crypt",
    "encrypted",
    "ciphertext",
    "jwt",
    "cvv",
    "cvc",
    "nonce",
    "bearer",
    "cookie",
    "dsn",
    "mnemonic",
    "sessionid",
];
/// These mark a credential only at the end of a name: `user_pass`, but not `pass_number`.
const LAST_WORDS: &[&str] = &["pass", "pin", "digest", "authorization"];
/// Words that make a credential of a following `key`.
const KEYS: &[&str] = &[
    "api",
    "private",
    "priv",
    "access",
    "signing",
    "signature",
    "encryption",
    "hmac",
    "auth",
    "session",
    "activation",
    "license",
    "licence",
    "master",
    "client",
    "consumer",
    "app",
    "webhook",
    "reset",
    "confirmation",
    "recovery",
    "stream",
    "shared",
    "crypto",
    "ssh",
    "verification",
    "security",
    "account",
    "feed",
    "rss",
    "invitation",
    "invite",
];
/// Words that make a credential of a following `code`, `hash` and the like.
const CODES: &[&str] = &[
    "recovery",
    "backup",
    "reset",
    "auth",
    "authorization",
    "verification",
    "confirmation",
    "activation",
    "access",
    "security",
    "factor",
    "mfa",
    "2fa",
    "login",
    "pass",
    "pin",
    "key",
    "session",
    "remember",
    "invitation",
    "invite",
];
/// A name that ends in one of these says something about a credential without being one.
const ABOUT: &[&str] =
    &["count", "type", "at", "length", "limit", "used", "usage", "enabled", "required", "ttl", "method"];

fn words(name: &str) -> Vec<String> {
    let snake = names::snake(name);
    let bare = |word: &str| {
        let word = if word == "2fa" { word } else { word.trim_end_matches(|last: char| last.is_ascii_digit()) };
        if word.ends_with("ss") { word } else { word.strip_suffix('s').unwrap_or(word) }.to_owned()
    };
    snake.split('_').map(bare).filter(|word| !word.is_empty()).collect()
}

/// Whether a column's or JSON member's name marks a credential.
pub(crate) fn is_secret_name(name: &str) -> bool {
    let words = words(name);
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let Some(last) = words.last().filter(|last| !ABOUT.contains(last)) else { return false };
    let marks = |word: &&str| WORDS.contains(word) || ENDINGS.iter().any(|ending| word.ends_with(ending));
    let is_pair = |pair: &[&str]| match pair[1] {
        "key" => KEYS.contains(&pair[0]),
        "code" | "hash" | "seed" | "stamp" | "answer" | "data" => CODES.contains(&pair[0]),
        "string" => pair[0] == "connection",
        "url" => ["database", "webhook"].contains(&pair[0]),
        _ => false,
    };
    LAST_WORDS.contains(last) || words.iter().any(marks) || words.windows(2).any(is_pair)
}

/// Whether a JSON number under this name is a credential, such as a PIN, and not a count, such as `total_tokens`.
pub(crate) fn is_secret_number(name: &str) -> bool {
    let is_plural = name.ends_with(['s', 'S']) && !name.ends_with("ss");
    let last = words(name).pop().unwrap_or_default();
    !is_plural && is_secret_name(name) && (is_secret_name(&last) || ["code", "key"].contains(&last.as_str()))
}

pub(crate) fn is_secret_column(table: &Table, at: usize) -> bool {
    let column = &table.columns[at];
    let is_link = || table.foreign_keys.iter().any(|key| key.columns.contains(&column.name));
    let name = names::snake(&column.name);
    match column.kind {
        Kind::Boolean | Kind::Date | Kind::Time | Kind::Timestamp { .. } | Kind::Enum(_) => false,
        _ if column.kind.is_number() => is_secret_number(&name),
        Kind::Uuid if name.ends_with("_id") && is_link() => false,
        _ if ["key", "value", "code", "hash"].contains(&name.as_str()) => is_secret_name(&table.name),
        _ => is_secret_name(&name),
    }
}

/// Why a table is not served unless it is listed.
pub(crate) fn reason_to_leave_out(table: &Table) -> Option<&'static str> {
    let words = words(&table.name);
    let (joined, last) = (words.concat(), words.last().map_or("", String::as_str));
    let columns: Vec<String> = table.columns.iter().map(|column| names::snake(&column.name)).collect();
    let has = |endings: &[&str]| columns.iter().any(|column| endings.iter().any(|ending| column.ends_with(ending)));
    let mentions = |marks: &[&str]| marks.iter().any(|mark| joined.contains(mark));

    let keeps_versions =
        ["migration", "migrationlock", "migrationversion", "migrationhistory"].iter().any(|end| joined.ends_with(end))
            && table.foreign_keys.is_empty()
            && columns.len() <= 8;
    let migration_tools = [
        "arinternalmetadata",
        "flywayschema",
        "alembicversion",
        "goosedbversion",
        "sequelizemeta",
        "databasechangelog",
        "phinxlog",
    ];
    let session_columns = [
        "session_id",
        "session_key",
        "data",
        "payload",
        "token",
        "sid",
        "sess",
        "ip_address",
        "user_agent",
        "expires",
        "expires_at",
        "expire_date",
        "expiry",
        "expiry_date",
        "expiry_time",
    ];
    let is_own_id = |column: &String| table.key().len() == 1 && columns[table.key()[0]] == *column;
    let holds_sessions = last.ends_with("session")
        && (table.key().iter().any(|&at| !table.columns[at].kind.is_number() && columns.len() <= 4)
            || columns.iter().any(|column| {
                !(is_own_id(column) && column == "session_id")
                    && session_columns.iter().any(|end| column.ends_with(end))
            }));
    let is_settings =
        ["setting", "config", "configuration", "preference", "cache", "variable"].iter().any(|end| last.ends_with(end))
            || joined.ends_with("configdata")
            || joined.ends_with("cacheentrie")
            || joined.ends_with("usermeta")
            || (last == "option"
                && table.foreign_keys.is_empty()
                && !columns.iter().skip(1).any(|column| column.ends_with("_id")));
    let holds_credentials = ENDINGS.iter().any(|ending| last.ends_with(ending))
        || (is_secret_name(&table.name) && ["key", "code", "reset", "nonce", "historie", "history"].contains(&last))
        || words.first().is_some_and(|first| first == "oauth");

    if keeps_versions || mentions(&migration_tools) {
        Some("it records migrations")
    } else if holds_sessions {
        Some("it holds sessions")
    } else if mentions(&["totp", "twofactor", "webauthn", "passkey", "u2f"])
        || words.iter().any(|word| ["otp", "mfa", "2fa"].contains(&word.as_str()))
    {
        Some("it holds second factors")
    } else if holds_credentials {
        Some("it holds credentials")
    } else if is_settings && has(&["key", "name", "var", "path"]) && has(&["value", "val", "data"])
        || is_settings && has(&["k"]) && columns.contains(&"v".into())
    {
        Some("it holds key/value settings, which often include credentials")
    } else if table.key().iter().any(|&at| is_secret_column(table, at)) {
        Some("its key is a secret")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_are_told_from_their_lookalikes() {
        let secrets = "password_digest pass_crypt pass_salt api_key auth_psk resetPasswordToken user_pass PasswordHash \
                       otp_secret accesstoken hmac_key remember_digest two_factor_recovery_codes SecurityStamp password2";
        let harmless = "token_count token_type secretary passenger pass_number sort_key zip_code author compass basalt \
                        password_changed_at spin keyword";
        assert_eq!(secrets.split_whitespace().find(|name| !is_secret_name(name)), None);
        assert_eq!(harmless.split_whitespace().find(|name| is_secret_name(name)), None);
        assert_eq!(["pin", "otp_code", "total_tokens", "token_id"].map(is_secret_number), [true, true, false, false]);
    }
}
