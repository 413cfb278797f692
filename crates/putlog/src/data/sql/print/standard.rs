//! The functions that the engines spell alike. Each prints as one term, in parentheses where it needs them.

use super::{Printer, emit};
use crate::{
    data::{
        sql::{Aggregate, Expr},
        tree::{AggregateFunction, Comparison, Function},
    },
    tool::Error,
};

impl Printer<'_> {
    pub(super) fn standard(&mut self, function: &Function, arguments: &[Expr<'_>]) {
        use Function::*;
        let template = match function {
            // Not `TRUE` and `FALSE`, which SQLite reads as columns where a table has such.
            And if arguments.is_empty() => "(1 = 1)",
            Or | AnyRange if arguments.is_empty() => "(1 = 0)",
            And | Or | AnyRange => {
                emit!(self, "(");
                self.connect(if *function == And { " AND " } else { " OR " }, &Vec::from_iter(arguments));
                return emit!(self, ")");
            }
            Compare(comparison) => return self.comparison(&arguments[0], *comparison, &arguments[1]),
            In => return self.one_of(&arguments[0], &arguments[1..]),
            Case => return self.case(arguments),
            Not => "(NOT #0)",
            IsNotTrue => "(#0 IS NOT TRUE)",
            IsNull => "(#0 IS NULL)",
            IsNotNull => "(#0 IS NOT NULL)",
            Coalesce => "coalesce(#*)",
            Mask | Guard => "CASE WHEN #0 THEN #1 END",
            AsRead => return self.operand(&arguments[0]),
            Read | Comparable | Declared | Total | AsInteger => "#0",
            Unindexed => "coalesce(#0)",
            Bytes => "octet_length(#0)",
            JoinWords => "nullif(concat_ws(' ', #*), '')",
            Add => "(#0 + #1)",
            Divide => "(#0 * 1.000000000000 / nullif(#1, 0))",
            _ => return self.refuse(Error::internal("a dialect lacks a function")),
        };
        self.fill(template, arguments);
    }

    pub(super) fn comparison(&mut self, left: &Expr<'_>, comparison: Comparison, right: &Expr<'_>) {
        let sign = match comparison {
            Comparison::Equal => " = ",
            Comparison::Less => " < ",
            Comparison::AtMost => " <= ",
            Comparison::Greater => " > ",
            Comparison::AtLeast => " >= ",
        };
        emit!(self, "(", left, sign);
        self.operand(right);
        emit!(self, ")");
    }

    pub(super) fn one_of(&mut self, value: &Expr<'_>, operands: &[Expr<'_>]) {
        if let [only] = operands {
            return self.comparison(value, Comparison::Equal, only);
        }
        emit!(self, "(", value, " IN (");
        self.list(", ", operands, |printer, operand| printer.operand(operand));
        emit!(self, "))");
    }

    fn case(&mut self, arguments: &[Expr<'_>]) {
        emit!(self, "CASE");
        for arm in arguments.chunks(2) {
            self.fill(if arm.len() == 2 { " WHEN #0 THEN #1" } else { " ELSE #0 END" }, arm);
        }
    }

    /// `name` takes the place of the standard one, and `template` spells the arguments.
    pub(super) fn standard_aggregate(&mut self, aggregate: &Aggregate<'_>, name: Option<&str>, template: &str) {
        let standard = match aggregate.function {
            AggregateFunction::Count => "count",
            AggregateFunction::Sum => "sum",
            AggregateFunction::Avg => "avg",
            AggregateFunction::Min => "min",
            AggregateFunction::Max => "max",
        };
        emit!(self, name.unwrap_or(standard), if aggregate.is_distinct { "(DISTINCT " } else { "(" });
        self.fill(if aggregate.arguments.is_empty() { "*" } else { template }, &aggregate.arguments);
        emit!(self, ")");
        if let Some(window) = &aggregate.window {
            emit!(self, if window.partition.is_empty() { " OVER (" } else { " OVER (PARTITION BY " });
            self.fill("#*", &window.partition);
            self.order_by(&window.order);
            emit!(self, ")");
        }
    }
}

/// A `LIKE` pattern, for `ESCAPE '!'`, in which all of `text` is plain.
#[cfg(any(feature = "postgres", feature = "mysql"))]
pub(super) fn like(text: &str, at_start: bool) -> crate::data::value::Cell {
    let plain = text.replace('!', "!!").replace('%', "!%").replace('_', "!_");
    format!("{}{plain}%", if at_start { "" } else { "%" }).as_str().into()
}
