//! One model call: a Turn, or a summary of the Session so far.

use std::time::{Duration, Instant};

use super::run::{Finding, nothing};
use super::worker::Shift;
use crate::domain::access::identity::Principal;
use crate::domain::common::error::Result;
use crate::domain::common::limits;
use crate::domain::common::usage::Usage;
use crate::domain::deployment::profile::Model;
use crate::domain::deployment::prompt::Prompt;
use crate::domain::policy::budget::Charge;
use crate::domain::session::state::SessionState;
use crate::domain::session::transcript::{self, Answer, Entry, ModelError, ModelErrorKind};
use crate::outbound::model::{self, Failed, Files, Listener, Request};
use crate::service::access::keyring::{self, Wanted};
use crate::service::common::retry::persist;
use crate::service::session::live::Live;
use crate::store::access::credential::ReadAhead;
use crate::store::policy::usage;
use crate::store::session::artifact;

/// What to record, and what it used.
type Asked = Result<(Finding, Usage)>;

pub async fn take(shift: &Shift, live: &Live) -> Asked {
    let state = &live.state;
    let Some(model) = state.model() else { return Ok((nothing(), Usage::default())) };
    let (prompt, summary) = (&state.surroundings.offered.prompt, state.record.summary.as_deref());
    let transcript = transcript::without_refused(&state.transcript);
    let files = &persist(limits::COMMIT_RETRY_TIME, || load_files(shift, model, &transcript)).await?;
    let request = Request {
        model,
        prompt,
        summary,
        transcript: &transcript,
        files,
        output_schema: state.output_schema(),
    };
    let reply = shift.services.signals.reply(state.session(), &shift.lease.id);
    let listener = |offset, text| reply.pass_on(offset, text);
    ask(shift, live, &request, Some(&listener), |state, model, answer, took| {
        state.record_answer(model, answer.clone(), took)
    })
    .await
}

/// One that has been deleted is left out.
async fn load_files(shift: &Shift, model: &Model, transcript: &[Entry]) -> Result<Files> {
    let (wanted, mut files) = (transcript::files_for(model, transcript), Files::default());
    if !wanted.is_empty() {
        let ids = wanted.iter().map(|(_, file)| file.id.as_str()).collect();
        for (id, bytes) in artifact::contents(&shift.services.database, &shift.lease.tenant, ids).await? {
            wanted
                .iter()
                .filter(|(_, file)| file.id == id)
                .for_each(|(at, file)| files.add(*at, file, &bytes));
        }
    }
    Ok(files)
}

pub async fn summarise(shift: &Shift, live: &Live) -> Asked {
    let state = &live.state;
    let Some(model) = state.model() else { return Ok((nothing(), Usage::default())) };
    let (excerpt, prompt) =
        (state.excerpt(), Prompt { system: include_str!("summary_prompt.md").into(), ..Prompt::default() });
    let through = excerpt.through;
    let transcript = [Entry::user(excerpt.text, Vec::new())];
    let request = Request::plain(model, &prompt, &transcript);
    let record = move |state: &mut SessionState, model: &Model, answer: &Answer, took| {
        if answer.message.text.trim().is_empty() {
            let error = ModelError {
                kind: ModelErrorKind::Passing(None),
                message: "It gave an empty summary.".into(),
            };
            state.count_usage(model, answer.usage);
            state.record_model_error(model, &error, took, rand::random());
        } else {
            state.record_summary(model, through, answer, took);
        }
    };
    ask(shift, live, &request, None, record).await
}

async fn ask(
    shift: &Shift,
    Live { state, credentials, .. }: &Live,
    request: &Request<'_>,
    listener: Option<Listener<'_>>,
    record: impl Fn(&mut SessionState, &Model, &Answer, Duration) + Send + Sync + 'static,
) -> Asked {
    let (started, model) = (Instant::now(), request.model.clone());
    let patience = model.patience(state.active().is_some_and(|active| active.progress.route.is_slow));
    let Some(answer) = call_model(shift, request, Some(credentials), patience, listener).await? else {
        return Ok((nothing(), Usage::default()));
    };
    let took = started.elapsed();
    Ok(match answer {
        Ok(answer) => {
            let usage = answer.usage;
            (Box::new(move |state| record(state, &model, &answer, took)), usage)
        }
        Err(Failed { error, usage }) => {
            let record = move |state: &mut SessionState| {
                if usage.total_tokens > 0 {
                    state.count_usage(&model, usage);
                }
                state.record_model_error(&model, &error, took, rand::random());
            };
            (Box::new(record), usage)
        }
    })
}

/// A model call outside any Run, charged to a deployment and a principal. None if the worker had to stop first.
pub async fn consult(
    shift: &Shift,
    (deployment, principal): (&str, &Principal),
    model: &Model,
    prompt: &Prompt,
    text: String,
) -> Result<Option<Result<Answer, Failed>>> {
    let transcript = [Entry::user(text, Vec::new())];
    let answer =
        call_model(shift, &Request::plain(model, prompt, &transcript), None, limits::MODEL_TIME, None)
            .await?;
    if let Some(Ok(Answer { usage, .. }) | Err(Failed { usage, .. })) = answer.as_ref()
        && usage.total_tokens > 0
    {
        let charge = Charge { principal: principal.clone(), model: model.model.clone(), usage: *usage };
        persist(limits::COMMIT_RETRY_TIME, || {
            usage::charge(&shift.services.database, &shift.lease.tenant, deployment, &charge)
        })
        .await?;
    }
    Ok(answer)
}

/// None if the worker had to stop first. A model call has no effects, so it can be dropped and made again.
async fn call_model(
    shift: &Shift,
    request: &Request<'_>,
    ahead: Option<&ReadAhead>,
    patience: Duration,
    listener: Option<Listener<'_>>,
) -> Result<Option<Result<Answer, Failed>>> {
    let (services, model) = (&shift.services, request.model);
    let wanted = Wanted { used: model.credential.as_deref(), ahead, ..Wanted::default() };
    let open = || keyring::open(services, &shift.lease.tenant, &wanted);
    let keyring = persist(limits::COMMIT_RETRY_TIME, open).await?.keyring;
    let calling = shift.lost.run_until_cancelled(model::call(
        (&services.http, &services.clouds),
        keyring,
        request,
        patience,
        listener,
    ));
    let answer = match shift.deadline.allow(calling).await {
        Some(answer) => answer,
        // The next invocation will be no longer, so this has to count as an attempt.
        None if shift.deadline.at.is_some() => Some(Err(Failed::from(ModelError {
            kind: ModelErrorKind::Passing(None),
            message: "It did not answer within the function's time limit.".into(),
        }))),
        None => None,
    };
    if let Some(Ok(answer)) = &answer {
        services.metrics.count_tokens(&answer.usage);
    }
    if let Some(Err(Failed { error, usage })) = &answer {
        services.metrics.count_tokens(usage);
        tracing::warn!(
            job = shift.lease.id,
            model = model.model,
            error = error.message,
            "a model call failed"
        );
    }
    Ok(answer)
}
