//! Named measures.

use super::{Draft, Loader};
use crate::{
    data::{
        catalog::names,
        language::{MeasureSql, check_measure},
        resource::{Measure, Model, Viewer},
    },
    tool::{Caller, Error, Mistake},
};

impl Loader<'_> {
    pub(super) fn add_measures(&mut self, draft: &Draft<'_>) {
        for (name, settings) in &draft.settings.measures {
            if !names::is_snake(name) || name == "count" {
                self.refuse(
                    draft,
                    &["measures", name],
                    format!("`{name}` can't name a measure"),
                    "Use snake_case, and not `count`.",
                );
                continue;
            }
            match MeasureSql::parse(settings.sql.as_deref().unwrap_or_default()) {
                Ok(sql) => self.resources[draft.id].measures.push(Measure {
                    name: name.clone(),
                    description: settings.description.clone(),
                    sql,
                }),
                Err(error) => self.mistakes.push(mistake(error).at(draft.path(&["measures", name, "sql"]))),
            }
        }
    }
}

/// A measure may name any exposed column of any resource, so this takes the whole model.
pub(super) fn check(model: &Model, drafts: &[Draft<'_>]) -> Vec<Mistake> {
    let (caller, mut mistakes) = (Caller::operator(), Vec::new());
    for draft in drafts {
        let resource = &model.resources[draft.id];
        for measure in &resource.measures {
            let error = check_measure(Viewer { model, caller: &caller }, resource, measure).err();
            mistakes.extend(error.map(|error| mistake(error).at(draft.path(&["measures", &measure.name, "sql"]))));
        }
    }
    mistakes
}

fn mistake(error: Error) -> Mistake {
    Mistake::new(error.message.trim_end_matches('.')).hint(error.hint.unwrap_or_default())
}
