//! `countersign serve`.

use std::net::SocketAddr;

use anyhow::{Context, Result};
use clap::Args;
use tokio::net::TcpListener;

use super::{required_database, stop_signal};
use crate::outbound::vault::MasterKey;
use crate::server::{ProcessRole, Server};
use crate::settings::{Settings, variable};
use crate::store::connection::Target;
use crate::store::migrations::migrate;

const DEFAULT_ADDRESS: &str = "127.0.0.1:8080";

#[derive(Args)]
#[group(id = "serve")]
pub struct Options {
    /// Where to serve [default: 127.0.0.1:8080, or nowhere for a worker]
    #[arg(long, env = "COUNTERSIGN_LISTEN", value_name = "ADDRESS")]
    listen: Option<String>,
    #[command(flatten)]
    pub settings: Settings,
}

impl Options {
    pub async fn bind(&self) -> Result<Option<(TcpListener, SocketAddr)>> {
        let Some(address) =
            self.listen.as_deref().or((self.settings.role != ProcessRole::Worker).then_some(DEFAULT_ADDRESS))
        else {
            return Ok(None);
        };
        let socket = TcpListener::bind(address)
            .await
            .with_context(|| format!("cannot listen on {address}; choose another with --listen"))?;
        let bound = socket.local_addr()?;
        Ok(Some((socket, bound)))
    }
}

pub async fn prepare(database: &Target) -> Result<()> {
    migrate(database, &crate::skills::shipped()).await.context("cannot prepare the database")
}

pub async fn run(options: Options) -> Result<()> {
    const MAKE_ONE: &str = "32 random bytes in base64, as from `openssl rand -base64 32`";
    let database = required_database()?;
    let master_key = variable("COUNTERSIGN_MASTER_KEY")
        .with_context(|| format!("set COUNTERSIGN_MASTER_KEY to {MAKE_ONE}"))?;
    let master_key = MasterKey::parse(&master_key)
        .with_context(|| format!("COUNTERSIGN_MASTER_KEY must be {MAKE_ONE}"))?;
    let config = options.settings.config(database, master_key)?;
    prepare(&config.database).await?;
    let (server, stop) = (Server::new(config)?, stop_signal()?);
    let (socket, address) = options.bind().await?.unzip();
    println!("{}", address.map_or("worker ready".into(), |address| format!("listening on http://{address}")));
    server.run(socket, stop).await;
    Ok(())
}
