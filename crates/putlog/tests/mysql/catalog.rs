use serde_json::json;

use crate::{
    server::{Login, ask, connect, databases, reply, serve},
    support::{Database, config},
};

/// The tables that are served, and the names of what is left out.
fn overview(url: &str) -> (Vec<String>, Vec<String>) {
    let overview = connect(url).unwrap().overview();
    (
        overview.resources.into_iter().map(|it| it.table).collect(),
        overview.left_out.into_iter().map(|it| it.what).collect(),
    )
}

#[test]
fn awkward_names_are_usable() {
    let tools = databases(
        r#"CREATE TABLE "Order Lines" (id INT PRIMARY KEY, "group" INT, "zip code" TEXT, "a""b" INT, "c`d" INT, "e? :f" INT COMMENT 'Odd one') COMMENT 'What was sold';
           CREATE TABLE "order" (id INT PRIMARY KEY); CREATE TABLE "订单" (id INT PRIMARY KEY);
           INSERT INTO "Order Lines" VALUES (1, 2, 'x', 3, 4, 5); INSERT INTO "order" VALUES (6); INSERT INTO "订单" VALUES (7)"#,
    )
    .serve_everything();
    let record = json!([{"id": 1, "group": 2, "zip_code": "x", "a_b": 3, "c_d": 4, "e_f": 5}]);
    tools.check_rows("list_order_lines", json!({"sort": "group", "search": "x"}), record);
    tools.check_ids("list_orders", json!({}), &[6]);
    for (_, tools) in tools.each() {
        let unicode = tools.names().into_iter().find(|name| name.starts_with("list_ding")).unwrap();
        tools.check_ids(&unicode, json!({}), &[7]);
        let described = tools.call("describe_resources", json!({"resource": "order_lines"})).to_string();
        assert!(described.contains("What was sold") && described.contains("Odd one"), "{described}");
    }
}

#[test]
fn a_reader_gets_foreign_keys_and_json() {
    let databases = databases(
        r#"CREATE TABLE seats (x INT, y INT, name VARCHAR(9), code INT UNIQUE, PRIMARY KEY (x, y));
           CREATE TABLE tickets (id INT PRIMARY KEY, b INT, a INT, spare INT, facts JSON,
             FOREIGN KEY (a, b) REFERENCES seats (x, y), FOREIGN KEY (spare) REFERENCES seats (code));
           INSERT INTO seats VALUES (1, 2, 'Aisle', 7), (2, 1, 'Window', 8); INSERT INTO tickets VALUES (1, 2, 1, 8, '{"n": 1}')"#,
    );
    for database in databases.iter() {
        let login = Login::new(database, &["SELECT ON *"]);
        let record = &reply(&serve(&login.url()), "list_tickets")["records"][0];
        assert_eq!(record["a_b"], json!({"id": {"x": 1, "y": 2}, "label": "Aisle"}), "{record}");
        assert_eq!(record["spare"], json!({"id": {"x": 2, "y": 1}, "label": "Window"}));
        assert_eq!(record["facts"], json!({"n": 1}), "{:?}", database.engine);
    }
}

#[test]
fn only_the_named_database_is_served_whatever_its_name() {
    for database in databases("CREATE TABLE owners (id INT PRIMARY KEY)").iter() {
        let (name, other) = (&database.name, format!("{}.uat", database.name));
        database.run(&format!(
            r#"CREATE DATABASE "{other}"; CREATE TABLE "{other}".pets (id INT PRIMARY KEY, keeper INT, FOREIGN KEY (keeper) REFERENCES {name}.owners (id));
               CREATE TABLE "{other}".owners (id INT PRIMARY KEY); INSERT INTO owners VALUES (1); INSERT INTO "{other}".pets VALUES (1, 1)"#
        ));
        let found = (overview(&database.url).0, reply(&serve(&format!("{}.uat", database.url)), "list_pets"));
        database.run(&format!(r#"DROP DATABASE "{other}""#));
        assert_eq!(found.0, ["owners"]);
        assert_eq!(found.1["records"], json!([{"id": 1, "keeper": 1}]));
    }
}

#[test]
fn schemas_are_refused() {
    for (_, databases) in databases("").each() {
        let refusal = databases.try_build(config("").everything().schemas(["other"])).err().unwrap();
        assert!(refusal.to_string().contains("`schemas` is for PostgreSQL"), "{refusal}");
    }
}

#[test]
fn broken_views_are_left_out() {
    let databases = databases(
        "CREATE TABLE gone (id INT); CREATE TABLE kept (id INT PRIMARY KEY); INSERT INTO kept VALUES (1);
         CREATE VIEW broken AS SELECT id FROM gone; CREATE VIEW sound_ones AS SELECT id FROM kept;
         CREATE DEFINER = departed@localhost VIEW orphan AS SELECT id FROM kept; DROP TABLE gone",
    );
    for database in databases.iter() {
        let login = Login::new(database, &["SELECT ON *"]);
        assert_eq!(
            overview(&login.url()),
            (names(["kept", "sound_ones"]), names(["broken", "orphan"])),
            "{:?}",
            database.engine
        );
    }
    databases.serve_everything().check_ids("list_sound_ones", json!({}), &[1]);
}

#[test]
fn what_the_login_may_not_read_is_left_out() {
    let databases = databases(
        "CREATE TABLE people (id INT PRIMARY KEY, name TEXT, pay INT); CREATE TABLE logs (id INT); CREATE TABLE unseen (id INT);
         INSERT INTO people VALUES (1, 'Ann', 5)",
    );
    for database in databases.iter() {
        let login = Login::new(database, &["SELECT (id, name), UPDATE (pay) ON people", "INSERT ON logs"]);
        assert_eq!(overview(&login.url()), (names(["people"]), names(["logs", "people.pay"])), "{:?}", database.engine);
        assert_eq!(reply(&serve(&login.url()), "list_people")["records"], json!([{"id": 1, "name": "Ann"}]));
    }
}

#[test]
fn fifty_tables_and_views_are_read_in_a_few_queries() {
    let table = |at| format!("CREATE TABLE t{at}s (id INT PRIMARY KEY); CREATE VIEW v{at}s AS SELECT id FROM t{at}s;");
    for database in databases(&(0..25).map(table).collect::<String>()).iter() {
        let login = Login::new(database, &["SELECT ON *"]);
        limit_queries(database, 15);
        assert_eq!(overview(&login.url()).0.len(), 50);
    }
}

fn limit_queries(database: &Database, most: u32) {
    database.run(&format!("ALTER USER {}@localhost WITH MAX_QUERIES_PER_HOUR {most}", database.name));
    assert_eq!(
        ask(database, &format!("SELECT max_questions FROM mysql.user WHERE user = '{}'", database.name)),
        most.to_string()
    );
}

fn names<const N: usize>(names: [&str; N]) -> Vec<String> {
    names.map(str::to_owned).into()
}
