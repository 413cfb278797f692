//! The links that have no constraint, told by the names of their columns.

use std::collections::HashMap;

use super::{
    Table,
    links::{Inferred, Pair, Reference, stem_of_type},
    names,
};
use crate::data::value::Kind;

/// Words that say what part a row of this database plays, as in `from_user_id`. Any other word may name another
/// system, as in `github_user_id`, whose ids would match the wrong rows here.
const ROLES: &str = "parent child root from to previous next first last current default primary billing shipping \
    assigned assigned_to created_by updated_by deleted_by approved_by owner author sender recipient";

/// The tables that one column can refer to, by their singular names.
pub(super) struct Targets<'a> {
    tables: &'a [Table],
    by_stem: HashMap<String, Vec<usize>>,
}

impl<'a> Targets<'a> {
    pub fn new(tables: &'a [Table]) -> Self {
        let mut by_stem: HashMap<String, Vec<usize>> = HashMap::new();
        for (at, table) in tables.iter().enumerate().filter(|(_, table)| table.key().len() == 1) {
            let own = names::snake(&table.name);
            let stem = names::singular(&own);
            // `users` comes before `user`, as it does for the resource's name.
            let position = if own == stem { by_stem.get(&stem).map_or(0, Vec::len) } else { 0 };
            by_stem.entry(stem).or_default().insert(position, at);
        }
        Self { tables, by_stem }
    }

    /// Adds `x_id` beside a table `xs`, and `x_id` beside `x_type`.
    pub fn add_links(&self, own: usize, inferred: &mut Inferred) {
        let table = &self.tables[own];
        for (at, name) in inferred.columns.iter().enumerate() {
            // A constraint tells where the column points, even if that table is not served.
            let is_constrained =
                table.foreign_keys.iter().flat_map(|key| &key.columns).any(|own| table.column(own) == Some(at));
            let stem =
                name.strip_suffix("_id").or_else(|| name.strip_prefix("id_")).or_else(|| name.strip_suffix("id"));
            let Some(stem) = stem.filter(|stem| !is_constrained && !stem.is_empty()) else { continue };
            let target = self.target(own, at, stem);
            // A table's own key, as in `customer.customer_id`, refers to nothing.
            if table.key() == [at] && target.is_none() {
                continue;
            }
            let type_column = inferred.columns.iter().position(|other| other.strip_suffix("_type") == Some(stem));
            let pair =
                type_column.filter(|_| name.ends_with("_id")).map(|type_column| Pair { type_column, id_column: at });
            if let Some(pair) = pair.filter(|pair| self.is_polymorphic(table, *pair, target.is_some())) {
                inferred.pairs.push(pair);
            } else if let Some(target) = target {
                let references = self.tables[target].key();
                inferred.references.push(Reference { columns: vec![at], target, references, is_enforced: false });
            }
        }
    }

    /// The table that the column at `at` refers to, given its name less `_id`.
    fn target(&self, own: usize, at: usize, stem: &str) -> Option<usize> {
        let table = &self.tables[own];
        let (own_name, kind) = (names::snake(&table.name), &table.columns[at].kind);
        let is_key = table.key() == [at];
        // `wp_posts` and `post_id`: an application or a module prefixes its tables, but not its columns. The start of
        // `order_items` is no such prefix, since it names a table.
        let prefixes = own_name.rmatch_indices('_').map(|(end, _)| &own_name[..end]);
        let prefixes: Vec<&str> =
            prefixes.filter(|prefix| !self.by_stem.contains_key(&names::singular(prefix))).collect();
        let named = |stem: &str| -> Vec<usize> {
            let stems = prefixes.iter().map(|prefix| format!("{prefix}_{stem}")).chain([stem.to_owned()]);
            let mut found: Vec<usize> = stems.filter_map(|stem| self.by_stem.get(&stem)).flatten().copied().collect();
            found.retain(|&target| self.key_matches(target, kind));
            found.sort_by_key(|&target| self.tables[target].schema != table.schema);
            found
        };
        let plain = named(stem);
        if !plain.is_empty() {
            // Inside its own table, `x_id` is the key, or some other system's id for the same thing.
            return plain.iter().copied().find(|&target| target != own).filter(|_| !is_key || !plain.contains(&own));
        }
        if is_key {
            return None;
        }
        if stem == "parent" {
            // A tree needs roots. Without them, the parent is a row of some other table.
            let is_tree = table.key().len() == 1 && table.columns[at].is_nullable && self.key_matches(own, kind);
            return is_tree.then_some(own);
        }
        // `comment_post_id` in `comments` is its `post_id`.
        let own_word = names::singular(own_name.rsplit('_').next().unwrap_or_default());
        let mut bare =
            ROLES.split(' ').chain([&*own_word]).filter_map(|role| stem.strip_prefix(role)?.strip_prefix('_'));
        bare.find_map(|stem| named(stem).first().copied())
    }

    fn key_matches(&self, target: usize, kind: &Kind) -> bool {
        let table = &self.tables[target];
        table.columns[table.key()[0]].kind.matches(kind)
    }

    /// Whether the type says which table the id is from, and not merely what sort of thing it stands for.
    fn is_polymorphic(&self, table: &Table, Pair { type_column, id_column }: Pair, has_target: bool) -> bool {
        let is_indexed = |columns: &[usize]| {
            table.all_indexes().any(|(names, _)| columns.iter().all(|&at| names.contains(&table.columns[at].name)))
        };
        let has_text_ids = || {
            let is_id = |table: &Table| table.columns[table.key()[0]].name.to_lowercase().ends_with("id");
            self.by_stem
                .values()
                .flatten()
                .any(|&target| is_id(&self.tables[target]) && self.key_matches(target, &Kind::Text))
        };
        match &table.columns[type_column].kind {
            Kind::Enum(choices) => choices.names.iter().any(|name| self.by_stem.contains_key(&stem_of_type(name))),
            Kind::Text if is_indexed(&[type_column, id_column]) => true,
            // Whoever looks rows up by the id alone expects it to name one table's row.
            Kind::Text if has_target => !is_indexed(&[id_column]) || is_indexed(&[type_column]),
            Kind::Text => table.columns[id_column].kind != Kind::Text || has_text_ids(),
            _ => false,
        }
    }
}
