//! The operator's SQL and a view's: where it fails it tells nothing, and it never binds to another table's column.

use putlog::{Call, Caller, Code};
use serde_json::json;

use crate::support::{Databases, Engine, block_on, config};

/// Box 2 and its parcel are hidden, and `abs` of their weight overflows.
fn depot() -> Databases {
    Databases::new(
        "CREATE TABLE boxes (id INTEGER PRIMARY KEY, owner INTEGER, weight BIGINT);
        CREATE TABLE parcels (id INTEGER PRIMARY KEY, box_id INTEGER, owner INTEGER, weight BIGINT);
        CREATE TABLE keepers (box_id INTEGER, owner INTEGER);
        CREATE VIEW loads AS SELECT id, box_id, abs(weight) AS heft FROM parcels;
        CREATE VIEW heavy_parcels AS SELECT id, box_id, weight FROM parcels WHERE abs(weight) > 0;
        INSERT INTO boxes VALUES (1, 1, 5), (2, 2, -9223372036854775807 - 1);
        INSERT INTO parcels VALUES (1, 1, 1, 5), (2, 2, 1, -9223372036854775807 - 1);
        INSERT INTO keepers VALUES (1, 1), (2, 2)",
    )
}

const RULES: &str = "caller.id = 'integer'\ndefaults.expose = 'all'\nresources.parcels.rows_via = 'box'\n";

#[test]
fn sql_that_fails_on_a_hidden_row_does_not_tell_it_from_a_missing_one() {
    let toml = "resources.boxes = { rows = 'owner = {caller.id}', scope = 'abs(weight) > 0' }
        resources.parcels.columns.heft = { sql = 'abs(weight)', type = 'integer' }
        resources.loads = { key = 'id', rows_via = 'box' }";
    let tools = depot().serve(&format!("{RULES}{toml}")).caller(json!({"id": 1}));
    for id in [2, 3] {
        for tool in ["show_box", "show_parcel", "show_load"] {
            tools.check_error(tool, json!({"id": id}), "not_found", "");
        }
        for tool in ["list_parcels", "list_loads"] {
            let probe = json!([{"column": "id", "op": "equal", "value": id}, {"column": "heft", "op": "not_null"}]);
            tools.check_ids(tool, json!({"where": probe}), &[]);
        }
    }
    tools.check_ids("list_loads", json!({"sort": "heft"}), &[1]);
    tools.check_ids("list_boxes", json!({"where": [{"column": "loads.heft", "op": "at_least", "value": 1}]}), &[1]);
}

#[test]
fn a_view_whose_own_condition_fails_does_so_whatever_is_asked() {
    let toml =
        "resources.boxes.rows = 'owner = {caller.id}'\nresources.heavy_parcels = { key = 'id', rows_via = 'box' }";
    for (engine, tools) in depot().serve(&format!("{RULES}{toml}")).each() {
        let show =
            |id| block_on(tools.registry().call(Call::new("show_heavy_parcel", Caller::new(1)).argument("id", id)));
        assert_eq!(show(2).err().map(|error| error.code), show(3).err().map(|error| error.code), "{engine:?}");
    }
}

#[test]
fn after_a_rename_a_rule_fails_and_does_not_bind_to_another_table() {
    let rules = [
        ("owner = {caller.id}", "boxes"),
        ("EXISTS (SELECT 1 FROM keepers WHERE box_id = id AND owner = {caller.id})", "keepers"),
        // A name beside a derived table can't be told for sure, and stays bare.
        ("EXISTS (SELECT 1 FROM (SELECT 1 AS one) t WHERE owner = {caller.id})", "boxes"),
    ];
    for ((rule, table), (engine, database)) in
        rules.into_iter().flat_map(|it| depot().each().map(move |one| (it, one)).collect::<Vec<_>>())
    {
        let tools = database.serve(&format!("{RULES}resources.boxes.rows = '{rule}'")).caller(json!({"id": 1}));
        let own = json!({"columns": ["id"]});
        tools.check_ids("list_parcels", own.clone(), &[1]);
        database.run(&format!("ALTER TABLE {table} RENAME COLUMN owner TO holder"));
        let call = Call::new("list_parcels", Caller::new(1)).arguments(own.as_object().unwrap().clone());
        let outcome = block_on(tools.registry().call(call)).map(|output| output.text).map_err(|error| error.code);
        assert!(matches!(outcome, Err(Code::Internal | Code::Unavailable)), "{engine:?}: {rule}: {outcome:?}");
    }
}

#[test]
fn an_agents_conditions_do_not_choose_the_rows_that_a_failing_rule_runs_on() {
    for rule in ["rows = 'abs(weight) = 5'", "scope = 'abs(weight) = 5'\nresources.boxes.rows = 'all'"] {
        for (engine, tools) in depot().serve(&format!("{RULES}resources.boxes.{rule}")).each() {
            let outcome = |resource: &str, owner: u64| {
                let arguments = json!({"where": [{"column": "id", "op": "equal", "value": 2}, {"column": "owner", "op": "at_least", "value": owner}]});
                let call = Call::new(format!("list_{resource}"), Caller::new(1))
                    .arguments(arguments.as_object().unwrap().clone());
                block_on(tools.registry().call(call)).map(|output| output.text).map_err(|error| error.code)
            };
            assert_eq!(outcome("boxes", 1), outcome("boxes", 9), "{engine:?}: {rule}");
            assert_eq!(outcome("parcels", 1), outcome("parcels", 9), "{engine:?}: {rule}");
        }
    }
}

#[test]
fn a_virtual_column_is_not_worked_out_for_a_hidden_row() {
    for (_, database) in depot().each().filter(|(engine, _)| *engine == Engine::Sqlite) {
        database.run("ALTER TABLE boxes ADD heft BIGINT GENERATED ALWAYS AS (abs(weight)) VIRTUAL");
        let rule = "EXISTS (SELECT 1 FROM keepers k WHERE k.box_id = boxes.id AND k.owner = 1)";
        let tools = database.serve(&format!("{RULES}resources.boxes.rows = '{rule}'"));
        tools.check_ids("list_boxes", json!({"where": [{"column": "heft", "op": "not_null"}]}), &[1]);
    }
}

#[test]
fn comments_and_members_are_read_as_the_engine_reads_them() {
    let rule = |sql: &str| format!("{RULES}resources.boxes.rows = '{sql}'");
    let refusal = depot().try_build(config(&rule("id > 0 /* mine AND owner = 1"))).err().unwrap().to_string();
    assert!(refusal.contains("a `/*` is not closed"), "{refusal}");
    for (engine, database) in depot().each() {
        let sql = match engine {
            Engine::Sqlite => "owner = 1 --1",
            Engine::Postgres => "(boxes).owner = 1",
            _ => "owner--1 = 2",
        };
        database.serve(&rule(sql)).check_ids("list_boxes", json!({"columns": ["id"]}), &[1]);
    }
}

#[test]
fn a_rule_must_say_whose_a_name_is_where_a_rename_could_hand_it_to_another_table() {
    let depot = depot();
    let build = |rule: &str| depot.try_build(config(&format!("{RULES}resources.boxes.rows = 'id IN ({rule})'")));
    for from in ["(SELECT * FROM keepers) k", "keepers k, (SELECT 1 AS one) t"] {
        let refusal = build(&format!("SELECT box_id FROM {from} WHERE owner = 1")).err().unwrap().to_string();
        assert!(refusal.contains("`owner` could be a column of a table in the subquery"), "{refusal}");
        assert!(build(&format!("SELECT box_id FROM {from} WHERE k.owner = 1")).is_ok());
    }
    let with = |outputs| format!("WITH k AS (SELECT {outputs} FROM keepers) SELECT box_id FROM k WHERE owner = 1");
    assert!(build(&with("*")).is_err());
    assert!(build(&with("box_id, owner")).is_ok());
}

#[test]
fn a_filter_takes_on_the_rules_of_the_columns_that_it_reads_and_of_no_others() {
    let toml = "[resources.boxes]\nexpose = 'all'\nlist.filters = 'all'\ncolumns.owner.roles = ['admin']
        filters.joined.where = 'id IN (SELECT id FROM boxes JOIN keepers USING (owner))'
        filters.mine.where = 'boxes.owner = 1'\nfilters.kept.where = 'id IN (SELECT box_id FROM keepers WHERE owner = 1)'";
    let tools = depot().serve(toml);
    tools.check_error("list_boxes", json!({"mine": true}), "forbidden", "mine");
    tools.check_error("list_boxes", json!({"joined": true}), "forbidden", "joined");
    tools.check_ids("list_boxes", json!({"kept": true}), &[1]);
}

#[test]
fn a_default_option_may_not_tell_of_a_column_that_its_callers_may_not_read() {
    let depot = depot();
    let build = |column: &str, filter: &str| {
        depot.try_build(config(&format!(
            "[resources.boxes]\nexpose = 'all'\ncolumns.weight.{column}\n{filter}\nfilters.size.default = 'light'
            filters.size.options = [{{ name = 'light', where = 'weight < 9' }}, {{ name = 'any' }}]"
        )))
    };
    for column in ["roles = ['admin']", "visible_when = 'owner = 1'"] {
        let refusal = build(column, "list.filters = 'all'").err().unwrap().to_string();
        assert!(refusal.contains("the default option tells of `weight`"), "{refusal}");
        assert!(build(column, "").is_ok(), "nobody can choose another option");
    }
    assert!(build("roles = ['admin', 'hr']", "list.filters = 'all'\nfilters.size.roles = ['hr']").is_ok());
}

#[test]
fn a_column_in_double_quotes_is_a_mistake_where_that_is_a_string() {
    for (engine, database) in depot().each() {
        let built = database.try_build(config("[resources.boxes]\nexpose = 'all'\nrows = '\"owner\" <> 2'"));
        if Engine::MYSQL_FAMILY.contains(&engine) {
            assert!(built.err().unwrap().to_string().contains("Write `owner` for the column"));
        } else {
            built.unwrap().check_ids("list_boxes", json!({}), &[1]);
        }
    }
}
