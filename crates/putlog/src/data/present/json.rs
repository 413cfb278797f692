//! Stored JSON, made safe to pass on. It works on text, since a value that was cut short can't be parsed.

use bigdecimal::BigDecimal;

use crate::{
    data::catalog::secrets::{is_secret_name, is_secret_number},
    tool::LARGEST_EXACT,
};

/// Replaces the value of each member that is named like a credential.
pub(super) fn hide_secrets(json: &str) -> String {
    let (mut safe, mut rest) = (String::with_capacity(json.len()), json);
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest));
        safe.push_str(token);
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
            safe.push_str(&after[..after.len() - value.len()]);
            safe.push_str("\"[hidden]\"");
            rest = &value[value_length(value)..];
        }
    }
    safe
}

/// Puts in quotes each number that a client's parser would round.
pub(super) fn quote_inexact_numbers(json: &str) -> String {
    let (mut exact, mut rest) = (String::with_capacity(json.len()), json);
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest));
        let quote = if token.starts_with(|first: char| first.is_ascii_digit() || first == '-') && !is_exact(token) {
            "\""
        } else {
            ""
        };
        exact.extend([quote, token, quote]);
        rest = after;
    }
    exact
}

fn is_exact(number: &str) -> bool {
    if !number.contains(['.', 'e', 'E']) {
        return number.parse::<i64>().is_ok_and(|number| number.unsigned_abs() <= LARGEST_EXACT);
    }
    let shortest = number
        .parse::<f64>()
        .ok()
        .filter(|float| float.is_normal() || number.bytes().all(|byte| b"-0.".contains(&byte)));
    shortest.is_some_and(|float| format!("{float:e}").parse::<BigDecimal>().ok() == number.parse().ok())
}

/// The length of the string, number, word or single character that `json` starts with.
fn token_length(json: &str) -> usize {
    if !json.starts_with('"') {
        let word = json
            .find(|letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '-' | '+' | '.'))
            .unwrap_or(json.len());
        return word.max(json.chars().next().map_or(0, char::len_utf8));
    }
    let mut is_escaped = false;
    let closes = |byte: u8| {
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    };
    json.bytes().skip(1).position(closes).map_or(json.len(), |at| at + 2)
}

/// The length of the whole value that `json` starts with, or of what there is of it.
fn value_length(json: &str) -> usize {
    let (mut length, mut depth) = (0, 0);
    while length < json.len() {
        match json.as_bytes()[length] {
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
        assert_eq!(hide_secrets(json), safe);
        assert_eq!(hide_secrets(r#"{"pass\u0077ord":"hunte"#), r#"{"pass\u0077ord":"[hidden]""#);
    }

    #[test]
    fn only_numbers_that_would_be_rounded_are_quoted() {
        let json = "[1, -2.50, 0.0, 1e3, 9007199254740993, 0.12345678901234567890, 1e999, \"7\"]";
        assert_eq!(
            quote_inexact_numbers(json),
            "[1, -2.50, 0.0, 1e3, \"9007199254740993\", \"0.12345678901234567890\", \"1e999\", \"7\"]"
        );
    }
}
