//! Gives a model the source Sessions' logs, and records its draft.

use super::Step;
use crate::domain::authoring::proposal::AuthoringError::{self, *};
use crate::domain::authoring::proposal::authoring;
use crate::domain::common::error::Result;
use crate::domain::deployment::profile::Model;
use crate::domain::session::transcript::ModelErrorKind;
use crate::outbound::model;
use crate::scrub::Scrubber;
use crate::store::session::session;

type Failed = (AuthoringError, String);

pub async fn draft(step: &mut Step<'_>) -> Result<()> {
    if let Err((error, why)) = try_draft(step).await? {
        step.record.fail_authoring(error, &why, step.now);
    }
    Ok(())
}

async fn try_draft(step: &mut Step<'_>) -> Result<Result<(), Failed>> {
    let scrubber = step.scrubber().await?;
    let (logs, profile) = match (logs(step, &scrubber).await?, step.profile().await?) {
        (Ok(logs), Ok(profile)) => (logs, profile),
        (Err(failed), _) => return Ok(Err(failed)),
        (_, Err(why)) => return Ok(Err((AuthoringFailed, why))),
    };
    let (prompt, request) = (authoring::prompt(), scrubber.text(&step.record.authoring_request(&logs)));
    let room = profile.models.iter().map(Model::input_bytes).max().unwrap_or(0).saturating_sub(prompt.bytes);
    if logs.len() > room {
        return Ok(Err((
            InputSessionsTooLarge,
            format!(
                "The logs have {} bytes, and the model has room for about {room}. Choose fewer Sessions.",
                logs.len()
            ),
        )));
    }
    match step.ask(&profile, &prompt, request).await? {
        Some(Ok(answer)) => {
            step.record.record_draft(&answer, &scrubber, step.now);
        }
        Some(Err(model::Failed { error, usage })) => {
            step.record.proposal.usage += usage;
            if let Some(why) = step.model_failed(&profile, &error).await? {
                return Ok(Err((
                    if error.kind == ModelErrorKind::ContextExceeded {
                        InputSessionsTooLarge
                    } else {
                        AuthoringFailed
                    },
                    why,
                )));
            }
        }
        None => {}
    }
    Ok(Ok(()))
}

async fn logs(step: &mut Step<'_>, scrubber: &Scrubber) -> Result<Result<String, Failed>> {
    let mut logs = String::new();
    for id in step.record.proposal.source_session_ids.clone() {
        let Some(log) = crate::engine::authoring::trial::log(step.shift, &id).await? else {
            return Ok(Err((InputSessionsTooLarge, format!("{id} has too many events."))));
        };
        if !log.has_messages() {
            return Ok(Err((InputSessionUnavailable, format!("{id} has no conversation to read."))));
        }
        // It may have been tainted since the request.
        step.record.sources_tainted |=
            session::record_of(&step.shift.services.database, step.tenant(), &id).await?.session.tainted;
        logs += &format!("{{\"session\":\"{id}\"}}\n{}", log.for_author(scrubber));
    }
    Ok(Ok(logs))
}
