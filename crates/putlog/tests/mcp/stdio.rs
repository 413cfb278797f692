use std::{io, time::Duration};

use putlog::{Caller, Limits};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines, duplex},
    task::JoinHandle,
};

use crate::support::*;

struct Pipes {
    input: DuplexStream,
    output: Lines<BufReader<DuplexStream>>,
    server: JoinHandle<io::Result<()>>,
}

impl Pipes {
    async fn to(samples: &Samples) -> Self {
        let ((input, reads), (writes, output)) = (duplex(4096), duplex(4096));
        let server = tokio::spawn(putlog::mcp::streams(samples.registry().await, Caller::new(7), reads, writes));
        Self { input, output: BufReader::new(output).lines(), server }
    }

    async fn write(&mut self, message: impl std::fmt::Display) {
        self.input.write_all(format!("{message}\r\n").as_bytes()).await.unwrap();
    }

    async fn call(&mut self, id: u32, tool: &str) {
        self.write(message(MODERN, id, "tools/call", json!({"name": tool}))).await;
    }

    async fn read(&mut self) -> Value {
        serde_json::from_str(&soon(self.output.next_line()).await.unwrap().unwrap()).unwrap()
    }

    /// Closes the input, and expects a clean end with nothing more to read.
    async fn finish(mut self) {
        self.input.shutdown().await.unwrap();
        assert_eq!(soon(self.output.next_line()).await.unwrap(), None);
        self.server.await.unwrap().unwrap();
    }
}

#[tokio::test]
async fn input_that_closes_at_once_is_a_clean_end() {
    Pipes::to(&Samples::default()).await.finish().await;
}

#[tokio::test]
async fn serves_its_caller_after_the_older_handshake() {
    let mut pipes = Pipes::to(&Samples::default()).await;
    pipes.write(message(LEGACY, 1, "initialize", greeting(LEGACY))).await;
    assert_eq!(pipes.read().await["result"]["serverInfo"]["name"], "putlog");
    pipes.write(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})).await;
    pipes.write(message(LEGACY, 2, "tools/call", json!({"name": "whoami"}))).await;
    assert_eq!(pipes.read().await["result"]["structuredContent"], json!({"id": 7}));
    pipes.finish().await;
}

#[tokio::test(start_paused = true)]
async fn a_slow_call_is_answered_after_the_input_closes() {
    let samples = Samples::default();
    let mut pipes = Pipes::to(&samples).await;
    pipes.call(1, "wait").await;
    pipes.input.shutdown().await.unwrap();
    tokio::time::sleep(Duration::from_secs(60)).await;
    samples.release();
    assert_eq!(pipes.read().await["result"]["structuredContent"], json!({"id": 7}));
    pipes.finish().await;
}

#[tokio::test]
async fn a_cancelled_call_stops_and_gets_no_reply() {
    let samples = Samples::default();
    let mut pipes = Pipes::to(&samples).await;
    pipes.call(1, "wait").await;
    samples.until_waiting(1).await;
    pipes.write(cancellation(1)).await;
    samples.until_waiting(0).await;
    pipes.call(2, "whoami").await;
    assert_eq!(pipes.read().await["id"], 2);
    pipes.finish().await;
}

#[tokio::test]
async fn a_line_that_is_too_long_is_refused_and_the_next_is_served() {
    let mut pipes = Pipes::to(&Samples::default()).await;
    let params = json!({"name": "whoami", "arguments": {"text": "x".repeat(Limits::REQUEST_BYTES)}});
    pipes.write(message(MODERN, 1, "tools/call", params)).await;
    let refusal = pipes.read().await;
    assert_eq!((&refusal["id"], &refusal["error"]["code"]), (&json!(1), &json!(-32600)));
    pipes.call(2, "whoami").await;
    assert_eq!(pipes.read().await["result"]["isError"], false);
    pipes.finish().await;
}

#[tokio::test]
async fn a_line_that_is_no_message_does_not_end_the_session() {
    let mut pipes = Pipes::to(&Samples::default()).await;
    pipes.write("\nnot json").await;
    pipes.call(1, "whoami").await;
    let mut reply = pipes.read().await;
    while reply["id"].is_null() {
        reply = pipes.read().await;
    }
    assert_eq!(reply["result"]["isError"], false);
    pipes.finish().await;
}
