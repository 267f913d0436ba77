//! The use cases that write, one transaction each.

pub mod agent;
pub mod agent_draft;
pub mod approval;
pub mod binding;
pub mod budget;
pub mod card;
pub mod change;
pub mod clawhub;
pub mod command;
pub mod credential;
pub mod deployment;
pub mod erasure;
pub mod gateway;
pub mod import;
pub mod key;
pub mod keyring;
pub mod live;
pub mod master_key;
pub mod metrics;
pub mod oauth;
pub mod operator;
pub mod outreach;
pub mod policy_trial;
pub mod profile;
pub mod project;
pub mod proposal;
pub mod retention;
pub mod run;
pub mod schedule;
pub mod session;
pub mod setups;
pub mod skill;
pub mod skill_source;
pub mod source_policy;
pub mod team;
pub mod traces;
pub mod upgrade;
pub mod webhook;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

use crate::domain::access::Authorizer;
use crate::outbound::browser::Browser;
use crate::outbound::clawhub::Registry;
use crate::outbound::http::Http;
use crate::outbound::vault::Vault;
use crate::store::database::Database;
use crate::store::signals::Signals;

/// What every use case and worker shares.
pub struct Services {
    pub database: Database,
    pub signals: Arc<Signals>,
    pub vault: Vault,
    pub http: Http,
    pub clawhub: Registry,
    pub browser: Browser,
    /// Without a final slash.
    pub public_url: Option<String>,
    pub setups: setups::Setups,
    pub metrics: metrics::Metrics,
    pub traces: traces::Traces,
    pub authorizer: Authorizer,
    pub lease: Duration,
    /// One permit for each job that this process may work on at once.
    pub slots: Arc<Semaphore>,
}

impl Services {
    /// Tells this process's worker if it has room, and otherwise the other processes.
    pub fn announce_job(&self) {
        self.signals.job_due(self.has_room());
    }

    fn has_room(&self) -> bool {
        self.slots.available_permits() > 0
    }
}
