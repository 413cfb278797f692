use std::sync::Arc;

use serde_json::Value;

use crate::{
    config::List,
    tool::{Call, Object},
};

/// Changes how one tool writes its records. It sees only values that passed authorization: a column that the caller
/// may not read is absent from the record that it gets.
///
/// A presenter shapes output and guards nothing, since filters and sorts still see the stored value.
///
/// ```
/// use putlog::data::{Presenter, ShowTool};
///
/// let summary = Presenter::column("summary", ["subject", "status"], |record, _call| {
///     Some(format!("{} ({})", record.get("subject")?.as_str()?, record.get("status")?.as_str()?).into())
/// });
/// ShowTool::new().presenter(summary);
/// ```
#[derive(Clone)]
pub struct Presenter {
    pub(crate) needs: List,
    pub(crate) presents: Presents,
}

type ColumnFunction = Arc<dyn Fn(&Object, &Call) -> Option<Value> + Send + Sync>;
type RecordFunction = Arc<dyn Fn(Object, &Call) -> Object + Send + Sync>;

#[derive(Clone)]
pub(crate) enum Presents {
    Column(String, ColumnFunction),
    Records(RecordFunction),
}

impl Presenter {
    /// Adds or overrides the column `name`, from the columns that it `needs`. `None` omits it.
    pub fn column(
        name: impl Into<String>,
        needs: impl Into<List>,
        present: impl Fn(&Object, &Call) -> Option<Value> + Send + Sync + 'static,
    ) -> Self {
        Self { needs: needs.into(), presents: Presents::Column(name.into(), Arc::new(present)) }
    }

    /// Replaces each record. It gets the record's usual columns and those that it `needs`.
    pub fn records(needs: impl Into<List>, present: impl Fn(Object, &Call) -> Object + Send + Sync + 'static) -> Self {
        Self { needs: needs.into(), presents: Presents::Records(Arc::new(present)) }
    }
}
