//! How tables refer to each other: by constraint, or by the names of their columns.

use std::collections::HashMap;

use super::{Catalog, Table, names};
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

    let mut by_stem: HashMap<String, Vec<usize>> = HashMap::new();
    for (at, table) in tables.iter().enumerate().filter(|(_, table)| table.key().len() == 1) {
        let own = names::snake(&table.name);
        let stem = names::singular(&own);
        // `users` comes before `user`, as it does for the resource's name.
        let position = if own == stem { by_stem.get(&stem).map_or(0, Vec::len) } else { 0 };
        by_stem.entry(stem).or_default().insert(position, at);
    }
    for (at, inferred) in all.iter_mut().enumerate() {
        add_implied(tables, at, inferred, &by_stem);
        inferred.references.sort_by(|a, b| (&a.columns, a.target).cmp(&(&b.columns, b.target)));
    }

    let mut is_target = vec![false; tables.len()];
    all.iter().flat_map(|inferred| &inferred.references).for_each(|reference| is_target[reference.target] = true);
    for (at, inferred) in all.iter_mut().enumerate() {
        inferred.is_junction = !is_target[at] && only_ties(&tables[at], inferred);
    }
    all
}

fn constrained(tables: &[Table], table: &Table) -> Vec<Reference> {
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

/// Adds the links that have no constraint: `x_id` beside a table `xs`, and `x_id` beside `x_type`.
fn add_implied(tables: &[Table], own: usize, inferred: &mut Inferred, by_stem: &HashMap<String, Vec<usize>>) {
    let table = &tables[own];
    let own_name = names::snake(&table.name);
    for (at, name) in inferred.columns.iter().enumerate() {
        let is_constrained = inferred.references.iter().any(|reference| reference.columns.contains(&at));
        let Some(stem) = name.strip_suffix("_id").filter(|stem| !is_constrained && !stem.is_empty()) else { continue };
        let kind = &table.columns[at].kind;

        // Applications that share a database prefix their tables, but not their columns: `wp_posts` and `post_id`.
        let prefixed = own_name.match_indices('_').take(1).map(|(end, _)| format!("{}_{stem}", &own_name[..end]));
        let stems = [stem.to_owned()].into_iter().chain(prefixed.filter(|_| shares_prefix(tables, &own_name)));
        let mut targets: Vec<usize> = stems.filter_map(|stem| by_stem.get(&stem)).flatten().copied().collect();
        targets.sort_by_key(|&target| tables[target].schema != table.schema);
        let target =
            targets.into_iter().find(|&target| tables[target].columns[tables[target].key()[0]].kind.matches(kind));

        let type_column = inferred.columns.iter().position(|other| other.strip_suffix("_type") == Some(stem));
        let names_tables = |&column: &usize| match &table.columns[column].kind {
            Kind::Text => true,
            Kind::Enum(choices) => choices.names.iter().any(|name| by_stem.contains_key(&stem_of_type(name))),
            _ => false,
        };
        // A table's own key, as in `customer.customer_id`, refers to nothing.
        let is_own_key = table.key() == [at] && target.is_none_or(|target| target == own);
        match (type_column.filter(names_tables), target) {
            _ if is_own_key => {}
            (Some(type_column), _) => inferred.pairs.push(Pair { type_column, id_column: at }),
            // Inside its own table, `x_id` beside `id` is some other system's id for the same thing.
            (None, Some(target)) if target != own => {
                let references = tables[target].key();
                inferred.references.push(Reference { columns: vec![at], target, references, is_enforced: false });
            }
            _ => {}
        }
    }
}

/// Whether most tables start with the same word as this one.
fn shares_prefix(tables: &[Table], name: &str) -> bool {
    let prefix = name.split_inclusive('_').next().unwrap_or(name);
    tables.iter().filter(|table| table.name.to_lowercase().starts_with(prefix)).count() * 2 > tables.len()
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
