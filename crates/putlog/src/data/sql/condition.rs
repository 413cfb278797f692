//! The one place where a condition becomes SQL.

use super::{
    Writer,
    label::label,
    projection::{ALWAYS, NEVER, SELECT, all, any, filtered},
    relation::{Relation, Term, beside},
};
use crate::{
    data::{
        plan::{Condition, Pattern, Test},
        resource::Hop,
    },
    tool::Error,
};

pub(super) fn condition<'a>(
    writer: &mut Writer<'a>,
    relation: &mut Relation<'a>,
    plan: &Condition<'a>,
) -> Result<String, Error> {
    let mut each = |parts: &[Condition<'a>]| {
        parts.iter().map(|part| condition(writer, relation, part)).collect::<Result<Vec<_>, _>>()
    };
    Ok(match plan {
        Condition::All(parts) => all(each(parts)?),
        Condition::Any(parts) => any(each(parts)?),
        Condition::Not(inner) => match &**inner {
            Condition::All(parts) | Condition::Any(parts)
                if let [Condition::Test(column, Test::Present)] = &parts[..] =>
            {
                writer.dialect.is_null(&relation.join_term(writer, column)?.value())
            }
            Condition::Test(column, Test::Present) => {
                writer.dialect.is_null(&relation.join_term(writer, column)?.value())
            }
            inner => match condition(writer, relation, inner)? {
                // `EXISTS` is never null, and engines plan its plain negation as an anti-join.
                ref exists
                    if let Some(select) = exists.strip_prefix("EXISTS (").and_then(|it| it.strip_suffix(')')) =>
                {
                    writer.dialect.not_exists(select)
                }
                other => format!("({other}) IS NOT TRUE"),
            },
        },
        Condition::Test(column, wanted) => {
            // Whether a belongs-to is set can be told without its target's key.
            let term = if matches!(wanted, Test::Present) {
                relation.join_term(writer, column)
            } else {
                relation.term(writer, column)
            }?;
            test(writer, &term, wanted)
        }
        Condition::Label(pattern) => match label(writer, relation)? {
            Some(label) => matches(writer, &label, pattern, relation.resource.label_hides_members()),
            None => NEVER.to_owned(),
        },
        Condition::Sql(sql) => relation.holds(writer, std::slice::from_ref(*sql))?.unwrap_or_else(|| ALWAYS.to_owned()),
        Condition::Through { visible_when, hops, inner } => {
            let visible = relation.holds(writer, visible_when)?;
            all(visible.into_iter().chain([through(writer, relation, hops, inner)?]))
        }
    })
}

fn test(writer: &mut Writer<'_>, term: &Term<'_>, test: &Test) -> String {
    let (dialect, kind) = (writer.dialect, &term.column.kind);
    term.test(|value| match test {
        Test::Present => format!("{value} IS NOT NULL"),
        Test::OneOf(operands) if operands.is_empty() => NEVER.to_owned(),
        Test::OneOf(operands) => dialect.one_of(&mut writer.bindings, value, kind.stored(), operands),
        Test::Range(from, to) => {
            format!("({})", dialect.range(&mut writer.bindings, value, kind, from.as_ref(), to.as_ref()))
        }
        Test::Matches(pattern) => {
            matches(writer, &dialect.text(value, kind), pattern, term.column.hides_members_of_text)
        }
    })
}

/// Where secret members are hidden, a match must lie outside them. Only the rows that match at all are asked that.
fn matches(writer: &mut Writer<'_>, text: &str, pattern: &Pattern, hides_members: bool) -> String {
    let (dialect, bindings) = (writer.dialect, &mut writer.bindings);
    let stored = dialect.matches(bindings, text, pattern);
    if !hides_members {
        return stored;
    }
    let shown = dialect.without_secrets(bindings, text);
    format!("({stored} AND {})", dialect.matches(bindings, &shown, pattern))
}

fn through<'a>(
    writer: &mut Writer<'a>,
    near: &mut Relation<'a>,
    hops: &'a [Hop],
    inner: &Condition<'a>,
) -> Result<String, Error> {
    let Some((hop, rest)) = hops.split_first() else { return condition(writer, near, inner) };
    let mut far = Relation::open(writer, writer.viewer.model.target(hop))?;
    let (near_terms, wanted) = (near.join_terms(writer, &hop.near)?, through(writer, &mut far, rest, inner)?);

    // Some engines run `EXISTS` for each row. That is best only where an index finds the few far rows and any of
    // them will do. Otherwise the far rows are found once, and then lead to the near ones.
    let far_terms = far.join_terms(writer, &hop.far)?;
    let is_alike = far_terms.iter().zip(&near_terms).all(|(far, near)| far.column.kind.matches(&near.column.kind));
    let probes_well = hop.is_indexed
        && (matches!(inner, Condition::All(parts) if parts.is_empty())
            || (far.resource.is_large && !near.resource.is_large));
    if writer.dialect.planner().turns_exists || probes_well || !is_alike {
        let condition = all([far.reached(writer, hop, &near_terms)?, wanted]);
        return Ok(format!("EXISTS ({SELECT}1 FROM {} WHERE {condition})", far.from(writer)));
    }
    let condition = all([far.is_of_type(writer, hop)?, wanted]);
    Ok(among(writer, &near_terms, &far_terms, &format!("{}{}", far.from(writer), filtered(&condition))))
}

/// Whether the values of `terms` are those of `others` in some row of `from`.
pub(super) fn among(writer: &Writer<'_>, terms: &[Term<'_>], others: &[Term<'_>], from: &str) -> String {
    let others = others.iter().zip(terms).map(|(other, term)| beside(writer, other.value(), other.column, term.column));
    let rows = format!("({SELECT}{} FROM {from})", others.collect::<Vec<_>>().join(", "));
    match terms {
        [only] => only.test(|value| format!("{value} IN {rows}")),
        several => format!("({}) IN {rows}", several.iter().map(Term::value).collect::<Vec<_>>().join(", ")),
    }
}
