//! Random calls, held against a plain evaluation in memory.

mod aggregates;
mod filter;
mod lists;
mod world;

use std::cmp::Ordering;

use serde_json::Value;
use world::Cell;

/// On SQLite a moment that was stored with a zone reads with `Z`, and is the same moment as one without.
fn without_zones(value: &Value) -> Value {
    serde_json::from_str(&value.to_string().replace("Z\"", "\"")).unwrap()
}

/// Nulls come last in both directions.
fn compare(one: &Cell, other: &Cell, descending: bool) -> Ordering {
    if descending && *one != Cell::Null && *other != Cell::Null { other.cmp(one) } else { one.cmp(other) }
}
