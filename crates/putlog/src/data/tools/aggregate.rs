use super::Session;
use crate::{
    data::{
        arguments::{self, Aggregate, Given},
        present::Paging,
        resource::Resource,
    },
    tool::{Error, Output},
};

pub(super) async fn run<'a>(
    session: &mut Session<'a>,
    resource: &'a Resource,
    given: &Given<'a>,
) -> Result<Output, Error> {
    let Aggregate { mut query, layout, filtered, limit, page } = arguments::aggregate(session.viewer, resource, given)?;
    let (mut rows, total) = session.page(&mut query, &layout, limit, (page - 1) * limit).await?;
    let notes = session.passed_over(&filtered).await?;
    let paging = Paging { page, limit, total, most_counted: None, filtered_by: &filtered.by };
    session.presentation(&layout.record, &[], notes, &mut rows).await?.page("groups", &rows, &paging, |_| None)
}
