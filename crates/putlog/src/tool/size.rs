//! The size of a request in JSON values. Each takes a hundred bytes or more once it is parsed, however short it is.

use super::Limits;

/// Counts the values of JSON text as it arrives, without parsing it.
#[derive(Default)]
pub(crate) struct ValueCount {
    values: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl ValueCount {
    /// Takes the next byte, and says whether it is the one that goes over [`Limits::REQUEST_VALUES`].
    pub fn overflows_at(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' => self.is_escaped = self.is_in_string,
            b'"' => self.is_in_string = !self.is_in_string,
            b',' | b'[' | b'{' if !self.is_in_string => {
                self.values += 1;
                return self.values == Limits::REQUEST_VALUES + 1;
            }
            _ => {}
        }
        false
    }
}

pub(crate) fn has_too_many_values(json: &[u8]) -> bool {
    let mut count = ValueCount::default();
    json.len() > Limits::REQUEST_VALUES && json.iter().any(|&byte| count.overflows_at(byte))
}
