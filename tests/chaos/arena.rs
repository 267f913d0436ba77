//! Workers behind proxies, on a Postgres of their own that can crash or fail over.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rand::seq::IndexedRandom;
use reqwest::{Method, RequestBuilder};
use tempfile::TempDir;
use tokio::sync::RwLock;
use tokio::task::block_in_place;

use super::checker::{HELD_ABOVE, Log};
use super::proxy::Proxy;
use crate::support::*;

pub const LEASE: Duration = Duration::from_secs(1);

pub struct Arena {
    pub world: World,
    pub log: Log,
    /// Where each worker serves now.
    pub urls: Arc<Mutex<Vec<String>>>,
    /// Where writes go.
    pub service: String,
    /// How many failovers there have been. It is held for writing while history is being lost, since
    /// nothing can protect a request of which the database keeps no trace.
    pub failovers: RwLock<u32>,
    /// Held for writing while Postgres is down, since no worker can start then.
    cluster: RwLock<Option<Cluster>>,
    folder: TempDir,
}

pub struct Worker {
    pub server: Server,
    pub proxy: Proxy,
    index: usize,
}

fn start_cluster(folder: &TempDir) -> Cluster {
    Cluster::start(&["--data-dir", folder.path().to_str().unwrap()])
}

/// It waits out a freeze, after which a write may still arrive.
pub fn reconcile(read: &str) -> Value {
    json!({
        "action": read, "arguments": {"order": "/arguments/order"}, "after_seconds": 4 * LEASE.as_secs(),
        "applied_when": "output.arrived", "absent_when": "true"
    })
}

impl Arena {
    pub async fn start() -> Self {
        let (folder, log) = (tempfile::tempdir_in("/tmp").unwrap(), Log::default());
        let cluster = start_cluster(&folder);
        let (service, database) = (log.serve().await, cluster.database().await);
        let action = |name: &str, method: &str, mut fields: Value| {
            (fields["description"], fields["timeout_seconds"]) = ("Pay.".into(), 1.into());
            fields["input_schema"] = json!({"properties": {"order": {"type": "integer"}, "cents": {"type": "integer", "default": 1}}});
            fields["http"] = json!({"method": method, "url": format!("{service}/{name}/{{order}}")});
            (name.to_owned(), fields)
        };
        let undo = json!({"action": "void", "arguments": {"order": "/arguments/order"}});
        let write = |idempotency: &str| json!({"effect": "write", "idempotency": idempotency, "reconcile": reconcile("find"), "compensation": undo});
        let mut world = World::working(|setup| {
            setup.manifest["actions"] = Value::from_iter([
                action("keyed", "POST", write("keyed")),
                action("unkeyed", "POST", write("none")),
                action("void", "POST", json!({"effect": "write", "reconcile": reconcile("find_void")})),
                action("find", "GET", json!({"effect": "read"})),
                action("find_void", "GET", json!({"effect": "read"})),
            ]);
            let small =
                format!("binding == 'work' || !has(arguments.cents) || arguments.cents <= {HELD_ABOVE}");
            setup.policy = json!({"rules": [{"when": small, "decision": "allow", "even_if_tainted": true}]});
            setup.flags(&["--lease-seconds", &LEASE.as_secs().to_string()]);
            setup.database = Some(database);
        })
        .await;
        world.server.kill().await;
        world.model.respond_with(super::play::follow_orders);
        let (urls, failovers, cluster) = (Arc::default(), RwLock::default(), RwLock::new(Some(cluster)));
        Self { world, log, service, urls, failovers, cluster, folder }
    }

    /// Stands in for a build without fencing: a commit no longer checks who holds the lease.
    pub async fn remove_fence(&self) {
        let database = self.world.database.connect().await;
        let definition = database.query_one("SELECT pg_get_functiondef('settle_jobs'::regproc)", &[]).await;
        let functions: String = definition.unwrap().get(0);
        let unfenced = functions.replace("RAISE SQLSTATE 'CS002';", "NULL;");
        assert_ne!(functions, unfenced);
        database.batch_execute(&unfenced).await.unwrap();
    }

    pub async fn add_worker(&self) -> Worker {
        let proxy = Proxy::start(&self.world.database.url).await;
        let server = self.serve(&proxy).await;
        let mut urls = self.urls.lock().unwrap();
        urls.push(server.url.clone());
        Worker { server, proxy, index: urls.len() - 1 }
    }

    pub async fn replace(&self, worker: &mut Worker) {
        worker.server.kill().await;
        worker.server = self.serve(&worker.proxy).await;
        self.urls.lock().unwrap()[worker.index] = worker.server.url.clone();
    }

    /// For telling a dead worker from a stuck queue.
    pub async fn describe(&self, worker: &Worker) -> String {
        let api = Api::new(&worker.server.url, &self.world.admin_key);
        let ready = api.request(Method::GET, "/readyz").timeout(3 * LEASE).send().await;
        let overdue =
            "SELECT count(*) FROM jobs WHERE kind = 'run' AND due_at < now() - interval '30 seconds'";
        let overdue = self.world.database.number(overdue).await;
        format!("/readyz gave {:?}, and {overdue} Runs are overdue", ready.map(|answer| answer.status()))
    }

    /// The jobs that are left, and the events of each Session that is stuck or has a part in an unsettled call.
    pub async fn loose_ends(&self) -> String {
        let query = "WITH odd AS (
                SELECT session_id AS id FROM runs WHERE created_at < now() - interval '1 minute' AND id IN (SELECT id FROM jobs)
                UNION SELECT session_id FROM unsettled_calls)
            SELECT concat_ws(' ', 'Job', id, 'due', due_at, 'leased until', leased_until, 'losses', losses, 'now', now())
            FROM jobs WHERE kind <> 'sweep'
            UNION ALL (SELECT unnest(records) FROM events JOIN sessions s ON s.id = session_id
                WHERE s.id IN (TABLE odd) OR s.record::json #>> '{session,parent}' IN (TABLE odd) ORDER BY s.id, seq)";
        let _postgres_is_up = self.cluster.read().await;
        let rows = self.world.database.connect().await.query(query, &[]).await.unwrap();
        Vec::from_iter(rows.iter().map(|row| row.get::<_, &str>(0))).join("\n")
    }

    async fn serve(&self, proxy: &Proxy) -> Server {
        let _postgres_is_up = self.cluster.read().await;
        let flags: Vec<_> = self.world.setup.flags.iter().map(String::as_str).collect();
        Server::start(&self.world.database, &flags, &[("DATABASE_URL", &proxy.url), ("RUST_LOG", "off")])
            .await
    }

    /// An immediate shutdown, so that Postgres comes back through crash recovery.
    fn crash(&self, cluster: &mut Option<Cluster>) {
        let pid_file = std::fs::read_to_string(self.folder.path().join("postgres/postmaster.pid")).unwrap();
        kill(Pid::from_raw(pid_file.lines().next().unwrap().parse().unwrap()), Signal::SIGQUIT).unwrap();
        block_in_place(|| *cluster = None);
    }

    pub async fn restart_postgres(&self) {
        let mut cluster = self.cluster.write().await;
        self.crash(&mut cluster);
        *cluster = Some(block_in_place(|| start_cluster(&self.folder)));
    }

    /// A streaming replica falls behind, and is then promoted at the primary's address.
    pub async fn fail_over(&self) {
        let (mut cluster, copy) = (self.cluster.write().await, tempfile::tempdir_in("/tmp").unwrap());
        let replica = self.world.database.replicate_into(copy.path()).await;
        let mut failovers = self.failovers.write().await;
        self.world.database.is_copied_to(&replica).await;
        block_in_place(|| drop(replica));
        // The length of the fault, not a wait for anything.
        tokio::time::sleep(LEASE / 2).await;
        self.crash(&mut cluster);
        let data = self.folder.path().join("postgres");
        std::fs::rename(&data, copy.path().join("lost")).unwrap();
        std::fs::rename(copy.path().join("postgres"), &data).unwrap();
        cluster.insert(block_in_place(|| start_cluster(&self.folder))).promote().await;
        *failovers += 1;
    }

    /// Asks one worker after another until one answers.
    pub async fn insist(&self, request: impl Fn(Api) -> RequestBuilder) -> (u16, Value) {
        eventually("a worker answers", async || {
            let url = self.urls.lock().unwrap().choose(&mut rand::rng())?.clone();
            let sent = request(Api::new(&url, &self.world.admin_key)).timeout(4 * LEASE).send().await;
            let response = sent.ok().filter(|response| response.status() != 503)?;
            Some((response.status().as_u16(), response.json().await.ok()?))
        })
        .await
    }

    pub async fn get(&self, path: &str) -> Value {
        let (status, answer) = self.insist(|api| api.request(Method::GET, path)).await;
        assert_eq!(status, 200, "{path}: {answer}");
        answer
    }

    pub async fn post(&self, path: &str, key: &str, body: &Value) -> (u16, Value) {
        self.insist(|api| api.with("idempotency-key", key).request(Method::POST, path).json(body)).await
    }
}
