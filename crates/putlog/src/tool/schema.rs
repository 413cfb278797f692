//! The part of JSON Schema that every client accepts, for tools whose arguments are Rust types.

mod derive;
mod read;
mod signature;

use indexmap::IndexMap;
use serde_json::{Number, Value, json};

#[cfg(feature = "page")]
pub(crate) use read::Fault;
pub(crate) use signature::{Signature, common_setters};

use super::Object;

/// The values that one argument, or a whole set of them, may have.
#[derive(Clone, Debug)]
pub(crate) struct Schema {
    pub kind: Kind,
    pub description: Option<String>,
    /// Whether the object that holds this member needs it.
    pub is_required: bool,
    /// Empty when any value of the kind will do.
    pub choices: Vec<Value>,
    pub minimum: Option<Number>,
    pub maximum: Option<Number>,
    pub default: Option<Value>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    String,
    Integer,
    Number,
    Boolean,
    Array(Box<Schema>),
    Object(Members),
}

pub(crate) type Members = IndexMap<String, Schema>;

impl Kind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Array(_) => "array",
            Self::Object(_) => "object",
        }
    }
}

impl Schema {
    pub fn new(kind: Kind) -> Self {
        let choices = Vec::new();
        Self { kind, description: None, is_required: false, choices, minimum: None, maximum: None, default: None }
    }

    /// The schema as clients get it.
    pub fn to_json(&self) -> Object {
        let mut json = Object::from_iter([("type".into(), self.kind.name().into())]);
        let mut description = self.description.clone();
        if matches!(self.kind, Kind::String) && !self.choices.is_empty() {
            json.insert("enum".into(), json!(self.choices));
        } else if !self.choices.is_empty() {
            // Some clients refuse an `enum` of anything but strings.
            append(&mut description, &format!("One of {}.", json!(self.choices)));
        }
        let optional = [
            ("description", json!(description)),
            ("minimum", json!(self.minimum)),
            ("maximum", json!(self.maximum)),
            ("default", json!(self.default)),
        ];
        json.extend(optional.into_iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.into(), value)));
        match &self.kind {
            Kind::Array(items) => json.extend([("items".into(), items.to_json().into())]),
            Kind::Object(members) => {
                let properties = members.iter().map(|(name, member)| (name.clone(), member.to_json().into()));
                json.insert("properties".into(), Object::from_iter(properties).into());
                let required: Vec<_> = members.keys().filter(|name| members[*name].is_required).collect();
                if !required.is_empty() {
                    json.insert("required".into(), json!(required));
                }
                json.insert("additionalProperties".into(), false.into());
            }
            _ => {}
        }
        json
    }
}

/// Refuses a name that some client would.
pub(crate) fn check_member_name(name: &str) -> Result<(), String> {
    if (1..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return Ok(());
    }
    Err(format!("the name `{name}` must be 1 to 64 ASCII letters, digits and `_`; rename it"))
}

fn append(description: &mut Option<String>, sentence: &str) {
    *description = Some(description.iter().map(String::as_str).chain([sentence]).collect::<Vec<_>>().join(" "));
}
