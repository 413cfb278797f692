use super::Session;
use crate::{
    data::{arguments::Given, language, resource::Parameter},
    tool::{Error, Output},
};

pub(super) async fn run<'a>(session: &mut Session<'a>, given: &Given<'a>) -> Result<Output, Error> {
    let missing = || Error::invalid("`sql` is required.").hint("Give one SELECT.");
    let read = language::read(session.viewer, &given.get(Parameter::Sql).ok_or_else(missing)?.text()?)?;
    let mut rows = session.run(&read.query).await?;
    session.presentation(&read.layout, &[], read.notes, &mut rows).await?.table(&read.types, &rows, read.most_rows)
}
