//! Random filters, and what they mean for a row in memory.

use std::cmp::Ordering;

use serde_json::{Map, Value, json};

use super::world::{Cell, FILTERED, Row, World, value};
use crate::dice::Dice;

const PATHS: &str =
    "id wood note weight height price paid due placed_at seen_at client client.name client.tier client.region
    client.region.name items items.wood items.weight client.orders.price client.orders.placed_at client.orders.items
    client.orders.items.weight client.orders.note";
const FRAGMENTS: [&str; 16] =
    ["zürich", "ZÜ", "OAK", "%", "0%", "_", "a_b", r"\", "it's", "as", "E", "10", "2", "h d", "100", "elm"];

/// One way to narrow a list: its arguments, and the rows that it keeps.
pub struct Filter {
    pub arguments: Map<String, Value>,
    /// The arguments that keep the other rows, where there are such.
    pub negation: Option<Map<String, Value>>,
    keeps: Keeps,
}

type Keeps = Box<dyn Fn(&World, &Row) -> bool>;

/// A value to compare with. On a timestamp, a bare date stands for its whole day.
#[derive(Clone)]
struct Operand {
    cell: Cell,
    is_day: bool,
    json: Value,
}

impl Operand {
    fn new(dice: &mut Dice, column: &str) -> Self {
        let (cell, is_day) = (value(dice, column), column.ends_with("_at") && dice.one_in(2));
        Self { json: cell.json(if is_day { "due" } else { column }), cell, is_day }
    }

    fn text(&self) -> String {
        self.json.as_str().map_or_else(|| self.json.to_string(), str::to_owned)
    }

    fn admits(&self, cell: &Cell, wanted: fn(Ordering) -> bool) -> bool {
        match (cell, &self.cell) {
            (Cell::Null, _) => false,
            (Cell::Moment(own), Cell::Moment(other)) if self.is_day => wanted(own.date().cmp(&other.date())),
            (own, other) => wanted(own.cmp(other)),
        }
    }
}

impl Filter {
    pub fn random(dice: &mut Dice) -> Self {
        let filter = match dice.number(0, 6) {
            0 => Self::search(dice),
            1..=2 => Self::flat(dice),
            _ => Self::condition(dice),
        };
        match filter {
            Self { arguments, negation: Some(negation), keeps } if dice.one_in(2) => Self {
                arguments: negation,
                negation: Some(arguments),
                keeps: Box::new(move |world, row| !keeps(world, row)),
            },
            other => other,
        }
    }

    /// Up to three filters together.
    pub fn combined(dice: &mut Dice) -> Self {
        let (mut arguments, mut parts) = (Map::new(), Vec::new());
        for filter in dice.several(0, 3, Self::random) {
            // Two ends of a range from different filters would make one range, so a column gets one flat filter.
            let stem = |name: &str| name.split('_').next().unwrap().to_owned();
            let is_taken =
                |name: &String| name != "where" && arguments.keys().any(|other: &String| stem(other) == stem(name));
            // Conditions on one collection would hold for one record.
            let collection = |condition: &Value| {
                ["client.orders", "items"]
                    .into_iter()
                    .find(|path| condition["column"].as_str().unwrap().starts_with(path))
            };
            let own = filter.arguments.get("where").and_then(|conditions| collection(&conditions[0]));
            let mut others = arguments.get("where").and_then(Value::as_array).into_iter().flatten();
            if filter.arguments.keys().any(is_taken) || others.any(|other| own.is_some() && collection(other) == own) {
                continue;
            }
            for (name, value) in filter.arguments {
                match arguments.get_mut(&name) {
                    Some(Value::Array(conditions)) => conditions.push(value[0].clone()),
                    _ => drop(arguments.insert(name, value)),
                }
            }
            parts.push(filter.keeps);
        }
        Self {
            arguments,
            negation: None,
            keeps: Box::new(move |world, row| parts.iter().all(|keeps| keeps(world, row))),
        }
    }

    pub fn rows<'a>(&self, world: &'a World) -> Vec<&'a Row> {
        world.orders().iter().filter(|row| (self.keeps)(world, row)).collect()
    }

    fn flat(dice: &mut Dice) -> Self {
        let column = dice.word(FILTERED);
        let operands = dice.several(0, 3, |dice| Operand::new(dice, column));
        let (one, other) = (Operand::new(dice, column), Operand::new(dice, column));
        type Test = Box<dyn Fn(&Cell) -> bool>;
        let (suffixes, test): (Vec<(&str, Value)>, Test) = match dice.number(0, 5) {
            0 => (vec![("", one.json.clone())], Box::new(move |cell| one.admits(cell, Ordering::is_eq))),
            1 => (vec![("_from", one.json.clone())], Box::new(move |cell| one.admits(cell, Ordering::is_ge))),
            2 => (vec![("_to", one.json.clone())], Box::new(move |cell| one.admits(cell, Ordering::is_le))),
            3 => (
                vec![("_from", one.json.clone()), ("_to", other.json.clone())],
                Box::new(move |cell| one.admits(cell, Ordering::is_ge) && other.admits(cell, Ordering::is_le)),
            ),
            4 => (
                vec![("_in", operands.iter().map(|it| it.json.clone()).collect())],
                Box::new(move |cell| operands.iter().any(|it| it.admits(cell, Ordering::is_eq))),
            ),
            _ => {
                let wanted = dice.one_in(2);
                (vec![("_null", json!(wanted))], Box::new(move |cell| (*cell == Cell::Null) == wanted))
            }
        };
        let named = |not: &str| {
            suffixes.iter().map(|(suffix, value)| (format!("{column}{not}{suffix}"), value.clone())).collect()
        };
        Self { arguments: named(""), negation: Some(named("_not")), keeps: Box::new(move |_, row| test(&row[column])) }
    }

    fn condition(dice: &mut Dice) -> Self {
        let path = dice.word(PATHS);
        let column = path.rsplit('.').next().unwrap();
        let op = dice.word(match column {
            // How mixed case and accents compare is up to each engine's collation.
            "note" => "contains starts_with null",
            "name" | "wood" => "equal in null greater_than at_least less_than at_most contains starts_with",
            "paid" => "equal in null",
            _ => "equal in null greater_than at_least less_than at_most",
        });
        let operands =
            dice.several(i64::from(op != "in"), if op == "in" { 3 } else { 1 }, |dice| Operand::new(dice, column));
        let fragment = dice.pick(&FRAGMENTS);
        let texts: Vec<String> = operands.iter().map(Operand::text).collect();
        let spelled = |op: &str| {
            let condition = match op {
                "null" | "not_null" => json!({"column": path, "op": op}),
                "in" | "not_in" => json!({"column": path, "op": op, "values": texts}),
                "contains" | "starts_with" => json!({"column": path, "op": op, "value": fragment}),
                _ => json!({"column": path, "op": op, "value": texts[0]}),
            };
            Map::from_iter([("where".to_owned(), json!([condition]))])
        };
        let (arguments, negation) =
            (spelled(op), ["equal", "in", "null"].contains(&op).then(|| spelled(&format!("not_{op}"))));
        let wanted = match op {
            "greater_than" => Ordering::is_gt,
            "at_least" => Ordering::is_ge,
            "less_than" => Ordering::is_lt,
            "at_most" => Ordering::is_le,
            _ => Ordering::is_eq,
        };
        let test = move |cell: &Cell| match op {
            "contains" | "starts_with" => holds_text(cell, fragment, op == "starts_with"),
            _ => operands.iter().any(|operand| operand.admits(cell, wanted)),
        };
        let keeps = move |world: &World, row: &Row| {
            let values = world.values(row, path);
            if op == "null" { values.iter().all(|cell| *cell == Cell::Null) } else { values.iter().any(&test) }
        };
        Self { arguments, negation, keeps: Box::new(keeps) }
    }

    fn search(dice: &mut Dice) -> Self {
        let terms = dice.several(1, 2, |dice| dice.pick(&FRAGMENTS));
        let quoted = |term: &&str| if term.contains(' ') { format!("\"{term}\"") } else { (*term).to_owned() };
        let text = terms.iter().map(quoted).collect::<Vec<_>>().join(" \t");
        let is_found = |world: &World, row: &Row, term: &str| {
            ["note", "wood", "client.name"].iter().any(|path| holds_text(&world.value(row, path), term, false))
                || term.parse().is_ok_and(|number| row["weight"] == Cell::Number(number))
        };
        let keeps = move |world: &World, row: &Row| terms.iter().all(|term| is_found(world, row, term));
        Self { arguments: Map::from_iter([("search".to_owned(), json!(text))]), negation: None, keeps: Box::new(keeps) }
    }
}

fn holds_text(cell: &Cell, wanted: &str, at_start: bool) -> bool {
    let Cell::Text(text) = cell else { return false };
    text.to_lowercase().find(&wanted.to_lowercase()).is_some_and(|at| at == 0 || !at_start)
}
