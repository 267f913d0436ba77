//! The use cases that write, one transaction each.
//! Each folder imports only from those declared before it.

pub mod common;

pub mod access;

pub mod catalog;

pub mod policy;

pub mod deployment;

pub mod session;

pub mod shipped;

pub mod authoring;

pub mod operations;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::domain::access::caller::Authorizer;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::limits;
use crate::outbound::browser::Browser;
use crate::outbound::clawhub::Registry;
use crate::outbound::http::Http;
use crate::outbound::model::Clouds;
use crate::outbound::oidc::Providers;
use crate::outbound::vault::Vault;
use crate::store::db::database::Database;
use crate::store::db::restore::Restores;
use crate::store::queue::signals::Signals;

/// What every use case and worker shares.
pub struct Services {
    pub database: Database,
    pub restores: Restores,
    pub signals: Arc<Signals>,
    pub vault: Vault,
    pub http: Http,
    pub clouds: Clouds,
    pub providers: Providers,
    pub clawhub: Registry,
    pub browser: Browser,
    /// Without a final slash.
    pub public_url: Option<String>,
    pub setups: deployment::setups::Setups,
    pub metrics: operations::metrics::Metrics,
    pub traces: operations::traces::Traces,
    pub authorizer: Authorizer,
    pub lease: Duration,
    /// One permit for each large document that may be in memory, parsed, at once.
    pub large_documents: Arc<Semaphore>,
    pub miscounts: session::miscounts::Miscounts,
    pub slots: common::slots::Slots,
}

impl Services {
    /// Parsed, a document takes up to twenty times its size, so large ones take turns.
    pub async fn turn_to_parse(&self, bytes: usize) -> Result<Option<OwnedSemaphorePermit>> {
        if bytes <= limits::REQUEST_BYTES {
            return Ok(None);
        }
        let turn =
            tokio::time::timeout(limits::IMPORT_TIME, self.large_documents.clone().acquire_owned()).await;
        turn.map(Result::ok).map_err(|_| Error::unavailable("other large documents are being read"))
    }

    pub async fn notice_restore(&self) -> Result<()> {
        if let Some(at) = self.restores.notice(&self.database).await? {
            tracing::warn!(%at, "the database was restored or failed over: Runs that were open then have their changes held");
            self.announce_job();
        }
        Ok(())
    }

    /// Tells this process's worker if it has room, and otherwise the other processes.
    pub fn announce_job(&self) {
        self.signals.job_due(self.slots.has_any_free());
    }
}
