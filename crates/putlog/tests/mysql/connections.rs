use putlog::SetupError;
use serde_json::json;
use url::Url;

use crate::{
    server::{Login, ask, connect, databases, reply, serve},
    support::{Databases, Engine, relayed},
};

const NOTES: &str = "CREATE TABLE notes (id INT PRIMARY KEY); INSERT INTO notes VALUES (1)";

#[track_caller]
fn check_serves(url: &str) {
    assert_eq!(reply(&serve(url), "list_notes")["records"], json!([{"id": 1}]));
}

#[track_caller]
fn check_refused(url: &str, words: &str) {
    let Err(refusal @ SetupError::Mistakes(_)) = connect(url) else { panic!("{url} is no mistake") };
    assert!(refusal.to_string().contains(words) && !format!("{refusal:?}").contains("hunter"), "{refusal}");
}

#[test]
fn a_password_may_hold_signs_as_they_are_or_escaped() {
    for database in databases(NOTES).iter() {
        let login = Login::new(database, &["SELECT ON *"]);
        check_serves(&login.url());
        check_serves(
            &(login.url().replace(Login::PASSWORD, "p%40ss%3Aw%2Frd%231").replace("mysql:", "mariadb:")
                + "?charset=utf8&pool=5"),
        );
        check_refused(&login.url().replace(Login::PASSWORD, "hunter@2"), "Access denied");
        check_refused(&format!("{}_missing", database.url), "Unknown database");
    }
}

#[test]
fn a_mistake_in_the_url_is_named_and_the_password_is_not() {
    for (url, words) in [
        ("mysql://ann:hunter2@127.0.0.1", "names no database"),
        ("mysql://ann:hunter2/shop", "port"),
        ("mysql://ann:x?hunter=2@127.0.0.1/shop", "%3F"),
        ("mysql://ann:hunter2@127.0.0.1/shop?ssl-mod=REQUIRED", "ssl-mode"),
        ("mysql://ann:hunter2@127.0.0.1/shop?ssl-mode=on", "VERIFY_IDENTITY"),
        ("mysql://ann:hunter2@127.0.0.1/shop?ssl-ca=/no/such/file", "ssl-ca"),
    ] {
        check_refused(url, words);
    }
}

#[test]
fn a_server_that_is_down_is_unavailable() {
    let folder = tempfile::tempdir().unwrap();
    let url = format!("mysql://ann:hunter2@/shop?socket={}/socket", folder.path().display());
    assert!(matches!(connect(&url), Err(SetupError::Unavailable(cause)) if !cause.contains("hunter")));
}

#[test]
fn connects_by_a_unix_socket() {
    for database in databases(NOTES).iter() {
        let (login, name, socket) =
            (Login::new(database, &["SELECT ON *"]), &database.name, ask(database, "SELECT @@socket"));
        check_serves(&format!("mysql://{name}:{}@/{name}?socket={socket}", Login::PASSWORD));
        drop(login);
    }
}

// Oracle's server makes itself an authority and a certificate, which names no host.
#[test]
fn tls_is_used_when_offered_and_checked_when_asked() {
    for database in Databases::on(&[Engine::MySql], NOTES).iter() {
        let login = Login::new(database, &["SELECT ON *"]);
        let (url, folder) = (login.url(), ask(database, "SELECT @@datadir"));
        database.run(&format!("ALTER USER {}@localhost REQUIRE SSL", database.name));
        check_serves(&url);
        check_serves(&format!("{url}?ssl-mode=REQUIRED"));
        check_refused(&format!("{url}?ssl-mode=DISABLED"), "Access denied");
        check_refused(&format!("{url}?ssl-mode=VERIFY_CA"), "certificate");
        check_refused(&format!("{url}?ssl-mode=VERIFY_IDENTITY&ssl-ca={folder}ca.pem"), "not valid for name");

        database.run(&format!("ALTER USER {}@localhost REQUIRE X509", database.name));
        check_refused(&url, "Access denied");
        check_serves(&format!("{url}?ssl-cert={folder}client-cert.pem&ssl-key={folder}client-key.pem"));
    }
}

#[test]
fn tls_that_is_required_is_never_given_up() {
    let databases = Databases::on(&[Engine::MariaDb], NOTES);
    for database in databases.iter().filter(|database| ask(database, "SELECT @@have_ssl") != "YES") {
        check_refused(&format!("{}?ssl-mode=REQUIRED", database.url), "does not support TLS");
    }
}

#[test]
fn a_connection_cut_between_calls_is_replaced() {
    for database in databases(NOTES).iter() {
        let login = Login::new(database, &["SELECT ON *"]);
        let registry = serve(&login.url());
        for _ in 0..3 {
            assert_eq!(reply(&registry, "list_notes")["total_count"], 1);
            let newest = format!("SELECT max(id) FROM information_schema.processlist WHERE user = '{}'", database.name);
            database.run(&format!("KILL {}", ask(database, &newest)));
        }
        database.run(&format!("ALTER USER {}@localhost ACCOUNT LOCK", database.name));
        assert_eq!(reply(&registry, "list_notes")["error"]["code"], "unavailable");
        database.run(&format!("ALTER USER {}@localhost ACCOUNT UNLOCK", database.name));
        assert_eq!(reply(&registry, "list_notes")["total_count"], 1);
    }
}

#[test]
fn the_urls_of_other_clients_work() {
    for database in databases(NOTES).iter() {
        for scheme in ["mysql2:", "trilogy:", "mysql+pymysql:"] {
            check_serves(&database.url.replace("mysql:", scheme));
        }
        let url = Url::parse(&database.url).unwrap();
        let (port, name, password) = (url.port().unwrap(), &database.name, url.password().unwrap());
        check_serves(&format!(
            "jdbc:mysql://127.0.0.1:{port}/{name}?user=root&password={password}&useSSL=false&serverTimezone=UTC"
        ));
        check_serves(&format!("{url}?timeout=5000&cachePrepStmts=true&ssl=false"));
        check_refused(&format!("{url}?useSSL=false&requireSSL=true"), "turns TLS off");
        if database.engine == Engine::MySql {
            check_serves(&format!("{url}?useSSL=true"));
            check_serves(&format!("{url}?ssl=true&ssl-mode=REQUIRED"));
            check_refused(&format!("{url}?ssl=true"), "certificate");
            check_serves(&format!("{url}?sslaccept=accept_invalid_certs"));
            check_refused(&format!("{url}?sslaccept=strict"), "certificate");
            check_refused(&format!("{url}?useSSL=true&verifyServerCertificate=true"), "certificate");
        }
    }
}

#[test]
fn mariadbs_ed25519_login_works() {
    for database in Databases::on(&[Engine::MariaDb], NOTES).iter() {
        let (login, name) = (Login::new(database, &["SELECT ON *"]), &database.name);
        database.run("INSTALL SONAME 'auth_ed25519'");
        database
            .run(&format!("ALTER USER {name}@localhost IDENTIFIED VIA ed25519 USING PASSWORD('{}')", Login::PASSWORD));
        check_serves(&login.url());
        check_refused(&login.url().replace(Login::PASSWORD, "hunter2"), "Access denied");
    }
}

#[test]
fn the_version_in_a_proxys_greeting_is_not_believed() {
    // The greeting has its length, a number, the protocol's version, and then the server's, up to a NUL.
    let as_proxysql = |greeting: &mut Vec<u8>| {
        let end = 5 + greeting[5..].iter().position(|&byte| byte == 0).unwrap();
        greeting.splice(5..end, *b"8.0.11");
        greeting[0] = (greeting.len() - 4) as u8;
    };
    for database in databases(NOTES).iter() {
        check_serves(relayed(&database.url.parse().unwrap(), |_| {}, as_proxysql).as_str());
    }
}

#[test]
fn a_silent_server_is_unavailable() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("mysql://ann@{}/shop?connect_timeout=1", silent.local_addr().unwrap());
    assert!(matches!(connect(&url), Err(SetupError::Unavailable(cause)) if cause.contains("within 1s")));
}
