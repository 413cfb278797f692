//! The ways to reach PostgreSQL, and its encodings.

use putlog::{Call, Caller, SetupError};
use serde_json::{Value, json};

use crate::{
    call, child_note, postgres, rerun, serve,
    servers::{Bouncer, Cluster, ask, client, self_signed},
    support::{block_on, column, config, take_log},
    url,
};

const LINKS: &str = "CREATE VIEW links AS SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

/// Whether the connection is encrypted, or why there is none.
fn is_encrypted(url: &str) -> Result<Value, SetupError> {
    let registry = block_on(config("").everything().database(url).build())?;
    Ok(call(&registry, "list_links", json!({}))["records"][0]["ssl"].clone())
}

#[track_caller]
fn check_refused(url: &str, words: &str) -> String {
    let error = is_encrypted(url).unwrap_err();
    assert!(matches!(error, SetupError::Mistakes(_)) && error.to_string().contains(words), "{error}");
    error.to_string()
}

#[test]
fn each_tls_mode_checks_what_libpq_checks() {
    let Some(database) = postgres(LINKS) else { return };
    let (url, root) = (url(&database), std::env::var("PUTLOG_TEST_POSTGRES_ROOTCERT").unwrap());
    let folder = tempfile::tempdir().unwrap();
    self_signed(folder.path());
    let other = folder.path().join("crt").display().to_string();
    // The same server, under a name that its certificate lacks.
    let misnamed = "host=misnamed.invalid&hostaddr=127.0.0.1";

    assert_eq!(is_encrypted(&format!("{url}?sslmode=disable")).unwrap(), false);
    let encrypted = [
        String::new(),
        "sslmode=require&channel_binding=require".to_owned(),
        format!("sslmode=verify-ca&sslrootcert={root}&{misnamed}"),
        format!("sslmode=verify-full&sslrootcert={root}"),
    ];
    encrypted.iter().for_each(|query| assert_eq!(is_encrypted(&format!("{url}?{query}")).unwrap(), true, "{query}"));
    let refused = [
        "sslmode=verify-full".to_owned(),
        format!("sslmode=require&sslrootcert={other}"),
        format!("sslmode=verify-full&sslrootcert={other}"),
        format!("sslmode=verify-full&sslrootcert={root}&{misnamed}"),
    ];
    refused.iter().for_each(|query| drop(check_refused(&format!("{url}?{query}"), "certificate")));
    check_refused(&format!("{url}?sslmode=verify-full&sslrootcert={other}.gone"), "sslrootcert");
    check_refused(&format!("{url}?sslmode=strict"), "verify-full");
}

#[test]
fn a_password_may_hold_anything_and_is_never_repeated() {
    let Some(database) = postgres(LINKS) else { return };
    let url = url(&database);
    database.run(&format!(r"ALTER ROLE {} PASSWORD 'sw@rd/f:sh#''\ é?'", url.username()));
    let with = |password: &str| url.as_str().replace(url.password().unwrap(), password);
    assert_eq!(is_encrypted(&with(r"sw@rd/f:sh#'\ é%3F")).unwrap(), true);
    assert_eq!(is_encrypted(&with("sw%40rd%2Ff%3Ash%23%27%5C%20%C3%A9%3F")).unwrap(), true);
    take_log();
    for (password, words) in [("hunter@two", "authentication failed"), ("hunter?two", "%3F"), ("hunter?two=x", "%3F")] {
        let said = check_refused(&with(password), words) + &json!(take_log()).to_string();
        assert!(!said.contains("hunter") && !said.contains("two"), "{said}");
    }
}

#[test]
fn the_environment_fills_in_what_the_url_leaves_out() {
    if let Some(url) = child_note() {
        return assert_eq!(is_encrypted(&url).unwrap(), false);
    }
    let Some(database) = postgres(LINKS) else { return };
    let url = url(&database);
    let (login, password, port) = (url.username(), url.password().unwrap(), &*url.port().unwrap().to_string());
    let shared = [("PGSSLMODE", "disable"), ("PGPORT", port), ("PGUSER", login)];
    rerun("postgres://", &[&shared[..], &[("PGHOST", "127.0.0.1"), ("PGPASSWORD", password)]].concat());
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("# a:b\n*:1:*:*:wrong\n127.0.0.1:*:*:{login}:{password}\n")).unwrap();
    rerun("postgres://127.0.0.1", &[&shared[..], &[("PGPASSFILE", file.path().to_str().unwrap())]].concat());
}

#[test]
fn pgbouncer_works_and_no_setting_outlives_its_transaction() {
    let Some(database) = postgres(
        "CREATE TYPE state AS ENUM ('open', 'shut');
         CREATE TABLE things (id int PRIMARY KEY, account int, state state, seen timestamptz DEFAULT '2026-01-01 00:00Z');
         INSERT INTO things VALUES (1, 1, 'open'), (2, 2, 'open'), (3, 2, 'shut');
         ALTER TABLE things ENABLE ROW LEVEL SECURITY;
         CREATE POLICY own ON things USING (account::text = current_setting('app.account', true))",
    ) else {
        return;
    };
    database.run(&format!("ALTER ROLE {} SET TimeZone = 'Asia/Tokyo'", url(&database).username()));
    // By default PgBouncer refuses a connection that brings settings. It can also be told to drop them in silence.
    for setting in ["", "ignore_startup_parameters = options"] {
        let bouncer = Bouncer::start(&url(&database), setting);
        let neighbour = client(&bouncer.url).unwrap();
        let session =
            "SELECT concat_ws(' ', pg_backend_pid(), current_setting('statement_timeout'), current_setting('TimeZone'),
            current_setting('transaction_read_only'), nullif(current_setting('app.account', true), ''),
            (SELECT count(*) FROM pg_prepared_statements))";
        let before = ask(&neighbour, session);
        let toml = "[caller]\naccount = 'integer'\n[row_security]\n'app.account' = 'account'\n[resources.things]\nexpose = 'all'";
        let registry = serve(config(toml), &bouncer.url);
        let calls = (0..40).map(|n| {
            let (account, registry) = (n % 2 + 1, &registry);
            async move {
                let caller: Caller = serde_json::from_value(json!({ "account": account })).unwrap();
                let reply =
                    registry.call(Call::new("list_things", caller).argument("state", "open")).await.unwrap().value;
                let own = json!({ "id": account, "account": account, "state": "open", "seen": "2026-01-01T00:00:00Z" });
                assert_eq!(reply["records"], json!([own]));
            }
        });
        block_on(futures_util::StreamExt::for_each_concurrent(futures_util::stream::iter(calls), 4, |call| call));
        assert_eq!(ask(&neighbour, session), before);
    }
}

#[test]
fn old_encodings_dotted_names_and_sockets_work() {
    let Some(mut cluster) = Cluster::new("SQL_ASCII") else { return };
    let administrator = cluster.start();
    ask(&administrator, LINKS);
    check_refused(&format!("{}?sslmode=require", cluster.url()), "TLS");
    check_refused(&format!("{}_gone", cluster.url()), "does not exist");
    let (socket, port) = (cluster.folder.path().display().to_string(), cluster.port);
    assert_eq!(is_encrypted(&format!("postgres://postgres@{}:{port}", socket.replace('/', "%2F"))).unwrap(), false);

    for encoding in ["SQL_ASCII", "LATIN1"] {
        ask(&administrator, &format!("CREATE DATABASE \"org.{encoding}\" TEMPLATE template0 ENCODING '{encoding}'"));
        let url = format!("postgres://postgres@/org.{encoding}?host={socket}&port={port}");
        let owner = client(&url).unwrap();
        ask(&owner, "CREATE TABLE towns (id int PRIMARY KEY, name text)");
        ask(&owner, "INSERT INTO towns VALUES (1, 'Zürich'), (2, 'Gießen'), (3, repeat('é', 600))");
        ask(
            &owner,
            r"INSERT INTO towns SELECT n + 3, repeat(convert_from('\x4bf66c6e', getdatabaseencoding()), times) FROM (VALUES (1, 1), (2, 256)) v (n, times)",
        );
        let registry = serve(config("").everything(), &url);
        let names = |arguments| column(&call(&registry, "list_towns", arguments), "name");
        assert_eq!(names(json!({ "search": "ZÜRICH" })), ["Zürich"]);
        assert_eq!(names(json!({ "search": "GIEß" })), ["Gießen"]);
        let all = names(json!({}));
        assert_eq!(all[2], json!({ "first_text": "é".repeat(500), "length": 600 }));
        assert_eq!(all[3], if encoding == "LATIN1" { "Köln" } else { "K\u{fffd}ln" });
        assert_eq!(all[4]["length"], 1024);
        let foreign = call(&registry, "list_towns", json!({ "search": "订" }));
        assert!(foreign["total_count"] == 0 || foreign["error"]["code"] == "invalid_argument", "{foreign}");
    }
}

#[test]
fn the_systems_issuers_vouch_only_for_names_and_libpqs_files_and_variables_count() {
    if let Some(note) = child_note() {
        return match note.split_once(' ').unwrap() {
            (url, "works") => assert_eq!(is_encrypted(url).unwrap(), true),
            (url, words) => drop(check_refused(url, words)),
        };
    }
    let Some(database) = postgres(LINKS) else { return };
    let (url, root) = (url(&database), std::env::var("PUTLOG_TEST_POSTGRES_ROOTCERT").unwrap());
    let home = tempfile::tempdir().unwrap();
    let variables = [("SSL_CERT_FILE", root.as_str()), ("HOME", home.path().to_str().unwrap())];
    for query in ["sslmode=verify-ca", "sslmode=require&sslrootcert=system"] {
        rerun(&format!("{url}?{query} works"), &variables);
        rerun(&format!("{url}?{query}&host=misnamed.invalid&hostaddr=127.0.0.1 not valid for name"), &variables);
    }

    let usual = home.path().join(".postgresql/root.crt");
    std::fs::create_dir(usual.parent().unwrap()).unwrap();
    self_signed(home.path());
    for (certificate, outcome) in [(home.path().join("crt"), "certificate"), (root.clone().into(), "works")] {
        std::fs::copy(certificate, &usual).unwrap();
        rerun(&format!("{url}?sslmode=require {outcome}"), &variables);
    }
    rerun(&format!("{url}?sslmode=disable channel binding"), &[("PGCHANNELBINDING", "require")]);
}

#[test]
fn require_auth_refuses_other_ways_to_sign_in() {
    let Some(database) = postgres(LINKS) else { return };
    // The oldest servers would store it for MD5.
    let url = url(&database);
    let (login, password) = (url.username(), url.password().unwrap());
    database.run(&format!("SET password_encryption = 'scram-sha-256'; ALTER ROLE {login} PASSWORD '{password}'"));
    for mode in ["disable", "prefer", "require"] {
        let with = |methods: &str| format!("{url}?sslmode={mode}&require_auth={methods}");
        ["scram-sha-256", "md5,scram-sha-256", "!none,!password"]
            .iter()
            .for_each(|it| drop(is_encrypted(&with(it)).unwrap()));
        ["md5", "!scram-sha-256", "md5,!none"].iter().for_each(|it| drop(check_refused(&with(it), "require_auth")));
    }
    // This one has no TLS, and asks for no password.
    let mut cluster = Cluster::new("UTF8").unwrap();
    ask(&cluster.start(), LINKS);
    check_refused(&format!("{}?require_auth=scram-sha-256", cluster.url()), "require_auth");
    assert_eq!(is_encrypted(&format!("{}?require_auth=none", cluster.url())).unwrap(), false);
}

#[test]
fn the_urls_of_other_clients_work() {
    let Some(database) = postgres(&format!(r#"{LINKS}; CREATE SCHEMA "MyApp"; SET search_path = "MyApp"; {LINKS}"#))
    else {
        return;
    };
    let (url, root) = (url(&database), std::env::var("PUTLOG_TEST_POSTGRES_ROOTCERT").unwrap());
    let (login, password, port) = (url.username(), url.password().unwrap(), url.port().unwrap());
    let jdbc = format!("jdbc:postgresql://127.0.0.1:{port}/{login}?user={login}&password={password}&ssl=true");
    let urls = [
        url.as_str().replace("postgres:", "postgis:"),
        url.as_str().replace("postgres:", "postgresql+psycopg2:"),
        format!("{jdbc}&ApplicationName=a&sslrootcert={root}"),
        format!("{url}?ssl=true&fallback_application_name=a"),
        format!("{url}?keepalives_count=3&keepalives_interval=10&tcp_user_timeout=9000&sslsni=0"),
        format!("{url}?schema=MyApp&sslaccept=strict&sslcert={root}"),
    ];
    urls.iter().for_each(|url| assert_eq!(is_encrypted(url).unwrap(), true, "{url}"));
    check_refused(&format!("{url}?sslaccept=strict"), "certificate");
    check_refused(&jdbc, "certificate");
}
