use std::sync::Arc;

use putlog::page::Pages;
use tokio::net::{TcpListener, TcpStream};

use crate::{replay::app, support::send};

/// A Redis server of the test's own.
struct RedisServer {
    port: u16,
    process: std::process::Child,
    folder: tempfile::TempDir,
}

impl RedisServer {
    async fn start() -> Self {
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (mut command, folder) = (std::process::Command::new("redis-server"), tempfile::tempdir().unwrap());
        command.args(["--bind", "127.0.0.1", "--save", "", "--logfile", "log", "--port", &port.to_string()]);
        let mut server = Self { port, process: command.current_dir(&folder).spawn().unwrap(), folder };
        while TcpStream::connect(("127.0.0.1", port)).await.is_err() {
            let log = std::fs::read_to_string(server.folder.path().join("log"));
            assert!(server.process.try_wait().unwrap().is_none(), "{log:?}");
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
        server
    }
}

impl Drop for RedisServer {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

#[tokio::test]
async fn writes_go_on_after_redis_fails_over() {
    if std::env::var("PUTLOG_TEST_REDIS").is_err() {
        return std::io::Write::write_all(
            &mut std::io::stderr(),
            b"skipped a failover: PUTLOG_TEST_REDIS is not set\n",
        )
        .unwrap();
    }
    let (old, new) = (RedisServer::start().await, RedisServer::start().await);
    // One address, which leads each new connection to the primary of the moment.
    let (listener, (primary, port)) =
        (TcpListener::bind("127.0.0.1:0").await.unwrap(), tokio::sync::watch::channel(old.port));
    let app = app(Pages::new().redis(&format!("redis://{}", listener.local_addr().unwrap())), &Arc::default());
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let address = ("127.0.0.1", *port.borrow());
            tokio::spawn(async move {
                tokio::io::copy_bidirectional(&mut client, &mut TcpStream::connect(address).await?).await
            });
        }
    });
    let write = async |key| send(&app, "POST /notes", &[("idempotency-key", key)], "").await.text;
    assert_eq!(write("a").await, "1");

    let mut administrator = redis::Client::open(("127.0.0.1", old.port)).unwrap();
    redis::cmd("REPLICAOF").arg("127.0.0.1").arg(new.port).exec(&mut administrator).unwrap();
    primary.send_replace(new.port);
    assert_eq!([write("b").await, write("b").await, write("c").await], ["2", "2", "3"]);
}
