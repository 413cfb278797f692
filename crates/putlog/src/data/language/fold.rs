//! Working out what is the same for every row. A constant can't fail on a hidden row, and an index can serve it.

use super::term::constant;
use crate::data::{
    compute::{Arithmetic, Fault, evaluate, exact},
    query::Expr,
    tree::{Function, Node},
    value::{Cell, Kind, Moment},
};

pub(super) fn fold(expr: &mut Expr<'_>) -> Result<(), Fault> {
    let Node::Call(function, arguments) = &mut expr.node else { return Ok(()) };
    if matches!(function, Function::Case | Function::Mask) {
        return choose(expr);
    }
    arguments.iter_mut().try_for_each(fold)?;
    let Some(cells) = arguments.iter().map(constant).collect::<Option<Vec<Cell>>>().filter(|it| !it.is_empty()) else {
        return Ok(());
    };
    let truth = |holds: bool| Cell::Integer(holds.into());
    let (first, of) = (&cells[0], &arguments[0].kind);
    let cell = match function {
        Function::Builtin(builtin) => evaluate(*builtin, Arithmetic::of(&expr.kind), &cells)?,
        Function::Coalesce => cells.iter().find(|cell| !cell.is_null()).cloned().unwrap_or_default(),
        Function::IsNull => truth(first.is_null()),
        Function::IsNotNull => truth(!first.is_null()),
        Function::And if !cells.iter().any(Cell::is_null) => truth(cells.iter().all(Cell::is_true)),
        Function::Or if !cells.iter().any(Cell::is_null) => truth(cells.iter().any(Cell::is_true)),
        Function::And | Function::Or | Function::In | Function::IsNotTrue | Function::Greatest | Function::Least => {
            return Ok(());
        }
        _ if cells.iter().any(Cell::is_null) => Cell::Null,
        Function::Not => truth(!first.is_true()),
        Function::Compare(comparison)
            if let Some((a, b)) = exact(first).zip(exact(&cells[1])).filter(|_| of.is_number()) =>
        {
            truth(comparison.holds(a.cmp(&b)))
        }
        Function::Compare(comparison) if of.is_dated() || *of == Kind::Text => {
            truth(comparison.holds(first.text().cmp(&cells[1].text())))
        }
        Function::AsInteger => Cell::Integer(first.integer().ok_or(crate::data::compute::OUT_OF_RANGE)?),
        Function::Comparable | Function::Retyped => first.clone(),
        Function::Text if matches!(of, Kind::Text | Kind::Integer { .. } | Kind::Date) => Cell::Text(first.text()),
        Function::Length => Cell::count_of(first.text().chars().count() as u64),
        Function::Slice => {
            Cell::Text(first.text().chars().skip(cells[1].count() as usize).take(cells[2].count() as usize).collect())
        }
        Function::StartOf(period) if let Some(moment) = Moment::stored(first) => {
            Cell::Text(period.start(moment.at.date()).to_string())
        }
        _ => return Ok(()),
    };
    *expr = match (cell, expr.kind.clone()) {
        (Cell::Null, kind) => Expr::null(kind),
        (cell, Kind::Boolean) => {
            if cell.is_true() {
                Expr::TRUE
            } else {
                Expr::FALSE
            }
        }
        (cell, kind @ Kind::Decimal { .. }) => Expr::value(Cell::Text(cell.text()), kind),
        (cell, kind) => Expr::value(cell, kind),
    };
    Ok(())
}

/// Drops the arms that no row takes, before they are folded, since one of them may fail.
fn choose(expr: &mut Expr<'_>) -> Result<(), Fault> {
    let Node::Call(function, arguments) = &mut expr.node else { return Ok(()) };
    let is_mask = *function == Function::Mask;
    let (mut arms, mut parts) = (Vec::new(), std::mem::take(arguments).into_iter());
    let mut otherwise = Expr::null(expr.kind.clone());
    while let Some(mut condition) = parts.next() {
        let Some(mut result) = parts.next() else {
            otherwise = condition;
            break;
        };
        fold(&mut condition)?;
        match constant(&condition) {
            Some(cell) if cell.is_true() => {
                otherwise = result;
                break;
            }
            Some(_) => {}
            None => {
                fold(&mut result)?;
                arms.push((condition, result));
            }
        }
    }
    fold(&mut otherwise)?;
    let kind = expr.kind.clone();
    let chosen = match arms.pop() {
        Some((condition, value)) if is_mask => value.masked(condition),
        last => Expr::case(arms.into_iter().chain(last), otherwise),
    };
    *expr = Expr { kind, ..chosen };
    Ok(())
}
