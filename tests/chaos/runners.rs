//! Real Runners of one pool, which reach the workers through a front that can lose their answers.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use nix::sys::signal::Signal;
use rand::seq::IndexedRandom;
use tempfile::NamedTempFile;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use super::arena::{Arena, LEASE, reconcile};
use crate::support::runner::*;
use crate::support::*;

#[derive(Debug, Clone, Copy)]
pub enum Fault {
    /// Idle or not, as it happens to be.
    KillRunner,
    KillRunnerInWrite,
    FreezeRunnerInWrite,
    LoseClaims,
    LoseResultAnswer,
}

pub const FAULTS: [Fault; 5] = [
    Fault::KillRunner,
    Fault::KillRunnerInWrite,
    Fault::FreezeRunnerInWrite,
    Fault::LoseClaims,
    Fault::LoseResultAnswer,
];

/// What the next answer to be lost contains, and whether one has been.
type Trap = Arc<Mutex<Option<(&'static str, Arc<AtomicBool>)>>>;

pub struct Runner {
    name: String,
    front: String,
    trap: Trap,
    config: NamedTempFile,
    process: Option<RunnerProcess>,
}

impl Runner {
    pub async fn start(arena: &Arena, name: String) -> Option<Self> {
        let mut server = stdio_server(&arena.service).await?;
        server["env"] = json!({"WHO": name});
        server["overrides"] = json!({
            "keyed": {"idempotency": "keyed", "timeout_seconds": 2, "reconcile": reconcile("find")},
            "unkeyed": {"timeout_seconds": 2, "reconcile": reconcile("find")},
            "find": {"effect": "read", "timeout_seconds": 2}
        });
        let (listener, trap, urls) =
            (TcpListener::bind("127.0.0.1:0").await.unwrap(), Trap::default(), arena.urls.clone());
        let (front, config) = (
            format!("http://{}", listener.local_addr().unwrap()),
            saved(json!({"mcpServers": {"pooled": server}})),
        );
        let mut runner = Self { name, front, trap: trap.clone(), config, process: None };
        tokio::spawn(async move {
            while let Ok((runner, _)) = listener.accept().await {
                let url = urls.lock().unwrap().choose(&mut rand::rng()).unwrap().clone();
                tokio::spawn(relay(runner, url, trap.clone()));
            }
        });
        runner.replace(arena).await;
        Some(runner)
    }

    async fn replace(&mut self, arena: &Arena) {
        self.process = None;
        let mut command = runner_command(
            &self.front,
            &arena.world.admin_key,
            &["--mcp-config", self.config.path().to_str().unwrap()],
        );
        command.env("RUST_LOG", "off");
        self.process = Some(RunnerProcess::start(command).await);
    }

    pub async fn suffer(&mut self, arena: &Arena, fault: Fault) {
        let in_a_write = async || {
            tokio::time::timeout(PATIENCE, arena.log.catch(&self.name)).await.expect("no write came")
        };
        match fault {
            Fault::KillRunner => self.replace(arena).await,
            Fault::KillRunnerInWrite => {
                let _unanswered = in_a_write().await.unwrap();
                self.replace(arena).await;
            }
            Fault::FreezeRunnerInWrite => {
                let (unanswered, process) = (in_a_write().await.unwrap(), self.process.as_ref().unwrap());
                process.signal(Signal::SIGSTOP);
                drop(unanswered);
                // The length of the fault, not a wait for anything.
                tokio::time::sleep(LEASE * 5 / 2).await;
                process.signal(Signal::SIGCONT);
            }
            Fault::LoseClaims => self.lose("start_within_ms").await,
            Fault::LoseResultAnswer => self.lose("result_digest").await,
        }
    }

    async fn lose(&self, containing: &'static str) {
        let is_lost = Arc::new(AtomicBool::new(false));
        *self.trap.lock().unwrap() = Some((containing, is_lost.clone()));
        until("an answer is lost", async || is_lost.load(Ordering::Relaxed)).await;
    }
}

async fn relay(mut runner: TcpStream, url: String, trap: Trap) -> Option<()> {
    let mut worker = TcpStream::connect(url.strip_prefix("http://")?).await.ok()?;
    runner.set_nodelay(true).and(worker.set_nodelay(true)).ok()?;
    let (mut up, mut down) = (vec![0; 1 << 16], vec![0; 1 << 16]);
    loop {
        tokio::select! {
            read = runner.read(&mut up) => worker.write_all(&up[..read.ok().filter(|length| *length > 0)?]).await.ok()?,
            read = worker.read(&mut down) => {
                let bytes = &down[..read.ok().filter(|length| *length > 0)?];
                let sprung = trap.lock().unwrap().take_if(|(part, _)| String::from_utf8_lossy(bytes).contains(*part));
                if let Some((_, is_lost)) = sprung {
                    is_lost.store(true, Ordering::Relaxed);
                    return None;
                }
                runner.write_all(bytes).await.ok()?;
            }
        }
    }
}
