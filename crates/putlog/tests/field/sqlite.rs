//! A SQLite file that its application is using.

use std::{
    fs::{self, Permissions},
    io::Write,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    time::Duration,
};

use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{call, eventually, serve, support::config};

fn create(path: &Path, journal: &str, rows: u32) -> Connection {
    let application = Connection::open(path).unwrap();
    let setup = format!(
        "PRAGMA journal_mode = {journal}; PRAGMA synchronous = OFF; CREATE TABLE things (id INTEGER PRIMARY KEY)"
    );
    application.execute_batch(&setup).unwrap();
    (0..rows).for_each(|_| application.execute_batch("INSERT INTO things DEFAULT VALUES").unwrap());
    application
}

fn place() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("an app #1?.db");
    (folder, path)
}

fn count(registry: &putlog::Registry) -> Value {
    let reply = call(registry, "list_things", json!({}));
    reply.get("total_count").unwrap_or(&reply).clone()
}

#[test]
fn rows_are_fresh_and_no_lock_is_held_between_calls() {
    for journal in ["WAL", "DELETE"] {
        let (_folder, path) = place();
        let application = create(&path, journal, 0);
        application.busy_timeout(Duration::ZERO).unwrap();
        let registry = serve(config("").everything(), path.display());
        for rows in 1..=3 {
            application.execute_batch("BEGIN IMMEDIATE; INSERT INTO things DEFAULT VALUES").unwrap();
            assert_eq!(count(&registry), rows - 1);
            application.execute_batch("COMMIT").unwrap();
            assert_eq!(count(&registry), rows);
            assert_eq!(application.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0)), Ok(0));
        }
    }
}

#[test]
fn a_busy_writer_and_a_reader_never_fail_each_other() {
    for (journal, patience) in [("WAL", Duration::ZERO), ("DELETE", Duration::from_secs(60))] {
        let (_folder, path) = place();
        let application = create(&path, journal, 0);
        application.busy_timeout(patience).unwrap();
        let registry = serve(config("").everything(), path.display());
        assert_eq!(count(&registry), 0);
        let writer = std::thread::spawn(move || {
            for _ in 0..200 {
                application.execute_batch("INSERT INTO things VALUES (NULL), (NULL)").unwrap();
                std::thread::sleep(Duration::from_millis(1));
            }
        });
        while !writer.is_finished() {
            let rows = count(&registry);
            assert!(rows.as_u64().is_some_and(|rows| rows % 2 == 0), "{journal}: {rows}");
        }
        writer.join().unwrap();
        assert_eq!(count(&registry), 400);
    }
}

#[test]
fn a_statement_that_times_out_lets_go_of_the_file() {
    let (_folder, path) = place();
    let application = create(&path, "DELETE", 1);
    let endless = "CREATE VIEW loops AS WITH RECURSIVE r (n) AS (SELECT id FROM things UNION ALL SELECT n FROM r) SELECT max(n) FROM r";
    application.execute_batch(endless).unwrap();
    let registry = serve(config("[limits]\nconnections = 1\ntimeout_ms = 300").everything(), path.display());
    assert_eq!(call(&registry, "list_loops", json!({}))["error"]["code"], "timeout");
    eventually("the file is free", || application.execute_batch("INSERT INTO things DEFAULT VALUES").is_ok());
    eventually("the next call works", || count(&registry) == 2);
}

#[test]
fn a_replaced_file_is_read_anew() {
    let (folder, path) = place();
    drop(create(&path, "DELETE", 1));
    let registry = serve(config("").everything(), path.display());
    assert_eq!(count(&registry), 1);
    fs::remove_file(&path).unwrap();
    assert_eq!(count(&registry)["error"]["code"], "unavailable");
    drop(create(&folder.path().join("restored"), "DELETE", 2));
    fs::rename(folder.path().join("restored"), &path).unwrap();
    assert_eq!(count(&registry), 2);
}

#[test]
fn a_read_only_folder_is_enough() {
    for journal in ["WAL", "DELETE"] {
        let (folder, path) = place();
        drop(create(&path, journal, 1));
        fs::set_permissions(&folder, Permissions::from_mode(0o555)).unwrap();
        if fs::write(folder.path().join("probe"), "").is_ok() {
            return std::io::stderr()
                .write_all(b"SKIPPED: SQLite in a read-only folder, which root can write to.\n")
                .unwrap();
        }
        let registry = serve(config("").everything(), path.display());
        assert_eq!(count(&registry), 1);
        fs::set_permissions(&folder, Permissions::from_mode(0o755)).unwrap();
        Connection::open(&path).unwrap().execute_batch("INSERT INTO things DEFAULT VALUES").unwrap();
        assert_eq!(count(&registry), 2);
    }
}

#[test]
fn a_url_may_name_sqlalchemys_driver() {
    let database = crate::Databases::on(&[crate::Engine::Sqlite], "CREATE TABLE things (id INTEGER PRIMARY KEY)");
    let absolute = &database.iter().next().unwrap().url;
    let to_root = "../".repeat(std::env::current_dir().unwrap().components().count());
    for path in [absolute.clone(), format!("./{to_root}{absolute}")] {
        let registry = serve(config("").everything(), format!("sqlite+aiosqlite:///{path}"));
        assert_eq!(call(&registry, "list_things", json!({}))["total_count"], 0);
    }
}
