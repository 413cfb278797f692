use std::{future::Future, sync::Arc};

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Type;
use crate::tool::{BoxFuture, Caller, Error};

/// The rows that a caller may see: `"all"`, a SQL condition, one for each role, or one from a function.
///
/// ```
/// use putlog::data::{Resource, RowRule, Rows, Type};
///
/// Resource::new().rows("account_id = {caller.account_id}");
/// Resource::new().rows(Rows::by_role([("agent", "assignee_id = {caller.id}"), ("admin", "TRUE")]));
/// Resource::new().rows(Rows::from_fn(|caller| async move {
///     let teams = vec![1, 2]; // such as from a permissions service
///     Ok(RowRule::new("team_id IN {teams}").bind("teams", Type::IntegerList, teams))
/// }));
/// ```
#[derive(Clone)]
pub struct Rows(pub(crate) RowSource);

pub(crate) type RuleFunction = Arc<dyn Fn(Arc<Caller>) -> BoxFuture<'static, Result<RowRule, Error>> + Send + Sync>;

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected \"all\", a SQL condition, or a table of conditions by role")]
pub(crate) enum RowSource {
    Sql(String),
    ByRole(IndexMap<String, String>),
    #[serde(skip)]
    Function(RuleFunction),
}

impl Rows {
    /// A condition for each role. Those of a caller's roles are ORed, and a caller with none of them sees no row.
    pub fn by_role(conditions: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>) -> Self {
        Self(RowSource::ByRole(conditions.into_iter().map(|(role, sql)| (role.into(), sql.into())).collect()))
    }

    /// A condition from an async function, which runs once in each call that reads the resource.
    pub fn from_fn<F>(rule: impl Fn(Arc<Caller>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<RowRule, Error>> + Send + 'static,
    {
        Self(RowSource::Function(Arc::new(move |caller| Box::pin(rule(caller)))))
    }
}

impl<S: Into<String>> From<S> for Rows {
    fn from(condition: S) -> Self {
        Self(RowSource::Sql(condition.into()))
    }
}

impl<'de> Deserialize<'de> for Rows {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        RowSource::deserialize(deserializer).map(Self)
    }
}

/// A SQL condition with its values, from [`Rows::from_fn`].
#[derive(Clone, Debug)]
pub struct RowRule {
    pub(crate) sql: &'static str,
    pub(crate) values: IndexMap<String, (Type, Value)>,
}

impl RowRule {
    /// A condition, in which `{name}` is a [bound](Self::bind) value and `{caller.NAME}` an attribute. It is
    /// `'static` so that no value gets into it as text.
    pub fn new(sql: &'static str) -> Self {
        Self { sql, values: IndexMap::new() }
    }

    /// Gives `{name}` its value.
    pub fn bind(mut self, name: impl Into<String>, value_type: Type, value: impl Into<Value>) -> Self {
        self.values.insert(name.into(), (value_type, value.into()));
        self
    }
}
