//! A login with more power than Putlog needs, and one with just enough.

use std::collections::BTreeSet;

use super::Warning;
use crate::{
    data::{
        Database,
        catalog::Table,
        driver::admin::some_of,
        resource::{Model, Resource},
    },
    tool::SetupError,
};

pub(super) async fn warnings(database: &Database) -> Result<Vec<Warning>, SetupError> {
    let Some(admin) = database.driver.admin() else { return Ok(Vec::new()) };
    let powers = admin.powers(&database.pool.run_for_setup(&admin.privileges().into()).await?);
    let served = || database.model.resources.iter().map(|resource| &database.catalog.tables[resource.table]);
    let is_bypassed = |table: &&Table| {
        powers.bypasses.iter().any(|(schema, name)| Some(schema) == table.schema.as_ref() && *name == table.name)
    };

    let mut warnings = Vec::new();
    if let Some(evidence) = &powers.writes {
        warnings.push(Warning::new(
            format!("the login can write: {evidence}"),
            "Putlog's sessions are read-only, but a login that can only read is a second line of defence. \
             `putlog init`, run in an empty folder, prints the statements that make one.",
        ));
    }
    let bypassed: Vec<String> = served().filter(is_bypassed).map(Table::full_name).collect();
    if !bypassed.is_empty() {
        warnings.push(Warning::new(
            format!("the login bypasses row-level security on {}", some_of(&bypassed)),
            "Use a login that is no superuser, has no BYPASSRLS, and does not own these tables.",
        ));
    }
    Ok(warnings)
}

/// The statements that make a login for `model`. A table with secrets is granted column by column.
pub(super) fn grants(database: &Database, model: &Model) -> Vec<String> {
    let Some(admin) = database.driver.admin() else { return Vec::new() };
    let schemas: BTreeSet<&String> = model.resources.iter().filter_map(|resource| resource.schema.as_ref()).collect();
    let schemas: Vec<String> = schemas.into_iter().map(|schema| database.dialect.quote(schema)).collect();
    let select = |resource: &Resource| {
        let table = &database.catalog.tables[resource.table];
        let is_readable = |&at: &usize| !resource.columns.raw[at].is_secret || resource.columns.raw[at].is_identifier;
        let readable = (0..table.columns.len()).filter(is_readable);
        let names: Vec<String> = readable.map(|at| database.dialect.quote(&table.columns[at].name)).collect();
        let is_whole = names.len() == table.columns.len() || names.is_empty();
        let columns = if is_whole { String::new() } else { format!(" ({})", names.join(", ")) };
        format!("GRANT SELECT{columns} ON {} TO {};", database.quoted(table), admin.grantee())
    };
    admin.create_login(&schemas).into_iter().chain(model.resources.iter().map(select)).collect()
}
