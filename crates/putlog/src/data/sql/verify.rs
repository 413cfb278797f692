//! The last look at a statement before it is printed. It refuses one that reads a table without its rule, or that could
//! run something unsafe on a hidden row. Only a fault of Putlog's can get here, and then the call fails and leaks nothing.

use super::{
    Expr, Leaf, Relation, Select, Source,
    print::Planner,
    protect::{conditions, hides_rows, is_safe, to_guard},
};
use crate::{
    data::{
        resource::{Fragment, Resource, RowPolicy, Viewer},
        tree::{Function, Node, Rows},
    },
    tool::Error,
};

type Verdict = Result<(), &'static str>;

pub(super) fn verify<'a>(statement: &Select<'a>, viewer: Viewer<'a>, planner: &Planner) -> Result<(), Error> {
    let (mut verdict, hides_rows) = (Ok(()), hides_rows(statement));
    statement.each_select(&mut |select| {
        verdict = verdict.and_then(|()| tables(select, None, viewer));
        if hides_rows {
            verdict = verdict.and_then(|()| guards(select, planner)).and_then(|()| fences(select));
        }
    });
    verdict.map_err(|fault| Error::internal(format!("a statement was refused, since {fault}")))
}

fn require(holds: bool, fault: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(fault) }
}

/// `inside` is the resource in whose rule the select stands, if it does.
fn tables<'a>(select: &Select<'a>, inside: Option<&Resource>, viewer: Viewer<'a>) -> Verdict {
    require(select.exprs().all(|expr| names_only(expr, inside)), "it names a stored column outside its relation")?;
    // A select of no rows only has the database check the operator's SQL.
    let relations = select.from.iter().filter_map(Source::table).filter(|_| select.limit != Some(0));
    relations.into_iter().try_for_each(|relation| {
        let (resource, rule) = (relation.resource(), relation.rule());
        require(has_whole_rule(relation, viewer), "it reads a table without its rule")?;
        require(relation.outputs().chain([rule]).all(|expr| names_only(expr, Some(resource))), "it mixes up tables")?;
        let is_guarded = |output| !relation.hides_rows() || is_guarded(output, rule);
        require(inside.is_some() || relation.outputs().all(is_guarded), "a column could fail on a hidden row")?;
        let mut verdict = Ok(());
        rule.each_subquery(&mut |parent| verdict = verdict.and_then(|()| tables(parent, Some(resource), viewer)));
        verdict
    })
}

/// Whether it has no stored column and none of the operator's SQL, unless it stands inside their relation.
fn names_only(expr: &Expr<'_>, inside: Option<&Resource>) -> bool {
    !expr.has(&|part| match &part.node {
        Node::Leaf(Leaf::Stored(resource, _)) => Some(*resource) != inside,
        Node::Leaf(Leaf::Operator(..)) => inside.is_none(),
        _ => false,
    })
}

fn has_whole_rule<'a>(relation: &Relation<'a>, viewer: Viewer<'a>) -> bool {
    let (resource, rule) = (relation.resource(), relation.rule());
    if viewer.may_see_all_rows(resource) || rule.conjuncts().contains(&Expr::FALSE) {
        return true;
    }
    let has_sql = |is_wanted: &dyn Fn(&Fragment) -> bool| {
        rule.has(&|part| matches!(&part.node, Node::Leaf(Leaf::Operator(sql, _)) if is_wanted(sql)))
    };
    let has = |wanted: &Fragment| has_sql(&|sql| sql == wanted);
    let has_rows = match &resource.rows {
        RowPolicy::All => true,
        RowPolicy::Sql(sql) => has(sql),
        RowPolicy::ByRole(rules) => viewer.rules_by_role(rules).is_none_or(|rules| rules.into_iter().any(has)),
        RowPolicy::Function(_) => has_sql(&|sql| Some(sql) != resource.scope.as_ref()),
    };
    viewer.may_access(resource)
        && has_rows
        && resource.scope.iter().all(has)
        && (resource.rows_via.is_none() || rule.has_subquery())
}

/// Whether all in it that can fail runs only under the rule, or is the rule.
fn is_guarded<'a>(expr: &Expr<'a>, rule: &Expr<'a>) -> bool {
    match &expr.node {
        _ if expr == rule => true,
        Node::Leaf(Leaf::Operator(sql, _)) => !sql.can_fail,
        Node::Leaf(Leaf::Stored(_, column)) => !column.can_fail,
        Node::Call(Function::Guard, arguments) => {
            rule.conjuncts().iter().all(|it| arguments[0].conjuncts().contains(it))
        }
        _ => expr.children().all(|child| is_guarded(child, rule)),
    }
}

fn guards(select: &Select<'_>, planner: &Planner) -> Verdict {
    let joins = select.from.iter().enumerate().map(|(place, source)| (&source.on, &select.from[..=place]));
    let is_guarded = |condition: &Expr<'_>, scope: &[Source<'_>]| match condition.arguments_of(&Function::Guard) {
        _ if to_guard(condition, scope, planner).is_empty() => true,
        Some([is_seen, guarded]) => to_guard(guarded, scope, planner).into_iter().all(|id| {
            let relation = scope.iter().find(|source| source.id == id).and_then(Source::table);
            relation.is_some_and(|relation| is_seen.conjuncts().iter().any(|it| relation.is_seen_by(it)))
        }),
        _ => false,
    };
    let mut all = joins.chain([(&select.filter, &select.from[..])]);
    let holds = all.all(|(conditions, scope)| conditions.conjuncts().iter().all(|it| is_guarded(it, scope)));
    require(holds, "a condition could fail on a hidden row")
}

fn fences(select: &Select<'_>) -> Verdict {
    let has_unsafe_condition = !conditions(select).all(is_safe);
    let is_apart = |inner: &Select<'_>| {
        inner.is_fenced
            || inner.limit.is_some()
            || (inner.exprs().all(is_safe) && !(has_unsafe_condition && hides_rows(inner)))
    };
    let holds = select.from.iter().all(|source| match &source.rows {
        Rows::Table(relation) => !has_unsafe_condition || relation.is_sealed,
        derived => derived.selects().iter().all(is_apart),
    });
    let is_named_apart = |source: &Source<'_>| match &source.rows {
        Rows::Select(named) => named.is_fenced || !hides_rows(named),
        _ => true,
    };
    require(holds && select.with.iter().all(is_named_apart), "a select lacks its fence")
}
