//! A server whose clients, or whose log's reader, misbehave.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::support::*;

fn connect(address: &str) -> TcpStream {
    let stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    stream
}

/// Sends `text`, and gives all that comes until the server hangs up.
fn exchange(address: &str, text: &str) -> String {
    let mut stream = connect(address);
    stream.write_all(text.as_bytes()).unwrap();
    std::io::read_to_string(stream).unwrap()
}

#[tokio::test]
async fn idle_connections_make_room_for_calls() {
    let folder = Folder::new();
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -n 64 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_putlog")]);
    command.args(["serve", "notes.sqlite", "--no-auth"]).current_dir(folder.path(".")).stderr(Stdio::piped());
    let mut server = Server::listening(command);
    let _idle: Vec<_> = (0..100).map(|_| connect(server.address())).collect();
    server.until("closing idle connections");
    assert_eq!(server.get("/health", None).await.0, 200);
    assert_eq!(server.first_note(None).await, "Zürich");
}

#[test]
fn a_request_that_never_ends_is_cut_off() {
    let folder = Folder::new();
    let server = folder.serve(&["serve", "notes.sqlite", "--no-auth"]);
    let (address, whole) = (server.address(), request(&call("list_notes", json!({})).to_string()));
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(exchange(address, ""), ""));
        scope.spawn(|| assert_eq!(exchange(address, "POST /mcp HTTP/1.1\r\n"), ""));
        assert_says(&exchange(address, &whole[..whole.len() - 1]), &["HTTP/1.1 408", "must arrive whole"]);
    });
}

#[test]
fn half_a_request_line_does_not_delay_the_exit() {
    let folder = Folder::new();
    let server = folder.serve(&["serve", "notes.sqlite", "--no-auth"]);
    let (mut new, mut used) = (connect(server.address()), connect(server.address()));
    new.write_all(b"POST /mcp HT").unwrap();
    used.write_all(b"GET /health HTTP/1.1\r\nhost: localhost\r\n\r\nPOST /mcp HT").unwrap();
    used.read_exact(&mut [0; 12]).unwrap();
    let start = Instant::now();
    server.signal("TERM");
    server.end();
    // The wait for a request's headers is ten seconds.
    assert!(start.elapsed() < Duration::from_secs(8), "{:?}", start.elapsed());
}

#[test]
fn a_log_that_nobody_reads_stops_nothing_and_counts_what_it_drops() {
    const CALLS: usize = 6_000;
    let folder = Folder::new();
    for is_read_later in [true, false] {
        let mut command = folder.command(&["serve", "notes.sqlite", "--stdio", "--log-format", "json"]);
        let mut child = command.spawn().unwrap();
        let (mut input, mut replies) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        input.write_all(session("show_note", json!({"id": 1})).as_bytes()).unwrap();
        assert_says(&replies.nth(1).unwrap().unwrap(), &["Zürich"]);
        for id in 1..CALLS {
            let mut call = call("show_note", json!({}));
            call["id"] = json!(id + 2);
            input.write_all(format!("{call}\n").as_bytes()).unwrap();
            replies.next().unwrap().unwrap();
        }
        if is_read_later {
            let mut log = BufReader::new(child.stderr.as_mut().unwrap()).lines();
            let (mut written, mut dropped) = (0, 0);
            while written + dropped < CALLS {
                let line: Value = serde_json::from_str(&log.next().unwrap().unwrap()).unwrap();
                written += usize::from(line["target"] == "putlog::audit");
                dropped += line["dropped"].as_u64().unwrap_or(0) as usize;
            }
            assert!(dropped > 0 && written + dropped == CALLS, "{written} written, {dropped} dropped");
        }
        signal(&child, "TERM");
        assert!(child.wait().unwrap().success() && replies.next().is_none());
    }
}

/// The most memory that a process has had, in MiB.
#[cfg(target_os = "linux")]
fn peak_memory(server: &Server) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.child.id())).unwrap();
    status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<u64>().unwrap() / 1024
}

fn zeros() -> Value {
    json!({"where": vec![0; 500_000]})
}

#[cfg(target_os = "linux")]
#[test]
fn many_large_requests_at_once_take_little_memory() {
    let folder = Folder::new();
    let server = folder.serve(&["serve", "notes.sqlite", "--no-auth"]);
    let (address, request) = (server.address(), request(&call("list_notes", zeros()).to_string()));
    std::thread::scope(|scope| {
        for _ in 0..32 {
            scope.spawn(|| {
                let (mut stream, mut status) = (connect(address), [0; 12]);
                stream.write_all(request.as_bytes()).and_then(|()| stream.read_exact(&mut status)).unwrap();
                assert_eq!(&status, b"HTTP/1.1 413");
            });
        }
    });
    assert!(peak_memory(&server) < 150, "{} MiB", peak_memory(&server));
}

#[test]
fn too_many_values_are_refused_over_stdio_and_the_next_call_works() {
    let next = call("list_notes", json!({"search": ",".repeat(30_000), "limit": 0}));
    let ended = Folder::new()
        .feed(&["serve", "notes.sqlite", "--stdio"], &format!("{}{next}\n", session("list_notes", zeros())));
    assert_eq!(ended.stdout.matches("-32600").count(), 1, "{}", ended.stdout);
    assert_says(&ended.stdout, &["invalid_argument"]);
}
