//! Reading while the application writes.

use std::{collections::HashSet, sync::mpsc::sync_channel, thread};

use serde_json::{Value, json};

use crate::support::{Databases, Tools, column};

const OLD: std::ops::Range<i64> = 1_000..1_100;
/// Fewer than a page holds, so that the walk ends.
const WRITES_PER_PAGE: usize = 4;

/// A row whose weight ties with many others', or is null.
fn row(id: i64) -> String {
    format!("({id}, nullif({}, 0))", id % 5)
}

/// The ids of a walk by cursor. As each page is asked for, another thread commits rows, one by one.
fn walk_beside_a_writer(database: &Databases, tools: &Tools, mut arguments: Value) -> Vec<i64> {
    // The channel holds nothing, so a page starts only when the writes of the last one are done.
    let (start_writes, pages) = sync_channel(0);
    thread::scope(|scope| {
        scope.spawn(move || {
            // On both sides of the old ids, so that some land behind the cursor and some ahead of it.
            let mut fresh = (1..).flat_map(|step| [OLD.start - step, OLD.end + step]);
            for () in pages {
                for id in fresh.by_ref().take(WRITES_PER_PAGE) {
                    database.run(&format!("INSERT INTO parcels VALUES {}", row(id)));
                }
            }
        });
        let (start_writes, mut walked) = (start_writes, Vec::new());
        while walked.len() < 500 {
            start_writes.send(()).unwrap();
            let mut reply = tools.call("list_parcels", arguments.clone());
            walked.extend(ids(&reply));
            arguments["cursor"] = reply["next_cursor"].take();
            if arguments["cursor"].is_null() {
                return walked;
            }
        }
        panic!("the walk does not end: {walked:?}")
    })
}

fn ids(reply: &Value) -> Vec<i64> {
    column(reply, "id").iter().map(|id| id.as_i64().unwrap()).collect()
}

#[test]
fn a_cursor_walk_misses_and_repeats_nothing_while_another_thread_inserts() {
    let databases = Databases::new("CREATE TABLE parcels (id INTEGER PRIMARY KEY, weight INTEGER)");
    let reset = format!("DELETE FROM parcels; INSERT INTO parcels VALUES {}", Vec::from_iter(OLD.map(row)).join(", "));
    for (engine, database) in databases.each() {
        let tools = database.serve("resources.parcels.expose = 'all'");
        for (sort, direction) in [("id", "asc"), ("id", "desc"), ("weight", "asc"), ("weight", "desc")] {
            database.run(&reset);
            let arguments = |limit: u32| json!({"sort": sort, "sort_direction": direction, "limit": limit});
            let before = ids(&tools.call("list_parcels", arguments(100)));
            let walked = walk_beside_a_writer(&database, &tools, arguments(10));

            let case = format!("{engine:?}: by {sort} {direction}: {walked:?}");
            let (old, new): (Vec<i64>, Vec<i64>) = walked.iter().partition(|id| OLD.contains(id));
            assert_eq!((old.len(), old), (OLD.count(), before), "{case}");
            assert_eq!(HashSet::<&i64>::from_iter(&new).len(), new.len(), "{case}");
            let written = tools.call("list_parcels", json!({}))["total_count"].as_u64().unwrap() as usize - OLD.count();
            assert!((1..written).contains(&new.len()), "rows must land on both sides of the cursor. {case}");
        }
    }
}
