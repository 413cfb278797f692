//! A SQLite file on a bad day, with real processes on both sides.

use std::{
    fs::{self, Permissions},
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::CommandExt,
    },
    process::{Command, Stdio},
};

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::*;

const SERVE: [&str; 3] = ["serve", "notes.sqlite", "--no-auth"];

/// 5,000 stocks, whose units add up to 5,000 times `units`.
fn stocks(units: u32) -> String {
    format!(
        "CREATE TABLE stocks (id INTEGER PRIMARY KEY, units INTEGER, remark TEXT);
         WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 5000)
         INSERT INTO stocks SELECT i, {units}, printf('%500d', i) FROM n"
    )
}

fn with_stocks(units: u32) -> Folder {
    let folder = Folder::new();
    folder.execute(&stocks(units));
    folder
}

/// The sum of the units, or the error's code.
async fn total(server: &Server) -> Value {
    let reply = server.call(None, "aggregate_records", json!({"resource": "stocks", "measures": ["sum:units"]})).await;
    reply["groups"][0].as_object().and_then(|group| group.values().next()).unwrap_or(&reply["error"]["code"]).clone()
}

#[tokio::test]
async fn a_killed_writers_rows_are_never_served() {
    // This test's own program is the writer. Its cache is so small that the change reaches the file.
    if let Ok(path) = std::env::var("PUTLOG_TEST_WRITER") {
        let writer = Connection::open(path).unwrap();
        writer.execute_batch("PRAGMA cache_size = 10; BEGIN; UPDATE stocks SET units = 2").unwrap();
        std::io::stdout().write_all(b"\nhalfway\n").unwrap();
        return drop(std::io::stdin().read_line(&mut String::new()));
    }
    let folder = with_stocks(100);
    let server = folder.serve(&SERVE);
    assert_eq!(total(&server).await, 500_000);

    let mut writer = Command::new(std::env::current_exe().unwrap());
    writer.args(["--exact", "files::a_killed_writers_rows_are_never_served"]);
    writer.env("PUTLOG_TEST_WRITER", folder.path("notes.sqlite")).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut writer = writer.spawn().unwrap();
    assert!(BufReader::new(writer.stdout.take().unwrap()).lines().any(|line| line.unwrap() == "halfway"));
    writer.kill().unwrap();
    writer.wait().unwrap();

    let late = folder.serve(&SERVE);
    assert_says(&late.log, &["middle of a transaction"]);
    for server in [&server, &late] {
        assert_eq!(total(server).await, "unavailable");
        server.until_health(503).await;
    }
    folder.execute("SELECT count(*) FROM stocks");
    for server in [&server, &late] {
        server.until_health(200).await;
        assert_eq!(total(server).await, 500_000);
    }
}

#[tokio::test]
async fn a_file_that_is_overwritten_while_idle_is_read_anew() {
    for journal in ["DELETE", "WAL"] {
        // Both have the same size and the same count of changes.
        let [folder, new] = [100, 101].map(with_stocks);
        [&folder, &new].iter().for_each(|it| it.execute(&format!("PRAGMA journal_mode = {journal}")));
        let server = folder.serve(&SERVE);
        for _ in 0..20 {
            assert_eq!(total(&server).await, 500_000);
        }
        fs::copy(new.path("notes.sqlite"), folder.path("notes.sqlite")).unwrap();
        assert_eq!(total(&server).await, 505_000, "{journal}");
    }
}

#[tokio::test]
async fn an_idle_server_holds_no_lock_on_a_wal_file() {
    let [folder, new] = [100, 101].map(with_stocks);
    new.execute("INSERT INTO stocks SELECT id + 5000, 0, remark FROM stocks");
    [&folder, &new].iter().for_each(|it| it.execute("PRAGMA journal_mode = WAL"));
    let server = folder.serve(&SERVE);
    let check_then_rest = async |expected: u32| {
        assert_eq!(total(&server).await, expected);
        server.until_health(200).await;
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    };
    check_then_rest(500_000).await;

    folder.execute("UPDATE stocks SET units = 1; PRAGMA wal_checkpoint(TRUNCATE)");
    check_then_rest(5_000).await;
    fs::copy(new.path("notes.sqlite"), folder.path("notes.sqlite")).unwrap();
    check_then_rest(505_000).await;

    folder.execute("UPDATE stocks SET units = 2 WHERE id = 1");
    assert!(!folder.path("notes.sqlite-wal").exists());
    fs::rename(new.path("notes.sqlite"), folder.path("notes.sqlite")).unwrap();
    check_then_rest(505_000).await;
    folder.execute("PRAGMA journal_mode = DELETE");
}

#[tokio::test]
async fn an_emptied_file_is_unavailable() {
    let folder = with_stocks(100);
    let mut server = folder.serve(&SERVE);
    fs::write(folder.path("notes.sqlite"), "").unwrap();
    server.until_health(503).await;
    assert_eq!(total(&server).await, "unavailable");
    server.until("the database file is empty");
}

#[tokio::test]
async fn a_file_that_is_overwritten_during_calls_gives_one_version_or_none() {
    let [folder, old, new] = [100, 100, 101].map(with_stocks);
    let (server, path) = (folder.serve(&SERVE), folder.path("notes.sqlite"));
    let copier = std::thread::spawn(move || {
        // Each copy comes in another tick of the file system's clock.
        for (version, pause) in [&old, &new].repeat(30).into_iter().zip(10..) {
            fs::copy(version.path("notes.sqlite"), &path).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(pause));
        }
    });
    while !copier.is_finished() {
        let total = total(&server).await;
        assert!(total == 500_000 || total == 505_000 || total == "unavailable", "{total}");
    }
    copier.join().unwrap();
    assert_eq!(total(&server).await, 505_000);
}

#[tokio::test]
async fn another_users_wal_file_gets_no_files_beside_it() {
    let folder = with_stocks(100);
    if folder.path(".").metadata().unwrap().uid() != 0 {
        return std::io::stderr().write_all(b"SKIPPED: SQLite as another user, which takes root.\n").unwrap();
    }
    folder.execute("PRAGMA journal_mode = WAL");
    // That user may be unable to reach the build's folder.
    assert!(
        Command::new("cp").arg(env!("CARGO_BIN_EXE_putlog")).arg(folder.path("putlog")).status().unwrap().success()
    );
    let owners = || ["notes.sqlite-wal", "notes.sqlite-shm"].map(|name| Some(folder.path(name).metadata().ok()?.uid()));

    for (mode, units) in [(0o777, 100), (0o755, 102)] {
        fs::set_permissions(folder.path("."), Permissions::from_mode(mode)).unwrap();
        let mut command = Command::new(folder.path("putlog"));
        command.args(SERVE).current_dir(folder.path(".")).uid(65534).gid(65534).stderr(Stdio::piped());
        let server = Server::listening(command);
        assert_eq!((total(&server).await, owners()), (json!(units * 5_000), [None; 2]));

        folder.execute("UPDATE stocks SET units = units + 1");
        assert_eq!((total(&server).await, owners()), (json!((units + 1) * 5_000), [None; 2]));

        let application = Connection::open(folder.path("notes.sqlite")).unwrap();
        application.execute_batch("UPDATE stocks SET units = units + 1").unwrap();
        assert_eq!((total(&server).await, owners()), (json!((units + 2) * 5_000), [Some(0); 2]));
        drop(server);
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn clients_who_hang_up_on_a_locked_file_leave_no_connections() {
    let folder = with_stocks(100);
    let mut server = folder.serve(&SERVE);
    let application = Connection::open(folder.path("notes.sqlite")).unwrap();
    application.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let process = format!("/proc/{}", server.child.id());
    let entries = |name: &str| fs::read_dir(format!("{process}/{name}")).unwrap().flatten();
    let threads = entries("task").count();

    for _ in 0..100 {
        let mut client = TcpStream::connect(server.address()).unwrap();
        client.write_all(request(&call("show_stock", json!({"id": 1})).to_string()).as_bytes()).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(10));
        let files = entries("fd").filter(|fd| fd.path().read_link().is_ok_and(|to| to.ends_with("notes.sqlite")));
        // A connection that opens the file again holds it twice for a moment.
        assert!(files.count() <= 2 * 4 && entries("task").count() <= threads + 2 * 4);
    }
    server.until("cancelled");
    application.execute_batch("ROLLBACK").unwrap();
    assert_eq!(total(&server).await, 500_000);
}
