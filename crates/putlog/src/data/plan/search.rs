use serde_json::Value;

use super::{Condition, Pattern, Test};
use crate::{
    data::{
        resource::{Field, Parameter, Resource, Shape, Viewer},
        value::Kind,
    },
    tool::{Argument, Error},
};

const MOST_TERMS: usize = 16;

/// Every term is found in some search column. A blank search is no condition.
pub(super) fn condition<'a>(
    viewer: Viewer<'a>,
    resource: &'a Resource,
    argument: Argument<'_>,
) -> Result<Option<Condition<'a>>, Error> {
    let text = argument.text()?;
    let terms: Vec<&str> = terms(&text).take(MOST_TERMS + 1).collect();
    if terms.is_empty() {
        return Ok(None);
    }
    if terms.len() > MOST_TERMS {
        return Err(argument
            .must_be(&format!("at most {MOST_TERMS} words"))
            .hint("A phrase in double quotes counts as one."));
    }
    if !viewer.takes(resource, Parameter::Search) {
        return Err(Error::invalid(format!("`{}` takes no `search`.", resource.name)).hint("Use `where`."));
    }
    let anywhere = |term: &str| {
        let pattern = Pattern::new(argument, term, false)?;
        let fields = viewer.comparable(resource, &resource.listing.search);
        Ok(Condition::Any(fields.filter_map(|field| found_in(viewer, resource, field, &pattern)).collect()))
    };
    terms.into_iter().map(anywhere).collect::<Result<_, _>>().map(|terms| Some(Condition::All(terms)))
}

/// Words, and phrases in double quotes. A quote that is never closed is a plain character, as in `12" record`.
fn terms(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    let next = move || {
        rest = rest.trim_start();
        let phrase = rest.strip_prefix(['"', '“']).and_then(|opened| opened.split_once(['"', '”']));
        let (term, after) = phrase.or_else(|| rest.split_once(char::is_whitespace)).unwrap_or((rest, ""));
        let found = (!rest.is_empty()).then_some(term);
        rest = after;
        found
    };
    std::iter::from_fn(next).filter(|term| !term.trim().is_empty())
}

fn found_in<'a>(viewer: Viewer<'a>, resource: &'a Resource, field: Field, pattern: &Pattern) -> Option<Condition<'a>> {
    let label = || Condition::Label(pattern.clone());
    match field {
        Field::Column(at) => {
            let column = &resource.columns[at];
            if column.kind.is_number() || column.kind.is_dated() || column.kind == Kind::Time {
                return Condition::equal(
                    column,
                    Argument { name: "search", value: &Value::from(pattern.text.as_str()) },
                )
                .ok();
            }
            Some(Condition::matching(column, pattern.clone()))
        }
        Field::Link(at) => {
            let link = &resource.links[at];
            let Shape::Polymorphic(polymorphic) = &link.shape else { return Some(label().through(link)) };
            let open = polymorphic.targets.iter().filter(|(_, hop)| viewer.enters(viewer.model.target(hop)));
            let of_type = open.map(|(stored, hop)| {
                let is_type = Condition::Test(
                    &resource.columns[polymorphic.type_column],
                    Test::OneOf(vec![stored.as_str().into()]),
                );
                let through =
                    Condition::Through { visible_when: &[], hops: std::slice::from_ref(hop), inner: Box::new(label()) };
                Condition::All(vec![is_type, through])
            });
            Some(Condition::Any(of_type.collect()))
        }
    }
}
