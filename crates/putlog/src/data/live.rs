//! Following the schema. When a call fails on the server, the catalog is read again, and the call gets a second try if
//! that has changed. New tables wait for a reload, since surfaces take the names of tools once.

use std::{collections::BTreeSet, sync::Arc};

use arc_swap::ArcSwap;
use indexmap::IndexMap;
use tokio::time::Instant;

use super::{
    Database,
    catalog::{Catalog, Table},
    connect::{Configuration, check, read_catalog},
    drift,
    settings::{Layout, Settings},
    tools::{self, DataTool},
};
use crate::tool::{
    BoxFuture, Call, Caller, Code, Definition, Error, Mistake, Offer, Output, SetupError, Surface, Tool, pace::Pace,
};

pub(super) struct Live {
    configuration: Arc<dyn Configuration>,
    first: Arc<Version>,
    current: ArcSwap<State>,
    /// So that calls which keep failing can't flood the database.
    pace: Pace,
}

/// One catalog, and the tools that the settings make of it.
pub(super) struct Version {
    pub database: Arc<Database>,
    pub tools: IndexMap<String, DataTool>,
}

pub(super) struct State {
    /// The last one that the settings fitted.
    pub version: Arc<Version>,
    /// Why they don't fit the schema as it is now.
    pub mistakes: Vec<Mistake>,
}

impl State {
    /// SQL that has lost a column could take its name from an outer query, and so let the wrong rows through.
    fn is_safe(&self) -> bool {
        let mut bare = self.version.database.checks.iter().filter(|check| !check.fragment.is_qualified);
        self.mistakes.is_empty() || !bare.any(|check| self.mistakes.iter().any(|mistake| mistake.path == check.path))
    }
}

impl Version {
    fn new(database: Arc<Database>) -> Arc<Self> {
        let tools = tools::all(&database).into_iter().map(|tool| (tool.name().to_owned(), tool)).collect();
        Arc::new(Self { database, tools })
    }
}

impl Live {
    pub fn new(configuration: Arc<dyn Configuration>, database: Arc<Database>) -> Arc<Self> {
        let first = Version::new(database);
        let current = ArcSwap::from_pointee(State { version: first.clone(), mistakes: Vec::new() });
        Arc::new(Self { configuration, first, current, pace: Pace::default() })
    }

    pub fn current(&self) -> Arc<State> {
        self.current.load_full()
    }

    pub fn tools(self: &Arc<Self>) -> Vec<Arc<dyn Tool>> {
        (0..self.first.tools.len()).map(|at| Arc::new(LiveTool { live: self.clone(), at }) as Arc<dyn Tool>).collect()
    }

    /// The state after a reading that began no earlier than now. Calls that wait together share one.
    pub async fn renewed(self: &Arc<Self>) -> Arc<State> {
        self.renew().await.ok();
        self.current()
    }

    /// In a task of its own, so that a call which ends does not end the reading for the others.
    fn renew(self: &Arc<Self>) -> tokio::task::JoinHandle<()> {
        let (live, asked) = (self.clone(), Instant::now());
        tokio::spawn(async move {
            let Some(_turn) = live.pace.turn(asked).await else { return };
            match live.read().await {
                Ok(state) => live.current.store(Arc::new(state)),
                Err(cause) => tracing::warn!(cause = cause.to_string(), "can't read the schema again"),
            }
        })
    }

    async fn read(&self) -> Result<State, SetupError> {
        let (first, old) = (&self.first.database, self.current());
        let (mut catalog, dialect) = read_catalog(&first.pool, self.configuration.schemas()).await?;
        let names = |catalog: &Catalog| BTreeSet::from_iter(catalog.tables.iter().map(Table::full_name));
        let known = names(&first.catalog);
        catalog.tables.retain(|table| known.contains(&table.full_name()));
        if catalog.tables == old.version.database.catalog.tables && old.mistakes.is_empty() {
            return Ok(State { version: old.version.clone(), mistakes: Vec::new() });
        }
        let layout = Some(if first.model.is_compact { Layout::Compact } else { Layout::Full });
        let settings = Settings { layout, ..self.configuration.settings() };
        let checked = check(first.pool.clone(), (catalog, dialect), &settings).await?.and_then(|database| {
            let hazards = drift::hazards(&old.version.database, &database);
            if hazards.is_empty() { Ok(database) } else { Err(hazards) }
        });
        match checked {
            Ok(database) => {
                let gone = Vec::from_iter(known.difference(&names(&database.catalog)).cloned()).join(", ");
                tracing::warn!(tables_gone = gone, "the schema has changed, and the tools now follow it");
                Ok(State { version: Version::new(database), mistakes: Vec::new() })
            }
            Err(mistakes) => {
                if old.mistakes != mistakes {
                    let mistakes = self.configuration.locate(mistakes.clone()).to_string();
                    tracing::error!(mistakes, "the schema has changed, and the configuration no longer fits it");
                }
                Ok(State { version: old.version.clone(), mistakes })
            }
        }
    }
}

/// Stands in the registry for the current version of a tool.
struct LiveTool {
    live: Arc<Live>,
    at: usize,
}

impl LiveTool {
    /// A tool whose table is gone stays on offer, so that a call of it finds the table when it is back.
    fn describe<T>(&self, describe: impl FnOnce(&DataTool) -> T) -> T {
        let state = self.live.current.load();
        describe(state.version.tools.get(self.name()).unwrap_or(&self.live.first.tools[self.at]))
    }

    /// `None` when the tool can't run on this schema.
    async fn call_on(&self, state: &State, call: &Call) -> Option<Result<Output, Error>> {
        let tool = state.version.tools.get(self.name()).filter(|_| state.is_safe())?;
        // The registry may have asked another version.
        let is_offered =
            Arc::ptr_eq(&state.version, &self.live.first) || tool.offer(&call.caller, call.surface) != Offer::Withheld;
        if is_offered { Some(tool.call(call).await) } else { None }
    }
}

impl Tool for LiveTool {
    fn name(&self) -> &str {
        self.live.first.tools[self.at].name()
    }

    fn offer(&self, caller: &Caller, surface: Surface) -> Offer {
        self.describe(|tool| tool.offer(caller, surface))
    }

    fn definition(&self, caller: &Caller) -> Definition {
        self.describe(|tool| tool.definition(caller))
    }

    fn call<'a>(&'a self, call: &'a Call) -> BoxFuture<'a, Result<Output, Error>> {
        let code = |result: &Result<Output, Error>| result.as_ref().err().map(|error| error.code);
        Box::pin(async move {
            let old = self.live.current();
            let mut result = self.call_on(&old, call).await;
            if let Some(result) = result.take_if(|result| code(result) != Some(Code::Internal)) {
                // The call may have named a table that was gone at the last reading, and is back.
                let tables = |version: &Version| version.database.catalog.tables.len();
                if code(&result) == Some(Code::InvalidArgument) && tables(&old.version) < tables(&self.live.first) {
                    self.live.renew();
                }
                return result;
            }
            let new = self.live.renewed().await;
            if !Arc::ptr_eq(&old.version, &new.version) {
                result = self.call_on(&new, call).await;
            }
            let is_explained = |result: &_| new.mistakes.is_empty() || code(result) != Some(Code::Internal);
            result.filter(is_explained).unwrap_or_else(|| {
                let message = "The database's schema has changed, and lacks something that this call needs.";
                Err(Error::new(Code::Unavailable, message).hint("The server's log says what the operator must mend."))
            })
        })
    }
}
