//! Stored and computed columns, their types, and the key.

use std::sync::Arc;

use super::{Draft, Loader};
use crate::{
    data::{
        catalog::{names, secrets},
        resource::{Column, ColumnId, Field, Origin},
        settings::{self, StoredCode, Type},
        value::{Cell, Choices, Kind},
    },
    tool::Access,
};

impl Loader<'_> {
    pub(super) fn add_columns(&mut self, draft: &Draft<'_>) {
        // Beside a zone for days, a timestamp without one is a moment in UTC, as most frameworks store it.
        let has_zone = self.settings.time_zone.is_some_and(|name| !name.trim().eq_ignore_ascii_case("utc"));
        let in_zone = |kind: &Kind| {
            if has_zone && matches!(kind, Kind::Timestamp { .. }) {
                Kind::Timestamp { zoned: true }
            } else {
                kind.clone()
            }
        };
        let stored = draft.table.columns.iter().zip(&draft.inferred.columns).enumerate().map(|(at, (column, name))| {
            let origin = Origin::Stored { name: column.name.clone(), cast: column.cast.clone() };
            Column {
                description: column.comment.clone(),
                is_nullable: column.is_nullable,
                is_indexed: draft.table.is_indexed(&[at]),
                is_unique: draft.table.is_unique(&[at]),
                max_length: column.max_length,
                collation: column.collation.as_deref().map(Arc::from),
                compares_exactly: column.compares_exactly,
                is_secret: secrets::is_secret_column(draft.table, at),
                ..plain(at.into(), name.clone(), origin, in_zone(&column.kind))
            }
        });
        self.resources[draft.id].columns = stored.collect();

        for (name, settings) in &draft.settings.columns {
            if let Some(sql) = &settings.sql {
                self.add_computed(draft, name, sql, settings);
            }
            if let Some(Field::Column(at)) = self.find(draft.id, name) {
                self.retype(draft, name, at, settings);
            }
        }

        let key = match &draft.settings.key {
            Some(names) => self.columns_of(draft, draft.id, &["key"], names).unwrap_or_default(),
            None => ColumnId::all(&draft.table.key()),
        };
        let resource = &mut self.resources[draft.id];
        for &at in &key {
            resource.columns[at].is_nullable &= draft.settings.key.is_none();
            resource.columns[at].identifies();
        }
        resource.has_unique_key = draft.settings.key.is_none() && !key.is_empty() && !draft.table.has_heirs;
        resource.has_distinct_key = resource.has_unique_key || (draft.settings.key.is_some() && !key.is_empty());
        resource.key = key;
    }

    fn add_computed(&mut self, draft: &Draft<'_>, name: &str, sql: &str, settings: &settings::Column) {
        let Some(kind) = settings.value_type.filter(|kind| !kind.is_list()).map(Type::kind) else {
            let hint = "Add `type`: integer, decimal, float, boolean, string, uuid, date, time, timestamp or json.";
            return self.refuse(draft, &["columns", name], format!("the computed column `{name}` needs a type"), hint);
        };
        if self.is_new_name(draft, name)
            && let Some(fragment) = self.fragment(draft, &["columns", name, "sql"], sql, Some(kind.clone()))
        {
            // A decimal that is compared as a float may be too large for one.
            let can_fail = fragment.can_fail || matches!(kind, Kind::Float { .. });
            let columns = &mut self.resources[draft.id].columns;
            columns.push(Column {
                can_fail,
                ..plain(columns.next_key(), name.to_owned(), Origin::Computed(fragment), kind)
            });
        }
    }

    /// Whether a computed column or a declared association may bear this name.
    pub(super) fn is_new_name(&mut self, draft: &Draft<'_>, name: &str) -> bool {
        let (message, hint) = if !names::is_snake(name) || name.len() > 55 {
            (
                format!("`{name}` is not a short snake_case name"),
                format!("Call it `{}`.", names::shorten(names::snake(name), 55)),
            )
        } else if self.resources[draft.id].column_named(name).is_some() {
            (format!("there is already a column `{name}`"), "Choose another name.".to_owned())
        } else {
            return true;
        };
        self.refuse(draft, &["columns", name], message, hint);
        false
    }

    fn retype(&mut self, draft: &Draft<'_>, name: &str, at: ColumnId, settings: &settings::Column) {
        let column = &mut self.resources[draft.id].columns[at];
        let was = column.kind.name();
        match (settings.value_type.filter(|_| settings.sql.is_none()), &column.kind) {
            (None, _) => {}
            (Some(Type::String), Kind::Integer { .. }) => column.kind = Kind::Integer { quoted: true },
            (Some(Type::Json), Kind::Text) => column.kind = Kind::Json,
            (Some(wanted), kind) if wanted.kind().matches(kind) => {}
            // A column without a declared type, as in a SQLite view, is whatever the operator says.
            (Some(wanted), Kind::Other { ordered: true }) if draft.table.schema.is_none() => {
                column.kind = wanted.kind()
            }
            (Some(_), _) => {
                let hint = "Only an integer can be read as \"string\", and text as \"json\". Otherwise compute a column with `sql`.";
                return self.refuse(draft, &["columns", name, "type"], format!("`{name}` is of type {was}"), hint);
            }
        }
        if settings.codes.is_empty() {
            return;
        }
        let codes = settings.codes.values().map(|code| match (code, &column.kind) {
            (StoredCode::Integer(code), Kind::Integer { .. } | Kind::Boolean) => Some(Cell::Integer(*code)),
            (StoredCode::Text(code), Kind::Text) => Some(code.as_str().into()),
            _ => None,
        });
        match codes.collect::<Option<Vec<Cell>>>() {
            Some(codes) if codes.iter().enumerate().all(|(at, code)| !codes[..at].contains(code)) => {
                column.kind = Kind::Enum(Arc::new(Choices {
                    names: settings.codes.keys().cloned().collect(),
                    codes: Some(codes),
                }));
            }
            _ => {
                let hint =
                    "Give each name its own code: whole numbers for an integer column, strings for a text column.";
                self.refuse(
                    draft,
                    &["columns", name, "enum"],
                    format!("these codes don't suit `{name}`, of type {was}"),
                    hint,
                );
            }
        }
    }
}

fn plain(id: ColumnId, name: String, origin: Origin, kind: Kind) -> Column {
    Column {
        id,
        name,
        origin,
        kind,
        description: None,
        is_nullable: true,
        is_indexed: false,
        is_unique: false,
        is_identifier: false,
        max_length: None,
        collation: None,
        compares_exactly: false,
        can_fail: false,
        is_exposed: false,
        is_hidden: false,
        is_secret: false,
        is_named: false,
        hides_secrets: false,
        access: Access::default(),
        key_access: Access::default(),
        visible_when: Vec::new(),
    }
}

impl Column {
    /// Marks a key or a foreign key.
    pub(super) fn identifies(&mut self) {
        self.is_identifier = true;
        if self.kind == Kind::Binary {
            self.kind = Kind::BinaryKey;
        }
    }
}
