//! Which columns agents get, in what order, and which of them label a record.

use super::{Draft, Loader, push_new};
use crate::{
    data::{
        LeftOut,
        resource::{Column, Field, Origin, Resource},
        settings::{Names, Presenter, Presents},
        value::Kind,
    },
    tool::Access,
};

impl Loader<'_> {
    pub(super) fn expose(&mut self, draft: &Draft<'_>) {
        let settings = &draft.settings;
        let has_tools = settings.tools.as_ref().is_none_or(|tools| !tools.is_empty());
        let expose = settings.expose.as_ref().or(self.settings.defaults.expose.as_ref().filter(|_| has_tools));
        let hidden = self.hide(draft);
        let named = self.named(draft, expose);
        let lists_columns = settings.list.iter().any(|list| list.columns.is_some())
            || settings.show.iter().any(|show| show.columns.is_some());
        if has_tools && expose.is_none() && !lists_columns {
            let hint = "Add `expose = [\"a\", \"b\"]`, or `expose = \"all\"` to follow the table.";
            self.refuse(draft, &[], format!("`{}` has tools, but exposes no columns", draft.key), hint);
        }
        let label = settings.label.as_ref().and_then(|names| self.columns_of(draft, draft.index, &["label"], names));

        let stated =
            settings.columns.iter().filter_map(|(name, it)| Some((self.find(draft.index, name)?, it.hide_secrets?)));
        let hides_secrets: Vec<(Field, bool)> = stated.collect();

        let resource = &mut self.resources[draft.index];
        let is_hidden = |resource: &Resource, field| {
            hidden.contains(&field) || columns_of(resource, field).iter().any(|&at| resource.columns[at].is_hidden)
        };
        let conflict =
            named.iter().find(|&&field| is_hidden(resource, field)).map(|&field| resource.name_of(field).to_owned());
        let mut exposed = named.clone();
        if expose == Some(&Names::All) {
            let is_secret = |field| columns_of(resource, field).iter().any(|&at| resource.columns[at].is_secret);
            let unnamed =
                in_order(resource).into_iter().filter(|&field| !is_hidden(resource, field) && !named.contains(&field));
            let (secrets, rest): (Vec<Field>, Vec<Field>) = unnamed.partition(|&field| is_secret(field));
            exposed.extend(rest);
            let secrets = secrets.into_iter().filter(|field| matches!(field, Field::Column(_)));
            let what = |field| format!("{}.{}", resource.name, resource.name_of(field));
            self.left_out.extend(secrets.map(|field| LeftOut::new(what(field), "its name marks a credential")));
        }
        for at in resource.key.clone() {
            let column = &mut resource.columns[at];
            if column.is_hidden || (column.is_secret && !named.contains(&Field::Column(at))) {
                column.access = Access::nobody();
            } else {
                exposed.push(Field::Column(at));
            }
        }
        exposed.into_iter().for_each(|field| mark(resource, field));

        let is_only_label = !has_tools && expose.is_none();
        let may_label =
            |column: &Column| if is_only_label { !column.is_secret && !column.is_hidden } else { column.is_exposed };
        resource.label = label.unwrap_or_else(|| infer_label(resource, may_label));
        if is_only_label {
            resource.label.clone().into_iter().for_each(|at| mark(resource, Field::Column(at)));
        }
        for (at, column) in resource.columns.iter_mut().enumerate() {
            let holds_json = column.kind == Kind::Json || column.kind == Kind::Array(Box::new(Kind::Json));
            let stated = hides_secrets.iter().find(|(field, _)| *field == Field::Column(at));
            let hides = stated.map_or(!named.contains(&Field::Column(at)), |(_, hides)| *hides);
            column.hides_members = hides && holds_json;
            column.hides_members_of_text = hides && !holds_json;
        }
        let is_named_so = |field: Field| resource.field_named(resource.name_of(field)) == Some(field);
        resource.fields =
            in_order(resource).into_iter().filter(|&field| resource.is_exposed(field) && is_named_so(field)).collect();

        if let Some(name) = conflict {
            self.refuse(
                draft,
                &["hide"],
                format!("`{name}` is both hidden and exposed"),
                "Take it out of one of the two lists.",
            );
        }
    }

    fn hide(&mut self, draft: &Draft<'_>) -> Vec<Field> {
        let hidden = self.fields(draft, &["hide"], draft.settings.hide.as_deref().unwrap_or_default());
        let resource = &mut self.resources[draft.index];
        for at in hidden.iter().flat_map(|&field| columns_of(resource, field)).collect::<Vec<_>>() {
            resource.columns[at].is_hidden = true;
        }
        hidden
    }

    /// The fields that `expose`, the tools and the views name.
    fn named(&mut self, draft: &Draft<'_>, expose: Option<&Names>) -> Vec<Field> {
        let settings = &draft.settings;
        let mut named = Vec::new();
        if let Some(Names::Listed(names)) = expose {
            named = self.fields(draft, &["expose"], names);
        }
        let lists = settings.list.iter().map(|list| ("list", &list.columns, &list.presenters));
        for (tool, columns, presenters) in
            lists.chain(settings.show.iter().map(|show| ("show", &show.columns, &show.presenters)))
        {
            let stored = |name: &&String| self.find(draft.index, name).is_some() || !presents(presenters, name);
            let names: Vec<String> = columns.iter().flat_map(|names| names.iter()).filter(stored).cloned().collect();
            named.extend(self.fields(draft, &[tool, "columns"], &names));
        }
        for (name, view) in &settings.views {
            named.extend(self.fields(draft, &["views", name, "columns"], view.columns.as_deref().unwrap_or_default()));
        }
        named
    }
}

fn presents(presenters: &[Presenter], name: &str) -> bool {
    presenters.iter().any(|presenter| matches!(&presenter.presents, Presents::Column(own, _) if own == name))
}

/// The columns that hold a field.
fn columns_of(resource: &Resource, field: Field) -> Vec<usize> {
    match field {
        Field::Column(at) => vec![at],
        Field::Link(at) => resource.links[at].own_columns(),
    }
}

fn mark(resource: &mut Resource, field: Field) {
    if let Field::Link(at) = field {
        resource.links[at].is_exposed = true;
    }
    columns_of(resource, field).into_iter().for_each(|at| resource.columns[at].is_exposed = true);
}

/// The key, the table's columns with each belongs-to before its foreign key, computed columns, and the rest.
fn in_order(resource: &Resource) -> Vec<Field> {
    let mut fields: Vec<Field> = resource.key.iter().map(|&at| Field::Column(at)).collect();
    let links = || resource.links.iter().enumerate();
    let held: Vec<Vec<usize>> = resource.links.iter().map(|link| link.own_columns()).collect();
    for at in 0..resource.columns.len() {
        let belongs_tos = links().filter(|(link, _)| held[*link].contains(&at)).map(|(link, _)| Field::Link(link));
        push_new(&mut fields, belongs_tos.chain([Field::Column(at)]));
    }
    push_new(&mut fields, links().map(|(link, _)| Field::Link(link)));
    fields
}

fn infer_label(resource: &Resource, may_label: impl Fn(&Column) -> bool) -> Vec<usize> {
    let usable = |&at: &usize| {
        let column = &resource.columns[at];
        may_label(column) && matches!(column.kind, Kind::Text | Kind::Enum(_) | Kind::Other { .. })
    };
    let all_named = |names: &[&str]| {
        names.iter().map(|name| resource.column_named(name).filter(usable)).collect::<Option<Vec<_>>>()
    };
    let usual: [&[&str]; 5] = [&["name"], &["label"], &["first_name", "last_name"], &["title"], &["subject"]];
    let ending = |at: &usize| {
        resource.columns[*at].name.ends_with("_name") && matches!(resource.columns[*at].origin, Origin::Stored { .. })
    };
    let like_table = || {
        all_named(&[&resource.singular])
            .or_else(|| all_named(&["firstname", "lastname"]))
            .or_else(|| all_named(&["username"]))
    };
    let by_ending = || (0..resource.columns.len()).filter(usable).find(ending).map(|at| vec![at]);
    usual.iter().find_map(|names| all_named(names)).or_else(by_ending).or_else(like_table).unwrap_or_default()
}
