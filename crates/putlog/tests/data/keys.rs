//! Keys and the links between them: what they show, how they join, and when they can be trusted.

use serde_json::json;

use crate::support::{Databases, Engine, column, config};

#[test]
fn a_foreign_key_shows_no_column_that_its_target_withholds() {
    let databases = Databases::new(
        "CREATE TABLE members (id INTEGER PRIMARY KEY, passport VARCHAR(9) UNIQUE, name VARCHAR(9));
        CREATE TABLE loans (id INTEGER PRIMARY KEY, member_id VARCHAR(9), FOREIGN KEY (member_id) REFERENCES members (passport));
        INSERT INTO members VALUES (1, 'P-77', 'Bo'); INSERT INTO loans VALUES (1, 'P-77')",
    );
    let serve =
        |expose| databases.serve(&format!("resources.members.expose = ['name']\nresources.loans.expose = {expose}"));
    for tools in [serve("['member']"), serve("'all'")] {
        tools.check_rows("list_loans", json!({}), json!([{"id": 1, "member": {"id": 1, "label": "Bo"}}]));
        tools.check_error("list_loans", json!({"columns": ["member_id"]}), "invalid_argument", "member_id");
        tools.check_ids("list_loans", json!({"where": [{"column": "member", "op": "equal", "value": 1}]}), &[1]);
    }
    serve("['member_id']").check_rows("list_loans", json!({}), json!([{"id": 1, "member_id": "P-77"}]));
}

#[test]
fn a_many_to_many_takes_on_the_rules_of_the_way_to_its_junction() {
    let databases = Databases::new(
        "CREATE TABLE people (id INTEGER PRIMARY KEY); CREATE TABLE clubs (id INTEGER PRIMARY KEY, name VARCHAR(9));
        CREATE TABLE seats (person_id INTEGER, club_id INTEGER, PRIMARY KEY (person_id, club_id));
        INSERT INTO people VALUES (1), (2); INSERT INTO clubs VALUES (1, 'Chess'); INSERT INTO seats VALUES (1, 1), (2, 1)",
    );
    let serve = |rule: &str| {
        databases.serve(&format!("defaults.expose = 'all'\nresources.seats.tools = []\nresources.people.columns.seats.{rule}\n[resources.clubs]"))
    };
    let in_chess = json!({"where": [{"column": "clubs.name", "op": "equal", "value": "Chess"}]});
    serve("roles = ['admin']").check_rows("show_person", json!({"id": 1}), json!({"id": 1}));
    serve("roles = ['admin']").check_error("list_people", in_chess.clone(), "invalid_argument", "clubs");
    serve("visible_when = 'id = 2'").check_rows("show_person", json!({"id": 1}), json!({"id": 1}));
    serve("visible_when = 'id = 2'").check_ids("list_people", in_chess, &[2]);
}

#[test]
fn every_join_compares_in_the_collation_of_the_referenced_column() {
    for (engine, database) in Databases::new("").each() {
        let (loose, exact) = match engine {
            Engine::Sqlite => ("NOCASE", "BINARY"),
            Engine::Postgres => ("loose", "\"C\""),
            Engine::MariaDb | Engine::MySql => ("utf8mb4_general_ci", "utf8mb4_bin"),
        };
        if engine == Engine::Postgres {
            database.run("CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false)");
        }
        database.run(&format!(
            "CREATE TABLE firms (id VARCHAR(9) COLLATE {loose} PRIMARY KEY, name VARCHAR(9));
            CREATE TABLE ports (id VARCHAR(9) COLLATE {exact} PRIMARY KEY, name VARCHAR(9));
            CREATE TABLE trips (id INTEGER PRIMARY KEY, firm_id VARCHAR(9) COLLATE {exact}, port_id VARCHAR(9) COLLATE {loose}, km INTEGER);
            INSERT INTO firms VALUES ('ABC', 'Acme'); INSERT INTO ports VALUES ('OSL', 'Oslo');
            INSERT INTO trips VALUES (1, 'abc', 'osl', 1), (2, 'ABC', 'OSL', 2)"
        ));
        let tools = database.serve_everything();
        for (link, id, name, trips) in [("firm", "ABC", "Acme", &[1, 2][..]), ("port", "OSL", "Oslo", &[2])] {
            tools.check_ids(
                "list_trips",
                json!({"where": [{"column": format!("{link}.name"), "op": "equal", "value": name}]}),
                trips,
            );
            let count = |reply: serde_json::Value| reply["record"]["trips"]["count"].clone();
            tools.check_part(&format!("show_{link}"), json!({"id": id}), json!(trips.len()), count);
            let labels = column(&tools.call("list_trips", json!({})), link);
            assert_eq!(labels.iter().filter(|it| it["label"] == name).count(), trips.len(), "{engine:?}");
        }
    }
}

#[test]
fn a_name_makes_no_link_where_a_constraint_points_elsewhere() {
    for (engine, database) in Databases::new("CREATE TABLE buyers (id INTEGER PRIMARY KEY)").each() {
        let elsewhere = Databases::on(&[engine], "CREATE TABLE buyers (id INTEGER PRIMARY KEY)");
        let target = match engine {
            Engine::Sqlite => "former_buyers".to_owned(),
            Engine::Postgres => {
                database.run("CREATE SCHEMA crm; CREATE TABLE crm.buyers (id INTEGER PRIMARY KEY)");
                "crm.buyers".to_owned()
            }
            Engine::MariaDb | Engine::MySql => format!("{}.buyers", elsewhere.iter().next().unwrap().name),
        };
        database.run(&format!("CREATE TABLE deals (id INTEGER PRIMARY KEY, buyer_id INTEGER, FOREIGN KEY (buyer_id) REFERENCES {target} (id))"));
        let toml = "defaults.expose = 'all'\nresources.buyers.rows = 'id = 1'\nresources.deals.rows_via = 'buyer'";
        let refusal = database.try_build(config(toml)).err().unwrap().to_string();
        assert!(refusal.contains("has no belongs-to `buyer`"), "{engine:?}: {refusal}");
        database.run("DROP TABLE deals");
    }
}

#[test]
fn a_key_need_not_be_unique_among_a_tables_heirs() {
    let sql = "CREATE TABLE boats (id int PRIMARY KEY, name text); CREATE TABLE ferries (decks int) INHERITS (boats);
        INSERT INTO boats VALUES (1, 'skiff'); INSERT INTO ferries VALUES (1, 'car ferry', 3), (2, 'launch', 1)";
    for (_, database) in Databases::on(&[Engine::Postgres], sql).each() {
        let tools = database.serve_everything();
        let first = tools.call("list_boats", json!({"limit": 1}));
        tools.check_ids("list_boats", json!({"cursor": first["next_cursor"]}), &[1, 2]);
        tools.check_error("show_boat", json!({"id": 1}), "ambiguous", "boat");
    }
}

#[test]
fn an_association_is_grouped_and_compared_in_the_collation_of_its_target() {
    for (engine, exact, loose) in [
        (Engine::Sqlite, "", "COLLATE NOCASE"),
        (Engine::MariaDb, "COLLATE utf8mb4_bin", "COLLATE utf8mb4_general_ci"),
        (Engine::MySql, "COLLATE utf8mb4_bin", "COLLATE utf8mb4_general_ci"),
    ] {
        let sql = format!(
            "CREATE TABLE teams (id VARCHAR(9) {exact} PRIMARY KEY); INSERT INTO teams VALUES ('ab'), ('AB');
            CREATE TABLE players (id INTEGER PRIMARY KEY, team_id VARCHAR(9) {loose});
            INSERT INTO players VALUES (1, 'ab'), (2, 'AB'), (4, 'ab')"
        );
        for (_, database) in Databases::on(&[engine], &sql).each() {
            let tools = database.serve_everything();
            tools.check_ids(
                "list_players",
                json!({"where": [{"column": "team", "op": "equal", "value": "ab"}]}),
                &[1, 4],
            );
            let sums = |reply: serde_json::Value| {
                reply["groups"].as_array().unwrap().iter().map(|it| it["sum:id"].clone()).collect()
            };
            let by_team =
                json!({"resource": "players", "group_by": ["team"], "measures": ["sum:id"], "sort": "sum:id"});
            tools.check_part("aggregate_records", by_team, json!([2, 5]), sums);
        }
    }
}

#[test]
fn a_masked_zero_date_is_not_null() {
    let sql = "SET sql_mode = ''; CREATE TABLE jobs (id int PRIMARY KEY, due date, own int, INDEX (due));
        INSERT INTO jobs VALUES (1, '0000-00-00', 1), (2, '2020-01-01', 1), (3, NULL, 1), (4, '2020-01-02', 2)";
    for (_, database) in Databases::on(&[Engine::MariaDb, Engine::MySql], sql).each() {
        let tools = database.serve("[resources.jobs]\nexpose = 'all'\ncolumns.due.visible_when = 'own = 1'");
        tools.check_ids("list_jobs", json!({"sort": "due"}), &[1, 2, 3, 4]);
        tools.check_ids("list_jobs", json!({"where": [{"column": "due", "op": "null"}]}), &[3, 4]);
    }
}
