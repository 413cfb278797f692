//! PostgreSQL on several hosts, of which some are standbys, asleep or silent.

use std::{net::TcpListener, time::Duration};

use putlog::SetupError;
use serde_json::json;

use crate::{
    call, left_out, postgres, serve,
    servers::{Cluster, ask},
    support::{block_on, config, relayed},
    url,
};

const THINGS: &str = "CREATE TABLE things (id int PRIMARY KEY); INSERT INTO things VALUES (1)";

#[test]
fn target_session_attrs_chooses_between_a_primary_and_its_standby() {
    let Some(mut primary) = Cluster::new("UTF8") else { return };
    ask(
        &primary.start(),
        "CREATE VIEW servers AS SELECT pg_is_in_recovery() AS is_standby, current_setting('transaction_read_only') AS read_only",
    );
    let mut standby = primary.standby();
    standby.start();
    let address = |servers: &[&Cluster], attrs: &str| {
        let hosts = Vec::from_iter(servers.iter().map(|server| format!("127.0.0.1:{}", server.port))).join(",");
        format!("postgres://postgres@{hosts}/postgres?target_session_attrs={attrs}")
    };
    let check = |servers: &[&Cluster], attrs: &str, is_standby: bool| {
        let reply = call(&serve(config("").everything(), address(servers, attrs)), "list_servers", json!({}));
        assert_eq!(reply["records"], json!([{"is_standby": is_standby, "read_only": "on"}]), "{attrs}");
    };
    ["read-write", "primary"].iter().for_each(|attrs| check(&[&standby, &primary], attrs, false));
    ["read-only", "standby", "prefer-standby"].iter().for_each(|attrs| check(&[&primary, &standby], attrs, true));
    ["any", "prefer-standby"].iter().for_each(|attrs| check(&[&primary], attrs, false));
    let none = block_on(config("").everything().database(address(&[&primary], "standby").as_str()).build());
    assert!(matches!(none, Err(SetupError::Unavailable(cause)) if cause.contains("target_session_attrs")));
}

#[test]
fn a_standby_leaves_out_unlogged_tables_and_serves_under_a_serializable_default() {
    let Some(mut primary) = Cluster::new("UTF8") else { return };
    ask(
        &primary.start(),
        &format!(
            "{THINGS}; CREATE UNLOGGED TABLE jobs (id int PRIMARY KEY); CREATE VIEW job_ids AS SELECT id FROM jobs;
             CREATE TABLE runs (id int) PARTITION BY LIST (id); CREATE UNLOGGED TABLE runs_1 PARTITION OF runs DEFAULT;
             ALTER ROLE postgres SET default_transaction_isolation = serializable"
        ),
    );
    let mut standby = primary.standby();
    standby.start();
    let url = standby.url() + "?target_session_attrs=standby";
    assert_eq!(call(&serve(config("").everything(), &url), "list_things", json!({}))["records"], json!([{"id": 1}]));
    let reasons = [("job_ids", "jobs"), ("jobs", "jobs"), ("runs", "runs_1")]
        .map(|(name, cause)| format!("{name}: {cause} is unlogged, so a standby can't read it"));
    assert_eq!(left_out(&url), reasons);
    assert_eq!(left_out(&primary.url()), [""; 0]);
}

#[test]
fn a_server_that_takes_seconds_to_wake_is_reached() {
    let Some(database) = postgres(THINGS) else { return };
    let sleepy = relayed(&url(&database), |_| {}, |_| std::thread::sleep(Duration::from_secs(4)));
    let registry = serve(config("").everything(), format!("{sleepy}?connect_timeout=60"));
    assert_eq!(call(&registry, "list_things", json!({}))["total_count"], 1);
}

#[test]
fn a_silent_host_is_passed_over() {
    let Some(database) = postgres(THINGS) else { return };
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let both = url(&database).as_str().replace('@', &format!("@{},", silent.local_addr().unwrap()));
    assert_eq!(call(&serve(config("").everything(), both), "list_things", json!({}))["total_count"], 1);
}
