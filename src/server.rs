//! Wiring: configuration in, router and worker out.

use std::io::IsTerminal;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tracing_subscriber::EnvFilter;

use crate::api::{self, ApiState};
use crate::domain::access::caller::Authorizer;
use crate::domain::access::credential::Reference;
use crate::domain::common::address::Network;
use crate::domain::common::error::Result;
use crate::domain::common::limits;
use crate::engine::Worker;
use crate::outbound::browser::Browser;
use crate::outbound::clawhub::Registry;
use crate::outbound::http::Http;
use crate::outbound::model::{AwsRole, Clouds};
use crate::outbound::vault::{MasterKey, Vault};
use crate::service::Services;
use crate::service::common::slots::Slots;
use crate::service::deployment::setups::Setups;
use crate::service::operations::traces::Traces;
use crate::skills;
use crate::store::catalog::skill;
use crate::store::db::connection::Target;
use crate::store::db::database::Database;
use crate::store::db::migrations;
use crate::store::db::restore::Restores;
use crate::store::queue::listener;
use crate::store::queue::signals::Signals;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ProcessRole {
    /// Serve the API and run jobs
    All,
    /// Serve the API only
    Api,
    /// Run jobs only
    Worker,
}

/// CEL's parser and evaluator recurse, as deep as the limits on expressions allow.
const STACK_BYTES: usize = 32 * 1024 * 1024;
const DEFAULT_CONNECTIONS: usize = 10;
const EXIT_PATIENCE: Duration = Duration::from_millis(100);

/// Text for a person at a terminal, and otherwise a JSON object to a line.
fn start_logging() {
    let filter =
        EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("warn,countersign=info"));
    let (logs, is_terminal) = (
        tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr),
        std::io::stderr().is_terminal(),
    );
    match std::env::var("COUNTERSIGN_LOG_FORMAT")
        .map_or(is_terminal, |format| format.eq_ignore_ascii_case("text"))
    {
        true => logs.with_ansi(is_terminal).try_init().ok(),
        false => logs.json().flatten_event(true).with_span_list(false).try_init().ok(),
    };
}

/// Sets up logging and a runtime, and runs `main` on it.
pub fn block_on<T>(main: impl Future<Output = T>) -> std::io::Result<T> {
    start_logging();
    // The usual soft limit, 1,024, is less than one process's long polls and model calls.
    rlimit::increase_nofile_limit(u64::MAX).ok();
    let runtime =
        tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(STACK_BYTES).build()?;
    let outcome = runtime.block_on(main);
    // A read of standard input must not hold the exit up. Other threads are joined, since glibc can crash on detaching one as it ends.
    runtime.shutdown_timeout(EXIT_PATIENCE);
    Ok(outcome)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Process,
    /// Runs only during invocations, so it cannot listen for notifications.
    Function,
}

pub struct Config {
    pub host: Host,
    pub database: Target,
    /// A direct connection for LISTEN, where `database` is a pooler.
    pub listen_database: Option<Target>,
    pub database_connections: Option<usize>,
    pub ignores_restores: bool,
    pub master_key: MasterKey,
    pub references: Vec<Reference>,
    pub role: ProcessRole,
    pub concurrency: usize,
    pub lease: Duration,
    pub authorizer: Authorizer,
    pub network: Network,
    pub aws_role: AwsRole,
    pub cors_origins: Vec<String>,
    pub clawhub_registry: String,
    pub clawhub_mutations: bool,
    pub browser: Browser,
    pub public_url: Option<String>,
    pub disabled_capabilities: Vec<String>,
    pub rates: api::Rates,
}

pub struct Server {
    pub services: Arc<Services>,
    pub router: Router,
    pub worker: Worker,
    role: ProcessRole,
    listen_database: Target,
    stopping: CancellationToken,
}

impl Server {
    pub fn new(config: Config) -> Result<Self> {
        let connections = config.database_connections.unwrap_or(DEFAULT_CONNECTIONS);
        let database = Database::new(&config.database, connections, config.lease)?;
        if config.host == Host::Process && connections > 1 {
            tokio::spawn(database.pool.clone().connect_ahead());
        }
        let services = Arc::new(Services {
            database,
            restores: Restores::new(config.ignores_restores),
            signals: Signals::new(config.host == Host::Process),
            vault: Vault::new(&config.master_key, config.references),
            http: Http::new(config.network),
            clouds: Clouds::new(config.aws_role),
            providers: Default::default(),
            clawhub: Registry::new(&config.clawhub_registry),
            setups: Setups::new(skills::context::skill(), skills::checks_of),
            authorizer: config.authorizer,
            metrics: Default::default(),
            miscounts: Default::default(),
            traces: Traces::from_environment()?,
            browser: config.browser,
            public_url: config.public_url.map(|url| url.trim_end_matches('/').into()),
            lease: config.lease,
            large_documents: Semaphore::new(limits::LARGE_DOCUMENTS_AT_ONCE).into(),
            slots: Slots::new(if config.role == ProcessRole::Api { 0 } else { config.concurrency }),
        });
        let stopping = CancellationToken::new();
        let worker = Worker::new(services.clone(), stopping.clone());
        let state = ApiState {
            services: services.clone(),
            worker: worker.clone(),
            stopping: stopping.clone(),
            clawhub_mutations: config.clawhub_mutations,
            capabilities: api::CAPABILITIES,
            throttle: api::Throttle::new(config.rates),
            disabled_capabilities: config.disabled_capabilities,
        };
        let router = if config.role == ProcessRole::Worker {
            api::health_router(state)
        } else {
            let offers_sign_in = !state.has_disabled(crate::domain::access::sign_in::CAPABILITY);
            crate::console::in_front_of(
                api::open_to(&config.cors_origins, api::router(state)),
                services.clone(),
                offers_sign_in,
            )
        };
        let router = api::limit_keyless(router, services.clone(), config.rates);
        let listen_database = config.listen_database.unwrap_or(config.database);
        Ok(Self { services, router, worker, role: config.role, listen_database, stopping })
    }

    /// Serves until `stop`, then finishes or hands back the work in flight.
    pub async fn run(self, socket: Option<TcpListener>, stop: impl Future<Output = ()> + Send + 'static) {
        // On the main thread, each notification and claim would have to wake another thread and be woken by it.
        if let Err(error) = tokio::spawn(self.run_until(socket, stop)).await {
            std::panic::resume_unwind(error.into_panic());
        }
    }

    async fn run_until(self, socket: Option<TcpListener>, stop: impl Future<Output = ()>) {
        let (signals, database) = (&self.services.signals, &self.services.database);
        let background = async {
            tokio::join!(
                listener::listen(&self.listen_database, signals),
                signals.send_notifications(database),
                signals.poll_sessions(database),
                self.services.browser.keep_alive(),
                async {
                    stop.await;
                    tracing::info!("stopping: finishing calls in flight and handing other work back");
                    self.services.slots.close();
                    signals.hand_over(true);
                    self.stopping.cancel();
                }
            )
        };
        let serve_then_finish = async {
            tokio::join!(self.serve(socket), self.worker.run(self.role != ProcessRole::Api));
            signals.flush(database).await;
            self.services.traces.flush();
        };
        tokio::select! {
            _ = background => {}
            () = serve_then_finish => {}
        }
    }

    async fn serve(&self, socket: Option<TcpListener>) {
        let Some(socket) = socket else { return };
        let socket = socket.tap_io(|stream| drop(stream.set_nodelay(true)));
        // Given the bare router, axum would build every route again for each connection.
        let serving = axum::serve(socket, self.router.clone().into_make_service())
            .with_graceful_shutdown(self.stopping.clone().cancelled_owned());
        // A client that never finishes its request must not keep the process alive.
        let out_of_patience = async {
            self.stopping.cancelled().await;
            tokio::time::sleep(limits::STATEMENT_TIME).await;
        };
        tokio::select! {
            _ = serving => {}
            () = out_of_patience => {}
        }
    }
}

/// Brings the schema up to date, together with the Skills that every catalog has.
pub async fn migrate(database: &Target) -> crate::domain::common::error::Result<()> {
    let transaction = migrations::migrate(database).await?;
    for shipped in skills::shipped() {
        skill::ship(&transaction, &shipped).await?;
    }
    transaction.commit().await
}
