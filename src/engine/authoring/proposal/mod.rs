//! A proposal's job. Each claim takes one step, and commits it along with the job's next due time.

mod author;
mod push;
mod verify;

use std::time::Duration;

use crate::domain::DateTime;
use crate::domain::access::identity::TenantId;
use crate::domain::authoring::proposal::{ProposalRecord, ProposalStatus};
use crate::domain::common::error::Result;
use crate::domain::common::limits;
use crate::domain::deployment::profile::Profile;
use crate::domain::deployment::prompt::Prompt;
use crate::domain::session::transcript::{Answer, ModelError};
use crate::engine::turn::consult;
use crate::engine::worker::Shift;
use crate::outbound::model::Failed;
use crate::scrub::Scrubber;
use crate::service::access::keyring;
use crate::service::authoring::proposal::announce;
use crate::service::common::lock;
use crate::service::common::retry::persist;
use crate::service::deployment::profile;
use crate::store::access::tenant;
use crate::store::authoring::proposal;
use crate::store::queue::job;

/// One step's hold on a proposal.
struct Step<'a> {
    shift: &'a Shift,
    record: ProposalRecord,
    /// The database's time when the step began.
    now: DateTime,
    /// When the next step is due.
    delay: Duration,
}

pub async fn step(shift: &Shift, losses: i32) -> Result<()> {
    let (database, tenant) = (&shift.services.database, &shift.lease.tenant);
    let before = proposal::get(database, tenant, &shift.lease.id).await?;
    let mut step = Step { shift, record: before.clone(), now: database.now().await?, delay: Duration::ZERO };
    if losses >= limits::JOB_LOSSES {
        step.record.give_up(&format!("{losses} workers in a row were lost while working on it."), step.now);
    } else if tenant::is_disabled(database, tenant).await? {
        step.delay = limits::PAUSE_RECHECK;
    } else {
        match before.proposal.status {
            ProposalStatus::Authoring => author::draft(&mut step).await?,
            ProposalStatus::Verifying => verify::carry_on(&mut step).await?,
            ProposalStatus::Submitting => push::push(&mut step).await?,
            _ => {}
        }
    }
    persist(limits::COMMIT_RETRY_TIME, || step.commit(&before)).await
}

impl Step<'_> {
    fn tenant(&self) -> &TenantId {
        &self.shift.lease.tenant
    }

    /// Does nothing if the proposal has moved on: another worker has it, or our own earlier commit landed.
    async fn commit(&self, before: &ProposalRecord) -> Result<()> {
        let (services, lease, tenant) = (&*self.shift.services, &self.shift.lease, self.tenant());
        let sql = services.database.begin().await?;
        let now = sql.lock(tenant, lock::PROPOSALS).await?;
        if proposal::get(&sql, tenant, &lease.id).await?.step != before.step {
            return Ok(());
        }
        let saved = proposal::advance(&sql, tenant, before, self.record.clone(), now).await?;
        let backoff = saved.route.retry_at.and_then(|at| (at - now).to_std().ok());
        if !job::release(&sql, lease, backoff.unwrap_or(self.delay)).await? {
            return Ok(());
        }
        if !saved.proposal.status.is_working() {
            job::delete(&sql, lease).await?;
        }
        sql.commit().await?;
        announce(services, &saved.proposal);
        Ok(())
    }

    /// The proposal's profile, or why no model can be called.
    async fn profile(&self) -> Result<Result<Profile, String>> {
        profile::usable(
            &self.shift.services.database,
            self.tenant(),
            &self.record.proposal.model_routing_profile_key,
        )
        .await
    }

    /// None if the worker had to stop first.
    async fn ask(
        &self,
        profile: &Profile,
        prompt: &Prompt,
        text: String,
    ) -> Result<Option<Result<Answer, Failed>>> {
        let Some(model) = self.record.route.model(profile) else { return Ok(None) };
        consult(self.shift, (&self.record.deployment, &self.record.author), model, prompt, text).await
    }

    /// Backs off or moves to the next model. Says why, if none is left.
    async fn model_failed(&mut self, profile: &Profile, error: &ModelError) -> Result<Option<String>> {
        let now = self.shift.services.database.now().await?;
        let any_left = self.record.route.failed(error, profile.models.len(), now, rand::random());
        Ok((!any_left).then(|| format!("No model in the profile gave an answer. {}", error.message)))
    }

    /// Knows all of the tenant's secrets, since a user may have pasted any of them into a message.
    async fn scrubber(&self) -> Result<Scrubber> {
        keyring::scrubber(
            &self.shift.services,
            self.tenant(),
            self.record.proposal.source_session_ids.clone(),
        )
        .await
    }
}
