//! A private Postgres for the test process, and a fresh database for each test.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio_postgres::{Client, NoTls};

use super::{countersign, until};

/// Never dropped. It stops when the test process ends, because its standard input then closes.
static SHARED: LazyLock<Cluster> = LazyLock::new(|| Cluster::start(&["--set", "max_connections=1000"]));

pub struct Cluster {
    child: Child,
    url: String,
    bin: PathBuf,
}

impl Cluster {
    /// Takes flags of `private-postgres`. With the same `--data-dir`, a later cluster has the same data and URL.
    pub fn start(flags: &[&str]) -> Self {
        let mut command = countersign();
        command.args(["private-postgres", "--set", "fsync=off"]).args(flags);
        for name in ["COUNTERSIGN_POSTGRES_BIN", "COUNTERSIGN_POSTGRES_MIRROR"] {
            command.envs(std::env::var_os(name).map(|value| (name, value)));
        }
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        let mut line = || lines.next().expect("Postgres did not start").unwrap();
        let (url, bin) = (line(), line().into());
        Self { child, url, bin }
    }

    pub async fn database(&self) -> Database {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        self.database_named(format!("test_{}", COUNT.fetch_add(1, Ordering::Relaxed))).await
    }

    /// Another cluster's database, with its name and what it holds now.
    pub async fn copy_of(&self, original: &Database) -> Database {
        self.database_named(original.name.clone()).await.restore(&original.dump().await).await
    }

    /// The part of a URL's query that names this cluster.
    pub fn host(&self) -> &str {
        self.url.split_once('?').unwrap().1
    }

    pub async fn promote(&self) {
        connect(&self.url).await.unwrap().batch_execute("SELECT pg_promote()").await.unwrap();
    }

    async fn database_named(&self, name: String) -> Database {
        connect(&self.url).await.unwrap().batch_execute(&format!("CREATE DATABASE {name}")).await.unwrap();
        let url = self.url.replacen("/postgres?", &format!("/{name}?"), 1);
        Database { url, name, cluster_url: self.url.clone(), bin: self.bin.clone() }
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // `wait` closes standard input first, which is what stops it.
        self.child.wait().ok();
    }
}

pub struct Database {
    pub url: String,
    name: String,
    cluster_url: String,
    bin: PathBuf,
}

impl Database {
    /// An empty database on the shared cluster.
    pub async fn fresh() -> Self {
        SHARED.database().await
    }

    pub async fn connect(&self) -> Client {
        connect(&self.url).await.unwrap()
    }

    /// The answer of a query that selects one `bigint`.
    pub async fn number(&self, query: &str) -> i64 {
        self.connect().await.query_one(query, &[]).await.unwrap().get(0)
    }

    /// Runs `countersign admin …`, and returns what it printed.
    pub async fn admin(&self, arguments: &[&str]) -> String {
        let mut command = countersign();
        command.arg("admin").args(arguments).env("DATABASE_URL", &self.url);
        printed_by(command).await
    }

    pub async fn create_key(&self, tenant: &str, principal: &str, role: &str) -> String {
        self.admin(&["create-key", "--tenant", tenant, "--principal", principal, "--role", role]).await
    }

    fn client_program(&self, name: &str) -> std::process::Command {
        // The folder may hold only links to some of Postgres's programs.
        let server = self.bin.join("postgres").canonicalize().unwrap();
        let mut command = std::process::Command::new(server.with_file_name(name));
        command.args(["--dbname", &self.url]);
        command
    }

    /// Fills a `--data-dir` with a replica of this database's cluster, and starts it streaming.
    pub async fn replicate_into(&self, folder: &Path) -> Cluster {
        let (data, socket) = (folder.join("postgres"), self.url.split_once("?host=").unwrap().1);
        let mut copy = self.client_program("pg_basebackup");
        copy.args(["--write-recovery-conf", "--no-sync", "--checkpoint=fast", "--pgdata"]).arg(&data);
        printed_by(copy).await;
        // Under root, Postgres runs as another user.
        let (owner, mut give) =
            (std::fs::metadata(socket).unwrap().uid(), std::process::Command::new("chown"));
        give.args(["-R", &owner.to_string()]).arg(&data);
        printed_by(give).await;
        Cluster::start(&["--data-dir", folder.to_str().unwrap()])
    }

    /// Waits until the replica has all that has been committed so far.
    pub async fn is_copied_to(&self, replica: &Cluster) {
        let head = self.number("SELECT (pg_current_wal_lsn() - '0/0')::bigint").await;
        let replayed = "SELECT (pg_last_wal_replay_lsn() - '0/0')::bigint";
        until("the replica has caught up", async || {
            connect(&replica.url).await.unwrap().query_one(replayed, &[]).await.unwrap().get::<_, i64>(0)
                >= head
        })
        .await;
    }

    pub async fn dump(&self) -> String {
        let mut command = self.client_program("pg_dump");
        command.arg("--no-owner");
        printed_by(command).await
    }

    /// A new database, from what `dump` gave.
    pub async fn restored(dump: &str) -> Self {
        Self::fresh().await.restore(dump).await
    }

    async fn restore(self, dump: &str) -> Self {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, dump).unwrap();
        let mut command = self.client_program("psql");
        command.args(["--no-psqlrc", "--set", "ON_ERROR_STOP=1", "--file"]).arg(file.path());
        printed_by(command).await;
        self
    }

    /// From now on, each statement that inserts into the table takes this much longer.
    pub async fn slow_inserts(&self, table: &str, seconds: f64) {
        self.execute(&format!(
            "CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep({seconds}); RETURN NULL; END $$;
            CREATE TRIGGER dawdle AFTER INSERT ON {table} EXECUTE FUNCTION dawdle()"
        ))
        .await;
    }

    pub async fn execute(&self, statements: &str) {
        self.connect().await.batch_execute(statements).await.unwrap();
    }
}

impl Drop for Database {
    /// Each database takes megabytes, and there is one for every test.
    fn drop(&mut self) {
        let (url, statement) = (self.cluster_url.clone(), format!("DROP DATABASE {} (FORCE)", self.name));
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
            runtime.block_on(async { connect(&url).await?.batch_execute(&statement).await }).ok();
        });
    }
}

async fn connect(url: &str) -> Result<Client, tokio_postgres::Error> {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}

async fn printed_by(command: std::process::Command) -> String {
    let output = tokio::process::Command::from(command).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}
