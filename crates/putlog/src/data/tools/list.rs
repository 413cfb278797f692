use serde_json::Value;

use super::{Session, views};
use crate::{
    data::{
        catalog::members::holds_secret,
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
    let mut plan = plan::list(session.viewer, resource, tool, given, &saved)?;
    let start = plan.start.clone();
    if plan.withholds_position && !start.after.is_empty() {
        plan.start.after = sort_values(session, &plan).await?;
    }

    // The total tells whether there are more rows, as far as it counts. Past that, one more row does.
    let (limit, skip, most) = (plan.limit, plan.start.skip, session.viewer.model.limits.count.get().map(u64::from));
    let looks_ahead = !plan.is_numbered || most.is_some_and(|most| skip + limit > most);
    let (window, readings) = ((limit + u64::from(looks_ahead), skip), &session.database.readings);
    let (mut rows, layout, total) =
        session.page(window, |writer, rows, skip| sql::list(writer, readings, &plan, rows, skip)).await?;
    let has_more = rows.len() as u64 > limit || (!looks_ahead && total > Some(skip + limit));
    rows.truncate(limit as usize);

    let presentation = session.presentation(layout.record.layout(), &plan.selection.presenters, &rows).await?;
    let paging =
        Paging { page: plan.start.page, limit, total, most_counted: most, filtered_by: &plan.filtering.applied };
    presentation.page("records", &rows, &paging, |shown| {
        (has_more || shown.len() < rows.len())
            .then(|| Value::from(plan.walk.cursor(&next_position(&plan, &start, shown, &layout.position))))
    })
}

/// The sort values that a cursor left out.
async fn sort_values<'a>(session: &mut Session<'a>, plan: &ListPlan<'a>) -> Result<Vec<Cell>, Error> {
    let (rows, cells) = session.run(|writer| sql::position(writer, plan)).await?;
    let row = rows.first().filter(|row| marks_place(plan, row, &cells)).ok_or_else(|| {
        Error::invalid("The record that `cursor` follows is gone.").hint("List again from the start, or use `page`.")
    })?;
    Ok(cells.iter().map(|&at| row[at].clone()).collect())
}

/// Whether a row's sort values were read whole, are its own, and may be shown.
fn marks_place(plan: &ListPlan<'_>, row: &Row, cells: &[usize]) -> bool {
    let is_exact = |(place, &at): (usize, &usize)| match &row[at] {
        Cell::Text(text) => {
            text.chars().count() as u64 <= LIST_TEXT_CHARS
                && !text.contains(char::REPLACEMENT_CHARACTER)
                && !holds_secret(text)
        }
        Cell::Bytes(bytes) => bytes.len() as u64 <= LIST_TEXT_CHARS,
        // SQLite lets several rows have a null key.
        Cell::Null => !plan.is_key(place),
        _ => true,
    };
    plan.is_keyed && cells.iter().enumerate().all(is_exact)
}

/// After the last row that can mark a place, and past the rows that follow it.
fn next_position(plan: &ListPlan<'_>, start: &Position, rows: &[Row], cells: &[usize]) -> Position {
    let Some(last) = rows.iter().rposition(|row| marks_place(plan, row, cells)) else {
        return Position { skip: start.skip + rows.len() as u64, ..start.clone() };
    };
    let told = cells.iter().enumerate().filter(|(place, _)| !plan.withholds_position || plan.is_key(*place));
    let after = told.map(|(_, &at)| rows[last][at].clone()).collect();
    Position { page: start.page, after, skip: (rows.len() - last - 1) as u64 }
}
