//! Errands: how a change in one Session reaches another. Each is done and deleted in one commit.

use super::worker::Shift;
use crate::domain::DateTime;
use crate::domain::access::caller::Caller;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::limits;
use crate::domain::session::card::Card;
use crate::domain::session::event::EventData;
use crate::domain::session::state::SessionState;
use crate::domain::session::work::Errand;
use crate::service::deployment::upgrade;
use crate::service::session::commit::{Ended, Patience, Transition, commit};
use crate::service::session::live::Live;
use crate::store::queue::job;
use crate::store::session::call::approval;
use crate::store::session::commit::Terms;
use crate::store::session::session::Locator;
use crate::store::session::{card, run, schedule, session};

pub async fn run(shift: &Shift, losses: i32) -> Result<()> {
    let (services, lease) = (&*shift.services, &shift.lease);
    let (database, tenant) = (&services.database, &lease.tenant);
    // Dropping one would strand whoever waits for it, so it is only put off.
    let Some(errand) = Errand::parse(&lease.id).filter(|_| losses < limits::JOB_LOSSES) else {
        return job::release(database, lease, 2 * services.lease).await.map(drop);
    };
    match &errand {
        Errand::Upgrade(deployment, binding) => {
            upgrade::finish_drain(services, lease, deployment, binding).await
        }
        Errand::Report(id) => {
            let ended = run::record_of(database, tenant, id).await?;
            let its = session::record_of(database, tenant, &ended.run.session).await?;
            let parent = its.session.parent.as_deref().unwrap_or_default();
            let call = ended.progress.inquiry.as_ref().map(|inquiry| inquiry.action_call.as_str());
            let receive = |state: &mut SessionState| {
                state.receive_report(&ended, &its);
                None
            };
            Delivery { shift, errand: &errand, session: parent, call, apply: receive }.commit().await
        }
        Errand::Cancel(id) => {
            let child = run::record_of(database, tenant, id).await?.run;
            let caller = Caller::on_behalf(tenant, &child.requester, child.via);
            once(shift, &errand, &child.session, |state| state.cancel(id, &caller)).await
        }
        Errand::Relay(id, _) => {
            let (conversation, run, event) = news(shift, id).await?;
            once(shift, &errand, &conversation, |state| state.emit_for(&run, event.clone())).await
        }
        Errand::Fire(id) => {
            let found = schedule::record_of(database, tenant, id).await?;
            if found.name.is_some() {
                return super::schedule::fire(shift, found).await;
            }
            let conversation = found.source.session;
            let fire = |state: &mut SessionState| state.fire(id);
            Delivery { shift, errand: &errand, session: &conversation, call: None, apply: fire }
                .commit()
                .await
        }
    }
}

/// The conversation to tell of a card or an approval, the Run concerned, and what to say.
async fn news(shift: &Shift, id: &String) -> Result<(String, String, EventData)> {
    let (database, tenant) = (&shift.services.database, &shift.lease.tenant);
    if let Some(approval) = approval::by_ids(database, tenant, vec![id]).await?.pop() {
        let conversation =
            session::record_of(database, tenant, &approval.session).await?.session.conversation().into();
        return Ok((
            conversation,
            approval.run,
            EventData::ApprovalRelayed { approval: approval.id, status: approval.status },
        ));
    }
    let card = match card::by_ids(database, tenant, &[id]).await?.pop() {
        Some(request) => Card::Credential(request),
        None => Card::Setup(
            card::by_ids(database, tenant, &[id]).await?.pop().ok_or_else(|| Error::missing("card", id))?,
        ),
    };
    Ok((card.head().session.clone(), card.head().run.clone(), card.event()))
}

async fn once(
    shift: &Shift,
    errand: &Errand,
    session: &str,
    apply: impl Fn(&mut SessionState) + Sync,
) -> Result<()> {
    let apply = |state: &mut SessionState| {
        apply(state);
        None
    };
    Delivery { shift, errand, session, call: None, apply }.commit().await
}

struct Delivery<'a, F> {
    shift: &'a Shift,
    errand: &'a Errand,
    session: &'a str,
    /// One that it needs, even if its Run has ended.
    call: Option<&'a str>,
    /// Says when the errand is next due, if ever.
    apply: F,
}

impl<F: Fn(&mut SessionState) -> Option<DateTime> + Sync> Delivery<'_, F> {
    async fn commit(self) -> Result<()> {
        let Shift { services, lease, .. } = self.shift;
        match commit(services, &self, None).await? {
            Ended::Outrun => {
                job::release(&services.database, lease, limits::BRISK_POLL_INTERVAL).await.map(drop)
            }
            Ended::Committed(..) | Ended::Moot => Ok(()),
        }
    }
}

impl<F: Fn(&mut SessionState) -> Option<DateTime> + Sync> Transition for Delivery<'_, F> {
    type Found = ();

    const PATIENCE: Patience = Patience::ERRAND;

    async fn load(&self) -> Result<Option<Live>> {
        let mut loaded = self.shift.load(Locator::Session(self.session)).await?;
        if let Some((live, call)) = loaded.as_mut().zip(self.call) {
            live.load_call(&self.shift.services, call.into()).await?;
        }
        Ok(loaded)
    }

    async fn apply(&self, live: &mut Live) -> Result<Option<(Terms<'_>, ())>> {
        let release_until = (self.apply)(&mut live.state);
        live.state.changes.dropped_errands.extend(release_until.is_none().then(|| self.errand.clone()));
        Ok(Some((
            Terms { fence: Some(&self.shift.lease), release_until, job: live.wake(), idempotency: None },
            (),
        )))
    }
}
