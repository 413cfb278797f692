use std::{future::Future, sync::Arc};

use serde::{Deserialize, Deserializer};

use crate::tool::{BoxFuture, Caller, Error};

/// Where a resource's saved views come from: a query, or the application's own store.
///
/// ```
/// use putlog::{Caller, Error, data::{SavedView, SavedViews, ViewStore}};
///
/// SavedViews::sql("SELECT name, fields AS columns, ordering AS sort FROM lists WHERE user_id = {caller.id}");
///
/// struct Preferences;
/// impl ViewStore for Preferences {
///     async fn views(&self, _: &Caller) -> Result<Vec<SavedView>, Error> {
///         Ok(vec![SavedView { name: "Mine".into(), columns: vec!["subject".into()], sort: vec!["-id".into()] }])
///     }
/// }
/// SavedViews::store(Preferences);
/// ```
#[derive(Clone)]
pub struct SavedViews(pub(crate) Store<String>);

type StoreFunction = Arc<dyn Fn(Arc<Caller>) -> BoxFuture<'static, Result<Vec<SavedView>, Error>> + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Store<Sql> {
    Query(Sql),
    Function(StoreFunction),
}

impl SavedViews {
    /// A query that gives `name`, `columns` and `sort`, the last two separated by commas.
    pub fn sql(query: impl Into<String>) -> Self {
        Self(Store::Query(query.into()))
    }

    /// The application's own store.
    pub fn store(store: impl ViewStore) -> Self {
        let store = Arc::new(store);
        Self(Store::Function(Arc::new(move |caller| {
            let store = store.clone();
            Box::pin(async move { store.views(&caller).await })
        })))
    }
}

impl<'de> Deserialize<'de> for SavedViews {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields, expecting = "a table with `sql`")]
        struct Table {
            sql: String,
        }
        Table::deserialize(deserializer).map(|table| Self::sql(table.sql))
    }
}

/// A store of the views that callers have saved.
pub trait ViewStore: Send + Sync + 'static {
    /// This caller's views. Putlog cuts each down to the columns that the caller may read.
    fn views(&self, caller: &Caller) -> impl Future<Output = Result<Vec<SavedView>, Error>> + Send;
}

/// A view that a caller has saved.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SavedView {
    /// The value of `list_view` that picks it.
    pub name: String,
    /// Its columns. With none, the list's own apply.
    pub columns: Vec<String>,
    /// Its order, such as `["-priority", "id"]`.
    pub sort: Vec<String>,
}
