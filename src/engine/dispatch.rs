//! Sends calls that have been committed as `running`.

use std::time::Instant;

use futures_util::future::join_all;

use super::run::Finding;
use super::worker::Shift;
use crate::domain::action_call::{ActionCall, Outcome};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::failure::FailureCode;
use crate::outbound::action::Sending;
use crate::service::live::Live;
use crate::skills::{self, Invocation};

pub async fn send(shift: &Shift, live: &Live, ids: &[String]) -> Finding {
    let (started, setup) = (Instant::now(), &live.state.surroundings.setup);
    let calls = live.state.calls.iter().filter(|call| ids.contains(&call.id));
    let outcomes = join_all(calls.map(|call| async move {
        let untrusted = setup
            .action(&call.binding, &call.action)
            .is_some_and(|(_, action)| action.definition.untrusted_output);
        let outcome = send_one(shift, live, call).await.unwrap_or_else(|error| {
            tracing::warn!(call = call.id, %error, "a call could not be prepared");
            match error.kind {
                ErrorKind::Unavailable => Outcome::NotSent,
                _ => Outcome::Failed(
                    FailureCode::WorkerLost
                        .because("The worker could not prepare this call. Its log has the cause."),
                ),
            }
        });
        (call.id.clone(), outcome, untrusted)
    }))
    .await;
    let took = started.elapsed();
    Box::new(move |state| {
        state.record_sending_time(took);
        for (id, outcome, untrusted) in &outcomes {
            state.record_outcome(id, outcome.clone(), *untrusted);
        }
    })
}

/// An error means that nothing was sent.
async fn send_one(shift: &Shift, live: &Live, call: &ActionCall) -> Result<Outcome> {
    let (services, state) = (&*shift.services, &live.state);
    let granted = state.surroundings.setup.action(&call.binding, &call.action);
    let (grant, action) = granted.ok_or_else(|| Error::internal("a running call has no grant"))?;
    let Some(request) = &call.request else {
        return skills::invoke(&grant.skill, &Invocation { services, state, call }).await;
    };
    // All of the binding's secrets, since an answer may echo one that this call did not send.
    let names = grant.binding.credentials.values().map(String::as_str).collect();
    let keyring = services.vault.keyring(&services.database, &state.tenant, names).await?;
    let in_time = || call.send_by.is_some_and(|send_by| live.clock.now() <= send_by);
    let timeout = shift.deadline.cap(action.definition.timeout());
    Ok(Sending { http: &services.http, request, action, keyring: &keyring, timeout }.send(in_time).await)
}
