use serde_json::{Value, json};

use super::{
    compare,
    filter::Filter,
    without_zones,
    world::{Row, World},
};
use crate::{
    dice::{Dice, rounds},
    support::{column, rewrites},
};

const SORTABLE: &str = "id client wood weight height price paid due placed_at seen_at";

/// The rows' ids, in the order that `sort` and `sort_direction` ask for.
fn sorted_ids(world: &World, mut rows: Vec<&Row>, arguments: &Value) -> Vec<Value> {
    let descending = arguments["sort_direction"] == "desc";
    let path = arguments["sort"].as_str().unwrap_or("id").replace("client", "client.name");
    let by =
        |path: &str, one: &Row, other: &Row| compare(&world.value(one, path), &world.value(other, path), descending);
    rows.sort_by(|one, other| by(&path, one, other).then(by("id", one, other)));
    rows.iter().map(|row| row["id"].json("id")).collect()
}

fn with(arguments: &Value, name: &str, value: impl Into<Value>) -> Value {
    let mut arguments = arguments.clone();
    arguments[name] = value.into();
    arguments
}

#[test]
fn each_value_reads_as_it_was_stored() {
    let world = World::new(&mut Dice::new(1), rewrites(0));
    let mut rows: Vec<&Row> = world.orders().iter().collect();
    rows.sort_by_key(|row| &row["id"]);
    let record = |row: &&Row| -> Value {
        let names = "id client note wood weight height price paid due placed_at seen_at".split(' ');
        names
            .map(|name| (name, if name == "client" { world.reference(row, name) } else { row[name].json(name) }))
            .collect()
    };
    let records = rows.iter().map(record).collect();
    world.tools.check_part("list_orders", json!({"limit": 100}), records, |reply| without_zones(&reply["records"]));
}

#[test]
fn a_filter_keeps_its_rows_and_its_negation_keeps_the_rest() {
    for seed in 0..rounds(3) {
        let dice = &mut Dice::new(100 + seed);
        let world = World::new(dice, rewrites(seed));
        for _ in 0..170 {
            let filter = Filter::random(dice);
            let kept = sorted_ids(&world, filter.rows(&world), &json!({}));
            let rest = (1..=50).map(Value::from).filter(|id| !kept.contains(id)).collect();
            for (arguments, ids) in [(filter.arguments, kept)].into_iter().chain(filter.negation.zip(Some(rest))) {
                world.tools.check_part(
                    "list_orders",
                    with(&arguments.into(), "limit", 100),
                    json!([ids.len(), ids]),
                    |reply| json!([reply["total_count"], column(&reply, "id")]),
                );
            }
        }
    }
}

#[test]
fn pages_and_cursors_give_each_row_once_and_in_order() {
    for seed in 0..rounds(3) {
        let dice = &mut Dice::new(200 + seed);
        let world = World::new(dice, rewrites(seed));
        for _ in 0..40 {
            let (filter, limit) = (Filter::combined(dice), dice.pick(&[3, 7, 10, 25]));
            let mut arguments = with(&filter.arguments.clone().into(), "limit", limit);
            arguments["sort"] = json!((!dice.one_in(8)).then(|| dice.word(SORTABLE)));
            arguments["sort_direction"] = json!(dice.pick(&[None, Some("asc"), Some("desc"), Some("desc")]));
            let ids = sorted_ids(&world, filter.rows(&world), &arguments);
            let pages: Vec<&[Value]> = ids.chunks(limit).collect();

            for (at, page) in pages.iter().copied().chain([&[][..]]).enumerate() {
                let expected = json!([page, at + 1, ids.len(), pages.len(), at + 1 < pages.len()]);
                world.tools.check_part("list_orders", with(&arguments, "page", at + 1), expected, |reply| {
                    let has_cursor = reply["next_cursor"].is_string();
                    json!([column(&reply, "id"), reply["page"], reply["total_count"], reply["total_pages"], has_cursor])
                });
            }
            for (engine, tools) in world.tools.each() {
                let mut cursor = tools.call("list_orders", arguments.clone())["next_cursor"].take();
                for page in pages.iter().skip(1) {
                    let mut reply = tools.call("list_orders", with(&arguments, "cursor", cursor));
                    assert_eq!(column(&reply, "id"), *page, "{engine:?}: {arguments}");
                    assert!(reply.get("page").or(reply.get("total_count")).is_none(), "{reply}");
                    cursor = reply["next_cursor"].take();
                }
                assert_eq!(cursor, Value::Null, "{engine:?}: {arguments}");
            }
        }
    }
}

#[test]
fn a_cursor_walk_skips_and_repeats_nothing_while_rows_are_added() {
    let dice = &mut Dice::new(300);
    let mut world = World::new(dice, rewrites(1));
    // New ids fall on both sides of the old ones, so that new rows land before and after the cursor among ties too.
    let mut fresh = dice.shuffled((-500..0).chain(100..400).collect()).into_iter();
    for (sort, direction) in SORTABLE.split(' ').flat_map(|sort| [(sort, "asc"), (sort, "desc")]) {
        world.reset_orders();
        let arguments = json!({"sort": sort, "sort_direction": direction, "limit": 9});
        let mut walks: Vec<_> = world.tools.each().map(|(engine, tools)| (engine, tools, Value::Null)).collect();
        let mut last = None;
        loop {
            let ids = sorted_ids(&world, world.orders().iter().collect(), &arguments);
            let ahead = &ids[ids.iter().position(|id| Some(id) == last.as_ref()).map_or(0, |at| at + 1)..];
            let page = &ahead[..ahead.len().min(9)];
            for (engine, tools, cursor) in &mut walks {
                let mut reply = tools.call("list_orders", with(&arguments, "cursor", cursor.take()));
                assert_eq!(column(&reply, "id"), page, "{engine:?}: {arguments}");
                *cursor = reply["next_cursor"].take();
                assert_eq!(cursor.is_string(), ahead.len() > 9, "{engine:?}: {arguments}");
            }
            if ahead.len() <= 9 {
                break;
            }
            last = page.last().cloned();
            world.insert(dice, "orders", fresh.by_ref().take(3));
        }
    }
}
