//! Writing for people and for pipes.

use std::io::{self, IsTerminal, Write};

use serde_json::Value;

/// Writes a command's result to standard output. A reader that stops early, as `head` does, is no failure.
pub fn print(text: &str) -> io::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Writes JSON: indented on a terminal, and on one line in a pipe.
pub fn print_json(value: &Value) -> io::Result<()> {
    print(&if io::stdout().is_terminal() { format!("{value:#}") } else { value.to_string() })
}

/// Writes to standard error, where a failure to write has nowhere left to be reported.
pub fn note(text: &str) {
    crate::stderr::writer().write_all(format!("{}\n", printable(text)).as_bytes()).ok();
}

/// Escapes control characters other than the line feed, so that a name from a database can't command the terminal.
/// The escapes are JSON's, so a line of JSON stays valid.
pub fn printable(text: &str) -> String {
    text.chars().fold(String::new(), |mut safe, character| {
        match character {
            '\n' | '\t' => safe.push(character),
            '\r' => {}
            _ if character.is_control() => safe += &format!("\\u{:04x}", u32::from(character)),
            _ => safe.push(character),
        }
        safe
    })
}
