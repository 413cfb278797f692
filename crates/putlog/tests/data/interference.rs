//! Whatever a caller may not see can change at will, and no reply of theirs changes by a byte.

use base64::{Engine as _, engine::general_purpose::URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{
    dice::{Dice, rounds},
    support::{Databases, Engine, Tools, config, rewrites},
};

const SCHEMA: &str = "
    CREATE TABLE doctors (id INTEGER PRIMARY KEY, clinic INTEGER, name VARCHAR(20), salary INTEGER, password_digest VARCHAR(20));
    CREATE TABLE patients (id INTEGER PRIMARY KEY, clinic INTEGER, archived BOOLEAN, doctor_id INTEGER, name VARCHAR(20),
        alias VARCHAR(20), phone VARCHAR(20), balance DECIMAL(8, 2), born_on DATE, referrer_id INTEGER, remark VARCHAR(20), profile {json},
        settings TEXT {loose}, ward_code VARCHAR(9));
    CREATE TABLE wards (code VARCHAR(9) {loose} PRIMARY KEY, clinic INTEGER, name VARCHAR(20));
    CREATE TABLE visits (id INTEGER PRIMARY KEY, patient_id INTEGER, private BOOLEAN, sealed BOOLEAN, name VARCHAR(20), minutes INTEGER,
        risk BIGINT, dose BIGINT);
    CREATE VIEW scores AS SELECT id, patient_id, private, abs(risk) AS score FROM visits;
    CREATE TABLE charts (id INTEGER PRIMARY KEY, clinic INTEGER, patient_id INTEGER UNIQUE, name VARCHAR(20));
    CREATE TABLE drugs (id INTEGER PRIMARY KEY, clinic INTEGER, name VARCHAR(20));
    CREATE TABLE prescriptions (patient_id INTEGER, drug_id INTEGER, PRIMARY KEY (patient_id, drug_id));
    CREATE TABLE notes (id INTEGER PRIMARY KEY, clinic INTEGER, about_type VARCHAR(20), about_id INTEGER, name VARCHAR(20));
    CREATE TABLE bills (id INTEGER PRIMARY KEY, patient_id INTEGER, name VARCHAR(20));
    CREATE TABLE claims (id INTEGER PRIMARY KEY, patient_id INTEGER, name VARCHAR(20));
    CREATE TABLE saved_lists (owner INTEGER, name VARCHAR(20), fields VARCHAR(40), ordering VARCHAR(40));
    CREATE INDEX by_phone ON patients (phone);
    CREATE INDEX by_name ON patients (name);
    CREATE INDEX by_patient ON visits (patient_id);";

const CONFIG: &str = r#"
    caller = { id = "integer", clinic = "integer" }
    defaults.expose = "all"

    [resources.doctors]
    tools = ["list", "show", "aggregate", "query"]
    rows = { doctor = "clinic = {caller.clinic}", admin = "TRUE" }
    columns.salary.roles = ["admin"]
    list.sort = ["-salary"]

    [resources.patients]
    tools = ["list", "show", "aggregate", "query"]
    scope = "NOT archived"
    rows = { doctor = "clinic = {caller.clinic}", admin = "TRUE" }
    label = ["name", "alias", "phone"]
    hide = ["remark"]
    show.lookup_columns = ["name", "phone", "alias"]
    saved_views.sql = "SELECT name, fields AS columns, ordering AS sort FROM saved_lists WHERE owner = {caller.id}"
    views.money = { columns = ["balance", "alias"], sort = ["alias", "-balance"] }
    filters.young.where = "born_on > '2001-01-02'"
    [resources.patients.columns]
    alias.roles = ["admin"]
    phone.visible_when = "doctor_id = {caller.id}"
    balance.visible_when = "doctor_id = {caller.id}"
    born_on.description = "The day of birth"
    ward = { belongs_to = "wards", foreign_key = "ward_code" }
    referrer = { belongs_to = "patients", visible_when = "doctor_id = {caller.id}" }
    visit_total = { sql = "doctor_id * 10", type = "integer" }
    notes = { has_many = "notes", foreign_type = "about_type" }
    visits.associated_limit = 2
    [resources.patients.list]
    where = true
    filters = "all"
    search = ["name", "settings", "ward", "alias", "phone", "balance", "doctor", "referrer", "visits", "drugs", "chart"]
    filter_columns = { phone = ["equal", "not_in", "null"], balance = ["between", "not_between"], alias = "equal" }

    [resources.visits]
    tools = ["list", "show", "aggregate", "query"]
    rows_via = "patient"
    rows = { doctor = "NOT private", admin = "TRUE" }
    scope = "abs(risk) >= 0"
    hide = ["risk", "dose"]
    columns.name.visible_when = "NOT sealed"
    columns.score = { sql = "abs(risk)", type = "integer" }
    columns.strength = { sql = "abs(dose)", type = "integer", visible_when = "NOT sealed" }
    filters.risky.where = "abs(risk) > 5"
    list.filters = "all"
    list.search = ["name", "patient"]

    [resources.scores]
    tools = ["list", "show", "aggregate", "query"]
    key = "id"
    rows_via = "patient"
    rows = "NOT private"
    [resources.wards]
    rows = "clinic = {caller.clinic}"
    [resources.charts]
    rows = "clinic = {caller.clinic}"
    [resources.drugs]
    rows = "clinic = {caller.clinic}"
    [resources.notes]
    tools = ["list", "show", "aggregate", "query"]
    rows = "clinic = {caller.clinic}"
    list.search = ["name", "about"]
    columns.about.polymorphic = { Patient = "patients", Doctor = "doctors", Claim = "claims" }
    [resources.bills]
    tools = ["list", "show", "aggregate", "query"]
    rows_via = "patient"
    columns.id.roles = ["admin"]
    [resources.claims]
    roles = ["admin"]
    rows = "all"
"#;

const WORDS: &str = "ada bo cy dee eve flo";
const TABLES: [&str; 11] = [
    "wards",
    "doctors",
    "patients",
    "visits",
    "charts",
    "drugs",
    "prescriptions",
    "notes",
    "bills",
    "claims",
    "saved_lists",
];
/// `abs` of this overflows on every engine.
const POISON: &str = "-9223372036854775807 - 1";
/// `#` is each id in turn. Most fail if a part of them runs on that row.
const QUERIES: [&str; 8] = [
    "select id from visits where id = # and score + strength >= 0",
    "select id from doctors where id = # and clinic * 9223372036854775807 > 0",
    "select id from doctors d where id = # and (select id from doctors where d.clinic = 2) > 0",
    "with d as (select id, clinic * 9223372036854775807 as x from doctors) select id from d where id = # and x > 0",
    "select p.id from patients p join doctors d on d.id = # and p.id = d.clinic * 9223372036854775807",
    "select id from patients p where exists (select 1 from doctors d where d.id = # and d.clinic * 9223372036854775807 > p.id) order by 1",
    "select p.*, label(p), doctor.name, (select count(*) from p.visits), profile ->> 'api_key' from patients p where id = #",
    "select settings, max(phone), count(distinct settings) from patients where settings like '%a%' or id = # group by 1 order by 1",
];
const LAST_ID: i64 = 18;

/// The caller is doctor 1 of clinic 1. In each table, every third id is hidden from them or missing.
fn is_seen(id: i64) -> bool {
    id % 3 != 0
}

/// Fills the tables. `seen` decides all that the caller may see, and `hidden` the rest.
fn fill(databases: &Databases, seen: &mut Dice, hidden: &mut Dice) {
    let word = |dice: &mut Dice| if dice.one_in(6) { "NULL".to_owned() } else { format!("'{}'", dice.word(WORDS)) };
    let link = |dice: &mut Dice| if dice.one_in(6) { "NULL".to_owned() } else { dice.number(1, LAST_ID).to_string() };
    let mut rows = Vec::new();
    for id in 1..=LAST_ID {
        // The dice for the row itself, and for values in it that are hidden in any case.
        let (own, secret) = (
            &mut Dice::new((if is_seen(id) { &mut *seen } else { &mut *hidden }).number(0, 1 << 40) as u64),
            &mut *hidden,
        );
        let clinic = if is_seen(id) { 1 } else { 2 };
        let mut made = vec![
            format!("doctors VALUES ({id}, {clinic}, {}, {}, {})", word(own), secret.number(1, 9), word(secret)),
            format!("charts VALUES ({id}, {clinic}, {}, {})", (id + 1) % LAST_ID, word(own)),
            format!("bills VALUES ({}, {}, {})", secret.number(1, 999) * 100 + id, (id - 1) % 6 + 1, word(own)),
            format!("wards VALUES ('W{id}', {clinic}, {})", word(own)),
            format!("drugs VALUES ({id}, {clinic}, {})", word(own)),
            format!(
                "notes VALUES ({id}, {clinic}, '{}', {}, {})",
                own.word("Patient Doctor Claim"),
                link(own),
                word(own)
            ),
            format!(
                "saved_lists VALUES ({clinic}, '{}{id}', 'name, alias, phone, remark', '{}')",
                own.word(WORDS),
                own.word("alias -phone remark")
            ),
        ];

        let place = if is_seen(id) { "1, FALSE" } else { own.pick(&["2, FALSE", "1, TRUE"]) };
        let (doctor, name, born_on) = (own.pick(&[1, 1, 1, 2, 3, 6]), word(own), own.number(1, 4));
        let (alias, remark) = (word(secret), word(secret));
        let (key, filler) =
            (secret.word(WORDS).repeat(secret.pick(&[1, 2, 300])), "x".repeat(own.pick(&[1, 450, 700])));
        let profile = if own.one_in(2) {
            json!({"api_key": key, "zz_long_bio": filler})
        } else {
            json!({"bio": filler, "password": key})
        };
        let settings = own.pick(&[json!({"token": key}), json!({"a": 1, "Token": key}), json!({"theme": "ada"})]);
        let ward = format!("{}{}", own.pick(&["w", "W"]), own.number(1, 6));
        let guarded = if doctor == 1 { &mut *own } else { &mut *secret };
        made.push(format!(
            "patients VALUES ({id}, {place}, {doctor}, {name}, {alias}, {}, {}, '2001-01-0{born_on}', {}, {remark}, '{profile}', \
             '{settings}', '{ward}')",
            word(guarded), link(guarded), link(guarded),
        ));

        let patient = own.number(0, 2) * 3 + own.number(1, 2);
        let (patient, private) =
            if is_seen(id) { (patient, false) } else { own.pick(&[(patient, true), (3, false), (6, false)]) };
        let (sealed, minutes) = (own.one_in(3), link(own));
        let risk = if is_seen(id) || secret.one_in(3) { link(own) } else { POISON.to_owned() };
        let dose = if is_seen(id) && !sealed { link(own) } else { secret.pick(&["1", POISON]).to_owned() };
        made.push(format!(
            "visits VALUES ({id}, {patient}, {private}, {sealed}, {}, {minutes}, {risk}, {dose})",
            word(if sealed { secret } else { own })
        ));

        rows.extend(made.into_iter().filter(|_| is_seen(id) || !secret.one_in(3)));
        rows.extend(secret.one_in(2).then(|| format!("claims VALUES ({id}, {}, {})", link(secret), word(secret))));
        for drug in 1..=6 {
            let dice = if is_seen(id) && is_seen(drug) { &mut *own } else { &mut *secret };
            rows.extend(dice.one_in(2).then(|| format!("prescriptions VALUES ({id}, {drug})")));
        }
    }
    let inserts = hidden.shuffled(rows).into_iter().map(|row| format!("INSERT INTO {row};"));
    databases.run(&format!(
        "BEGIN; {} COMMIT",
        TABLES.iter().map(|table| format!("DELETE FROM {table};")).chain(inserts).collect::<String>()
    ));
}

/// A resource's own fields, and the paths from it. Some are closed to the caller, so that errors are compared too.
fn fields(resource: &str) -> (&'static str, &'static str) {
    match resource {
        "doctors" => ("id name name salary password_digest patients", "patients.phone patients.balance patients.visits.name patients.referrer"),
        "patients" => (
            "id name phone phone balance balance born_on doctor referrer referrer referrer_id alias remark profile settings settings ward visits drugs chart notes bills claims visit_total",
            "doctor.name doctor.salary referrer.name referrer.phone referrer.doctor chart.name visits.name visits.minutes visits.score scores.score ward.name drugs.name notes.name
                claims.name bills.id doctor.patients.phone drugs.patients.id",
        ),
        "scores" => ("id id score score patient", "patient.name patient.settings"),
        "visits" => ("id id name minutes score strength patient", "patient.name patient.phone patient.balance patient.doctor patient.doctor.name patient.referrer patient.visits"),
        "notes" => ("id name about about_type about_id", "about about.name"),
        _ => ("id name patient patients", "patient.phone patient.name patients.phone patients.balance"),
    }
}

fn condition(dice: &mut Dice, paths: &str) -> Value {
    let column = dice.word(paths);
    let is_text =
        ["name", "phone", "alias", "remark", "profile", "settings", "digest"].iter().any(|end| column.ends_with(end));
    let value = match column {
        "born_on" => "2001-01-02".to_owned(),
        // Guesses that a loose collation takes for the stored text.
        _ if column.ends_with("settings") => {
            format!("{{\"{}\":\"{}\"}}", dice.word("token toKen tokén"), dice.word(WORDS))
        }
        _ if is_text => dice.word(WORDS).to_owned(),
        _ => dice.number(1, LAST_ID).to_string(),
    };
    match dice.word("equal not_equal in not_in greater_than at_most null not_null contains") {
        op @ ("null" | "not_null") => json!({"column": column, "op": op}),
        op => {
            json!({"column": column, "op": if op == "contains" && !is_text { "at_least" } else { op }, "value": value})
        }
    }
}

fn random_call(dice: &mut Dice) -> (String, Value) {
    let resource = dice
        .word("patients patients patients patients doctors visits visits scores scores wards notes charts drugs bills");
    let (own, far) = fields(resource);
    let paths = format!("{own} {far}");
    let mut arguments = json!({"limit": dice.pick(&[3, 100]), "sort_direction": dice.pick(&[None, Some("desc")])});
    match dice.number(0, 4) {
        0 => {
            arguments["search"] =
                json!(if dice.one_in(5) { dice.number(1, LAST_ID).to_string() } else { dice.word(WORDS).to_owned() })
        }
        1..=2 => arguments["where"] = json!(dice.several(1, 2, |dice| condition(dice, &paths))),
        _ => {}
    }
    match dice.number(0, 9) {
        0 => {
            let lookup =
                json!({ dice.word("name phone alias"): dice.word(WORDS), "text_offset": dice.pick(&[0, 0, 5, 600]) });
            ("show_patient".to_owned(), lookup)
        }
        1 => ("show_record".to_owned(), json!({"resource": resource, "id": dice.number(1, LAST_ID)})),
        2..=4 => {
            let measure = format!("{}:{}", dice.word("distinct distinct min max sum"), dice.word(&paths));
            arguments["resource"] = json!(resource);
            arguments["group_by"] = json!(dice.words(0, 1, &paths));
            arguments["measures"] =
                json!(["count"].into_iter().chain(dice.one_in(2).then_some(&*measure)).collect::<Vec<_>>());
            ("aggregate_records".to_owned(), arguments)
        }
        _ => {
            arguments["sort"] = json!(dice.one_in(2).then(|| dice.word(own)));
            arguments["columns"] = json!(dice.words(0, 2, own));
            if resource == "patients" && dice.one_in(2) {
                let (word, view) = (json!(dice.word(WORDS)), format!("{}{}", dice.word(WORDS), dice.number(1, 4)));
                let (name, value) = dice.pick(&[
                    ("phone", word.clone()),
                    ("phone_not_in", word.clone()),
                    ("alias", word),
                    ("phone_null", json!(true)),
                    ("balance_from", json!(9)),
                    ("balance_not_to", json!(9)),
                    ("young", json!(false)),
                    ("list_view", json!("money")),
                    ("list_view", json!(view)),
                ]);
                arguments[name] = value;
            }
            if resource == "visits" && dice.one_in(3) {
                arguments["risky"] = json!(dice.one_in(2));
            }
            (format!("list_{resource}"), arguments)
        }
    }
}

/// A cursor of a list that is sorted by one column, with a good checksum and values that no row need have.
fn forged_call(dice: &mut Dice) -> (String, Value) {
    let (resource, sort) =
        dice.pick(&[("patients", "settings"), ("patients", "phone"), ("scores", "score"), ("visits", "strength")]);
    let guess = match sort {
        "settings" => format!("t{{\"token\":\"{}", dice.word(WORDS)),
        "phone" => format!("t{}", dice.word(WORDS)),
        _ => format!("i{}", dice.number(1, LAST_ID)),
    };
    let body = json!([
        1,
        0,
        [dice.pick(&[&*guess, &guess, &guess, "", "b7b", "f1e0"]), format!("i{}", dice.number(1, LAST_ID))]
    ])
    .to_string();
    let check = Sha256::digest(format!("{resource}{sort}+id+{body}"));
    let cursor = URL_SAFE_NO_PAD.encode([&check[..6], body.as_bytes()].concat());
    (format!("list_{resource}"), json!({"sort": sort, "cursor": cursor, "columns": ["id"]}))
}

/// Every reply, after the call that got it. A list is followed by its cursor for one more page.
fn transcript(tools: &Tools, calls: &[(String, Value)]) -> Vec<String> {
    let mut lines = vec![tools.list().to_string()];
    for (tool, arguments) in calls {
        let reply = tools.call(tool, arguments.clone());
        lines.push(format!("{tool} {arguments} {reply}"));
        if let Some(cursor) = reply.get("next_cursor") {
            let mut arguments = arguments.clone();
            arguments["cursor"] = cursor.clone();
            lines.push(format!("{tool} {arguments} {}", tools.call(tool, arguments.clone())));
        }
    }
    lines
}

/// The schema, with a collation that takes different texts for equal.
fn load(engine: Engine, database: &Databases) {
    let (setup, loose) = match engine {
        Engine::Sqlite => ("", "COLLATE NOCASE"),
        Engine::Postgres => (
            "CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);",
            "COLLATE loose",
        ),
        Engine::MariaDb | Engine::MySql => ("", "COLLATE utf8mb4_unicode_ci"),
    };
    database.run(&(setup.to_owned() + &SCHEMA.replace("{loose}", loose)));
}

#[test]
fn no_reply_depends_on_what_the_caller_may_not_see() {
    for (engine, database) in Databases::new("").each() {
        load(engine, &database);
        for seed in 0..rounds(1) {
            let dice = &mut Dice::new(seed);
            let mut calls = dice.several(400, 400, random_call);
            calls.extend(dice.several(40, 40, forged_call));
            calls.push(("list_patients_views".to_owned(), json!({})));
            for name in TABLES {
                calls.extend(
                    [json!({"resource": name}), json!({"search": name})]
                        .map(|it| ("describe_resources".to_owned(), it)),
                );
                calls.push((format!("list_{name}"), json!({"limit": 100})));
            }
            // Each row in turn, by a condition that an index serves, and then something that fails on a hidden one.
            for id in 1..=LAST_ID {
                let probe = |column| json!({"where": [{"column": "id", "op": "equal", "value": id}, {"column": column, "op": "at_least", "value": 0}]});
                calls.extend(
                    [("list_scores", "score"), ("list_visits", "score"), ("list_visits", "strength")]
                        .map(|(tool, column)| (tool.to_owned(), probe(column))),
                );
                calls.push(("show_visit".to_owned(), json!({"id": id})));
                calls.extend(
                    QUERIES.map(|sql| ("query_records".to_owned(), json!({"sql": sql.replace('#', &id.to_string())}))),
                );
            }
            // The rewrites differ too, since none may change a reply.
            let [first, second, third] = [1, 2, 3].map(|variant| {
                fill(&database, &mut Dice::new(1_000 + seed), &mut Dice::new(2_000 + seed * 10 + variant));
                // Served afresh, since what is learned at the start must not tell either.
                let tools =
                    database.build(config(&format!("layout = 'compact'\n{CONFIG}")).rewrites(rewrites(seed + variant)));
                let doctor = json!({"id": 1, "clinic": 1, "roles": ["doctor"]});
                let mut lines = transcript(&tools.caller(doctor.clone()), &calls);
                lines.push(database.serve(CONFIG).caller(doctor).list().to_string());
                (
                    lines,
                    tools.caller(json!({"id": 1, "clinic": 1, "roles": ["admin"]})).call("list_patients", json!({})),
                )
            });

            let is_forged_page = |line: &&String| line.contains(r#""columns":["id"]} {"records""#);
            assert!(first.0.iter().filter(is_forged_page).count() >= 20, "the forged cursors must pass for real ones");
            assert_ne!(first.1, second.1, "the hidden data must differ");
            let answered = first.0.iter().filter(|line| !line.contains(r#"{"error""#)).count();
            assert!(answered * 2 > first.0.len(), "only {answered} of {} calls were answered", first.0.len());
            for (one, other) in first.0.iter().zip(&second.0).chain(first.0.iter().zip(&third.0)) {
                let at =
                    one.bytes().zip(other.bytes()).take_while(|(one, other)| one == other).count().saturating_sub(150);
                assert!(
                    one == other,
                    "{engine:?} leaks in {one:.300}\n{:.400}\n{:.400}",
                    &one[one.floor_char_boundary(at)..],
                    &other[other.floor_char_boundary(at)..]
                );
            }
        }
    }
}
