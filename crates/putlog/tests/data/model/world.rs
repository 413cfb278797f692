//! A random shop, both in memory and in the databases.

use std::collections::BTreeMap;

use jiff::{ToSpan, civil::DateTime};
use putlog::data::Rewrites;
use serde_json::{Value, json};

use crate::{
    dice::Dice,
    support::{Databases, Engine, Tools, config},
};

const SCHEMA: &str = "
    CREATE TABLE regions (id INTEGER PRIMARY KEY, name VARCHAR(20));
    CREATE TABLE clients (id INTEGER PRIMARY KEY, name VARCHAR(20), tier INTEGER, region_id INTEGER);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, client_id INTEGER, note TEXT, wood VARCHAR(20), weight INTEGER,
        height INTEGER, price DECIMAL(8, 2), paid BOOLEAN, due DATE, placed_at {timestamp}, seen_at {timestamp});
    CREATE TABLE items (id INTEGER PRIMARY KEY, order_id INTEGER, wood VARCHAR(20), weight INTEGER);
    CREATE INDEX by_weight ON orders (weight);
    CREATE INDEX by_wood ON orders (wood);
    CREATE INDEX by_placed_at ON orders (placed_at);
    CREATE INDEX by_order ON items (order_id);";

/// The columns of `orders` that have every flat filter.
pub const FILTERED: &str = "id client_id wood weight height price due placed_at seen_at";
const NOTES: [&str; 9] =
    ["Zürich", "ZÜRICH depot", "100% Oak", "1000 oaks", "a_b", "axb", r"back\slash", "it's Late", ""];

/// Cents for a price, and 0 or 1 for a boolean. Null is last, as in a sort.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cell {
    Number(i64),
    Text(String),
    Moment(DateTime),
    Null,
}

pub type Row = BTreeMap<&'static str, Cell>;

pub struct World {
    tables: BTreeMap<&'static str, Vec<Row>>,
    pub databases: Databases,
    pub tools: Tools,
}

/// A value for a column, from few enough that ties are common.
pub fn value(dice: &mut Dice, column: &str) -> Cell {
    // The days around a new year are where weeks, quarters and years disagree.
    let day = DateTime::constant(2026, 12, 29, 0, 0, 0, 0) + dice.number(0, 7).days();
    let times = [0, 500_000, 34_200_000_000, 34_200_250_000, 86_399_000_000, 86_399_999_000];
    match column {
        "id" | "order_id" | "items" | "orders" => Cell::Number(dice.number(1, 60)),
        "client_id" | "client" => Cell::Number(dice.number(1, 12)),
        "region_id" | "region" => Cell::Number(dice.number(1, 4)),
        "name" | "wood" => Cell::Text(dice.word("ash aspen birch cedar elm oak").to_owned()),
        "note" => Cell::Text(dice.pick(&NOTES).to_owned()),
        "price" => Cell::Number(dice.pick(&[-505, 0, 10, 20, 999, 1_990, 10_000, 25_001])),
        "paid" => Cell::Number(dice.number(0, 1)),
        "due" => Cell::Moment(day),
        "placed_at" | "seen_at" => Cell::Moment(day + dice.pick::<i64>(&times).microseconds()),
        _ => Cell::Number(dice.pick(&[-3, 0, 1, 2, 9, 10, 100])),
    }
}

/// A number with `places` of its digits after the point.
pub fn decimal(number: i64, places: u32) -> Value {
    let (sign, unit) = (if number < 0 { "-" } else { "" }, 10_i64.pow(places));
    json!(format!("{sign}{}.{:02$}", number.abs() / unit, number.abs() % unit, places as usize))
}

impl Cell {
    pub fn json(&self, column: &str) -> Value {
        match (self, column) {
            (Self::Null, _) => Value::Null,
            (Self::Number(cents), "price") => decimal(*cents, 2),
            (Self::Number(number), "paid") => json!(*number == 1),
            (Self::Number(number), _) => json!(number),
            (Self::Text(text), _) => json!(text),
            (Self::Moment(at), "due") => json!(at.date().to_string()),
            (Self::Moment(at), _) => json!(at.to_string()),
        }
    }

    fn sql(&self, column: &str, engine: Engine, dice: &mut Dice) -> String {
        match (self, self.json(column)) {
            (Self::Moment(at), _) if engine == Engine::Sqlite && column != "due" => {
                format!("'{}'", spelling(*at, dice))
            }
            (_, Value::String(text)) => format!("'{}'", text.replace('\'', "''")),
            (_, other) => other.to_string(),
        }
    }
}

/// One of the ways in which applications store a moment in SQLite.
fn spelling(at: DateTime, dice: &mut Dice) -> String {
    match dice.number(0, 7) {
        0 => at.to_string(),
        1 => format!("{at:.3}Z"),
        2 => format!("{at:.6}").replace('T', " "),
        3 => format!("{}+02:00", at + 2.hours()),
        4 => format!("{}-11:00", at - 11.hours()).replace('T', " "),
        5 if at == at.start_of_day() => at.date().to_string(),
        6 if at.second() == 0 && at.subsec_nanosecond() == 0 => at.strftime("%F %H:%M").to_string(),
        _ => at.to_string().replace('T', " "),
    }
}

impl World {
    pub fn new(dice: &mut Dice, rewrites: Rewrites) -> Self {
        let databases = Databases::new(SCHEMA);
        let operators = "['equal', 'not_equal', 'in', 'not_in', 'between', 'not_between', 'null', 'not_null']";
        let filters: String = FILTERED.split(' ').map(|column| format!("{column} = {operators}\n")).collect();
        let settings = config(&format!(
            "defaults.expose = 'all'
            resources.regions = {{}}
            resources.clients = {{}}
            resources.items = {{}}
            [resources.orders]
            tools = ['list', 'aggregate']
            [resources.orders.list]
            where = true
            search = ['note', 'wood', 'client', 'weight']
            [resources.orders.list.filter_columns]
            {filters}"
        ));
        let tools = databases.build(settings.rewrites(rewrites));
        let mut world = Self { tables: BTreeMap::new(), databases, tools };
        // Foreign keys reach past these ids, so that some lead nowhere.
        for (table, count) in [("regions", 3), ("clients", 10), ("orders", 50), ("items", 60)] {
            world.insert(dice, table, 1..=count);
        }
        world
    }

    pub fn insert(&mut self, dice: &mut Dice, table: &'static str, ids: impl IntoIterator<Item = i64>) {
        let columns = match table {
            "regions" => "name",
            "clients" => "name tier region_id",
            "orders" => "client_id note wood weight height price paid due placed_at seen_at",
            _ => "order_id wood weight",
        };
        let mut rows: Vec<Row> = Vec::new();
        for id in dice.shuffled(ids.into_iter().collect()) {
            let cells =
                columns.split(' ').map(|name| (name, if dice.one_in(5) { Cell::Null } else { value(dice, name) }));
            rows.push(cells.chain([("id", Cell::Number(id))]).collect());
        }
        // Its own dice, so that the data is the same whichever engines are at hand.
        let mut spellings = Dice::new(dice.number(0, 1_000) as u64);
        for database in self.databases.iter() {
            let mut values = |row: &Row| {
                let cells: Vec<_> =
                    row.iter().map(|(name, cell)| cell.sql(name, database.engine, &mut spellings)).collect();
                format!("({})", cells.join(", "))
            };
            let (names, values): (Vec<_>, Vec<_>) =
                (rows[0].keys().copied().collect(), rows.iter().map(&mut values).collect());
            database.run(&format!("INSERT INTO {table} ({}) VALUES {}", names.join(", "), values.join(", ")));
        }
        self.tables.entry(table).or_default().extend(rows);
    }

    /// Takes out the orders that were added since the start.
    pub fn reset_orders(&mut self) {
        self.databases.run("DELETE FROM orders WHERE id NOT BETWEEN 1 AND 50");
        self.tables.get_mut("orders").unwrap().truncate(50);
    }

    pub fn orders(&self) -> &[Row] {
        &self.tables["orders"]
    }

    /// The rows that an association leads to, or `None` when `name` is a column.
    pub fn related(&self, row: &Row, name: &str) -> Option<Vec<&Row>> {
        let (near, table, far) = match name {
            "client" => ("client_id", "clients", "id"),
            "region" => ("region_id", "regions", "id"),
            "items" => ("id", "items", "order_id"),
            "orders" => ("id", "orders", "client_id"),
            _ => return None,
        };
        Some(self.tables[table].iter().filter(|other| row[near] != Cell::Null && other[far] == row[near]).collect())
    }

    /// Every value at the end of a path. A path that ends at an association gives its key.
    pub fn values(&self, row: &Row, path: &str) -> Vec<Cell> {
        match path.split_once('.') {
            Some((link, rest)) => {
                self.related(row, link).unwrap().iter().flat_map(|far| self.values(far, rest)).collect()
            }
            None if path == "items" || path == "orders" => self.values(row, &format!("{path}.id")),
            None => vec![row.get(path).unwrap_or_else(|| &row[&*format!("{path}_id")]).clone()],
        }
    }

    /// The value at the end of a path of belongs-tos.
    pub fn value(&self, row: &Row, path: &str) -> Cell {
        self.values(row, path).pop().unwrap_or(Cell::Null)
    }

    /// What a path that ends at a belongs-to shows.
    pub fn reference(&self, row: &Row, path: &str) -> Value {
        let Cell::Number(id) = self.value(row, path) else { return Value::Null };
        let label = match self.values(row, &format!("{path}.name")).pop() {
            Some(Cell::Null) => json!(format!("{} {id}", if path.ends_with("region") { "Region" } else { "Client" })),
            Some(name) => name.json("name"),
            None => Value::Null,
        };
        json!({"id": id, "label": label})
    }
}
