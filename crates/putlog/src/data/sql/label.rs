//! A record's label.

use super::{
    Writer,
    relation::{Relation, beside},
};
use crate::{
    data::value::{Cell, Kind},
    tool::Error,
};

/// A longer label is cut, and ends in an ellipsis.
pub(crate) const LABEL_CHARS: u64 = 200;

/// The label's text, which is null when it is empty. `None` where the caller may read no part of it.
pub(super) fn label<'a>(writer: &mut Writer<'a>, relation: &mut Relation<'a>) -> Result<Option<String>, Error> {
    let (mut parts, mut first) = (Vec::new(), None);
    for column in writer.viewer.readable(relation.resource, &relation.resource.label) {
        let value = relation.term(writer, column)?.value();
        let value = beside(writer, value, column, first.get_or_insert(column));
        parts.push(match &column.kind {
            Kind::Enum(choices) if let Some(codes) = &choices.codes => {
                let mut bind = |kind: &Kind, cell: Cell| writer.dialect.operand(&mut writer.bindings, kind, cell);
                let cases = codes.iter().zip(&choices.names).map(|(code, name)| {
                    format!(
                        " WHEN {} THEN {}",
                        bind(column.kind.stored(), code.clone()),
                        bind(&Kind::Text, name.as_str().into())
                    )
                });
                format!("CASE {value}{} END", cases.collect::<String>())
            }
            kind => writer.dialect.text(&value, kind),
        });
    }
    Ok(match &parts[..] {
        [] => None,
        [only] => Some(only.clone()),
        several => Some(format!("nullif(concat_ws(' ', {}), '')", several.join(", "))),
    })
}

/// The label as a result needs it: cut short, and `''` where the record has none.
pub(super) fn short_label<'a>(writer: &mut Writer<'a>, relation: &mut Relation<'a>) -> Result<String, Error> {
    let resource = relation.resource;
    let longest: Option<u32> = resource.label.iter().map(|&at| resource.columns[at].max_length).sum();
    Ok(match label(writer, relation)? {
        None => "''".to_owned(),
        Some(label) if longest.is_some_and(|longest| longest <= 1_000) => ["coalesce(", &label, ", '')"].concat(),
        Some(label) => ["coalesce(", &writer.dialect.slice(&label, false, "0", LABEL_CHARS + 1), ", '')"].concat(),
    })
}
