//! Runs the Rust examples of README.md and docs/ as doctests.

pub mod manual;

include!(concat!(env!("OUT_DIR"), "/examples.rs"));

use tempfile::TempDir;

/// A folder with the sample help desk in `desk.sqlite`.
pub fn sample_folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let database = rusqlite::Connection::open(folder.path().join("desk.sqlite")).unwrap();
    database.execute_batch("PRAGMA synchronous = OFF").unwrap();
    database.execute_batch(include_str!("../../../crates/putlog-cli/src/demo/helpdesk.sql")).unwrap();
    folder
}
