//! The creator's job. Each claim makes one model call, and commits what came of it.

use crate::domain::authoring::agent_draft::{self, DraftRecord, DraftStatus, Form};
use crate::domain::authoring::proposal::authoring::read_form;
use crate::domain::catalog::discovery::ranked;
use crate::domain::common::error::Result;
use crate::domain::common::limits;
use crate::engine::turn::consult;
use crate::engine::worker::Shift;
use crate::outbound::model::Failed;
use crate::service::access::keyring;
use crate::service::common::retry::persist;
use crate::service::deployment::profile;
use crate::store;
use crate::store::access::credential::{self, SHARED};
use crate::store::access::tenant;
use crate::store::catalog::skill;
use crate::store::queue::job;
use crate::store::queue::watch::Progress;

pub async fn step(shift: &Shift, losses: i32) -> Result<()> {
    let (database, lease) = (&shift.services.database, &shift.lease);
    let mut record = store::authoring::agent_draft::get(database, &lease.tenant, &lease.id).await?;
    if losses >= limits::JOB_LOSSES {
        record.fail(format!("{losses} workers in a row were lost while working on it."));
    } else if tenant::is_disabled(database, &lease.tenant).await? {
        record.fail("The operator has disabled this tenant.".into());
    } else {
        ask(shift, &mut record).await?;
    }
    persist(limits::COMMIT_RETRY_TIME, || commit(shift, record.clone())).await
}

async fn ask(shift: &Shift, record: &mut DraftRecord) -> Result<()> {
    let (services, tenant) = (&*shift.services, &shift.lease.tenant);
    let database = &services.database;
    let profile = match profile::usable(database, tenant, &record.draft.model_routing_profile_key).await? {
        Ok(profile) => profile,
        Err(why) => {
            record.fail(why);
            return Ok(());
        }
    };
    let Some(model) = record.route.model(&profile) else { return Ok(()) };

    let catalog = ranked(skill::listings(database, tenant).await?, &record.draft.prompt);
    let catalog: Vec<_> = catalog.into_iter().map(|(listing, _)| listing).collect();
    let stored =
        credential::owned_by(database, tenant, SHARED).await?.into_iter().map(|sealed| sealed.credential);
    let credentials: Vec<_> =
        stored.chain(services.vault.references(tenant).map(|reference| reference.credential())).collect();
    let (prompt, scrubber) = (agent_draft::prompt(), keyring::scrubber(services, tenant, Vec::new()).await?);
    let room = model.input_bytes().saturating_sub(prompt.bytes + record.draft.prompt.len());
    let request = scrubber.text(&record.request(&catalog, &credentials, room));

    match consult(shift, ("", &record.draft.created_by), model, &prompt, request).await? {
        Some(Ok(answer)) => {
            record.draft.usage += answer.usage;
            record.route.answered();
            record.record(
                read_form::<Form>(&answer, &scrubber).and_then(|form| form.design(&catalog, &credentials)),
            );
        }
        Some(Err(Failed { error, usage })) => {
            record.draft.usage += usage;
            let any_left =
                record.route.failed(&error, profile.models.len(), database.now().await?, rand::random());
            if !any_left {
                record.fail(format!("No model in the profile gave an answer. {}", error.message));
            }
        }
        None => {}
    }
    Ok(())
}

async fn commit(shift: &Shift, mut record: DraftRecord) -> Result<()> {
    let (services, lease) = (&*shift.services, &shift.lease);
    let (now, sql) = (services.database.now().await?, services.database.begin().await?);
    let backoff = record.route.retry_at.and_then(|at| (at - now).to_std().ok());
    if !job::release(&sql, lease, backoff.unwrap_or_default()).await? {
        return Ok(());
    }
    let draft = &mut record.draft;
    if draft.status != DraftStatus::Drafting {
        (draft.updated_at, draft.version) = (now, draft.version + 1);
        job::delete(&sql, lease).await?;
    }
    store::authoring::agent_draft::save(&sql, &lease.tenant, &record).await?;
    sql.commit().await?;
    services
        .signals
        .session_changed(&lease.id, Progress { seq: record.draft.version.into(), ..Progress::default() });
    Ok(())
}
