//! Starts the Run of a schedule that an admin made. Each has a Session of its own, so none grows with the last.

use super::worker::Shift;
use crate::domain::access::caller::Caller;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::limits;
use crate::domain::common::names::new_id;
use crate::domain::session::schedule::Schedule;
use crate::domain::session::session::NewSession;
use crate::domain::session::work::Errand;
use crate::service::session::commit::{Ended, Patience, Transition, commit};
use crate::service::session::live::Live;
use crate::store::queue::job;
use crate::store::session::commit::Terms;
use crate::store::session::{run, schedule};

pub async fn fire(shift: &Shift, mut due: Schedule) -> Result<()> {
    let (services, lease) = (&*shift.services, &shift.lease);
    let firing = Firing {
        shift,
        caller: Caller::on_behalf(&lease.tenant, &due.source.actor, None),
        schedule: due.clone(),
    };
    let live = firing.open().await?;
    let (around, now) = (&live.state.surroundings, live.state.now);
    let last =
        run::by_ids(&services.database, &lease.tenant, due.last_run.iter().map(String::as_str).collect())
            .await?;
    if around.setup.deployment.retired {
        due.cancel();
    } else if let Some(early) = due.timing.next_at.and_then(|at| (at - now).to_std().ok()) {
        return job::release(&services.database, lease, early).await.map(drop);
    } else if around.tenant_disabled || around.setup.deployment.paused {
        return job::release(&services.database, lease, limits::PAUSE_RECHECK).await.map(drop);
    } else if last.iter().all(|run| run.status.has_ended()) {
        return match commit(services, &firing, Some(live)).await? {
            Ended::Outrun => Err(Error::unavailable("a schedule's Run could not be started in time")),
            Ended::Committed(..) | Ended::Moot => Ok(()),
        };
    } else {
        due.pass(now);
    }
    let sql = services.database.begin().await?;
    schedule::save(&sql, &lease.tenant, &Schedule { updated_at: now, ..due.clone() }).await?;
    // An admin's change meanwhile has taken the lease, and stands.
    if job::lock(&sql, lease).await? {
        job::reset(&sql, &lease.tenant, &lease.id, Errand::JOB, due.timing.next_at).await?;
        sql.commit().await?;
    }
    Ok(())
}

struct Firing<'a> {
    shift: &'a Shift,
    caller: Caller,
    schedule: Schedule,
}

impl Firing<'_> {
    async fn open(&self) -> Result<Live> {
        let Schedule { id, deployment, context, .. } = self.schedule.clone();
        let new = NewSession { deployment, context, metadata: [("schedule".into(), id)].into() };
        Live::open(&self.shift.services, &self.caller, new_id("sess"), &new, None).await
    }
}

impl Transition for Firing<'_> {
    type Found = ();

    const PATIENCE: Patience = Patience::ERRAND;

    async fn load(&self) -> Result<Option<Live>> {
        self.open().await.map(Some)
    }

    async fn apply(&self, live: &mut Live) -> Result<Option<(Terms<'_>, ())>> {
        let release_until = live.state.start_scheduled(&self.caller, self.schedule.clone());
        let errand = Errand::Fire(self.schedule.id.clone());
        live.state.changes.dropped_errands.extend(release_until.is_none().then_some(errand));
        Ok(Some((
            Terms { fence: Some(&self.shift.lease), release_until, job: live.wake(), idempotency: None },
            (),
        )))
    }
}
