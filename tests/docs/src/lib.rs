//! The Rust examples of docs/embedding.md.
//!
#![doc = include_str!(concat!(env!("OUT_DIR"), "/examples.md"))]

use tempfile::TempDir;

/// A folder with the sample help desk in `desk.sqlite`.
pub fn sample_folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let database = rusqlite::Connection::open(folder.path().join("desk.sqlite")).unwrap();
    database.execute_batch("PRAGMA synchronous = OFF").unwrap();
    database.execute_batch(include_str!("../../../crates/putlog-cli/src/demo/helpdesk.sql")).unwrap();
    folder
}
