//! Errands: how a change in one Session reaches another. Each is done and deleted in one commit.

use super::worker::Shift;
use crate::domain::access::Caller;
use crate::domain::card::Card;
use crate::domain::error::{Error, Result};
use crate::domain::event::EventData;
use crate::domain::state::SessionState;
use crate::domain::work::Errand;
use crate::domain::{DateTime, limits};
use crate::service::live::Live;
use crate::service::upgrade;
use crate::store::commit::{Terms, Verdict};
use crate::store::session::Locator;
use crate::store::{approval, card, job, run, schedule, session};

pub async fn run(shift: &Shift, losses: i32) -> Result<()> {
    let (services, lease) = (&*shift.services, &shift.lease);
    let (database, tenant) = (&services.database, &lease.tenant);
    // Dropping one would strand whoever waits for it, so it is only put off.
    let Some(errand) = Errand::parse(&lease.id).filter(|_| losses < limits::JOB_LOSSES) else {
        return job::release(database, lease, limits::PAUSE_RECHECK).await.map(drop);
    };
    match &errand {
        Errand::Upgrade(deployment, binding) => {
            upgrade::finish_drain(services, lease, deployment, binding).await
        }
        Errand::Report(id) => {
            let ended = run::record_of(database, tenant, id).await?;
            let its = session::record_of(database, tenant, &ended.run.session).await?;
            let parent = its.session.parent.as_deref().unwrap_or_default();
            once(shift, &errand, parent, |state| state.receive_report(&ended, &its)).await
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
            let conversation = schedule::record_of(database, tenant, id).await?.source.session;
            deliver(shift, &errand, &conversation, |state| state.fire(id)).await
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
    apply: impl Fn(&mut SessionState),
) -> Result<()> {
    deliver(shift, errand, session, |state| {
        apply(state);
        None
    })
    .await
}

/// `apply` says when the errand is next due, if ever.
async fn deliver(
    shift: &Shift,
    errand: &Errand,
    session: &str,
    apply: impl Fn(&mut SessionState) -> Option<DateTime>,
) -> Result<()> {
    let (services, lease) = (&*shift.services, &shift.lease);
    for _ in 0..limits::COMMIT_CONFLICTS {
        let Some(mut live) = Live::load(services, &lease.tenant, Locator::Session(session)).await? else {
            return job::delete(&services.database, lease).await;
        };
        let release_until = apply(&mut live.state);
        live.state.changes.dropped_errands.extend(release_until.is_none().then(|| errand.clone()));
        let terms = Terms { fence: Some(lease), release_until, job: live.wake(), idempotency: None };
        if !matches!(live.commit(services, &terms, limits::COMMIT_RETRY_TIME).await?, Verdict::Moved) {
            return Ok(());
        }
    }
    job::release(&services.database, lease, limits::BRISK_POLL_INTERVAL).await.map(drop)
}
