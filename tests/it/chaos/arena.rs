//! Workers behind proxies on a Postgres of their own, and a client that takes a Run to its end
//! whatever happens to them.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use reqwest::Method;
use tempfile::TempDir;
use tokio::sync::RwLock;

use super::checker::{Fact, HELD_ABOVE, Log};
use super::proxy::Proxy;
use crate::support::*;

pub const LEASE: Duration = Duration::from_secs(1);

pub struct Arena {
    pub world: World,
    pub log: Log,
    /// Where each worker serves now.
    urls: Mutex<Vec<String>>,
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

impl Arena {
    pub async fn start() -> Self {
        let (folder, log) = (tempfile::tempdir_in("/tmp").unwrap(), Log::default());
        let cluster = start_cluster(&folder);
        let (service, database) = (log.serve().await, cluster.database().await);
        let action = |name: &str, idempotency: &str| {
            json!({
                "description": "Pay.", "effect": "write", "idempotency": idempotency, "timeout_seconds": 1,
                "input_schema": {"properties": {"order": {"type": "integer"}, "cents": {"type": "integer"}}},
                "http": {"method": "POST", "url": format!("{service}/{name}/{{order}}")}
            })
        };
        let mut world = World::with(|setup| {
            setup.manifest["actions"] =
                json!({"keyed": action("keyed", "keyed"), "unkeyed": action("unkeyed", "none")});
            setup.policy =
                json!({"rules": [{"when": format!("arguments.cents <= {HELD_ABOVE}"), "decision": "allow"}]});
            setup.flags(&["--lease-seconds", &LEASE.as_secs().to_string()]);
            setup.database = Some(database);
        })
        .await;
        world.server.kill().await;
        // The message is the call to make.
        world.model.respond_with(|request| match request.user_messages[0].split_once(' ') {
            Some((action, arguments)) if request.results.is_empty() => {
                Turn::raw_call(format!("payments__{action}"), arguments)
            }
            _ => Turn::say("Done."),
        });
        Self { world, log, urls: Mutex::default(), cluster: RwLock::new(Some(cluster)), folder }
    }

    /// Stands in for a build without fencing: a commit no longer checks who holds the lease.
    pub async fn remove_fence(&self) {
        let functions = include_str!("../../../sql/V2__commit_session.sql")
            .replace("CREATE FUNCTION", "CREATE OR REPLACE FUNCTION");
        let unfenced = functions.replace("RAISE SQLSTATE 'CS002';", "NULL;");
        assert_ne!(functions, unfenced);
        self.world.database.connect().await.batch_execute(&unfenced).await.unwrap();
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

    async fn serve(&self, proxy: &Proxy) -> Server {
        let _postgres_is_up = self.cluster.read().await;
        let flags: Vec<_> = self.world.setup.flags.iter().map(String::as_str).collect();
        Server::start(&self.world.database, &flags, &[("DATABASE_URL", &proxy.url), ("RUST_LOG", "off")])
            .await
    }

    /// An immediate shutdown, so that Postgres comes back through crash recovery.
    pub async fn restart_postgres(&self) {
        let mut cluster = self.cluster.write().await;
        let pid_file = std::fs::read_to_string(self.folder.path().join("postgres/postmaster.pid")).unwrap();
        kill(Pid::from_raw(pid_file.lines().next().unwrap().parse().unwrap()), Signal::SIGQUIT).unwrap();
        tokio::task::block_in_place(|| {
            *cluster = None;
            *cluster = Some(start_cluster(&self.folder));
        });
    }

    /// Asks one worker after another until one answers. A POST keeps its idempotency key.
    async fn insist(&self, path: &str, post: Option<(&str, &Value)>) -> (u16, Value) {
        eventually("a worker answers", async || {
            let url = self.urls.lock().unwrap().choose(&mut rand::rng())?.clone();
            let api = Api::new(&url, &self.world.admin_key);
            let request = match post {
                Some((key, body)) => api.with("idempotency-key", key).request(Method::POST, path).json(body),
                None => api.request(Method::GET, path),
            };
            let response =
                request.timeout(3 * LEASE).send().await.ok().filter(|response| response.status() != 503)?;
            Some((response.status().as_u16(), response.json().await.ok()?))
        })
        .await
    }

    pub async fn begin(&self, order: u64, action: &str, cents: u64) -> Value {
        let body = json!({"deployment": "support-prod", "input": format!("{action} {}", json!({"order": order, "cents": cents}))});
        let (status, run) = self.insist("/v1/runs", Some((&format!("order-{order}"), &body))).await;
        assert_eq!(status, 201, "{run}");
        self.log.note(order, Fact::Accepted { cents });
        run
    }

    /// Gives `decision` on whatever the Run holds, until it ends. If it never does, the checker says so.
    pub async fn see_through(
        &self,
        order: u64,
        mut run: Value,
        decision: &Value,
        approved_cents: Option<u64>,
    ) {
        let (started, id) = (Instant::now(), run.id().to_owned());
        while !run["ended_at"].is_string() && started.elapsed() < PATIENCE {
            if let Some(approval) = run["wake"]["ids"][0].as_str() {
                approved_cents.into_iter().for_each(|cents| self.log.note(order, Fact::Approved { cents }));
                let (status, answer) = self
                    .insist(&format!("/v1/action-approvals/{approval}/decisions"), Some((approval, decision)))
                    .await;
                assert!(matches!(status, 200 | 409), "{answer}");
            }
            run = self.insist(&format!("/v1/runs/{id}?wait=2"), None).await.1;
        }
        if run["ended_at"].is_string() {
            let (_, calls) = self.insist(&format!("/v1/action-calls?run={id}"), None).await;
            let outcomes = calls["data"]
                .items()
                .iter()
                .map(|call| call["error"]["code"].as_str().unwrap_or(call["status"].text()).to_owned());
            self.log.note(order, Fact::Ended { calls: outcomes.collect() });
        }
    }

    /// One Run, of a kind that the seed and the order decide.
    pub async fn play(&self, seed: u64, order: u64) {
        let mut random = StdRng::seed_from_u64(seed << 32 | order);
        let action = if random.random_bool(0.5) { "keyed" } else { "unkeyed" };
        let cents = random.random_range(1..=2 * HELD_ABOVE);
        let (decision, approved) = match random.random_range(0..10) {
            0 => (json!({"decision": "reject"}), None),
            1 => (
                json!({"decision": "approve", "arguments": {"order": order, "cents": cents + 1}}),
                Some(cents + 1),
            ),
            _ => (json!({"decision": "approve"}), Some(cents)),
        };
        let run = self.begin(order, action, cents).await;
        self.see_through(order, run, &decision, approved).await;
    }
}
