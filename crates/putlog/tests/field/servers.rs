//! Servers that a test starts for itself, on loopback.

use std::{
    net::TcpListener,
    os::unix::{fs::MetadataExt, process::CommandExt},
    path::Path,
    process::{Child, Command, Stdio},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use tempfile::TempDir;
use tokio_postgres::{Client, NoTls, SimpleQueryMessage};
use url::Url;

use crate::{
    eventually,
    support::{block_on, relayed},
};

const NOBODY: u32 = 65534;

pub fn client(url: impl ToString) -> Result<Client, tokio_postgres::Error> {
    block_on(async {
        let (client, connection) = tokio_postgres::connect(&url.to_string(), NoTls).await?;
        tokio::spawn(connection);
        Ok(client)
    })
}

/// Runs statements, and gives the first value that they return.
pub fn ask(client: &Client, sql: &str) -> String {
    let messages = block_on(client.simple_query(sql)).unwrap();
    let rows = messages
        .iter()
        .filter_map(|message| if let SimpleQueryMessage::Row(row) = message { row.get(0) } else { None });
    rows.take(1).collect()
}

/// The same database, reached at another port.
fn at_port(url: &Url, port: u16) -> Url {
    let mut url = url.clone();
    url.set_port(Some(port)).unwrap();
    url
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A folder for a server. Servers refuse to run as root, so root gives it away.
fn folder() -> TempDir {
    let folder = tempfile::tempdir_in("/tmp").unwrap();
    if folder.path().metadata().unwrap().uid() == 0 {
        std::os::unix::fs::chown(&folder, Some(NOBODY), Some(NOBODY)).unwrap();
    }
    folder
}

/// A program that runs as the owner of `folder`, and in it. `bin/with-servers` puts the servers' programs on the path.
fn command(program: &str, folder: &Path) -> Command {
    let (mut command, owner) = (Command::new(program), folder.metadata().unwrap());
    command.uid(owner.uid()).gid(owner.gid()).current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// Writes a certificate for localhost to `crt`, and its key to `key`.
pub fn self_signed(folder: &Path) {
    let request =
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out crt -subj /CN=localhost";
    assert!(command("openssl", folder).args(request.split(' ')).status().expect("openssl is on the path").success());
}

/// A PostgreSQL server that may be killed. It trusts every login.
pub struct Cluster {
    pub folder: TempDir,
    pub port: u16,
    process: Option<Child>,
}

impl Cluster {
    /// A cluster that is not yet running, when the tests have PostgreSQL.
    pub fn new(encoding: &str) -> Option<Self> {
        crate::postgres("")?;
        let folder = folder();
        let options = ["-D", "data", "-U", "postgres", "-A", "trust", "--locale", "C", "--no-sync", "-E", encoding];
        assert!(command("initdb", folder.path()).args(options).status().expect("initdb is on the path").success());
        Some(Self { folder, port: free_port(), process: None })
    }

    /// A standby of this running cluster, itself not yet running.
    pub fn standby(&self) -> Self {
        let (folder, options) = (folder(), ["-D", "data", "-R", "--no-sync", "-c", "fast", "-d", &self.url()]);
        assert!(command("pg_basebackup", folder.path()).args(options).status().unwrap().success());
        Self { folder, port: free_port(), process: None }
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.port)
    }

    pub fn start(&mut self) -> Client {
        let (url, mut connected) = (self.url(), None);
        eventually("the cluster starts", || {
            // It refuses to start while processes of the one that was killed are left.
            if self.process.as_mut().is_none_or(|process| process.try_wait().unwrap().is_some()) {
                let mut postgres = command("postgres", self.folder.path());
                postgres.args(["-D", "data", "-F", "-h", "127.0.0.1", "-p", &self.port.to_string(), "-k"]);
                self.process = Some(postgres.arg(self.folder.path()).spawn().unwrap());
            }
            connected = client(&url).ok();
            connected.is_some()
        });
        connected.unwrap()
    }

    pub fn kill(&mut self) {
        let mut process = self.process.take().unwrap();
        process.kill().and_then(|()| process.wait()).unwrap();
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // Unlike a kill, this frees its shared memory.
        let stop = command("pg_ctl", self.folder.path()).args(["stop", "-D", "data", "-m", "immediate", "-W"]).status();
        if let Some(process) = &mut self.process {
            if !stop.is_ok_and(|status| status.success()) {
                process.kill().ok();
            }
            process.wait().ok();
        }
    }
}

/// PgBouncer in transaction mode, with one session on the server for all of its clients.
pub struct Bouncer {
    pub url: Url,
    process: Child,
    _folder: TempDir,
}

impl Bouncer {
    pub fn start(database: &Url, more_settings: &str) -> Self {
        let (folder, port) = (folder(), free_port());
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\n\
             unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n\
             default_pool_size = 1\nclient_tls_sslmode = allow\nclient_tls_key_file = key\nclient_tls_cert_file = crt\n\
             {more_settings}\n",
            database.port().unwrap()
        );
        let users = format!("\"{}\" \"{}\"\n", database.username(), database.password().unwrap());
        self_signed(folder.path());
        std::fs::write(folder.path().join("pgbouncer.ini"), settings).unwrap();
        std::fs::write(folder.path().join("users"), users).unwrap();
        let process =
            command("pgbouncer", folder.path()).arg("pgbouncer.ini").spawn().expect("pgbouncer is on the path");
        let bouncer = Self { url: at_port(database, port), process, _folder: folder };
        eventually("PgBouncer starts", || client(&bouncer.url).is_ok());
        bouncer
    }
}

impl Drop for Bouncer {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

/// The same database through a relay, and the count of the bytes that clients have sent to it.
pub fn metered(database: &Url) -> (Url, Arc<AtomicUsize>) {
    let sent = Arc::<AtomicUsize>::default();
    let count = sent.clone();
    (relayed(database, move |bytes| _ = count.fetch_add(bytes.len(), Ordering::SeqCst), |_| {}), sent)
}
