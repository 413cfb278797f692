use super::Session;
use crate::{
    data::{
        plan::{self, Given},
        present::Paging,
        resource::Resource,
        sql,
    },
    tool::{Error, Output},
};

pub(super) async fn run<'a>(
    session: &mut Session<'a>,
    resource: &'a Resource,
    given: &Given<'a>,
) -> Result<Output, Error> {
    let plan = plan::aggregate(session.viewer, resource, given)?;
    let window = (plan.limit, (plan.page - 1) * plan.limit);
    let (rows, layout, total) =
        session.page(window, |writer, rows, skip| sql::aggregate(writer, &plan, rows, skip)).await?;
    let paging =
        Paging { page: plan.page, limit: plan.limit, total, most_counted: None, filtered_by: &plan.filtering.applied };
    session.presentation(&layout.record, &[], &rows).await?.page("groups", &rows, &paging, |_| None)
}
