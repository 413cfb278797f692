use serde_json::Value;

use crate::tool::LARGEST_EXACT;

/// Parses JSON, with each integer that a client would round as a string of its digits.
pub(crate) fn parse_exactly(json: &[u8]) -> serde_json::Result<Value> {
    // The text is rewritten first, since the parser itself rounds what does not fit 64 bits.
    serde_json::from_slice::<serde::de::IgnoredAny>(json)?;
    let mut quoted = Vec::with_capacity(json.len());
    let mut rest = json;
    while !rest.is_empty() {
        let (token, after) = rest.split_at(token_length(rest));
        let quote: &[u8] = if would_round(token) { b"\"" } else { b"" };
        quoted.extend([quote, token, quote].into_iter().flatten());
        rest = after;
    }
    serde_json::from_slice(&quoted)
}

/// The length of the string or number that starts valid JSON text; 1 for anything else.
fn token_length(json: &[u8]) -> usize {
    match json[0] {
        b'"' => {
            let mut end = 1;
            while json[end] != b'"' {
                end += if json[end] == b'\\' { 2 } else { 1 };
            }
            end + 1
        }
        b'-' | b'0'..=b'9' => json.iter().take_while(|byte| byte.is_ascii_digit() || b"+-.eE".contains(byte)).count(),
        _ => 1,
    }
}

fn would_round(token: &[u8]) -> bool {
    let digits = token.strip_prefix(b"-").unwrap_or(token);
    digits.iter().all(u8::is_ascii_digit)
        && !String::from_utf8_lossy(digits).parse().is_ok_and(|number: u64| number <= LARGEST_EXACT)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn only_integers_that_would_round_become_strings() {
        let text = br#"[9007199254740991, -9007199254740992, 123456789012345678901234, 1e20, "\" 9007199254740993\\"]"#;
        assert_eq!(
            super::parse_exactly(text).unwrap(),
            json!([
                9007199254740991_u64,
                "-9007199254740992",
                "123456789012345678901234",
                1e20,
                "\" 9007199254740993\\"
            ])
        );
        assert!(super::parse_exactly(br#"["open"#).is_err());
    }
}
