//! Credentials among the members of stored JSON. It works on text, since a value that was cut short can't be parsed.

use super::secrets::{is_secret_name, is_secret_number};
use crate::tool::json::token_length;

/// Whether the value of a text column is treated as JSON.
pub(crate) fn may_be_json(text: &str) -> bool {
    text.trim_start().starts_with(['{', '['])
}

/// Whether text is JSON with a member that is named like a credential.
pub(crate) fn holds_secret(text: &str) -> bool {
    may_be_json(text) && without_secrets(text).is_some()
}

/// The JSON with the value of each member that is named like a credential replaced, if it has such a member.
pub(crate) fn without_secrets(json: &str) -> Option<String> {
    let (mut safe, mut copied, mut rest) = (String::new(), 0, json);
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest.as_bytes()));
        rest = after;
        let Some(value) = after.trim_start().strip_prefix(':').map(str::trim_start).filter(|_| token.starts_with('"'))
        else {
            continue;
        };
        let name: String = serde_json::from_str(token).unwrap_or_default();
        let is_secret = match value.bytes().next() {
            Some(b'0'..=b'9' | b'-') => is_secret_number(&name),
            Some(b't' | b'f' | b'n') | None => false,
            Some(_) => is_secret_name(&name),
        };
        if is_secret {
            safe.extend([&json[copied..json.len() - value.len()], "\"[hidden]\""]);
            rest = &value[value_length(value.as_bytes())..];
            copied = json.len() - rest.len();
        }
    }
    (copied > 0).then(|| safe + &json[copied..])
}

/// The length of the whole value that `json` starts with, or of what there is of it.
fn value_length(json: &[u8]) -> usize {
    let (mut length, mut depth) = (0, 0);
    while length < json.len() {
        match json[length] {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        length += token_length(&json[length..]);
        if depth <= 0 {
            break;
        }
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_hidden_at_any_depth_and_in_cut_text() {
        let json = r#"{"a": [{"api_key": "k\"1", "n": 1}], "tokens": {"x": ["}"]}, "total_tokens": 5, "pin": 1234, "s": "password"}"#;
        let safe = r#"{"a": [{"api_key": "[hidden]", "n": 1}], "tokens": "[hidden]", "total_tokens": 5, "pin": "[hidden]", "s": "password"}"#;
        assert_eq!(without_secrets(json).unwrap(), safe);
        assert_eq!(without_secrets(r#"{"pass\u0077ord":"hunte"#).unwrap(), r#"{"pass\u0077ord":"[hidden]""#);
        assert_eq!(without_secrets(r#"{"é": é, "n": "password"}"#), None);
    }
}
