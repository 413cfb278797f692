//! Sharing a few connections between callers, and between slow and quick calls.

use putlog::{Call, Caller, Registry};
use serde_json::json;
use tokio::task::JoinSet;

use crate::support::{Databases, Engine, block_on};

const TABLES: &str = "CREATE TABLE things (id INTEGER PRIMARY KEY); INSERT INTO things VALUES (1);
    CREATE TABLE others (id INTEGER PRIMARY KEY); INSERT INTO others VALUES (1)";

/// Keeps these calls in flight, each again as soon as it ends, until the set is dropped.
fn keep_in_flight(registry: &Registry, calls: impl IntoIterator<Item = Call>) -> JoinSet<()> {
    block_on(async {
        let mut tasks = JoinSet::new();
        for call in calls {
            let (registry, (started, has_started)) = (registry.clone(), tokio::sync::oneshot::channel());
            tasks.spawn(async move {
                let mut first = Box::pin(registry.call(call.clone()));
                assert!(futures_util::poll!(&mut first).is_pending());
                started.send(()).unwrap();
                first.await.ok();
                loop {
                    registry.call(call.clone()).await.ok();
                }
            });
            has_started.await.unwrap();
        }
        tasks
    })
}

#[test]
fn slow_calls_keep_no_quick_one_from_its_answer() {
    for (engine, database) in Databases::new(TABLES).each() {
        let endless = match engine {
            Engine::Sqlite => {
                "(WITH RECURSIVE r (n) AS (SELECT id UNION ALL SELECT n FROM r) SELECT max(n) FROM r) = 0"
            }
            Engine::Postgres => "pg_sleep(600 + id) IS NULL",
            Engine::MariaDb | Engine::MySql => "SLEEP(600 + id) = 0",
        };
        let tools = database.serve(&format!(
            "resources.things.expose = 'all'\nresources.naps = {{ table = 'things', expose = 'all', scope = '{endless}' }}"
        ));
        let list = |caller| Call::new("list_naps", Caller::new(caller));
        let show = |caller| Call::new("show_nap", Caller::new(caller)).argument("id", 1);
        // One caller's lists, one caller's lookups, and both from many callers.
        let loads = [vec![list(1); 64], vec![show(1); 64], (1..9).flat_map(|id| [list(id), show(id)]).collect()];
        for load in loads {
            let mut slow = keep_in_flight(tools.registry(), load);
            for _ in 0..5 {
                tools.check_rows("show_thing", json!({"id": 1}), json!({"id": 1}));
                tools.check_ids("list_things", json!({}), &[1]);
                tools.caller(json!({"id": 1})).check_rows("show_thing", json!({"id": 1}), json!({"id": 1}));
                tools.caller(json!({"id": 1})).check_ids("list_things", json!({}), &[1]);
            }
            let lists = (0..3).map(|_| tools.registry().call(Call::new("list_things", Caller::new(99))));
            for reply in block_on(futures_util::future::join_all(lists)) {
                assert_eq!(reply.unwrap().value["total_count"], 1);
            }
            block_on(slow.shutdown());
        }
    }
}

#[test]
fn a_locked_table_keeps_no_other_from_its_answer() {
    for (engine, database) in Databases::on(&Engine::ALL[1..], TABLES).each() {
        let tools = database.serve_everything();
        let [lock, unlock] = match engine {
            Engine::Postgres => ["BEGIN; LOCK others", "ROLLBACK"],
            _ => ["LOCK TABLES others WRITE", "UNLOCK TABLES"],
        };
        database.run(lock);
        let calls = (0..64).map(|caller| Call::new("show_other", Caller::new(caller)).argument("id", 1));
        let mut stuck = keep_in_flight(tools.registry(), calls);
        for _ in 0..15 {
            tools.check_rows("show_thing", json!({"id": 1}), json!({"id": 1}));
        }
        block_on(stuck.shutdown());
        database.run(unlock);
        tools.check_rows("show_other", json!({"id": 1}), json!({"id": 1}));
    }
}
