//! Functions of dates and times.

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive};
use jiff::{
    SignedDuration, Span,
    civil::{DateTime, Time},
    tz::{Offset, TimeZone},
};

use super::{OUT_OF_RANGE, Outcome, exact};
use crate::data::{
    tree::TimeFunction,
    value::{Cell, Moment, time_of_day},
};

pub(super) fn evaluate(function: TimeFunction, arguments: &[Cell]) -> Outcome {
    use TimeFunction::*;
    let moment = |place: usize| Moment::stored(&arguments[place]).map(|moment| moment.at);
    let (whole, zone) = (|| arguments[1].integer(), || TimeZone::get(arguments[1].as_str()?).ok());
    let at = match function {
        Parse => parse(arguments[0].as_str()?)?,
        SecondOfDay if let Some(time) = arguments[0].as_str().filter(|_| moment(0).is_none()).and_then(time_of_day) => {
            return Some(Ok(seconds(time.duration_since(Time::midnight()))));
        }
        _ => moment(0)?,
    };
    let number = |number: i16| Some(Ok(Cell::Integer(number.into())));
    let result = match function {
        Parse | ToTimestamp | TimestampText => Ok(at),
        AddMonths => Span::new().try_months(whole()?).and_then(|months| at.checked_add(months)),
        AddDays => Span::new().try_days(whole()?).and_then(|days| at.checked_add(days)),
        AddSeconds => {
            let micros =
                (exact(&arguments[1])? * BigDecimal::from(1_000_000)).with_scale_round(0, RoundingMode::HalfUp);
            at.checked_add(SignedDuration::from_micros(micros.to_i64().unwrap_or(i64::MAX)))
        }
        ToZone => {
            let zone = zone()?;
            Offset::UTC.to_timestamp(at).map(|moment| zone.to_datetime(moment))
        }
        // Of a time that a clock shows twice, PostgreSQL takes the second.
        FromZone => zone()?.to_ambiguous_timestamp(at).later().map(|moment| Offset::UTC.to_datetime(moment)),
        ToTime => return Some(Ok(Cell::Text(at.time().to_string()))),
        DaysBetween => return Some(Ok(Cell::Integer(at.date().duration_since(moment(1)?.date()).as_hours() / 24))),
        SecondsBetween => return Some(Ok(seconds(at.duration_since(moment(1)?)))),
        SecondOfDay => return Some(Ok(seconds(at.time().duration_since(Time::midnight())))),
        Year => return number(at.year()),
        Month => return number(at.month().into()),
        Day => return number(at.day().into()),
        Weekday => return number(at.weekday().to_sunday_zero_offset().into()),
        DayOfYear => return number(at.day_of_year()),
        Week => return number(at.iso_week_date().week().into()),
        WeekYear => return number(at.iso_week_date().year()),
    };
    let spell = |at: DateTime| match function {
        AddDays => at.date().to_string(),
        _ => Moment { at, has_time: true, has_zone: false }.canonical(),
    };
    Some(result.ok().filter(|at| at.year() >= 1).map(|at| Cell::Text(spell(at))).ok_or(OUT_OF_RANGE))
}

/// Reads the year, the month and so on, which need no leading zeros.
fn parse(text: &str) -> Option<DateTime> {
    let (text, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let mut numbers = text.split(['-', ' ', 'T', ':']).map(|digits| digits.parse::<i16>().unwrap_or(-1));
    let (year, mut next) = (numbers.next()?, || numbers.next().unwrap_or(0) as i8);
    let micros = (format!("0.{fraction}").parse::<f64>().ok()? * 1e6).round() as i64;
    DateTime::new(year, next(), next(), next(), next(), next(), 0)
        .ok()?
        .checked_add(SignedDuration::from_micros(micros))
        .ok()
}

fn seconds(duration: SignedDuration) -> Cell {
    if duration.subsec_micros() == 0 {
        return Cell::Integer(duration.as_secs());
    }
    Cell::Text(BigDecimal::new(duration.as_micros().into(), 6).normalized().to_plain_string())
}
