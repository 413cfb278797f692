use super::Session;
use crate::{
    data::{
        plan::{self, Given},
        resource::{Resource, Tool},
        sql,
    },
    tool::{Code, Error, Output},
};

pub(super) async fn run<'a>(
    session: &mut Session<'a>,
    (resource, tool): (&'a Resource, &'a Tool),
    given: &Given<'a>,
) -> Result<Output, Error> {
    let plan = plan::show(session.viewer, resource, tool, given)?;
    let readings = &session.database.readings;
    let (rows, reading) = session.run(|writer| sql::show(writer, readings, &plan)).await?;
    let noun = || resource.singular.replace('_', " ");
    match &rows[..] {
        [row] => session
            .presentation(reading.layout(), &plan.selection.presenters, &rows)
            .await?
            .single(row, plan.selection.members.window.chars),
        [] => Err(Error::new(Code::NotFound, format!("No {} that you may see matches.", noun()))),
        _ => Err(Error::new(Code::Ambiguous, format!("More than one {} matches.", noun()))
            .hint("Find the one you mean in a list, and give its id.")),
    }
}
