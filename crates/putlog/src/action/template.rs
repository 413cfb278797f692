use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::tool::schema::check_member_name;

/// What JavaScript's `encodeURIComponent` escapes, near enough for both surfaces to send the same path.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A route's path, such as `/tickets/{id}`.
#[derive(Clone, Debug)]
pub(crate) struct Template(String);

impl Template {
    pub fn new(path: &str) -> Result<Self, String> {
        if !path.starts_with('/') || path.contains("//") {
            return Err(format!("the path `{path}` must start with `/` and have no empty segment"));
        }
        for segment in path.split('/') {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~!$&'()*+,;=:@%".contains(&byte);
            match parameter(segment) {
                _ if segment.starts_with("{*") || segment.starts_with('*') => {
                    return Err(format!("`{segment}` is a wildcard; give the tool a route with `{{name}}` segments"));
                }
                Some(name) => check_member_name(name)?,
                None if segment.starts_with(':') || matches!(segment, "." | "..") || !segment.bytes().all(is_plain) => {
                    return Err(format!("the segment `{segment}` must be plain URL text, or a whole `{{name}}`"));
                }
                None => {}
            }
        }
        Ok(Self(path.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn names(&self) -> Vec<&str> {
        self.0.split('/').filter_map(parameter).collect()
    }

    pub fn matches(&self, path: &str) -> bool {
        let (expected, given) = (self.0.split('/'), path.split('/'));
        expected.clone().count() == given.clone().count()
            && expected.zip(given).all(|(expected, given)| expected == given || parameter(expected).is_some())
    }

    /// The path with its values, or the name of a value that could leave its segment.
    pub fn fill(&self, value_of: impl Fn(&str) -> String) -> Result<String, &str> {
        let fill = |segment| {
            let Some(name) = parameter(segment) else { return Ok(segment.to_owned()) };
            let value = value_of(name);
            // Escaping is not enough: URL parsers resolve dots, and some servers decode slashes before they route.
            if matches!(value.as_str(), "" | "." | "..") || value.contains(['/', '\\']) {
                return Err(name);
            }
            Ok(utf8_percent_encode(&value, ESCAPED).to_string())
        };
        Ok(self.0.split('/').map(fill).collect::<Result<Vec<_>, _>>()?.join("/"))
    }
}

fn parameter(segment: &str) -> Option<&str> {
    segment.strip_prefix('{')?.strip_suffix('}')
}
