//! Accepting HTTP connections, and closing those that only take up room.

use std::{
    pin::pin,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::Router;
use hyper::{server::conn::http1, service::service_fn};
use hyper_util::{
    rt::TokioIo,
    server::graceful::{GracefulShutdown, Watcher},
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{Notify, OwnedSemaphorePermit, Semaphore, watch},
    time::{sleep, timeout},
};
use tower::ServiceExt;
use tower_http::timeout::RequestBodyDeadline;

/// The time for the headers of a connection's first request.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
const BODY_TIMEOUT: Duration = Duration::from_secs(20);
/// The time from one reply to the next request's headers. Proxies keep a connection for a minute, and must close first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(75);
/// How long a connection is idle before it may have to make room.
const GRACE: Duration = Duration::from_millis(250);
const HEADER_BYTES: usize = 64 * 1024;
const MOST_CONNECTIONS: u64 = 4096;
const WARNING_PAUSE: Duration = Duration::from_secs(60);

/// Serves until `stop`, and then until the requests in flight are answered.
pub async fn serve(listener: TcpListener, routes: Router, stop: impl Future<Output = ()>) {
    let (mut acceptor, open, mut stop) = (Acceptor::new(listener), GracefulShutdown::new(), pin!(stop));
    let is_stopping = watch::Sender::new(false);
    loop {
        let (stream, permit) = tokio::select! {
            accepted = acceptor.accept() => accepted,
            () = &mut stop => break,
        };
        let serving =
            serve_one(stream, routes.clone(), open.watcher(), acceptor.crowded.clone(), is_stopping.subscribe());
        tokio::spawn(async move {
            serving.await;
            drop(permit);
        });
    }
    drop(acceptor);
    is_stopping.send_replace(true);
    open.shutdown().await;
}

/// Accepts connections, up to a limit.
struct Acceptor {
    listener: TcpListener,
    permits: Arc<Semaphore>,
    /// Closes the connection that has been idle for longest.
    crowded: Arc<Notify>,
    warned: Option<Instant>,
}

impl Acceptor {
    fn new(listener: TcpListener) -> Self {
        // The other half is for the database.
        let permits = open_files().map_or(MOST_CONNECTIONS, |files| (files / 2).clamp(1, MOST_CONNECTIONS));
        Self { listener, permits: Arc::new(Semaphore::new(permits as usize)), crowded: Arc::default(), warned: None }
    }

    async fn accept(&mut self) -> (TcpStream, OwnedSemaphorePermit) {
        let stream = loop {
            match self.listener.accept().await {
                Ok((stream, _)) => break stream,
                Err(cause) => self.make_room(&cause.to_string()),
            }
            sleep(Duration::from_millis(10)).await;
        };
        if self.permits.available_permits() == 0 {
            self.make_room("the limit of open connections is reached");
        }
        (stream, self.permits.clone().acquire_owned().await.expect("the semaphore is never closed"))
    }

    fn make_room(&mut self, cause: &str) {
        self.crowded.notify_one();
        if self.warned.is_none_or(|at| at.elapsed() > WARNING_PAUSE) {
            self.warned = Some(Instant::now());
            tracing::warn!(cause, "closing idle connections to make room for new ones");
        }
    }
}

fn open_files() -> Option<u64> {
    #[cfg(unix)]
    return rustix::process::getrlimit(rustix::process::Resource::Nofile).current;
    #[cfg(not(unix))]
    None
}

async fn serve_one(
    stream: TcpStream,
    routes: Router,
    watcher: Watcher,
    crowded: Arc<Notify>,
    is_stopping: watch::Receiver<bool>,
) {
    stream.set_nodelay(true).ok();
    let (is_busy, activity) = watch::channel(false);
    let service = service_fn(|request| async {
        is_busy.send_replace(true);
        let response = RequestBodyDeadline::new(routes.clone(), BODY_TIMEOUT).oneshot(request).await;
        is_busy.send_replace(false);
        response
    });
    let connection = http1::Builder::new().max_buf_size(HEADER_BYTES).serve_connection(TokioIo::new(stream), service);
    tokio::select! {
        biased;
        _ = watcher.watch(connection) => {}
        () = until_unwanted(activity, &crowded, is_stopping) => {}
    }
}

/// Ends when a connection has been idle for too long, or must make room. Unlike hyper's own timeout, this also covers
/// a client that does not read its reply.
async fn until_unwanted(mut is_busy: watch::Receiver<bool>, crowded: &Notify, mut is_stopping: watch::Receiver<bool>) {
    let mut is_unused = true;
    loop {
        let patience = if is_unused { HEADER_TIMEOUT } else { IDLE_TIMEOUT };
        let displaced = async {
            sleep(GRACE).await;
            crowded.notified().await;
        };
        tokio::select! {
            biased;
            _ = is_busy.changed() => is_unused = false,
            _ = timeout(patience, displaced) => return,
            // hyper closes the other idle ones itself, once their last reply is out.
            _ = is_stopping.wait_for(|is_stopping| *is_stopping), if is_unused => return,
        }
        is_busy.wait_for(|is_busy| !is_busy).await.ok();
    }
}
