//! Values that can be of any length: whole, or a part that says how long the whole is.

use serde_json::{Value, json};

use super::value::{printable, value};
use crate::{
    data::{
        catalog::members::{may_be_json, without_secrets},
        plan::TextWindow,
        sql::Scalar,
        value::{Cell, Kind},
    },
    tool::json::parse_exactly,
};

/// A column's value, with at most `most` characters of text.
pub(super) fn scalar(scalar: &Scalar<'_>, row: &[Cell], most: u64) -> Value {
    let (column, cell) = (scalar.column, &row[scalar.value]);
    if !column.kind.is_unbounded() || column.is_identifier {
        return value(cell, &column.kind);
    }
    let window = TextWindow { chars: scalar.window.chars.min(most), ..scalar.window };
    let length = scalar.length.map(|at| row[at].count()).filter(|&length| length > 0);
    let text = match cell {
        Cell::Text(text) => text.as_str(),
        Cell::Bytes(bytes) => {
            // The cut may have split the last character.
            let whole_characters = std::str::from_utf8(bytes).map_or_else(
                |fault| if fault.error_len().is_none() && length.is_some() { fault.valid_up_to() } else { bytes.len() },
                str::len,
            );
            match printable(&bytes[..whole_characters]) {
                Some(text) => text,
                None => return json!({ "bytes": length.unwrap_or(bytes.len() as u64) }),
            }
        }
        _ => return value(cell, &column.kind),
    };
    let hides = column.hides_members || (column.hides_members_of_text && may_be_json(text));
    let hidden = hides.then(|| without_secrets(text)).flatten();
    if hidden.is_none() && length.is_none() && text.len() as u64 <= window.whole_up_to() {
        return whole(text, &column.kind);
    }
    let (read, is_prefix) = (text.chars().count() as u64, scalar.is_prefix);
    let text = hidden.as_deref().unwrap_or(text);
    let length = (length.unwrap_or(read) + hidden.as_ref().map_or(read, |text| text.chars().count() as u64))
        .saturating_sub(read);
    let is_complete = !(is_prefix || hides) || length == text.chars().count() as u64;
    if length <= window.whole_up_to() && is_complete {
        return whole(text, &column.kind);
    }
    let was_sliced = !is_prefix && scalar.length.is_some_and(|at| row[at].count() > scalar.window.whole_up_to());
    let part: String =
        text.chars().skip(if was_sliced { 0 } else { window.offset as usize }).take(window.chars as usize).collect();
    json!({ "first_text": part, "length": length })
}

fn whole(text: &str, kind: &Kind) -> Value {
    match kind {
        Kind::Json | Kind::Array(_) => {
            parse_exactly(text.as_bytes()).map_or_else(|_| text.into(), |json| elements(json, kind))
        }
        _ => text.into(),
    }
}

/// An array's elements come as text, and are spelled like scalars of their kind.
fn elements(json: Value, kind: &Kind) -> Value {
    match (json, kind) {
        (json, Kind::Array(element)) if **element == Kind::Json => json,
        (Value::Array(items), Kind::Array(_)) => items.into_iter().map(|item| elements(item, kind)).collect(),
        (Value::String(text), Kind::Array(element)) => match (&**element, text.strip_prefix("\\x").map(hex::decode)) {
            (Kind::Binary, Some(Ok(bytes))) => value(&Cell::Bytes(bytes), element),
            _ => value(&Cell::Text(text), element),
        },
        (json, _) => json,
    }
}
