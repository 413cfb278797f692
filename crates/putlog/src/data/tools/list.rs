use serde_json::Value;

use super::{Session, views};
use crate::{
    data::{
        driver::Row,
        plan::{self, Given, LIST_TEXT_CHARS, ListPlan, Position},
        present::Paging,
        resource::{Resource, Tool},
        sql,
        value::Cell,
    },
    tool::{Error, Output},
};

pub(super) async fn run<'a>(
    session: &mut Session<'a>,
    (resource, tool): (&'a Resource, &'a Tool),
    given: &Given<'a>,
) -> Result<Output, Error> {
    let saved =
        if plan::needs_saved_views(resource, given) { views::saved(session, resource).await? } else { Vec::new() };
    let plan = plan::list(session.viewer, resource, tool, given, &saved)?;

    // The total tells whether there are more rows, as far as it counts. Past that, one more row does.
    let (limit, skip, most) = (plan.limit, plan.start.skip, session.viewer.model.limits.count.get().map(u64::from));
    let looks_ahead = !plan.is_numbered || most.is_some_and(|most| skip + limit > most);
    let window = (limit + u64::from(looks_ahead), skip);
    let (mut rows, layout, total) =
        session.page(window, |writer, rows, skip| sql::list(writer, &plan, rows, skip)).await?;
    let has_more = rows.len() as u64 > limit || (!looks_ahead && total > Some(skip + limit));
    rows.truncate(limit as usize);

    let presentation = session.presentation(&layout.record, &plan.selection.presenters, &rows).await?;
    let paging =
        Paging { page: plan.start.page, limit, total, most_counted: most, filtered_by: &plan.filtering.applied };
    presentation.page("records", &rows, &paging, |shown| {
        (has_more || shown.len() < rows.len())
            .then(|| Value::from(plan.walk.cursor(&next_position(&plan, shown, &layout.position))))
    })
}

/// After the last row whose sort values can mark a place, and past the rows that follow it.
fn next_position(plan: &ListPlan<'_>, rows: &[Row], cells: &[usize]) -> Position {
    let is_exact = |cell: &Cell| match cell {
        Cell::Text(text) => {
            text.chars().count() as u64 <= LIST_TEXT_CHARS && !text.contains(char::REPLACEMENT_CHARACTER)
        }
        Cell::Bytes(bytes) => bytes.len() as u64 <= LIST_TEXT_CHARS,
        _ => true,
    };
    match rows.iter().rposition(|row| plan.is_keyed && cells.iter().all(|&at| is_exact(&row[at]))) {
        Some(last) => Position {
            page: plan.start.page,
            after: cells.iter().map(|&at| rows[last][at].clone()).collect(),
            skip: (rows.len() - last - 1) as u64,
        },
        None => Position { skip: plan.start.skip + rows.len() as u64, ..plan.start.clone() },
    }
}
