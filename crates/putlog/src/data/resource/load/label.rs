use crate::data::{
    resource::{Column, ColumnId, Origin, Resource},
    value::Kind,
};

/// The columns that name a record, where the settings don't say.
pub(super) fn infer_label(resource: &Resource, may_label: impl Fn(&Column) -> bool) -> Vec<ColumnId> {
    let usable = |&at: &ColumnId| {
        let column = &resource.columns[at];
        may_label(column) && matches!(column.kind, Kind::Text | Kind::Enum(_) | Kind::Other { .. })
    };
    let all_named = |names: &[&str]| {
        names.iter().map(|name| resource.column_named(name).filter(usable)).collect::<Option<Vec<_>>>()
    };
    let usual: [&[&str]; 5] = [&["name"], &["label"], &["first_name", "last_name"], &["title"], &["subject"]];
    let ending = |at: &ColumnId| {
        resource.columns[*at].name.ends_with("_name") && matches!(resource.columns[*at].origin, Origin::Stored { .. })
    };
    let like_table = || {
        all_named(&[&resource.singular])
            .or_else(|| all_named(&["firstname", "lastname"]))
            .or_else(|| all_named(&["username"]))
    };
    let by_ending = || resource.columns.keys().filter(usable).find(ending).map(|at| vec![at]);
    usual.iter().find_map(|names| all_named(names)).or_else(by_ending).or_else(like_table).unwrap_or_default()
}
