use std::ops::Bound;

use jiff::ToSpan;

use crate::{
    data::{
        catalog::members::holds_secret,
        resource::{Column, Fragment, Hop, Link},
        value::{Cell, Kind, Moment},
    },
    tool::{Argument, Error},
};

const LONGEST_PATTERN: usize = 500;

/// What rows must meet. Flat arguments, `where`, search and named filters all become this.
pub(crate) enum Condition<'a> {
    All(Vec<Self>),
    Any(Vec<Self>),
    /// The exact complement, which holds where the inner condition is false or unknown.
    Not(Box<Self>),
    Test(&'a Column, Test),
    Label(Pattern),
    Sql(&'a Fragment),
    /// Some row at the end of the hops meets the inner condition.
    Through {
        visible_when: &'a [Fragment],
        hops: &'a [Hop],
        inner: Box<Self>,
    },
}

/// What a value must be. Null passes none of these.
pub(crate) enum Test {
    Present,
    OneOf(Vec<Cell>),
    Range(Bound<Cell>, Bound<Cell>),
    Matches(Pattern),
}

/// Text to find, whatever its case.
#[derive(Clone)]
pub(crate) struct Pattern {
    pub text: String,
    pub at_start: bool,
}

impl Pattern {
    pub fn new(argument: Argument<'_>, text: &str, at_start: bool) -> Result<Self, Error> {
        if text.chars().count() > LONGEST_PATTERN {
            return Err(argument.must_be(&format!("a text to find of at most {LONGEST_PATTERN} characters")));
        }
        Ok(Self { text: text.to_owned(), at_start })
    }

    /// Whether any of its letters has another case. Without one, there is no need to fold the text of each row.
    pub fn has_case(&self) -> bool {
        self.text.to_lowercase() != self.text.to_uppercase()
    }
}

impl<'a> Condition<'a> {
    pub const ALWAYS: Self = Self::All(Vec::new());

    pub fn negated_if(self, negated: bool) -> Self {
        match self {
            Self::Not(inner) if negated => *inner,
            other if negated => Self::Not(Box::new(other)),
            other => other,
        }
    }

    pub fn through(self, link: &'a Link) -> Self {
        Self::Through { visible_when: &link.visible_when, hops: link.hops(), inner: Box::new(self) }
    }

    /// The column equals one of `values`. On a timestamp, a bare date stands for its whole day.
    pub fn one_of(column: &'a Column, argument: Argument<'_>, values: &[serde_json::Value]) -> Result<Self, Error> {
        let (mut cells, mut days) = (Vec::new(), Vec::new());
        for value in values.iter().map(|value| argument.with(value)) {
            match whole_day(column, value)? {
                Some((start, end)) => days.push(Self::Test(column, Test::Range(Bound::Included(start), end))),
                None => cells.push(operand(column, value)?),
            }
        }
        days.extend((!cells.is_empty()).then_some(Self::Test(column, Test::OneOf(cells))));
        Ok(Self::Any(days))
    }

    pub fn equal(column: &'a Column, argument: Argument<'_>) -> Result<Self, Error> {
        Self::one_of(column, argument, std::slice::from_ref(argument.value))
    }

    pub fn range(column: &'a Column, from: Bound<Argument<'_>>, to: Bound<Argument<'_>>) -> Result<Self, Error> {
        if let Kind::Enum(choices) = &column.kind {
            let place = |bound: Bound<Argument<'_>>| transpose(bound.map(|argument| argument.choice(&choices.names)));
            let places = (place(from)?, place(to)?);
            let within = (0..choices.names.len()).filter(|at| std::ops::RangeBounds::contains(&places, at));
            return Ok(Self::Test(column, Test::OneOf(within.map(|at| choices.stored(at)).collect())));
        }
        let plain = |bound: Bound<Argument<'_>>| transpose(bound.map(|argument| operand(column, argument)));
        let from = match from {
            Bound::Excluded(day) if let Some((_, end)) = whole_day(column, day)? => match end {
                Bound::Excluded(next_day) => Bound::Included(next_day),
                _ => return Ok(Self::Any(Vec::new())),
            },
            other => plain(other)?,
        };
        let to = match to {
            Bound::Included(day) if let Some((_, end)) = whole_day(column, day)? => end,
            other => plain(other)?,
        };
        Ok(Self::Test(column, Test::Range(from, to)))
    }

    /// The column's text holds the pattern. An enum is matched by its names, here and not in the database.
    pub fn matching(column: &'a Column, pattern: Pattern) -> Self {
        let Kind::Enum(choices) = &column.kind else { return Self::Test(column, Test::Matches(pattern)) };
        let wanted = pattern.text.to_lowercase();
        let matches = |name: String| if pattern.at_start { name.starts_with(&wanted) } else { name.contains(&wanted) };
        let found = (0..choices.names.len()).filter(|&at| matches(choices.names[at].to_lowercase()));
        Self::Test(column, Test::OneOf(found.map(|at| choices.stored(at)).collect()))
    }

    /// The number of values that it binds.
    pub fn size(&self) -> usize {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().map(Self::size).sum(),
            Self::Not(inner) | Self::Through { inner, .. } => inner.size(),
            Self::Test(_, Test::OneOf(cells)) => cells.len(),
            Self::Test(_, Test::Range(..)) => 4,
            _ => 1,
        }
    }

    /// Whether it takes a look at each row's text or relatives, so that finding its rows twice is dear.
    pub fn is_costly(&self) -> bool {
        match self {
            Self::All(parts) | Self::Any(parts) => parts.iter().any(Self::is_costly),
            Self::Not(inner) => inner.is_costly(),
            Self::Test(column, test) => !column.is_indexed || matches!(test, Test::Matches(_)),
            Self::Label(_) | Self::Sql(_) | Self::Through { .. } => true,
        }
    }
}

/// A comparison sees what is stored, so guesses at a hidden member would tell its value.
fn operand(column: &Column, argument: Argument<'_>) -> Result<Cell, Error> {
    let cell = column.kind.operand(argument)?;
    if column.hides_members_of_text && cell.as_str().is_some_and(holds_secret) {
        return Err(argument
            .must_be("a value without a member that is hidden")
            .hint("`contains` finds the other members."));
    }
    Ok(cell)
}

/// The start and the end of the day, when a timestamp column is given a bare date.
fn whole_day(column: &Column, argument: Argument<'_>) -> Result<Option<(Cell, Bound<Cell>)>, Error> {
    if !matches!(column.kind, Kind::Timestamp { .. }) {
        return Ok(None);
    }
    let moment = Moment::read(argument)?;
    let end = match moment.at.checked_add(1.day()) {
        Ok(at) => Bound::Excluded(Cell::Text(Moment { at, ..moment }.canonical())),
        Err(_) => Bound::Included("9999-12-31 23:59:59.999999".into()),
    };
    Ok((!moment.has_time).then(|| (Cell::Text(moment.canonical()), end)))
}

fn transpose<T>(bound: Bound<Result<T, Error>>) -> Result<Bound<T>, Error> {
    Ok(match bound {
        Bound::Included(value) => Bound::Included(value?),
        Bound::Excluded(value) => Bound::Excluded(value?),
        Bound::Unbounded => Bound::Unbounded,
    })
}
