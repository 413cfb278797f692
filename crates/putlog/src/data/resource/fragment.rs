use indexmap::IndexMap;
use serde_json::Value;

use crate::{
    data::settings::Type,
    tool::{Mistake, suggest},
};

/// A piece of the operator's SQL: balanced, without comments, and with its values set apart.
#[derive(Clone, Debug)]
pub(crate) struct Fragment {
    pub parts: Vec<Part>,
    /// Whether it does more than compare, so that some row could make it raise an error.
    pub can_fail: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Part {
    Sql(String),
    Attribute(String, Type),
    Bound(Value, Type),
}

/// How an engine's SQL is cut into tokens, where engines differ.
#[derive(Clone, Copy, Default)]
pub(crate) struct Lexicon {
    pub backslash_escapes: bool,
    pub hash_comments: bool,
    pub question_mark_is_operator: bool,
}

/// Words after which a parenthesis opens a group or a list, and not a function's arguments.
const CONNECTIVES: [&str; 8] = ["and", "or", "not", "in", "when", "then", "else", "between"];

impl Fragment {
    /// Reads SQL in which `{caller.NAME}` is one of `attributes` and `{name}` one of `values`.
    pub fn parse(
        sql: &str,
        lexicon: Lexicon,
        attributes: &IndexMap<String, Type>,
        values: &IndexMap<String, (Type, Value)>,
    ) -> Result<Self, Mistake> {
        let mut rest = sql.trim().trim_end_matches(';');
        let (mut parts, mut text) = (Vec::new(), String::new());
        let (mut depth, mut can_fail) = (0_i32, false);
        while let Some(first) = rest.chars().next() {
            let mut length = first.len_utf8();
            if let Some(comment) = comment_length(rest, lexicon) {
                text.push(' ');
                rest = &rest[comment..];
                continue;
            }
            match first {
                '\'' | '"' | '`' => {
                    length = quoted_length(rest, lexicon.backslash_escapes || last_word(&text) == "e")?;
                    if rest[..length].contains("{caller.") {
                        return Err(Mistake::new("`{caller.…}` stands inside quotes, where it is plain text")
                            .hint("Write it without quotes: it is a bound value."));
                    }
                }
                '{' => {
                    let (name, after) = rest[1..].split_once('}').ok_or_else(|| Mistake::new("a `{` is not closed"))?;
                    let part = placeholder(name.trim(), attributes, values)?;
                    rest = after;
                    if matches!(part, Part::Attribute(_, kind) | Part::Bound(_, kind) if kind.is_list()) {
                        // `IN ({list})` reads like `IN {list}`: the list brings its own parentheses.
                        if let (Some(before), Some(after)) =
                            (text.trim_end().strip_suffix('('), rest.trim_start().strip_prefix(')'))
                        {
                            (rest, depth) = (after, depth - 1);
                            text.truncate(before.len());
                        }
                        if last_word(text.trim_end()) != "in" {
                            return Err(Mistake::new(format!("`{{{name}}}` is a list")).hint("Write it after `IN`."));
                        }
                    }
                    parts.extend([Part::Sql(std::mem::take(&mut text)), part]);
                    continue;
                }
                '(' => {
                    let word = last_word(text.trim_end());
                    can_fail |= !word.is_empty() && !CONNECTIVES.contains(&word.as_str());
                    depth += 1;
                }
                ')' if depth == 0 => return Err(Mistake::new("a `)` closes nothing")),
                ')' => depth -= 1,
                ';' | '\0' => return Err(Mistake::new("this must be one expression, without `;`")),
                '$' if rest[1..].starts_with(|next: char| next.is_ascii_digit()) => return Err(not_a_value()),
                // SQLite would give a named placeholder the value of one of ours.
                ':' | '@' | '$' if !lexicon.question_mark_is_operator && is_named_placeholder(&text, rest) => {
                    return Err(not_a_value());
                }
                '\u{a0}' => {
                    text.push(' ');
                    rest = &rest[length..];
                    continue;
                }
                '?' if !lexicon.question_mark_is_operator => return Err(not_a_value()),
                '=' | '<' | '>' | '!' | ',' | '.' | '_' => {}
                _ if first.is_alphanumeric() => {
                    can_fail |= ["select", "regexp", "similar"].iter().any(|word| starts_with(rest, word))
                }
                _ => can_fail |= !first.is_whitespace(),
            }
            text.push_str(&rest[..length]);
            rest = &rest[length..];
        }
        if depth > 0 {
            return Err(Mistake::new("a `(` is not closed"));
        }
        if parts.is_empty() && text.trim().is_empty() {
            return Err(Mistake::new("the SQL is empty"));
        }
        parts.push(Part::Sql(text));
        Ok(Self { parts, can_fail })
    }

    /// Whether this name stands anywhere outside its strings.
    pub fn mentions(&self, name: &str) -> bool {
        let texts = self.parts.iter().filter_map(|part| if let Part::Sql(text) = part { Some(text) } else { None });
        let (name, is_word) = (name.to_lowercase(), |letter: char| letter.is_alphanumeric() || letter == '_');
        texts.flat_map(|text| text.split('\'').step_by(2)).map(str::to_lowercase).any(|code| {
            code.match_indices(&name)
                .any(|(at, _)| !code[..at].ends_with(is_word) && !code[at + name.len()..].starts_with(is_word))
        })
    }

    /// The same condition, but only where `rule` holds.
    pub fn only_where(self, rule: &Self) -> Self {
        let sql = |text: &str| [Part::Sql(text.to_owned())];
        let [before, between, after] =
            if self.can_fail { ["CASE WHEN ", " THEN ", " END"] } else { ["(", ") AND (", ")"] };
        let parts = [&sql(before)[..], &rule.parts, &sql(between), &self.parts, &sql(after)].concat();
        Self { parts, can_fail: self.can_fail || rule.can_fail }
    }
}

/// `:name`, `@name` or `$name` starts `rest`, and is no part of `a$b` or `@@time_zone`.
fn is_named_placeholder(before: &str, rest: &str) -> bool {
    let is_inside = before.ends_with('@') || (rest.starts_with('$') && !last_word(before).is_empty());
    !is_inside && rest[1..].starts_with(|next: char| next.is_alphanumeric() || next == '_')
}

fn not_a_value() -> Mistake {
    Mistake::new("this SQL has a placeholder that nothing fills").hint("A value is written `{caller.NAME}`.")
}

fn placeholder(
    name: &str,
    attributes: &IndexMap<String, Type>,
    values: &IndexMap<String, (Type, Value)>,
) -> Result<Part, Mistake> {
    match (name.strip_prefix("caller."), values.get(name)) {
        (Some(attribute), _) if let Some(kind) = attributes.get(attribute) => {
            Ok(Part::Attribute(attribute.to_owned(), *kind))
        }
        (Some(attribute), _) => {
            let known = if attributes.is_empty() { String::new() } else { suggest(attribute, attributes.keys()) + " " };
            Err(Mistake::new(format!("the caller's `{attribute}` has no declared type"))
                .hint(format!("{known}Declare it under [caller], such as `{attribute} = \"integer\"`.")))
        }
        (None, Some((kind, value))) => Ok(Part::Bound(value.clone(), *kind)),
        (None, None) => {
            Err(Mistake::new(format!("`{{{name}}}` has no value")).hint(format!("Did you mean `{{caller.{name}}}`?")))
        }
    }
}

fn starts_with(text: &str, word: &str) -> bool {
    text.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
}

fn last_word(text: &str) -> String {
    text.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or("").to_lowercase()
}

fn comment_length(sql: &str, lexicon: Lexicon) -> Option<usize> {
    let until = |end: &str| sql[1..].find(end).map_or(sql.len(), |at| 1 + at + end.len());
    match sql.as_bytes() {
        [b'-', b'-', ..] => Some(until("\n")),
        [b'#', ..] if lexicon.hash_comments => Some(until("\n")),
        [b'/', b'*', ..] => Some(until("*/")),
        _ => None,
    }
}

/// The length of the string or identifier that `sql` starts with. A doubled quote reads as two in a row.
fn quoted_length(sql: &str, backslash_escapes: bool) -> Result<usize, Mistake> {
    let quote = sql.as_bytes()[0];
    let mut bytes = sql.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            0 => break,
            b'\\' if backslash_escapes && quote != b'`' => drop(bytes.next()),
            _ if byte == quote => return Ok(at + 1),
            _ => {}
        }
    }
    Err(Mistake::new(format!("a {} is not closed", quote as char)))
}
