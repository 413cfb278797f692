use indexmap::IndexMap;

use super::{FilterSets, Names, Operator, Presenter, Search};
use crate::{config::List, tool::Access};

settings! {
    /// A resource's list tool: `[resources.NAME.list]`.
    ///
    /// ```
    /// use putlog::data::{ListTool, Operator};
    ///
    /// let list = ListTool::new()
    ///     .columns(["subject", "status", "customer"])
    ///     .filter_column("status", [Operator::Equal, Operator::NotIn])
    ///     .sort(["-created_at"]);
    /// ```
    pub struct ListTool {
        keys {
            /// The tool's name, in place of `list_NAME`.
            name: String,
            /// A short name for people.
            title: String,
            /// What the tool does, for a model.
            description: String,
            /// The callers who get the tool.
            roles: Access,
            /// The columns of each record, in place of the default ones.
            columns: List,
            /// Filters for whole sets of columns. An empty one turns off the sets of `[defaults]`.
            filter_column_sets: FilterSets,
            /// The named filters to offer, or `"all"`.
            filters: Names,
            /// What `search` looks in.
            search: Search,
            /// The columns that `sort` may name.
            sortable: List,
            /// The default order, such as `["-priority", "id"]`.
            sort: List,
            /// Whether the list takes `where`, which is its TOML key. By default, only when its filters are inferred.
            #[serde(rename = "where")]
            conditions: bool,
        }
        rest {
            filter_columns: Option<IndexMap<String, List<Operator>>>,
            per_page: Option<u32>,
            #[serde(skip)]
            presenters: Vec<Presenter>,
        }
    }
}

impl ListTool {
    /// Gives a column filter arguments.
    pub fn filter_column(mut self, column: impl Into<String>, operators: impl Into<List<Operator>>) -> Self {
        self.filter_columns.get_or_insert_default().insert(column.into(), operators.into());
        self
    }

    /// The default `limit`, from 1 to 100.
    pub fn per_page(mut self, per_page: u32) -> Self {
        self.per_page = Some(per_page);
        self
    }

    /// Adds a presenter. They run in the order in which they were added.
    pub fn presenter(mut self, presenter: Presenter) -> Self {
        self.presenters.push(presenter);
        self
    }
}

settings! {
    /// A resource's show tool: `[resources.NAME.show]`.
    pub struct ShowTool {
        keys {
            /// The tool's name, in place of `show_NAME`.
            name: String,
            /// A short name for people.
            title: String,
            /// What the tool does, for a model.
            description: String,
            /// The callers who get the tool.
            roles: Access,
            /// The record's columns, in place of the default ones.
            columns: List,
            /// Columns that find a record as its id does, such as a case number.
            lookup_columns: List,
        }
        rest {
            #[serde(skip)]
            presenters: Vec<Presenter>,
        }
    }
}

impl ShowTool {
    /// Adds a presenter. They run in the order in which they were added.
    pub fn presenter(mut self, presenter: Presenter) -> Self {
        self.presenters.push(presenter);
        self
    }
}
