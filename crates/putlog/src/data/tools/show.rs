use super::Session;
use crate::{
    data::{
        arguments::{self, Given},
        resource::{Resource, Tool},
    },
    tool::{Code, Error, Output},
};

pub(super) async fn run<'a>(
    session: &mut Session<'a>,
    (resource, tool): (&'a Resource, &'a Tool),
    given: &Given<'a>,
) -> Result<Output, Error> {
    let show = arguments::show(session.viewer, resource, tool, given)?;
    session.claim.is_lookup = true;
    let mut rows = session.run(&show.query).await?;
    let noun = || resource.singular.replace('_', " ");
    match rows.len() {
        1 => session.presentation(&show.layout, &show.presenters, show.notes, &mut rows).await?.single(&rows[0]),
        0 => Err(Error::new(Code::NotFound, format!("No {} that you may see matches.", noun()))),
        _ => Err(Error::new(Code::Ambiguous, format!("More than one {} matches.", noun()))
            .hint("Find the one you mean in a list, and give its id.")),
    }
}
