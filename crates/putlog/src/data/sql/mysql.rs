//! The SQL of MySQL and MariaDB.

use std::ops::Bound;

use bigdecimal::{BigDecimal, RoundingMode, Signed};

use super::{
    Bindings, Dialect, Gather, Planner,
    dialect::{like, one_of, range},
    projection::{NEVER, SELECT},
};
use crate::data::{
    catalog::secrets::SECRET_MEMBER,
    plan::Pattern,
    resource::Lexicon,
    value::{Cell, Choices, Kind, Period},
};

/// The most digits that a `DECIMAL` holds.
const DECIMAL_DIGITS: i64 = 65;
/// A limited aggregate still reads every row, so this many are sooner found one at a time.
const FEW_ROWS: u64 = 4;
/// On longer text, looking for secret members can exceed `regexp_time_limit`, which fails the statement.
const LONGEST_FOR_ORACLES_REGEXP: u64 = 1_500;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mysql {
    Oracle,
    MariaDb,
}

impl Mysql {
    /// The most places that a stored decimal of this size can have. `None` when none is so large.
    fn places(self, number: &BigDecimal) -> Option<i64> {
        let whole_digits = (number.digits() as i64 - number.fractional_digit_count()).max(0);
        (whole_digits <= DECIMAL_DIGITS)
            .then(|| (DECIMAL_DIGITS - whole_digits).min(if self == Self::MariaDb { 38 } else { 30 }))
    }

    /// Where a decimal has more places than any column, the nearest one that a column can hold.
    fn rounded(self, kind: &Kind, operand: &Cell, mode: RoundingMode) -> Option<Cell> {
        let number = decimal(operand).filter(|_| matches!(kind, Kind::Decimal { .. }))?;
        let rounded = number.with_scale_round(self.places(&number)?, mode);
        (rounded != number).then(|| Cell::Text(rounded.to_plain_string()))
    }
}

impl Dialect for Mysql {
    fn lexicon(&self) -> Lexicon {
        Lexicon { backslash_escapes: true, hash_comments: true, ..Lexicon::default() }
    }

    fn planner(&self) -> Planner {
        Planner {
            turns_exists: false,
            copies_pages: true,
            carries_whole_rows: true,
            joins_ranges: true,
            wants_shortest_order: *self == Self::MariaDb,
            hint: if *self == Self::Oracle { "/*+ MERGE() */ " } else { "" },
        }
    }

    fn quote(&self, name: &str) -> String {
        format!("`{}`", name.replace('`', "``"))
    }

    fn numbered_placeholder(&self) -> Option<char> {
        None
    }

    fn cast(&self, value: &str, to: &str) -> String {
        match (to, self) {
            ("geometry", _) => format!("ST_AsText({value})"),
            ("vector", Self::Oracle) => format!("VECTOR_TO_STRING({value})"),
            ("vector", Self::MariaDb) => format!("VEC_ToText({value})"),
            _ => format!("CAST({value} AS {to})"),
        }
    }

    // An explicit collation beats a column's. No conversion but that to utf8mb4 is sure to lose nothing.
    fn recollated(&self, value: &str, own: &str, wanted: &str) -> String {
        if own.split('_').next() == wanted.split('_').next() {
            return format!("({value} COLLATE {wanted})");
        }
        let nearest = if wanted.ends_with("_ci") { "utf8mb4_general_ci" } else { "utf8mb4_bin" };
        format!("({} COLLATE {})", unicode(value), if wanted.starts_with("utf8mb4_") { wanted } else { nearest })
    }

    // `IS NULL` also holds for a zero date.
    fn is_null(&self, value: &str) -> String {
        format!("{value} <=> NULL")
    }

    // For `NOT EXISTS`, both servers would copy the whole far table before the first row.
    fn not_exists(&self, select: &str) -> String {
        format!("({select} LIMIT 1) IS NULL")
    }

    fn operand(&self, bindings: &mut Bindings, kind: &Kind, operand: Cell) -> String {
        match (kind, &operand) {
            (_, Cell::Bytes(bytes)) => format!("UNHEX({})", bindings.bind(Cell::Text(hex::encode(bytes)))),
            // Left as text, it would be compared as a double, and equal its neighbours.
            (Kind::Integer { .. } | Kind::Decimal { .. }, _) if let Some(number) = decimal(&operand) => {
                match self.places(&number) {
                    Some(places) => format!("CAST({} AS DECIMAL({DECIMAL_DIGITS}, {places}))", bindings.bind(operand)),
                    None => if number.is_negative() { "-1e99" } else { "1e99" }.to_owned(),
                }
            }
            (Kind::Date, _) => moment(bindings.bind(operand), "DATE"),
            (Kind::Time, _) => moment(bindings.bind(operand), "TIME(6)"),
            (Kind::Timestamp { .. }, _) => moment(bindings.bind(operand), "DATETIME(6)"),
            _ => bindings.bind(operand),
        }
    }

    // An enum sorts by its place in the list but compares as text, and becomes text in any expression.
    fn sortable(&self, value: &str, kind: &Kind) -> String {
        match kind.stored() {
            Kind::Enum(choices) => {
                format!("CASE WHEN {value} IS NOT NULL THEN FIELD({value}, {}) END", literals(choices))
            }
            _ => value.to_owned(),
        }
    }

    fn one_of(&self, bindings: &mut Bindings, value: &str, kind: &Kind, operands: &[Cell]) -> String {
        // One double in the list would make the server compare all of them as doubles.
        let is_too_large = |operand| {
            matches!(kind, Kind::Decimal { .. })
                && decimal(operand).is_some_and(|number| self.places(&number).is_none())
        };
        let possible = operands
            .iter()
            .filter(|operand| !is_too_large(operand) && self.rounded(kind, operand, RoundingMode::Down).is_none());
        let bound: Vec<String> = possible.map(|operand| self.operand(bindings, kind, operand.clone())).collect();
        if bound.is_empty() { NEVER.to_owned() } else { one_of(value, bound.into_iter()) }
    }

    fn range(&self, bindings: &mut Bindings, value: &str, kind: &Kind, from: Bound<&Cell>, to: Bound<&Cell>) -> String {
        let mut bind = |bound: Bound<&Cell>, inwards| match (bound, kind.stored()) {
            (_, Kind::Enum(choices)) => bound.map(|name| {
                let place = choices.names.iter().position(|own| Some(own.as_str()) == name.as_str());
                bindings.bind(Cell::Integer(place.map_or(0, |place| place as i64 + 1)))
            }),
            (Bound::Included(end) | Bound::Excluded(end), _) if let Some(end) = self.rounded(kind, end, inwards) => {
                Bound::Included(self.operand(bindings, kind, end))
            }
            _ => bound.map(|end| self.operand(bindings, kind, end.clone())),
        };
        range(&self.sortable(value, kind), bind(from, RoundingMode::Ceiling), bind(to, RoundingMode::Floor))
    }

    // The usual collations ignore accents as well as case, so both sides are folded and then compared exactly.
    fn matches(&self, bindings: &mut Bindings, text: &str, pattern: &Pattern) -> String {
        let folded = |text: &str| match pattern.text.is_ascii() {
            _ if !pattern.has_case() => format!("{} COLLATE utf8mb4_bin", unicode(text)),
            true => format!("LOWER({} COLLATE utf8mb4_bin)", unicode(text)),
            false => format!("LOWER(UPPER({} COLLATE utf8mb4_unicode_520_ci)) COLLATE utf8mb4_bin", unicode(text)),
        };
        format!("{} LIKE {} ESCAPE '!'", folded(text), folded(&bindings.bind(like(&pattern.text, pattern.at_start))))
    }

    fn without_secrets(&self, bindings: &mut Bindings, text: &str) -> String {
        let (text, member) = (
            format!("({} COLLATE utf8mb4_bin)", unicode(text)),
            unicode(&bindings.bind(SECRET_MEMBER.as_str().into())),
        );
        let replaced =
            |with: &str| format!("REGEXP_REPLACE({text}, {member}, CONCAT('{with}', CHAR(1 USING utf8mb4)))");
        let replaced = match self {
            Self::MariaDb => replaced(r"\\1"),
            Self::Oracle => {
                format!("IF(CHAR_LENGTH({text}) <= {LONGEST_FOR_ORACLES_REGEXP}, {}, NULL)", replaced("$1"))
            }
        };
        format!(r"IF({text} LIKE '%{{%' AND {text} REGEXP '^\\s*[\\[{{]', {replaced}, {text})")
    }

    // Nulls are the smallest of values.
    fn order(&self, value: &str, descending: bool, can_be_null: bool) -> String {
        match (descending, can_be_null) {
            (true, _) => format!("{value} DESC"),
            (false, true) => format!("{value} IS NULL, {value}"),
            (false, false) => value.to_owned(),
        }
    }

    fn read(&self, value: &str, kind: &Kind) -> String {
        if matches!(kind, Kind::Json | Kind::Array(_) | Kind::Other { .. }) {
            self.text(value, kind)
        } else {
            value.to_owned()
        }
    }

    // A cast would impose the session's collation, which clashes with a column's.
    fn text(&self, value: &str, kind: &Kind) -> String {
        if *kind == Kind::Text { value.to_owned() } else { format!("CONCAT({value})") }
    }

    fn spelled(&self, value: &str, kind: &Kind) -> String {
        if *kind == Kind::BinaryKey { format!("HEX({value})") } else { self.text(value, kind) }
    }

    fn slice(&self, value: &str, _: bool, offset: &str, length: u64) -> String {
        if offset == "0" {
            format!("LEFT({value}, {length})")
        } else {
            format!("SUBSTRING({value}, {offset} + 1, {length})")
        }
    }

    fn length(&self, text: &str) -> String {
        format!("CHAR_LENGTH({text})")
    }

    // Only MariaDB can limit an aggregate, and only MySQL lets a derived table see the outer row.
    fn gather(&self, Gather { items, from, order, limit }: Gather) -> String {
        let json = |items: &[String]| {
            items
                .iter()
                .map(|item| format!("COALESCE(JSON_QUOTE({}), 'null')", unicode(item)))
                .collect::<Vec<_>>()
                .join(", ',', ")
        };
        if *self == Self::MariaDb && limit <= FEW_ROWS {
            let row = |at| format!("(SELECT CONCAT({}) FROM {from}{order} LIMIT 1 OFFSET {at})", json(&items));
            return format!("CONCAT('[', CONCAT_WS(',', {}), ']')", (0..limit).map(row).collect::<Vec<_>>().join(", "));
        }
        if *self == Self::MariaDb {
            return format!(
                "(SELECT CONCAT('[', GROUP_CONCAT({}{order} LIMIT {limit}), ']') FROM {from})",
                json(&items)
            );
        }
        let names: Vec<String> = (0..items.len()).map(|at| format!("_g{at}")).collect();
        let rows =
            format!("({SELECT}{} FROM {from}{order} LIMIT {limit}) _gathered ({})", items.join(", "), names.join(", "));
        format!("(SELECT CONCAT('[', GROUP_CONCAT({}), ']') FROM {rows})", json(&names))
    }

    // A zero date has no period, and stays apart from null.
    fn period(&self, value: &str, _: &Kind, period: Period) -> String {
        let back = match period {
            Period::Day => return format!("DATE({value})"),
            Period::Week => format!("WEEKDAY({value}) DAY"),
            Period::Month => format!("(DAYOFMONTH({value}) - 1) DAY"),
            Period::Quarter => format!("(DAYOFMONTH({value}) - 1) DAY - INTERVAL ((MONTH({value}) - 1) % 3) MONTH"),
            Period::Year => format!("(DAYOFYEAR({value}) - 1) DAY"),
        };
        format!("COALESCE(DATE({value}) - INTERVAL {back}, DATE({value}))")
    }

    fn explain(&self) -> &'static str {
        if *self == Self::MariaDb { "EXPLAIN FORMAT=JSON" } else { "EXPLAIN FORMAT=TREE" }
    }
}

fn decimal(operand: &Cell) -> Option<BigDecimal> {
    operand.as_str()?.parse().ok()
}

/// Without `CONCAT`, MySQL guesses the placeholder's type from the cast, and then misreads a time.
fn moment(placeholder: String, to: &str) -> String {
    format!("CAST(CONCAT({placeholder}) AS {to})")
}

fn unicode(text: &str) -> String {
    format!("CONVERT({text} USING utf8mb4)")
}

/// An enum's values, which come from the catalog, as a list of strings.
fn literals(choices: &Choices) -> String {
    let literal = |name: &String| format!("'{}'", name.replace('\\', r"\\").replace('\'', "''").replace('\0', r"\0"));
    choices.names.iter().map(literal).collect::<Vec<_>>().join(", ")
}
