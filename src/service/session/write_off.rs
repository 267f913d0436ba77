//! The last resort for a Session that cannot be loaded: its Runs end, though no transition can end them.

use serde_json::json;

use crate::domain::common::error::Result;
use crate::domain::operations::notice::{Notice, Topic};
use crate::domain::session::call::action_call::CallStatus;
use crate::domain::session::call::approval::ApprovalStatus;
use crate::domain::session::event::{Event, EventData};
use crate::domain::session::failure::FailureCode;
use crate::domain::session::run::RunStatus;
use crate::domain::session::work::{Errand, Origin};
use crate::service::Services;
use crate::store::queue::job::{self, Lease};
use crate::store::queue::notice;
use crate::store::queue::watch::Progress;
use crate::store::session::call::{counter, unsettled};
use crate::store::session::write_off::{self, Remains};

pub async fn write_off(services: &Services, lease: &Lease) -> Result<()> {
    let (sql, tenant) = (services.database.begin().await?, &lease.tenant);
    let Some(mut remains) = write_off::take(&sql, lease).await? else { return Ok(()) };
    let why = FailureCode::WorkerLost
        .because("The Session's records cannot be read. The server's log has the cause.");
    let Remains { record, last_seq, events, runs, calls, approvals, now, .. } = &mut remains;
    for run in runs.iter_mut().map(|record| &mut record.run) {
        (run.status, run.reply, run.error) = (RunStatus::Failed, Some(why.reply()), Some(why.clone()));
        (run.wake, run.blocked_by, run.ended_at, run.updated_at) = (None, None, Some(*now), *now);
        (run.version, *last_seq) = (run.version + 1, *last_seq + 1);
        let data = EventData::RunFailed { error: why.clone() };
        events.push(Event { seq: *last_seq, run: Some(run.id.clone()), created_at: *now, data });
        if run.origin != Origin::Request {
            job::wake(&sql, tenant, &Errand::Report(run.id.clone()).id(), Errand::JOB).await?;
        }
    }
    for call in calls {
        let (status, code) = match call.attempts > 0 && call.changes_the_world() {
            true => (CallStatus::Failed, FailureCode::OutcomeUnknown),
            false => (CallStatus::Canceled, FailureCode::Canceled),
        };
        (call.status, call.error, call.waits_for) = (status, Some(code.because(&why.message)), None);
    }
    for approval in approvals {
        (approval.status, approval.version) = (ApprovalStatus::Canceled, approval.version + 1);
    }
    if let Some(record) = record {
        (record.is_written_off, record.session.last_seq) = (true, *last_seq);
    }
    write_off::save(&sql, tenant, &remains).await?;
    let closed = remains.approvals.iter().map(|one| (Topic::ApprovalClosed, json!(one), &one.deployment));
    let runs = remains.runs.iter().map(|record| &record.run).filter(|run| run.parent.is_none());
    let lost = remains.calls.iter().filter(|call| call.is_unsettled());
    let news: Vec<_> = (closed.chain(runs.map(|run| (Topic::RunFailed, json!(run), &run.deployment))))
        .chain(lost.map(|call| (Topic::OutcomeUnknown, json!(call), &call.deployment)))
        .filter(|_| !remains.record.as_ref().is_some_and(|record| record.session.simulated))
        .collect();
    for (topic, data, deployment) in news {
        let news = Notice { topic, timestamp: remains.now, data, deployment: Some(deployment.clone()) };
        notice::queue(&sql, tenant, &news).await?;
    }
    counter::follow(&sql, tenant, &remains.calls).await?;
    unsettled::note_all(&sql, tenant, &remains.session).await?;
    sql.commit().await?;
    services.announce_job();
    services
        .signals
        .session_changed(&remains.session, Progress { seq: remains.last_seq, ..Progress::default() });
    Ok(())
}
