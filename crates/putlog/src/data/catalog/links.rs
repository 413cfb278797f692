//! How tables refer to each other: by constraint, or by the names of their columns.

use super::{Catalog, Table, implied::Targets, names};
use crate::data::value::Kind;

/// Columns of one table that name a row of another.
#[derive(Clone, Debug)]
pub(crate) struct Reference {
    pub columns: Vec<usize>,
    pub target: usize,
    pub references: Vec<usize>,
    pub is_enforced: bool,
}

/// `x_type` and `x_id`: a row of whichever table the type names.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair {
    pub type_column: usize,
    pub id_column: usize,
}

/// A table's names and outgoing links.
#[derive(Debug)]
pub(crate) struct Inferred {
    pub name: String,
    pub columns: Vec<String>,
    pub references: Vec<Reference>,
    pub pairs: Vec<Pair>,
    /// Whether it only ties two tables together.
    pub is_junction: bool,
}

/// One entry for each table of the catalog.
pub(crate) fn infer(catalog: &Catalog) -> Vec<Inferred> {
    let tables = &catalog.tables;
    let mut all: Vec<Inferred> = tables
        .iter()
        .zip(names::of_tables(tables))
        .map(|(table, name)| Inferred {
            name,
            columns: names::of_columns(table),
            references: constrained(tables, table),
            pairs: Vec::new(),
            is_junction: false,
        })
        .collect();

    let targets = Targets::new(tables);
    for (at, inferred) in all.iter_mut().enumerate() {
        targets.add_links(at, inferred);
        inferred.references.sort_by(|a, b| (&a.columns, a.target).cmp(&(&b.columns, b.target)));
    }

    let mut is_target = vec![false; tables.len()];
    all.iter().flat_map(|inferred| &inferred.references).for_each(|reference| is_target[reference.target] = true);
    for (at, inferred) in all.iter_mut().enumerate() {
        inferred.is_junction = !is_target[at] && only_ties(&tables[at], inferred);
    }
    all
}

pub(super) fn constrained(tables: &[Table], table: &Table) -> Vec<Reference> {
    let mut references: Vec<Reference> = Vec::new();
    for key in &table.foreign_keys {
        let position = |is: &dyn Fn(&str) -> bool| tables.iter().position(|it| it.schema == key.schema && is(&it.name));
        let resolved = (|| {
            let target = position(&|name| name == key.table)
                .or_else(|| position(&|name| name.eq_ignore_ascii_case(&key.table)))?;
            let far = &tables[target];
            let references = if key.references.is_empty() { far.key() } else { far.columns_at(&key.references)? };
            let columns = table.columns_at(&key.columns).filter(|columns| columns.len() == references.len())?;
            Some(Reference { columns, target, references, is_enforced: key.is_enforced })
        })();
        let is_new =
            |new: &Reference| !references.iter().any(|old| old.columns == new.columns && old.target == new.target);
        references.extend(resolved.filter(is_new));
    }
    references
}

/// The singular table name that a stored type stands for: `Admin::User` is `admin_user`, `App\Models\Post` is `post`.
pub(crate) fn stem_of_type(stored: &str) -> String {
    names::singular(&names::snake(stored.rsplit(['\\', '.']).next().unwrap_or(stored)))
}

fn only_ties(table: &Table, inferred: &Inferred) -> bool {
    let is_link = |at: usize| inferred.references.iter().any(|reference| reference.columns.contains(&at));
    // A date in the key makes each row an event of its own, such as a shift.
    let is_bookkeeping = |at: usize| match table.columns[at].kind {
        Kind::Timestamp { .. } => {
            let name = &inferred.columns[at];
            !table.key().contains(&at)
                && ["creat", "updat", "modif", "insert", "added", "timestamp"].iter().any(|mark| name.contains(mark))
        }
        _ => table.key() == [at],
    };
    !table.is_view
        && inferred.references.len() == 2
        && (0..table.columns.len()).all(|at| is_link(at) || is_bookkeeping(at))
}
