//! SQLite's SQL. The `putlog_` functions are the driver's.

use std::ops::Bound;

use super::{
    Bindings, Dialect, Gather, Planner,
    dialect::{like, one_of, range},
};
use crate::data::{
    plan::Pattern,
    value::{Cell, Kind, Period},
};

/// How booleans are stored, beside 1 and 0.
const TRUE: &str = "'t', 'true', 'TRUE'";
const FALSE: &str = "'f', 'false', 'FALSE'";

pub(crate) struct Sqlite;

impl Dialect for Sqlite {
    fn planner(&self) -> Planner {
        Planner { copies_pages: true, ..Planner::default() }
    }

    fn numbered_placeholder(&self) -> Option<char> {
        Some('?')
    }

    // Any column has every operator. What it can lack is its collation.
    fn cast(&self, value: &str, collation: &str) -> String {
        format!("({value} COLLATE {collation})")
    }

    // With a bare placeholder, SQLite compiles the statement again for each value.
    fn row_count(&self, placeholder: String) -> String {
        format!("CAST({placeholder} AS INTEGER)")
    }

    fn unindexed(&self, value: String) -> String {
        format!("+{value}")
    }

    // An expression has no affinity to convert an operand, so each is bound in its column's storage class.
    fn operand(&self, bindings: &mut Bindings, kind: &Kind, operand: Cell) -> String {
        let is_numeric = matches!(kind, Kind::Integer { .. } | Kind::Decimal { .. } | Kind::Other { .. });
        bindings.bind(number(&operand).filter(|_| is_numeric).unwrap_or(operand))
    }

    fn sort_operand(&self, bindings: &mut Bindings, _: &Kind, cell: Cell) -> String {
        bindings.bind(cell)
    }

    // Decimals are reckoned as floats here, of which fifteen digits are right: 19.9 * 3 is 59.699999999999996.
    fn computed(&self, value: String, kind: &Kind) -> String {
        match kind {
            Kind::Text => format!("CAST({value} AS TEXT)"),
            Kind::Decimal { .. } => format!(
                "CAST(CASE typeof({value}) WHEN 'real' THEN printf('%.15g', {value}) ELSE {value} END AS NUMERIC)"
            ),
            _ => value,
        }
    }

    fn comparable(&self, value: &str, kind: &Kind) -> String {
        match kind {
            Kind::Timestamp { .. } => format!("putlog_moment({value})"),
            Kind::Date => format!("putlog_period({value}, {})", Period::Day as u8),
            Kind::Time => format!("putlog_time({value})"),
            Kind::Boolean => {
                let spelled = format!("WHEN {value} IN ({TRUE}) THEN 1 WHEN {value} IN ({FALSE}) THEN 0");
                format!("CASE WHEN +{value} < '' THEN {value} {spelled} ELSE {value} END")
            }
            _ => value.to_owned(),
        }
    }

    fn one_of(&self, bindings: &mut Bindings, value: &str, kind: &Kind, operands: &[Cell]) -> String {
        if let ([only], true) = (operands, kind.is_dated()) {
            return format!("({})", self.range(bindings, value, kind, Bound::Included(only), Bound::Included(only)));
        }
        let mut spellings = Vec::new();
        for operand in operands {
            spellings.push(self.operand(bindings, kind, operand.clone()));
            match kind {
                Kind::Boolean => spellings.push(if operand.is_true() { TRUE } else { FALSE }.to_owned()),
                // A column without a type may hold the number or its digits.
                Kind::Other { .. } => spellings.push(bindings.bind(operand.clone())),
                _ => {}
            }
        }
        one_of(
            &if *kind == Kind::Boolean { value.to_owned() } else { self.comparable(value, kind) },
            spellings.into_iter(),
        )
    }

    fn range(&self, bindings: &mut Bindings, value: &str, kind: &Kind, from: Bound<&Cell>, to: Bound<&Cell>) -> String {
        let mut bind = |bound: Bound<&Cell>| bound.map(|operand| self.operand(bindings, kind, operand.clone()));
        let (from, to) = (bind(from), bind(to));
        let end = |bound: &Bound<String>| {
            if let Bound::Included(end) | Bound::Excluded(end) = bound { Some(end.clone()) } else { None }
        };
        let wider = kind.is_dated().then(|| stored_between(value, end(&from), end(&to)) + " AND ");
        let is_filled = is_filled(value, kind).map(|test| format!(" AND {test}")).unwrap_or_default();
        wider.unwrap_or_default() + &range(&self.comparable(value, kind), from, to) + &is_filled
    }

    fn up_to(&self, value: &str, kind: &Kind, edge: &str, descending: bool) -> Option<String> {
        let edge = Some(edge.to_owned());
        kind.is_dated()
            .then(|| if descending { stored_between(value, edge, None) } else { stored_between(value, None, edge) })
    }

    fn matches(&self, bindings: &mut Bindings, text: &str, pattern: &Pattern) -> String {
        if pattern.text.is_ascii() || !pattern.has_case() {
            return format!("{text} LIKE {} ESCAPE '!'", bindings.bind(like(&pattern.text, pattern.at_start)));
        }
        format!(
            "putlog_matches({text}, {}, {})",
            bindings.bind(Cell::Text(fold(&pattern.text))),
            u8::from(pattern.at_start)
        )
    }

    fn without_secrets(&self, _: &mut Bindings, text: &str) -> String {
        format!("CASE WHEN instr({text}, '{{') THEN putlog_without_secrets({text}) ELSE {text} END")
    }

    fn read(&self, value: &str, _: &Kind) -> String {
        value.to_owned()
    }

    fn text(&self, value: &str, kind: &Kind) -> String {
        if *kind == Kind::Text { value.to_owned() } else { format!("CAST({value} AS TEXT)") }
    }

    fn spelled(&self, value: &str, kind: &Kind) -> String {
        if *kind == Kind::BinaryKey { format!("hex({value})") } else { value.to_owned() }
    }

    // SQLite's own `substr` and `length` stop at a NUL. A slice would turn a stored number into text.
    fn slice(&self, value: &str, _: bool, offset: &str, length: u64) -> String {
        let slice = format!("putlog_slice({value}, {offset}, {length})");
        if offset == "0" {
            format!("CASE WHEN octet_length({value}) > {length} THEN {slice} ELSE {value} END")
        } else {
            slice
        }
    }

    fn length(&self, text: &str) -> String {
        format!("putlog_length({text})")
    }

    fn gather(&self, Gather { items, from, order, limit }: Gather) -> String {
        let names: Vec<String> = (0..items.len()).map(|at| format!("_g{at}")).collect();
        let items: Vec<String> = items.iter().zip(&names).map(|(item, name)| format!("{item} AS {name}")).collect();
        format!(
            "(SELECT putlog_gather({}) FROM (SELECT {} FROM {from}{order} LIMIT {limit}))",
            names.join(", "),
            items.join(", ")
        )
    }

    fn period(&self, value: &str, _: &Kind, period: Period) -> String {
        format!("putlog_period({value}, {})", period as u8)
    }

    fn measured(&self, value: String, kind: &Kind) -> String {
        is_filled(&value, kind).map(|test| format!("CASE WHEN {test} THEN {value} END")).unwrap_or(value)
    }

    fn sum(&self, value: &str, kind: &Kind) -> String {
        if matches!(kind, Kind::Float { .. }) { format!("sum({value})") } else { format!("putlog_sum({value})") }
    }

    fn sum_as_number(&self, sum: &str) -> String {
        format!("CAST({sum} AS NUMERIC)")
    }

    fn extreme(&self, function: &str, value: &str, kind: &Kind) -> String {
        match kind {
            Kind::Timestamp { .. } => format!("{function}(putlog_zoned_moment({value}))"),
            _ => format!("{function}({})", self.comparable(value, kind)),
        }
    }

    fn explain(&self) -> &'static str {
        "EXPLAIN QUERY PLAN"
    }
}

/// One letter for all cases of each. The way through upper case joins such letters as `ς` and `σ`.
pub(crate) fn fold(text: &str) -> String {
    let upper =
        |letter: char| if letter.to_uppercase().len() == 1 { letter.to_uppercase().next() } else { Some(letter) };
    text.chars().filter_map(|letter| upper(letter)?.to_lowercase().next()).collect()
}

/// Imports leave `''` or a word for a missing number or date. Those sort outside all real ones, and add up as 0.
fn is_filled(value: &str, kind: &Kind) -> Option<String> {
    if kind.is_number() {
        return Some(format!("{value} = CAST({value} AS NUMERIC)"));
    }
    (kind.is_dated() || *kind == Kind::Time).then(|| format!("{value} <> ''"))
}

fn number(operand: &Cell) -> Option<Cell> {
    let text = operand.as_str()?;
    text.parse()
        .map(Cell::Integer)
        .ok()
        .or_else(|| text.parse().ok().filter(|number: &f64| number.is_finite()).map(Cell::Float))
}

/// A condition on the stored value, which an index can serve, that holds for every spelling of the moments from `from`
/// to `to`, and for a few more. Numbers sort before text.
fn stored_between(value: &str, from: Option<String>, to: Option<String>) -> String {
    let from = from.map_or_else(|| "''".to_owned(), |from| format!("putlog_margin({from}, -2)"));
    let to = to.map(|to| format!(" AND {value} < putlog_margin({to}, 2)")).unwrap_or_default();
    format!("({value} >= {from}{to} OR unlikely({value} < ''))")
}
