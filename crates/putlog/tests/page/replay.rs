use std::sync::{
    Arc,
    atomic::{AtomicU32, Ordering},
};

use axum::{Router, extract::State, http::StatusCode, response::IntoResponse};
use putlog::{
    action::{Action, Actions},
    page::Pages,
};
use tokio::sync::Notify;

use crate::support::{Answer, send};

#[derive(Default)]
pub struct Writes {
    count: AtomicU32,
    started: Notify,
    may_end: Notify,
}

async fn write(State(writes): State<Arc<Writes>>, body: String) -> impl IntoResponse {
    let count = writes.count.fetch_add(1, Ordering::SeqCst) + 1;
    assert_ne!(body, "panic");
    if body == "slow" {
        writes.started.notify_one();
        writes.may_end.notified().await;
    }
    (StatusCode::CREATED, [("location", format!("/notes/{count}"))], count.to_string())
}

pub fn app(pages: Pages, writes: &Arc<Writes>) -> Router {
    let actions = Actions::new().post("/notes", write, Action::new("post", "A tool.")).put(
        "/notes",
        write,
        Action::new("put", "A tool."),
    );
    pages.actions(&actions).mount(actions.router()).unwrap().with_state(writes.clone())
}

#[tokio::test]
async fn only_the_very_same_request_is_a_replay() {
    let app = app(Pages::new(), &Arc::default());
    let (key, cookie) = (("idempotency-key", "k"), ("cookie", "a=1; b=2"));
    let first = send(&app, "POST /notes", &[key, cookie], "body").await;
    assert_eq!((first.status, &first.headers["location"]), (201, &"/notes/1".parse().unwrap()));
    assert_eq!(send(&app, "POST /notes", &[key, cookie], "body").await, first);
    assert_eq!(send(&app, "POST /notes", &[key, ("cookie", "a=1"), ("cookie", "b=2")], "body").await, first);

    let others = [
        ("POST /notes", &[("idempotency-key", "other"), cookie][..], "body"),
        ("POST /notes", &[key, ("cookie", "a=2")], "body"),
        ("POST /notes", &[key, cookie, ("authorization", "Bearer a")], "body"),
        ("POST /notes", &[key, cookie], "other"),
        ("POST /notes?a=1", &[key, cookie], "body"),
        ("PUT /notes", &[key, cookie], "body"),
        ("POST /notes", &[cookie], "body"),
        ("POST /notes", &[cookie], "body"),
    ];
    for (count, (line, headers, body)) in (2..).zip(others) {
        assert_eq!(send(&app, line, headers, body).await.text, count.to_string());
    }
}

#[tokio::test]
async fn only_the_runtimes_replay_may_differ_in_other_headers() {
    let app = app(Pages::new(), &Arc::default());
    let (key, tool) = (("idempotency-key", "1"), ("putlog-tool", "post"));
    let requests = [
        ("POST /notes", [key, ("x-api-key", "ada"), ("host", "a.test")], "1"),
        ("POST /notes", [key, ("x-api-key", "bram"), ("host", "a.test")], "2"),
        ("POST /notes", [key, ("x-api-key", "ada"), ("host", "b.test")], "3"),
        ("POST /notes", [key, tool, ("x-request-id", "a")], "4"),
        ("POST https://a.test/notes", [key, tool, ("x-request-id", "b")], "4"),
    ];
    for (line, headers, expected) in requests {
        assert_eq!(send(&app, line, &headers, "").await.text, expected, "{line} {headers:?}");
    }
}

/// The first client goes while its write runs. Its replay reaches `second` before the write ends.
async fn overlap(first: &Router, second: &Router, writes: &Writes) -> [Answer; 2] {
    let key = rand::random::<u128>().to_string();
    let headers = [("idempotency-key", key.as_str())];
    tokio::select! {
        answer = send(first, "POST /notes", &headers, "slow") => panic!("answered early: {answer:?}"),
        () = writes.started.notified() => {}
    }
    let release = async {
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
        writes.may_end.notify_waiters();
    };
    let (replayed, ()) = tokio::join!(send(second, "POST /notes", &headers, "slow"), release);
    [replayed, send(first, "POST /notes", &headers, "slow").await]
}

#[tokio::test]
async fn a_replay_waits_for_the_write_whose_client_has_gone() {
    let writes = Arc::default();
    let app = app(Pages::new(), &writes);
    let [during, after] = overlap(&app, &app, &writes).await;
    assert_eq!((during.text.as_str(), &during), ("1", &after));
}

#[tokio::test]
async fn a_write_that_panicked_is_not_run_again() {
    let writes = Arc::default();
    let app = app(Pages::new(), &writes);
    for _ in 0..2 {
        assert_eq!(send(&app, "POST /notes", &[("idempotency-key", "k")], "panic").await.status, 500);
    }
    assert_eq!(writes.count.load(Ordering::SeqCst), 1);
}

#[cfg(feature = "redis")]
#[tokio::test]
async fn two_processes_share_a_write_through_redis() {
    let Ok(url) = std::env::var("PUTLOG_TEST_REDIS") else {
        return std::io::Write::write_all(&mut std::io::stderr(), b"skipped Redis: PUTLOG_TEST_REDIS is not set\n")
            .unwrap();
    };
    let writes = Arc::default();
    let [first, second] = [(); 2].map(|()| app(Pages::new().redis(&url), &writes));
    let [during, after] = overlap(&first, &second, &writes).await;
    assert_eq!((during.text.as_str(), &during), ("1", &after));
}

#[cfg(feature = "redis")]
#[tokio::test]
async fn no_write_starts_while_redis_is_down() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("redis://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    let writes = Arc::default();
    let answer = send(&app(Pages::new().redis(&url), &writes), "POST /notes", &[("idempotency-key", "k")], "").await;
    assert_eq!((answer.status, writes.count.load(Ordering::SeqCst)), (503, 0));
}
