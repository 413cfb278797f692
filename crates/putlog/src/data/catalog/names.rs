//! The ASCII names by which agents know tables, columns and tools.

use std::collections::{HashMap, HashSet};

use heck::ToSnakeCase;
use sha2::{Digest, Sha256};

use super::Table;

pub(crate) const TOOL_NAME_LENGTH: usize = 48;
/// An argument's name may have 64 characters, and `_not_null` takes nine.
const COLUMN_NAME_LENGTH: usize = 55;
/// Words of schemas that only take an `s`, where the rules of English would do otherwise.
const REGULAR: [&str; 14] = [
    "sku", "cpu", "gpu", "vcpu", "pdu", "uri", "schema", "cache", "niche", "leave", "database", "cookie", "email",
    "menu",
];

pub(crate) fn is_snake(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
}

/// `UnitPrice`, `unit price` and `Unit-Price` are all `unit_price`.
pub(crate) fn snake(name: &str) -> String {
    if is_snake(name) {
        return name.to_owned();
    }
    let ascii = deunicode::deunicode(name).to_snake_case();
    if ascii.is_empty() { format!("x{}", digest(name)) } else { ascii }
}

pub(crate) fn plural(name: &str) -> String {
    inflect(name, 2)
}

pub(crate) fn singular(name: &str) -> String {
    inflect(name, 1)
}

fn inflect(name: &str, count: isize) -> String {
    let (head, word) = name.split_at(name.rfind('_').map_or(0, |at| at + 1));
    let singular = word.strip_suffix('s').unwrap_or(word);
    let inflected = match word {
        // These end like plurals, or are plurals that schemas treat as mass nouns.
        "info" | "sms" | "gps" | "dns" | "cms" | "pos" => word.to_owned(),
        _ if word.ends_with("data") || word.ends_with("meta") => word.to_owned(),
        _ if word.len() < 3 || word.ends_with(|last: char| last.is_ascii_digit()) => word.to_owned(),
        _ if REGULAR.contains(&singular) => format!("{singular}{}", if count == 1 { "" } else { "s" }),
        _ => pluralizer::pluralize(word, count, false),
    };
    format!("{head}{inflected}")
}

/// `invoice_line` is "Invoice line".
pub(crate) fn sentence(name: &str) -> String {
    let mut words = name.trim_matches('_').replace('_', " ");
    if let Some(first) = words.get_mut(..1) {
        first.make_ascii_uppercase();
    }
    words
}

/// Cuts a long name to `most` characters, ending in a digest of the whole so that it stays distinct and stable.
pub(crate) fn shorten(name: String, most: usize) -> String {
    if name.len() <= most { name } else { format!("{}_{}", name[..most - 7].trim_end_matches('_'), digest(&name)) }
}

fn digest(name: &str) -> String {
    hex::encode(&Sha256::digest(name)[..3])
}

/// The first of `candidates` that is free, or else the last one with a number.
pub(crate) fn first_free(candidates: &[String], most: usize, is_taken: impl Fn(&str) -> bool) -> String {
    let last = candidates.last().map_or("", String::as_str);
    let all = candidates.iter().cloned().chain((2..).map(|number| format!("{last}_{number}")));
    all.map(|name| shorten(name, most)).find(|name| !is_taken(name)).unwrap_or_default()
}

/// Gives each item a distinct name. Those that already bear their first candidate choose first.
fn distinct(items: Vec<(&str, Vec<String>)>, most: usize) -> Vec<String> {
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by_key(|&at| items[at].0 != items[at].1[0]);
    let (mut names, mut taken) = (vec![String::new(); items.len()], HashSet::new());
    for at in order {
        names[at] = first_free(&items[at].1, most, |name| taken.contains(name));
        taken.insert(names[at].clone());
    }
    names
}

/// The name of each column of a table.
pub(crate) fn of_columns(table: &Table) -> Vec<String> {
    let items = table.columns.iter().map(|column| (column.name.as_str(), vec![snake(&column.name)]));
    distinct(items.collect(), COLUMN_NAME_LENGTH)
}

/// The resource name of each table.
pub(crate) fn of_tables(tables: &[Table]) -> Vec<String> {
    let plurals: Vec<String> = tables.iter().map(|table| plural(&snake(&table.name))).collect();
    let mut schemas: HashMap<&str, HashSet<Option<&str>>> = HashMap::new();
    for (table, name) in tables.iter().zip(&plurals) {
        schemas.entry(name).or_default().insert(table.schema.as_deref());
    }
    let items = tables.iter().zip(&plurals).map(|(table, name)| {
        let prefix = match table.schema.as_deref() {
            Some(schema) if schema != "public" && schemas[name.as_str()].len() > 1 => format!("{}_", snake(schema)),
            _ => String::new(),
        };
        (table.name.as_str(), vec![format!("{prefix}{name}"), format!("{prefix}{}_records", snake(&table.name))])
    });
    distinct(items.collect(), 64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inflects_the_last_word() {
        let pairs = [
            ("invoice_line", "invoice_lines"),
            ("person", "people"),
            ("address", "addresses"),
            ("switch", "switches"),
            ("order_status", "order_statuses"),
            ("category", "categories"),
            ("child", "children"),
            ("news", "news"),
            ("staff", "staff"),
            ("item_metadata", "item_metadata"),
            ("tax", "taxes"),
            ("fee", "fees"),
            ("log_2024", "log_2024"),
            ("product_sku", "product_skus"),
            ("sick_leave", "sick_leaves"),
            ("wp_postmeta", "wp_postmeta"),
        ];
        for (one, many) in pairs {
            assert_eq!([plural(one), plural(many), singular(many), singular(one)], [many, many, one, one]);
        }
    }

    #[test]
    fn any_name_becomes_ascii() {
        let names = ["UnitPrice", "CustomerID", "zip code", "a\"b", "订单", "Größe", "_private"].map(snake);
        assert_eq!(names, ["unit_price", "customer_id", "zip_code", "a_b", "ding_dan", "grosse", "_private"]);
        assert!(is_snake(&snake("?!")));
    }
}
