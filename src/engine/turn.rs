//! One model call.

use std::time::Instant;

use super::run::{Finding, nothing};
use super::worker::Shift;
use crate::domain::error::Result;
use crate::domain::limits;
use crate::domain::state::SessionState;
use crate::outbound::model::{self, Request};
use crate::service::live::persist;

/// Returns what to record, and the tokens that it cost.
pub async fn take(shift: &Shift, state: &SessionState) -> Result<(Finding, i64)> {
    let Some(model) = state.model().cloned() else { return Ok((nothing(), 0)) };
    let services = &shift.services;
    let open = || {
        services.vault.keyring(
            &services.database,
            &state.tenant,
            model.credential.as_deref().into_iter().collect(),
        )
    };
    let keyring = persist(limits::COMMIT_RETRY_TIME, open).await?;
    let request =
        Request { model: &model, prompt: &state.surroundings.offered.prompt, transcript: &state.transcript };
    let out_of_time = async {
        shift.deadline.cancelled().await;
        tokio::time::sleep(limits::SHUTDOWN_TURN_TIME).await;
    };
    let started = Instant::now();
    // A Turn has no effects, so it can be dropped and taken again.
    let answer = tokio::select! {
        answer = model::call(&services.http, &keyring, &request) => answer,
        () = out_of_time => return Ok((nothing(), 0)),
        () = shift.lost.cancelled() => return Ok((nothing(), 0)),
    };
    let took = started.elapsed();
    Ok(match answer {
        Ok(answer) => {
            let tokens = answer.usage.total_tokens as i64;
            (Box::new(move |state| state.record_answer(&model, answer.clone(), took)), tokens)
        }
        Err(error) => {
            tracing::warn!(
                run = shift.lease.id,
                model = model.model,
                error = error.message,
                "a model call failed"
            );
            (Box::new(move |state| state.record_model_error(&model, &error, took, rand::random())), 0)
        }
    })
}
