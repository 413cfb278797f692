//! The values that only a query makes. Engines differ in the places that they give, so those are set here.

use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive, Zero};
use serde_json::Value;

use super::value::value;
use crate::data::{
    compute::exact,
    value::{Cell, Kind},
};

/// A quotient has so many places, or so many digits if it is small.
const QUOTIENT_DIGITS: i64 = 6;

pub(super) fn computed(cell: &Cell, kind: &Kind, is_rounded: bool) -> Value {
    let Some(mut number) = exact(cell).map(|number| number.normalized()) else { return value(cell, kind) };
    if is_rounded {
        let leading_zeros = (number.fractional_digit_count() - number.digits() as i64).max(0);
        number = number.with_scale_round(QUOTIENT_DIGITS + leading_zeros, RoundingMode::HalfUp);
    }
    value(&Cell::Text(number.to_plain_string()), kind)
}

/// As PostgreSQL spells it: `1 year 2 mons 3 days 04:05:06.5`.
pub(super) fn interval(months: i64, has_days: bool, seconds: &Cell) -> Value {
    let Some(seconds) = exact(seconds) else { return Value::Null };
    let micros = (seconds * BigDecimal::from(1_000_000)).with_scale_round(0, RoundingMode::HalfUp);
    let (sign, micros) = (if micros.is_negative() { "-" } else { "" }, micros.to_i128().unwrap_or_default());
    let days = if has_days { micros / 86_400_000_000 } else { 0 };
    let rest = (micros - days * 86_400_000_000).unsigned_abs();
    let counts = [(i128::from(months / 12), "year"), (i128::from(months % 12), "mon"), (days, "day")];
    let spell = |(count, unit): (i128, &str)| format!("{count} {unit}{}", if count == 1 { "" } else { "s" });
    let mut parts: Vec<String> = counts.into_iter().filter(|(count, _)| !count.is_zero()).map(spell).collect();
    if rest > 0 || parts.is_empty() {
        let (whole, fraction) = (rest / 1_000_000, format!(".{:06}", rest % 1_000_000));
        let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
        parts.push(format!("{sign}{:02}:{:02}:{:02}{fraction}", whole / 3_600, whole / 60 % 60, whole % 60));
    }
    parts.join(" ").into()
}
