use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::{
    compare,
    filter::Filter,
    without_zones,
    world::{Cell, Row, World, decimal},
};
use crate::{
    dice::{Dice, rounds},
    support::rewrites,
};

const GROUPS: &str = "wood weight price paid due placed_at client client.tier client.region client.region.name
    due:week due:quarter placed_at:day placed_at:week seen_at:month seen_at:quarter seen_at:year";
const MEASURES: &str =
    "count sum:price sum:weight max:client.tier avg:price avg:height min:price max:price min:wood max:due
    min:placed_at max:seen_at distinct:wood distinct:seen_at distinct:client max:client.name";

/// What a group sorts by, and how it reads.
fn group(world: &World, row: &Row, name: &str) -> (Vec<Cell>, Value) {
    let (path, period) = name.split_once(':').unwrap_or((name, ""));
    match world.value(row, path) {
        Cell::Moment(at) if !period.is_empty() => {
            let text = match period {
                "day" => at.strftime("%F").to_string(),
                "week" => at.strftime("%G-W%V").to_string(),
                "month" => at.strftime("%Y-%m").to_string(),
                "quarter" => format!("{}-Q{}", at.year(), (at.month() + 2) / 3),
                _ => at.year().to_string(),
            };
            (vec![Cell::Text(text.clone())], json!(text))
        }
        id if path == "client" || path == "client.region" => {
            (vec![world.value(row, &format!("{path}.name")), id], world.reference(row, path))
        }
        cell => (vec![cell.clone()], cell.json(path)),
    }
}

/// What a measure sorts by, and how it reads.
fn measure(world: &World, rows: &[&Row], name: &str) -> (Vec<Cell>, Value) {
    let (function, path) = name.split_once(':').unwrap_or((name, "id"));
    let mut cells: Vec<Cell> =
        rows.iter().map(|row| world.value(row, path)).filter(|cell| *cell != Cell::Null).collect();
    cells.sort();
    let (count, sum) =
        (cells.len() as i64, cells.iter().map(|cell| if let Cell::Number(it) = cell { *it } else { 0 }).sum::<i64>());
    cells.dedup();
    let (cell, column) = match function {
        "count" => (Cell::Number(count), "id"),
        "distinct" => (Cell::Number(cells.len() as i64), "id"),
        _ if cells.is_empty() => (Cell::Null, path),
        "min" => (cells.remove(0), path),
        "max" => (cells.pop().unwrap(), path),
        "sum" => (Cell::Number(sum), path),
        _ => {
            let rounded = (sum * 20_000 + sum.signum() * count) / (2 * count);
            return (vec![Cell::Number(rounded)], decimal(rounded, if path == "price" { 6 } else { 4 }));
        }
    };
    (vec![cell.clone()], cell.json(column))
}

#[test]
fn groups_and_measures_are_those_of_the_filtered_rows() {
    for seed in 0..rounds(3) {
        let dice = &mut Dice::new(400 + seed);
        let world = World::new(dice, rewrites(seed));
        for _ in 0..80 {
            let filter = Filter::combined(dice);
            if filter.arguments.keys().any(|name| name != "where" && name != "search") {
                continue;
            }
            let (groups, measures) = (dice.words(0, 2, GROUPS), dice.words(1, 3, MEASURES));
            let names = [&groups[..], &measures].concat();
            let sort = dice.one_in(2).then(|| dice.number(0, names.len() as i64 - 1) as usize);
            let (descending, limit, page) = (dice.one_in(2), dice.pick(&[4, 100]), dice.pick(&[1, 1, 2]));

            // Without `group_by` there is one group, even of no rows.
            let mut grouped: BTreeMap<Vec<Vec<Cell>>, Vec<&Row>> =
                groups.is_empty().then(Default::default).into_iter().collect();
            for row in filter.rows(&world) {
                grouped.entry(groups.iter().map(|name| group(&world, row, name).0).collect()).or_default().push(row);
            }
            let members = |rows: &Vec<&Row>| -> Vec<(Vec<Cell>, Value)> {
                let own = groups.iter().map(|name| group(&world, rows[0], name));
                own.chain(measures.iter().map(|name| measure(&world, rows, name))).collect()
            };
            let mut results: Vec<_> = grouped.values().map(members).collect();
            // Ties go by the groups, ascending.
            results.sort_by(|one, other| {
                let order = sort.into_iter().chain(0..groups.len()).flat_map(|at| {
                    // A reference goes by its label where it leads the order, and by its id where it breaks a tie.
                    let leads = sort.is_none_or(|first| first == at);
                    let (descending, label) = (descending && leads, usize::from(!leads && one[at].0.len() == 2));
                    one[at]
                        .0
                        .iter()
                        .zip(&other[at].0)
                        .skip(label)
                        .map(move |(one, other)| compare(one, other, descending))
                });
                order.fold(std::cmp::Ordering::Equal, std::cmp::Ordering::then)
            });
            let shown = results.iter().skip((page - 1) * limit).take(limit);
            let shown: Vec<Map<_, _>> = shown
                .map(|result| {
                    names.iter().zip(result).map(|(name, (_, value))| ((*name).to_owned(), value.clone())).collect()
                })
                .collect();

            let mut arguments = json!({
                "resource": "orders", "group_by": groups, "measures": measures, "limit": limit, "page": page,
                "sort": sort.map(|at| names[at]), "sort_direction": if descending { "desc" } else { "asc" },
            });
            arguments.as_object_mut().unwrap().extend(filter.arguments);
            world.tools.check_part("aggregate_records", arguments, json!([results.len(), shown]), |reply| {
                json!([reply["total_count"], without_zones(reply.get("groups").unwrap_or(&reply))])
            });
        }
    }
}
