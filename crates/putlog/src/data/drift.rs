//! Changes of a schema under which the same settings would still load, but could show more than they did. A server
//! leaves these to its operator.

use super::{
    Database,
    catalog::Table,
    resource::{Resource, RowPolicy},
};
use crate::tool::Mistake;

pub(super) fn hazards(old: &Database, new: &Database) -> Vec<Mistake> {
    let mut hazards = rebound_sql(old, new);
    for resource in &old.model.resources {
        let successor = new.model.resources.iter().find(|it| it.name == resource.name);
        hazards.extend(successor.and_then(|successor| renamed_secret(resource, successor)));
        // Its SQL is not known until a call, and would then be read against the new columns.
        if matches!(resource.rows, RowPolicy::Function(_)) && has_lost_columns(old, new) {
            let message = "columns are gone, and a rule that is a function can't be checked for them";
            hazards.push(Mistake::new(message).at(["resources", &resource.name]));
        }
    }
    hazards.into_iter().map(|hazard| hazard.hint("If the settings are still right, reload.")).collect()
}

/// After `keepers.owner` is renamed, the `owner` in a rule's subquery may be valid still, as the outer table's.
fn rebound_sql(old: &Database, new: &Database) -> Vec<Mistake> {
    let rebound = old.checks.iter().filter(|before| {
        !new.checks.iter().any(|after| after.path == before.path && after.fragment.parts == before.fragment.parts)
    });
    rebound.map(|check| Mistake::new("a name in this SQL now means another column").at(&check.path)).collect()
}

fn renamed_secret(old: &Resource, new: &Resource) -> Option<Mistake> {
    let lacks = |resource: &Resource, name: &str| resource.columns.iter().all(|column| column.name != name);
    let lost = old.columns.iter().find(|column| !column.is_exposed && lacks(new, &column.name))?;
    let gained = new.columns.iter().find(|column| column.is_exposed && lacks(old, &column.name))?;
    let message = format!("`{}` would be served, and may be `{}`, which was not", gained.name, lost.name);
    Some(Mistake::new(message).at(["resources", &old.name]))
}

fn has_lost_columns(old: &Database, new: &Database) -> bool {
    let is_kept = |before: &Table| {
        let after = new.catalog.tables.iter().find(|it| it.schema == before.schema && it.name == before.name);
        after.is_some_and(|after| before.columns.iter().all(|column| after.column(&column.name).is_some()))
    };
    !old.catalog.tables.iter().all(is_kept)
}
