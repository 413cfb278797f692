use super::{Kind, Members, Schema};
use crate::tool::{Access, Annotations, Caller, Definition, Mistake, Object, Offer};

/// What a developer says of any tool that they declare.
#[derive(Clone, Debug, Default)]
pub(crate) struct Signature {
    pub name: String,
    pub title: Option<String>,
    pub description: String,
    pub access: Access,
    pub annotations: Annotations,
    pub timeout_ms: Option<u32>,
}

impl Signature {
    pub fn new(name: impl Into<String>, description: impl Into<String>) -> Self {
        Self { name: name.into(), description: description.into(), ..Self::default() }
    }

    /// The signature's own mistakes, and the faults found elsewhere in the declaration.
    pub fn mistakes(&self, faults: impl IntoIterator<Item = String>) -> Vec<Mistake> {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte);
        let is_name = (1..=128).contains(&self.name.len()) && self.name.bytes().all(is_allowed);
        let own = [
            (!is_name, "the name must be 1 to 128 ASCII letters, digits, `_`, `.` and `-`"),
            (self.description.trim().is_empty(), "the description is blank; say what the tool does"),
            (self.timeout_ms == Some(0), "`timeout_ms` must be at least 1"),
        ];
        let own = own.into_iter().filter(|(is_wrong, _)| *is_wrong).map(|(_, fault)| fault.to_owned());
        own.chain(faults).map(|fault| Mistake::new(format!("tool `{}`: {fault}", self.name))).collect()
    }

    pub fn offer(&self, caller: &Caller) -> Offer {
        if self.access.admits(caller) { Offer::Listed } else { Offer::Withheld }
    }

    pub fn definition(&self, members: &Members) -> Definition {
        Definition {
            name: self.name.clone(),
            title: self.title.clone(),
            description: self.description.clone(),
            input_schema: Schema::new(Kind::Object(members.clone())).to_json(),
            output_schema: Object::from_iter([("type".into(), "object".into())]),
            annotations: self.annotations,
        }
    }
}

/// The builder methods that mean the same on every type with a `signature`.
macro_rules! common_setters {
    () => {
        /// Sets a short name for people.
        pub fn title(mut self, title: impl Into<String>) -> Self {
            self.signature.title = Some(title.into());
            self
        }

        /// Tells clients that the result may hold text that other people wrote.
        pub fn untrusted_content_hint(mut self, hint: bool) -> Self {
            self.signature.annotations.untrusted_content_hint = hint;
            self
        }

        /// Tells clients that the effect is significant or hard to undo.
        pub fn consequential_hint(mut self, hint: bool) -> Self {
            self.signature.annotations.consequential_hint = hint;
            self
        }
    };
}
pub(crate) use common_setters;
