//! Who sees which rows and columns.

use super::{Draft, Loader};
use crate::{
    data::{
        catalog::RowSecurity,
        resource::{Field, Fragment, LinkId, ResourceId, RowPolicy, Shape, fragment::view_can_fail},
        settings::{Column, RowSource, Store},
    },
    tool::{Access, Mistake, suggest},
};

impl Loader<'_> {
    pub(super) fn add_column_rules(&mut self, draft: &Draft<'_>) {
        // A `through` is declared afterwards, since it takes on the rules of its steps.
        for (name, settings) in draft.settings.columns.iter().filter(|(_, settings)| settings.through.is_none()) {
            // A declaration that failed has been reported already.
            if settings.declarations() == 0 || self.find(draft.id, name).is_some() {
                self.add_column_rule(draft, name, settings);
            }
        }
    }

    pub(super) fn add_column_rule(&mut self, draft: &Draft<'_>, name: &str, settings: &Column) {
        let Some(field) = self.field_of(draft, draft.id, &["columns"], name) else { return };
        let visible_when = self.rule(draft, &["columns", name, "visible_when"], settings.visible_when.as_ref());
        let resource = &mut self.resources[draft.id];
        let restrict = |access: &mut Access, masks: &mut Vec<Fragment>| {
            *access = access.clone().and(&settings.roles.clone().unwrap_or_default());
            masks.extend(visible_when.clone());
        };
        let (description, columns) = match field {
            Field::Column(at) => (&mut resource.columns[at].description, vec![at]),
            Field::Link(at) => {
                let link = &mut resource.links[at];
                let columns = link.own_columns();
                if columns.is_empty() {
                    restrict(&mut link.access, &mut link.visible_when);
                }
                (&mut link.description, columns)
            }
        };
        *description = settings.description.clone().or(description.take());
        for at in columns {
            let column = &mut resource.columns[at];
            restrict(&mut column.access, &mut column.visible_when);
        }

        if let Field::Link(at) = field
            && let Shape::Many(collection) = &mut resource.links[at].shape
        {
            collection.limit = settings.associated_limit.unwrap_or(collection.limit);
            collection.is_counted = settings.associated_number.unwrap_or(collection.is_counted);
        } else if settings.associated_limit.is_some() || settings.associated_number.is_some() {
            let hint = "`associated_limit` and `associated_number` are for has-many associations.";
            self.refuse(draft, &["columns", name], format!("`{name}` is not a collection"), hint);
        }
        if matches!(field, Field::Link(_))
            && (settings.value_type.is_some() || !settings.codes.is_empty())
            && self.resources[draft.id].column_named(name).is_none()
        {
            self.refuse(
                draft,
                &["columns", name],
                format!("`{name}` is an association"),
                "`type` and `enum` are for columns.",
            );
        }
    }

    pub(super) fn add_row_rules(&mut self, draft: &Draft<'_>) {
        let settings = &draft.settings;
        let scope = self.rule(draft, &["scope"], settings.scope.as_ref());
        let rows = match settings.rows.as_ref().map(|rows| &rows.0) {
            Some(RowSource::Sql(sql)) if !is_all(sql) => {
                self.rule(draft, &["rows"], Some(sql)).map_or(RowPolicy::All, RowPolicy::Sql)
            }
            Some(RowSource::ByRole(rules)) => RowPolicy::ByRole(
                rules
                    .iter()
                    .map(|(role, sql)| {
                        (role.clone(), self.rule(draft, &["rows", role], Some(sql).filter(|sql| !is_all(sql))))
                    })
                    .collect(),
            ),
            Some(RowSource::Function(function)) => RowPolicy::Function(function.clone()),
            _ => RowPolicy::All,
        };
        let rows_via = settings.rows_via.as_ref().and_then(|name| self.rows_via(draft, name));
        let saved_views = settings.saved_views.as_ref().and_then(|views| match &views.0 {
            Store::Query(sql) => self.fragment(draft, &["saved_views", "sql"], sql, None).map(Store::Query),
            Store::Function(function) => Some(Store::Function(function.clone())),
        });
        let resource = &mut self.resources[draft.id];
        (resource.scope, resource.rows, resource.rows_via, resource.saved_views) = (scope, rows, rows_via, saved_views);
    }

    /// A condition that hides something, and so must not change its meaning after a migration.
    fn rule(&mut self, draft: &Draft<'_>, keys: &[&str], sql: Option<&String>) -> Option<Fragment> {
        let rule = self.condition(draft, keys, sql)?;
        if let Some(name) = &rule.capturable {
            let message = format!("`{name}` could be a column of a table in the subquery, or of one around it");
            self.refuse(draft, keys, message, format!("Write its table before it, as in `TABLE.{name}`."));
        }
        Some(rule)
    }

    /// A view's columns and virtual ones are computed, and may fail on some row. That matters only where rows are hidden.
    pub(super) fn mark_failing_columns(&mut self, draft: &Draft<'_>) {
        let (table, hides_rows) = (draft.table, || self.resources.iter().any(|resource| resource.hides_rows()));
        if (table.is_view || table.columns.iter().any(|column| column.is_virtual)) && hides_rows() {
            let all = view_can_fail(table, self.catalog, self.syntax);
            for (place, column) in self.resources[draft.id].columns.iter_mut().enumerate() {
                column.can_fail |= all || table.columns.get(place).is_some_and(|stored| stored.is_virtual);
            }
        }
    }

    fn rows_via(&mut self, draft: &Draft<'_>, name: &str) -> Option<LinkId> {
        let resource = &self.resources[draft.id];
        let leads_up = |at: &LinkId| !resource.links[*at].to_parents().is_empty();
        let found = resource.link_named(name).filter(leads_up);
        if found.is_none() {
            let names = resource.links.keys().filter(leads_up).map(|at| &resource.links[at].name);
            let hint = suggest(name, names)
                + " Its target must be a resource, and a polymorphic one needs its types declared.";
            self.refuse(draft, &["rows_via"], format!("`{}` has no belongs-to `{name}`", resource.name), hint);
        }
        found
    }

    pub(super) fn check_row_rules(&mut self, drafts: &[Draft<'_>]) {
        let is_restricted = |draft: &Draft<'_>| {
            let states_all = |rows: &RowSource| matches!(rows, RowSource::Sql(sql) if is_all(sql));
            draft.settings.rows_via.is_some() || draft.settings.rows.as_ref().is_some_and(|rows| !states_all(&rows.0))
        };
        let example = drafts.iter().find(|draft| is_restricted(draft));
        for draft in drafts {
            let states_one = draft.settings.rows.is_some() || draft.settings.rows_via.is_some();
            if let Some(example) = example.filter(|_| self.resources[draft.id].is_listed && !states_one) {
                let message = format!("`{}` has no row rule, though `{}` has one", draft.key, example.key);
                self.refuse(
                    draft,
                    &[],
                    message,
                    "Give it `rows` or `rows_via`. If every caller may see every row, say `rows = \"all\"`.",
                );
            }
            if self.leads_back(draft.id, draft.id, drafts.len()) {
                self.refuse(
                    draft,
                    &["rows_via"],
                    "`rows_via` goes round in a circle",
                    "Give one resource on the way `rows` instead.",
                );
            }
        }
    }

    /// With `[row_security]` as with `rows`, a forgotten table is the usual leak.
    pub(super) fn check_row_security(&mut self, drafts: &[Draft<'_>]) {
        let settings = self.settings.row_security;
        // With a role for each caller, the login's own powers don't count.
        let sets_role = settings.keys().any(|setting| setting.eq_ignore_ascii_case("role"));
        for draft in drafts.iter().filter(|_| !settings.is_empty()) {
            let has_own_rule = draft.settings.rows.is_some() || draft.settings.rows_via.is_some();
            let (why, fix) = match draft.table.row_security {
                _ if has_own_rule || !self.resources[draft.id].is_listed => continue,
                RowSecurity::Off => {
                    ("a table or function that it reads has no row-level security", "Enable it and add a policy")
                }
                RowSecurity::AsOwner => {
                    ("the view, or a function in it, reads as its owner", "Give the view `security_invoker`")
                }
                RowSecurity::Bypassed if !sets_role => (
                    "the login bypasses its policies",
                    "Use a login that is no superuser, has no BYPASSRLS and does not own the table",
                ),
                RowSecurity::Bypassed | RowSecurity::Applies => continue,
            };
            let message = format!("[row_security] does not cover `{}`: {why}", draft.key);
            let hint =
                format!("{fix}, or give the resource `rows`. If every caller may see every row, say `rows = \"all\"`.");
            self.refuse(draft, &[], message, hint);
        }
        for (setting, attribute) in settings {
            if !self.settings.caller.contains_key(attribute) {
                let mistake = Mistake::new(format!("the caller's `{attribute}` has no declared type"));
                self.mistakes.push(mistake.hint("Declare it under [caller].").at(["row_security", setting]));
            }
        }
    }

    fn leads_back(&self, from: ResourceId, to: ResourceId, steps: usize) -> bool {
        let parents =
            self.resources[from].rows_via.iter().flat_map(|&link| self.resources[from].links[link].to_parents());
        steps > 0 && parents.into_iter().any(|hop| hop.target == to || self.leads_back(hop.target, to, steps - 1))
    }
}

fn is_all(sql: &str) -> bool {
    ["all", "true"].iter().any(|word| sql.trim().eq_ignore_ascii_case(word))
}
