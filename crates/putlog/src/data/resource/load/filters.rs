//! Named filters, and the filter arguments of columns.

use super::{Draft, Loader, push_new};
use crate::{
    data::{
        resource::{Column, Filter, FilterOption, Form, Fragment, Origin, Resource, Shape},
        settings::{self, FilterSets, ListTool, Names, Operator},
        value::Kind,
    },
    tool::{Access, suggest},
};

impl Loader<'_> {
    pub(super) fn add_named_filters(&mut self, draft: &Draft<'_>) {
        let declared = &draft.settings.filters;
        let offered = draft.settings.list.as_ref().and_then(|list| list.filters.as_ref());
        if let Some(Names::Listed(names)) = offered {
            for name in names.iter().filter(|name| !declared.contains_key(*name)) {
                self.refuse(
                    draft,
                    &["list", "filters", name],
                    format!("there is no filter `{name}`"),
                    suggest(name, declared.keys()),
                );
            }
        }
        for (name, settings) in declared {
            let is_offered = offered
                .is_some_and(|offered| if let Names::Listed(names) = offered { names.contains(name) } else { true });
            let mut filter = self.named_filter(draft, name, settings, is_offered);
            let resource = &mut self.resources[draft.index];
            obey_columns(resource, &mut filter.condition, &mut filter.access);
            // The default option holds as written. Masked or dropped, one such as `deleted_at IS NULL` would widen a list.
            for (_, option) in filter.options.iter_mut().enumerate().filter(|(at, _)| filter.default != Some(*at)) {
                obey_columns(resource, &mut option.condition, &mut option.access);
            }
            resource.filters.push(filter);
        }
    }

    fn named_filter(&mut self, draft: &Draft<'_>, name: &str, settings: &settings::Filter, is_offered: bool) -> Filter {
        if settings.condition.is_some() != settings.options.is_empty() {
            self.refuse(
                draft,
                &["filters", name],
                format!("the filter `{name}` needs `where` or `options`"),
                "Give it exactly one of the two.",
            );
        }
        if !(1..=64).contains(&name.len()) || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            self.refuse(
                draft,
                &["filters", name],
                format!("`{name}` can't be an argument's name"),
                "Use up to 64 letters, digits and `_`.",
            );
        }
        let mut options: Vec<FilterOption> = Vec::new();
        for (at, option) in settings.options.iter().enumerate() {
            let (at, option_name) = (at.to_string(), option.name.clone().unwrap_or_default());
            if option_name.is_empty() || options.iter().any(|other| other.name == option_name) {
                self.refuse(
                    draft,
                    &["filters", name, "options", &at],
                    "each option needs a name of its own",
                    "Set `name`.",
                );
            }
            options.push(FilterOption {
                condition: self.condition(
                    draft,
                    &["filters", name, "options", &at, "where"],
                    option.condition.as_ref(),
                ),
                name: option_name,
                description: option.description.clone(),
                access: option.roles.clone().unwrap_or_default(),
            });
        }
        let default = settings.default_option.as_ref().and_then(|wanted| {
            let keys = ["filters", name, "default"];
            let found = options.iter().position(|option| option.name == *wanted);
            match found.map(|at| options[at].access.is_open()) {
                None => self.refuse(
                    draft,
                    &keys,
                    format!("there is no option `{wanted}`"),
                    suggest(wanted, options.iter().map(|it| &it.name)),
                ),
                Some(false) => self.refuse(
                    draft,
                    &keys,
                    "the default option has `roles`",
                    "It applies to every caller, so take them off.",
                ),
                Some(true) => {}
            }
            found
        });
        Filter {
            name: name.to_owned(),
            description: settings.description.clone(),
            access: settings.roles.clone().unwrap_or_default(),
            is_offered,
            condition: self.condition(draft, &["filters", name, "where"], settings.condition.as_ref()),
            options,
            default,
        }
    }

    /// The flat arguments that the settings give columns, or `None` where they are left to inference.
    pub(super) fn configured_filters(
        &mut self,
        draft: &Draft<'_>,
        list: &ListTool,
    ) -> Option<Vec<(String, usize, Form)>> {
        let sets = list.filter_column_sets.as_ref().or(self.settings.defaults.filter_column_sets.as_ref());
        if sets.is_none() && list.filter_columns.is_none() {
            return None;
        }
        let mut chosen: Vec<(usize, Vec<Operator>)> = Vec::new();
        for (name, operators) in list.filter_columns.iter().flatten() {
            let Some(at) = self.column_of(draft, draft.index, &["list", "filter_columns"], name) else { continue };
            let kind = self.resources[draft.index].columns[at].kind.clone();
            if !operators.iter().all(|operator| suits(*operator, &kind)) {
                let hint = if kind.has_equality() {
                    "It takes every operator but between and not_between."
                } else {
                    "It takes null and not_null."
                };
                self.refuse(
                    draft,
                    &["list", "filter_columns", name],
                    format!("an operator doesn't suit `{name}`, of type {}", kind.name()),
                    hint,
                );
            }
            chosen.push((at, operators.to_vec()));
        }
        let resource = &self.resources[draft.index];
        for (at, column) in resource.columns.iter().enumerate() {
            if column.is_exposed && chosen.iter().all(|(other, _)| *other != at) {
                chosen.extend(sets.map(|sets| (at, from_sets(resource, at, sets))));
            }
        }
        Some(arguments(resource, chosen))
    }
}

/// A filter tells of each column that its SQL names, so it takes on their rules.
fn obey_columns(resource: &Resource, condition: &mut Option<Fragment>, access: &mut Access) {
    let Some(written) = condition.clone() else { return };
    let is_named = |column: &&Column| matches!(&column.origin, Origin::Stored { name, .. } if written.mentions(name));
    for column in resource.columns.iter().filter(is_named) {
        *access = column.access.clone().and(access);
        *condition = condition.take().map(|sql| column.visible_when.iter().fold(sql, Fragment::only_where));
    }
}

/// `equal` on foreign keys, enums and booleans, and `between` on dates and timestamps.
pub(super) fn inferred_filters(resource: &Resource) -> Vec<(String, usize, Form)> {
    let operator = |at: usize, column: &Column| match column.kind {
        Kind::Date | Kind::Timestamp { .. } => Some(Operator::Between),
        Kind::Boolean | Kind::Enum(_) => Some(Operator::Equal),
        _ => resource.links.iter().any(|link| link.own_columns().contains(&at)).then_some(Operator::Equal),
    };
    let exposed =
        resource.columns.iter().enumerate().filter(|(_, column)| column.is_exposed && column.kind.has_equality());
    arguments(resource, exposed.filter_map(|(at, column)| Some((at, vec![operator(at, column)?]))).collect())
}

fn from_sets(resource: &Resource, at: usize, sets: &FilterSets) -> Vec<Operator> {
    let column = &resource.columns[at];
    let is_type_column = resource.links.iter().any(|link| {
        matches!(&link.shape, Shape::Polymorphic(link) if link.type_column == at && resource.columns[link.id_column].is_exposed)
    });
    let set = match column.kind {
        _ if column.name.ends_with("_id") || is_type_column => &sets.foreign_keys,
        Kind::Date => &sets.dates,
        Kind::Timestamp { .. } => &sets.timestamps,
        _ => &None,
    };
    set.iter()
        .flat_map(|operators| operators.iter().copied())
        .filter(|operator| suits(*operator, &column.kind))
        .collect()
}

fn suits(operator: Operator, kind: &Kind) -> bool {
    match operator {
        Operator::Null | Operator::NotNull => true,
        Operator::Between | Operator::NotBetween => {
            kind.is_ordered() && !matches!(kind, Kind::Boolean | Kind::Enum(_) | Kind::Uuid)
        }
        _ => kind.has_equality(),
    }
}

fn arguments(resource: &Resource, chosen: Vec<(usize, Vec<Operator>)>) -> Vec<(String, usize, Form)> {
    let mut arguments = Vec::new();
    for (at, operators) in chosen {
        let forms = operators.into_iter().flat_map(|operator| match operator {
            Operator::Equal => &[Form::Equal][..],
            Operator::NotEqual => &[Form::NotEqual],
            Operator::In => &[Form::In],
            Operator::NotIn => &[Form::NotIn],
            Operator::Between => &[Form::From, Form::To],
            Operator::NotBetween => &[Form::NotFrom, Form::NotTo],
            Operator::Null => &[Form::Null],
            Operator::NotNull => &[Form::NotNull],
        });
        push_new(
            &mut arguments,
            forms.map(|&form| (format!("{}{}", resource.columns[at].name, form.suffix()), at, form)),
        );
    }
    arguments
}
