//! The aggregates that SQLite lacks, or has only inexactly. Each can run over a window.

use std::collections::VecDeque;

use rusqlite::{
    Connection, Result,
    functions::{Aggregate, Context, FunctionFlags, WindowAggregate},
    types::Value,
};

use super::{cell, fault, value};
use crate::data::{
    compute::{LONGEST_TEXT, TOO_LONG, Total},
    value::Cell,
};

/// They are kept in our own memory.
const MOST_VALUES: usize = 4 << 20;

pub(super) fn register(connection: &Connection, flags: FunctionFlags) -> Result<()> {
    connection.create_window_function("putlog_sum", 1, flags, Sum)?;
    connection.create_window_function("putlog_var_pop", 1, flags, OfFloats(|values, _| variance(values, 0)))?;
    connection.create_window_function("putlog_var_samp", 1, flags, OfFloats(|values, _| variance(values, 1)))?;
    connection.create_window_function("putlog_percentile", 2, flags, OfFloats(percentile))?;
    connection.create_window_function("putlog_concatenate", 1, flags, Concatenate)?;
    connection.create_aggregate_function("putlog_only", 1, flags, Only)
}

/// The sum of the decimals that the stored numbers stand for.
struct Sum;

impl Aggregate<Total, Value> for Sum {
    fn init(&self, _: &mut Context<'_>) -> Result<Total> {
        Ok(Total::default())
    }

    fn step(&self, call: &mut Context<'_>, total: &mut Total) -> Result<()> {
        total.add(&cell(call.get_raw(0)), 1);
        Ok(())
    }

    fn finalize(&self, _: &mut Context<'_>, mut total: Option<Total>) -> Result<Value> {
        self.value(total.as_mut())
    }
}

impl WindowAggregate<Total, Value> for Sum {
    fn value(&self, total: Option<&mut Total>) -> Result<Value> {
        total.map_or(Ok(Cell::Null), |total| total.value()).map(value).map_err(fault)
    }

    fn inverse(&self, call: &mut Context<'_>, total: &mut Total) -> Result<()> {
        total.add(&cell(call.get_raw(0)), -1);
        Ok(())
    }
}

/// A function of all values, and of the second argument.
struct OfFloats(fn(&[f64], f64) -> Option<f64>);

type Floats = (VecDeque<f64>, f64);

impl Aggregate<Floats, Option<f64>> for OfFloats {
    fn init(&self, call: &mut Context<'_>) -> Result<Floats> {
        Ok((VecDeque::new(), if call.len() > 1 { call.get(1)? } else { 0.0 }))
    }

    fn step(&self, call: &mut Context<'_>, (values, _): &mut Floats) -> Result<()> {
        values.extend(call.get::<f64>(0).ok());
        if values.len() > MOST_VALUES { Err(fault("an aggregate has too many values")) } else { Ok(()) }
    }

    fn finalize(&self, _: &mut Context<'_>, mut floats: Option<Floats>) -> Result<Option<f64>> {
        self.value(floats.as_mut())
    }
}

impl WindowAggregate<Floats, Option<f64>> for OfFloats {
    fn value(&self, floats: Option<&mut Floats>) -> Result<Option<f64>> {
        Ok(floats.and_then(|(values, second)| self.0(values.make_contiguous(), *second)))
    }

    fn inverse(&self, call: &mut Context<'_>, (values, _): &mut Floats) -> Result<()> {
        values.drain(..usize::from(call.get::<f64>(0).is_ok()));
        Ok(())
    }
}

/// A sample's has one degree of freedom `fewer`.
fn variance(values: &[f64], fewer: usize) -> Option<f64> {
    let freedom = values.len().checked_sub(fewer).filter(|freedom| *freedom > 0)?;
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    Some(values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / freedom as f64)
}

fn percentile(values: &[f64], fraction: f64) -> Option<f64> {
    let (mut sorted, place) = (values.to_vec(), values.len().checked_sub(1)? as f64 * fraction);
    sorted.sort_unstable_by(f64::total_cmp);
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    Some(below + (above - below) * place.fract())
}

struct Concatenate;

/// The text so far, and how many values are in it.
type Texts = (String, usize);

impl Aggregate<Texts, Option<String>> for Concatenate {
    fn init(&self, _: &mut Context<'_>) -> Result<Texts> {
        Ok(Texts::default())
    }

    fn step(&self, call: &mut Context<'_>, (text, count): &mut Texts) -> Result<()> {
        let item = cell(call.get_raw(0));
        *count += usize::from(!item.is_null());
        text.push_str(&item.text());
        if text.len() > LONGEST_TEXT { Err(fault(TOO_LONG)) } else { Ok(()) }
    }

    fn finalize(&self, _: &mut Context<'_>, mut texts: Option<Texts>) -> Result<Option<String>> {
        self.value(texts.as_mut())
    }
}

impl WindowAggregate<Texts, Option<String>> for Concatenate {
    fn value(&self, texts: Option<&mut Texts>) -> Result<Option<String>> {
        Ok(texts.filter(|(_, count)| *count > 0).map(|(text, _)| text.clone()))
    }

    fn inverse(&self, call: &mut Context<'_>, (text, count): &mut Texts) -> Result<()> {
        let item = cell(call.get_raw(0));
        *count -= usize::from(!item.is_null());
        text.drain(..item.text().len());
        Ok(())
    }
}

/// The value of a subquery's only row.
struct Only;

impl Aggregate<Option<Cell>, Value> for Only {
    fn init(&self, _: &mut Context<'_>) -> Result<Option<Cell>> {
        Ok(None)
    }

    fn step(&self, call: &mut Context<'_>, only: &mut Option<Cell>) -> Result<()> {
        only.replace(cell(call.get_raw(0))).map_or(Ok(()), |_| Err(fault(crate::data::compute::SEVERAL_ROWS)))
    }

    fn finalize(&self, _: &mut Context<'_>, only: Option<Option<Cell>>) -> Result<Value> {
        Ok(value(only.flatten().unwrap_or_default()))
    }
}
