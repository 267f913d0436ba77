//! Wiring: configuration in, router and worker out.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::api::{self, ApiState};
use crate::domain::access::Authorizer;
use crate::domain::address::Network;
use crate::domain::credential::Reference;
use crate::domain::error::{Error, Result};
use crate::domain::limits;
use crate::engine::Worker;
use crate::outbound::http::Http;
use crate::outbound::vault::{MasterKey, Vault};
use crate::service::Services;
use crate::service::setups::Setups;
use crate::skills;
use crate::store::connection::Target;
use crate::store::database::{Database, cause};
use crate::store::listener;
use crate::store::signals::Signals;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum ProcessRole {
    /// Serve the API and run jobs
    All,
    /// Serve the API only
    Api,
    /// Run jobs only
    Worker,
}

pub struct Config {
    pub database: Target,
    /// A direct connection for LISTEN, where `database` is a pooler.
    pub listen_database: Option<Target>,
    pub database_connections: usize,
    pub master_key: MasterKey,
    pub references: Vec<Reference>,
    pub role: ProcessRole,
    pub concurrency: usize,
    pub lease: Duration,
    pub authorizer: Authorizer,
    pub network: Network,
    pub public_url: Option<String>,
    pub disabled_capabilities: Vec<String>,
}

pub struct Server {
    services: Arc<Services>,
    router: Router,
    worker: Worker,
    role: ProcessRole,
    listen_database: Target,
    stopping: CancellationToken,
}

impl Server {
    pub fn new(config: Config) -> Result<Self> {
        let services = Arc::new(Services {
            database: Database::new(&config.database, config.database_connections, config.lease)?,
            signals: Signals::new(),
            vault: Vault::new(&config.master_key, config.references),
            http: Http::new(config.network).map_err(|error| Error::internal(cause(&error)))?,
            setups: Setups::new(skills::context::skill()),
            authorizer: config.authorizer,
            lease: config.lease,
            slots: Arc::new(Semaphore::new(if config.role == ProcessRole::Api {
                0
            } else {
                config.concurrency
            })),
        });
        let stopping = CancellationToken::new();
        let worker = Worker::new(services.clone(), stopping.clone());
        let state = ApiState {
            services: services.clone(),
            worker: worker.clone(),
            stopping: stopping.clone(),
            public_url: config.public_url,
            disabled_capabilities: config.disabled_capabilities,
        };
        let router =
            if config.role == ProcessRole::Worker { api::health_router(state) } else { api::router(state) };
        let listen_database = config.listen_database.unwrap_or(config.database);
        Ok(Self { services, router, worker, role: config.role, listen_database, stopping })
    }

    /// Serves until `stop`, then finishes or hands back the work in flight.
    pub async fn run(self, socket: Option<TcpListener>, stop: impl Future<Output = ()>) {
        let (signals, database) = (&self.services.signals, &self.services.database);
        let background = async {
            tokio::join!(
                listener::listen(&self.listen_database, signals),
                signals.send_notifications(database),
                signals.poll_sessions(database),
                async {
                    stop.await;
                    tracing::info!("stopping: finishing calls in flight and handing other work back");
                    self.services.slots.close();
                    self.stopping.cancel();
                }
            )
        };
        let serve_then_finish = async {
            tokio::join!(self.serve(socket), self.worker.run(self.role != ProcessRole::Api));
            signals.flush(database).await;
        };
        tokio::select! {
            _ = background => {}
            () = serve_then_finish => {}
        }
    }

    async fn serve(&self, socket: Option<TcpListener>) {
        let Some(socket) = socket else { return };
        let socket = socket.tap_io(|stream| drop(stream.set_nodelay(true)));
        let serving = axum::serve(socket, self.router.clone())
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
