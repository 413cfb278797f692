//! A foreign key holds its target's values, so one that refers to a credential is a credential under any name.

use super::{Catalog, Table, internal::is_keyed_by_cookie, links::constrained, names, secrets::is_secret_column};

impl Catalog {
    pub fn mark_copies_of_secrets(&mut self) {
        // A copy may have copies of its own.
        while let found @ [_, ..] = &unmarked_copies(&self.tables)[..] {
            found.iter().for_each(|&(table, at)| self.tables[table].columns[at].repeats_secret = true);
        }
    }
}

fn unmarked_copies(tables: &[Table]) -> Vec<(usize, usize)> {
    let is_credential = |table: &Table, at: usize| {
        is_secret_column(table, at)
            || (!table.columns[at].kind.is_number() && table.key() == [at] && is_keyed_by_cookie(table))
    };
    // Session stores bring their own table, so a `session_id` seldom has a constraint.
    let mut sessions = tables.iter().filter(|table| ["session", "sessions"].contains(&&*table.name.to_lowercase()));
    let has_cookies = sessions.any(|table| table.key().iter().any(|&at| is_credential(table, at)));
    let mut copies = Vec::new();
    for (own, table) in tables.iter().enumerate() {
        let mut found = Vec::new();
        let references = constrained(tables, table);
        for link in &references {
            let pairs = link.columns.iter().zip(&link.references);
            found.extend(pairs.filter(|(_, far)| is_credential(&tables[link.target], **far)).map(|(near, _)| *near));
        }
        found.extend((0..table.columns.len()).filter(|at| {
            let column = &table.columns[*at];
            let is_free = || table.key() != [*at] && references.iter().all(|link| !link.columns.contains(at));
            has_cookies && !column.kind.is_number() && names::snake(&column.name) == "session_id" && is_free()
        }));
        copies.extend(found.into_iter().filter(|&at| !table.columns[at].repeats_secret).map(|at| (own, at)));
    }
    copies
}
