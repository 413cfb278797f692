//! Configured and saved views.

use serde_json::{Value, json};

use super::Session;
use crate::{
    data::{
        resource::Resource,
        settings::{SavedView, Store},
        value::Cell,
    },
    tool::{Error, Object, Output},
};

pub(super) async fn run<'a>(session: &mut Session<'a>, resource: &'a Resource) -> Result<Output, Error> {
    let views = listing(session, resource).await?;
    let count = views.len();
    Ok(Output::new(Object::from_iter([("views".to_owned(), views.into())])).rows(count))
}

/// The views that the caller may pick, configured ones first.
pub(super) async fn listing<'a>(session: &mut Session<'a>, resource: &'a Resource) -> Result<Vec<Value>, Error> {
    let saved = saved(session, resource).await?;
    let configured = session.viewer.views(resource).map(|view| (&view.name, "configured", view.description.as_ref()));
    let entry = |(name, source, description): (&String, &str, Option<&String>)| match description {
        Some(description) => json!({ "label": name, "value": name, "source": source, "description": description }),
        None => json!({ "label": name, "value": name, "source": source }),
    };
    Ok(configured.chain(saved.iter().map(|view| (&view.name, "saved", None))).map(entry).collect())
}

/// The caller's saved views, but for those whose name an earlier or a configured one has.
pub(super) async fn saved<'a>(session: &mut Session<'a>, resource: &'a Resource) -> Result<Vec<SavedView>, Error> {
    let mut views = match &resource.saved_views {
        None => Vec::new(),
        Some(Store::Function(store)) => store(session.call.caller.clone()).await?,
        Some(Store::Query(query)) => {
            let names = |cell: &Cell| {
                cell.text().split(',').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect()
            };
            let statement = session.compiler().saved_views(query)?;
            let rows = session.execute(&statement).await?;
            rows.iter()
                .map(|row| SavedView { name: row[0].text(), columns: names(&row[1]), sort: names(&row[2]) })
                .collect()
        }
    };
    let mut taken: std::collections::HashSet<String> = resource.views.iter().map(|view| view.name.clone()).collect();
    views.retain(|view| !view.name.is_empty() && taken.insert(view.name.clone()));
    Ok(views)
}
