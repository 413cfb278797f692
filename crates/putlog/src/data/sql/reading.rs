//! The part of a statement that reads a record. It is most of the work of writing one, and no argument's value changes
//! it, so it is kept for the caller's next call.

use std::{
    num::NonZeroUsize,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use lru::LruCache;

use super::{Dialect, Layout, Writer, projection::Projection, record::Select, relation::Relation, writer::Progress};
use crate::{
    data::{
        plan::Members,
        resource::{Model, Resource, Viewer},
    },
    tool::{Caller, Error},
};

const KEPT: NonZeroUsize = NonZeroUsize::new(128).unwrap();

/// All that a reading depends on, unless the application's functions have a say. The whole caller is in it, so that no
/// caller ever gets what was written for another.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Subject {
    caller: Caller,
    resource: usize,
    members: Members,
    is_paged: bool,
}

struct Written<'a> {
    layout: Layout<'a>,
    relation: Relation<'a>,
    select: Select,
    progress: Progress,
}

self_cell::self_cell!(
    pub(crate) struct Reading {
        owner: (Arc<Model>, Arc<dyn Dialect>, Subject),
        #[covariant]
        dependent: Written,
    }
);

impl Reading {
    pub fn layout(&self) -> &Layout<'_> {
        &self.borrow_dependent().layout
    }
}

/// The readings that were used last.
pub(crate) struct Readings {
    model: Arc<Model>,
    dialect: Arc<dyn Dialect>,
    kept: Mutex<LruCache<Subject, Arc<Reading>>>,
    has_changing_access: bool,
}

impl Readings {
    pub fn new(model: Arc<Model>, dialect: Arc<dyn Dialect>) -> Self {
        let has_changing_access = model.resources.iter().any(|resource| {
            let columns = resource.columns.iter().flat_map(|column| [&column.access, &column.key_access]);
            let links = resource.links.iter().map(|link| &link.access);
            columns.chain(links).chain([&resource.access]).any(|access| access.can_change())
        });
        Self { model, dialect, kept: Mutex::new(LruCache::new(KEPT)), has_changing_access }
    }

    /// Starts the statement of a fresh `writer` with the reading of these members.
    pub(super) fn start<'a>(
        &self,
        writer: &mut Writer<'a>,
        resource: &'a Resource,
        members: &Members,
        is_paged: bool,
    ) -> Result<(Arc<Reading>, Relation<'a>, Select), Error> {
        let caller = writer.viewer.caller.clone();
        let subject = Subject { caller, resource: resource.index, members: members.clone(), is_paged };
        let kept = self.kept().get(&subject).cloned();
        let reading = kept.map_or_else(|| self.write(writer, subject), Ok)?;
        let Written { relation, select, progress, .. } = reading.borrow_dependent();
        writer.resume(progress);
        let (relation, select) = (relation.resumed(resource), select.clone());
        Ok((reading, relation, select))
    }

    fn write(&self, outer: &Writer<'_>, subject: Subject) -> Result<Arc<Reading>, Error> {
        let owner = (self.model.clone(), self.dialect.clone(), subject);
        let reading = Arc::new(Reading::try_new(owner, |(model, dialect, subject)| {
            let writer = &mut Writer::new(Viewer { model, caller: &subject.caller }, &**dialect, outer.rules.clone());
            let mut relation = Relation::open(writer, &model.resources[subject.resource])?;
            let mut select = Select::new(subject.is_paged.then(|| Projection::new(writer.alias())));
            let layout = select.record(writer, &mut relation, &subject.members)?;
            Ok::<_, Error>(Written { layout, relation, select, progress: writer.progress() })
        })?);
        let has_met_function = !outer.rules.is_empty() || reading.borrow_dependent().progress.unresolved.is_some();
        if !self.has_changing_access && !has_met_function {
            self.kept().put(reading.borrow_owner().2.clone(), reading.clone());
        }
        Ok(reading)
    }

    fn kept(&self) -> MutexGuard<'_, LruCache<Subject, Arc<Reading>>> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
