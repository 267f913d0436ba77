//! Sends calls that have been committed as `running`.

use std::sync::OnceLock;

use futures_util::future::join_all;
use url::Url;

use super::worker::Shift;
use crate::domain::access::credential::PERSONAL_LOGIN;
use crate::domain::common::error::{Error, ErrorKind, Result};
use crate::domain::session::call::action_call::{ActionCall, Outcome, Report};
use crate::domain::session::failure::FailureCode;
use crate::outbound::action::Sending;
use crate::service::access::keyring::{self, Wanted};
use crate::service::access::oauth;
use crate::service::session::artifact::keep_images;
use crate::service::session::live::Live;
use crate::skills::{self, Invocation};
use crate::store::session::artifact;

pub async fn send(shift: &Shift, live: &Live, ids: &[String]) -> Vec<Report> {
    let setup = &live.state.surroundings.setup;
    let calls = live.state.calls.iter().filter(|call| ids.contains(&call.id));
    join_all(calls.map(|call| async move {
        let action = setup.action(&call.binding, &call.action).map(|(_, action)| &action.definition);
        let untrusted = action.is_some_and(|action| action.untrusted_output);
        let pictured = OnceLock::new();
        let outcome = send_one(shift, live, call, &pictured).await.unwrap_or_else(|error| {
            tracing::warn!(call = call.id, %error, "a call could not be prepared");
            match error.kind {
                ErrorKind::Unavailable => Outcome::NotSent,
                _ => Outcome::Failed(
                    FailureCode::WorkerLost
                        .because("The worker could not prepare this call. Its log has the cause."),
                ),
            }
        });
        let kept_fields = action.map_or(&[][..], |action| &action.output_fields);
        let pictured = pictured.into_inner().filter(|_| kept_fields.is_empty()).unwrap_or_default();
        let images =
            keep_images(&shift.services, &live.state.tenant, live.state.session(), call, pictured).await;
        Report {
            call: call.id.clone(),
            send_by: call.send_by,
            outcome: outcome.keeping(kept_fields),
            images,
            untrusted,
        }
    }))
    .await
}

/// An error means that nothing was sent.
async fn send_one(
    shift: &Shift,
    live: &Live,
    call: &ActionCall,
    images: &OnceLock<Vec<Vec<u8>>>,
) -> Result<Outcome> {
    let (services, state) = (&*shift.services, &live.state);
    let granted = state.surroundings.setup.action(&call.binding, &call.action);
    let (grant, action) = granted.ok_or_else(|| Error::internal("a running call has no grant"))?;
    // Whatever a call does, it does before another worker may settle it.
    let ends_at = (live.clock.now() + action.definition.timeout()).min(call.settle_after.unwrap_or_default());
    let time_left = || shift.deadline.cap((ends_at - live.clock.now()).to_std().unwrap_or_default());
    let is_late = || call.send_by.is_none_or(|send_by| live.clock.now() > send_by);
    let invocation = Invocation { services, state, call, grant, time_left: &time_left };
    let Some(request) = &call.request else {
        return if is_late() { Ok(Outcome::NotSent) } else { skills::invoke(&invocation).await };
    };
    let reach = skills::reach(&invocation)?;
    let used = call.credential().map(String::as_str);
    let mut wanted = Wanted {
        used,
        // All of the binding's secrets, since an answer may echo one that this call did not send.
        scrubbed: grant.binding.credentials.values().map(String::as_str).collect(),
        owner: state.record.vault_owner(call).filter(|_| used == Some(PERSONAL_LOGIN)),
        ahead: Some(&live.credentials),
    };
    let url = Url::parse(&request.url).map_err(|error| Error::internal(error.to_string()))?;
    let mut files = Vec::new();
    for file in request.upload.iter().flat_map(|upload| &upload.files) {
        match artifact::for_call(
            &services.database,
            &state.tenant,
            state.session(),
            &call.principal,
            &file.value,
        )
        .await
        {
            Err(error) if error.kind == ErrorKind::NotFound => {
                let why = format!("This conversation has no artifact `{}`, so nothing was sent.", file.value);
                return Ok(Outcome::Failed(FailureCode::NotApplied.because(why)));
            }
            found => files.push(found?),
        }
    }
    let mut first_refusal = None;
    loop {
        let opened = keyring::open(services, &state.tenant, &wanted).await?;
        wanted.ahead = None;
        if let Some(name) = opened.lacks_grant() {
            return Ok(Outcome::NeedsGrant(name.clone()));
        }
        // Before the time is looked at, or a slow refresh that fails would be tried for ever.
        let needed = used.filter(|name| reach.is_none() || !opened.keyring.is_for_elsewhere(name, &url));
        if let Some(Err(cause)) = needed.map(|name| opened.keyring.for_url(name, &url)) {
            return Ok(Outcome::Failed(FailureCode::CredentialUnavailable.because(cause)));
        }
        if is_late() {
            return Ok(first_refusal.unwrap_or(Outcome::NotSent));
        }

        let (http, keyring) = (&services.http, &opened.keyring);
        let mut outcome = Sending {
            http,
            request,
            files: &files,
            action,
            keyring,
            conversation: state.session().conversation(),
            time_left: &time_left,
            reach: reach.as_deref(),
            images,
        }
        .send()
        .await;
        if let (Outcome::Succeeded { output, .. }, Some(_)) = (&mut outcome, &reach) {
            *output = keyring.scrubber.value(skills::refine(&invocation, output.take()));
        }

        // A token that was turned away is replaced. Only a read is then sent again.
        let Some(refused) = opened.oauth.filter(|_| opened.keyring.was_refused()) else { return Ok(outcome) };
        // An MCP call is several requests, and the 401 may have come after the tool did its work.
        let did_nothing =
            matches!(&outcome, Outcome::Failed(failure) if failure.code == FailureCode::HttpError);
        if oauth::expire(services, &state.tenant, &refused).await.is_err() || !did_nothing {
            return Ok(outcome);
        }
        if call.changes_the_world() {
            return Ok(Outcome::Failed(FailureCode::TokenRefused.because("The service answered 401 to the OAuth token, which will be replaced. You may propose the same call again.")));
        }
        if first_refusal.is_some() {
            return Ok(outcome);
        }
        first_refusal = Some(outcome);
    }
}
