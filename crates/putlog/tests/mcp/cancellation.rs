use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_call_stops_when_its_client_hangs_up() {
    let samples = Samples::default();
    let endpoint = Endpoint::embedding(samples.registry().await).await;
    for version in [LEGACY, MODERN] {
        let call = tokio::spawn(send(endpoint.call(version, "wait")));
        samples.until_waiting(1).await;
        call.abort();
        samples.until_waiting(0).await;
    }
}

#[tokio::test]
async fn a_notification_stops_the_senders_call_and_nobody_elses() {
    let samples = Samples::default();
    let endpoint = Endpoint::embedding(samples.registry().await).await;
    let session = || async {
        let hello = send(endpoint.request(LEGACY, "initialize", greeting(LEGACY))).await;
        hello.headers()["mcp-session-id"].clone()
    };
    let (mine, other) = (session().await, session().await);
    // All three requests have the id 1.
    let wait = |session, role| endpoint.call(LEGACY, "wait").header("mcp-session-id", session).header("x-role", role);
    let my_call = tokio::spawn(send(wait(&mine, "agent")));
    let other_client = tokio::spawn(caller(wait(&other, "agent")));
    let other_caller = tokio::spawn(caller(wait(&mine, "admin")));
    samples.until_waiting(3).await;

    let cancel =
        |session, id| endpoint.post(&cancellation(id)).header("mcp-session-id", session).header("x-role", "agent");
    assert_eq!(status(cancel(&other, 2)).await, 202);
    assert_eq!(status(cancel(&mine, 1)).await, 202);
    let ended = my_call.await.unwrap();
    assert_eq!(
        (ended.status().as_u16(), &ended.headers()["content-type"]),
        (200, &"text/event-stream".parse().unwrap())
    );
    assert_eq!(ended.text().await.unwrap(), "");
    samples.until_waiting(2).await;

    samples.release();
    assert_eq!(other_client.await.unwrap(), json!({"id": 1, "roles": ["agent"]}));
    assert_eq!(other_caller.await.unwrap(), json!({"id": 1, "roles": ["admin"]}));
}
