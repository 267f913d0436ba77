//! Rebuilds what a Run's Turns sent to the model. Nothing more is stored for it.

use serde_json::json;

use crate::domain::access::caller::Caller;
use crate::domain::common::document::typed;
use crate::domain::common::error::Result;
use crate::domain::common::page::{Page, Paging};
use crate::domain::common::{json, limits};
use crate::domain::deployment::profile::Model;
use crate::domain::session::event::{Event, EventData};
use crate::domain::session::transcript::{Entry, files_for, without_refused};
use crate::domain::session::turn::{self, Turn, TurnCall};
use crate::outbound::model::{self, Files, Request};
use crate::service::Services;
use crate::store::deployment::profile;
use crate::store::session::{run, session, transcript};

pub async fn list(services: &Services, caller: &Caller, id: &str, paging: &Paging) -> Result<Page<Turn>> {
    let (database, tenant) = (&services.database, &caller.tenant);
    let done: usize =
        paging.position()?.map_or(Ok(0), |position| position.parse()).map_err(|_| Paging::bad_cursor())?;
    let own = run::get(database, caller, id).await?;
    let turns = turn::from_events(
        transcript::events(database, tenant, &own, vec!["turn.completed", "turn.failed"], true).await?,
    );
    let stored = run::record_of(database, tenant, id).await?;
    let Some(revision) = stored.progress.revision.as_ref().filter(|_| !turns.is_empty()) else {
        return Ok(Page::new(Vec::new(), None));
    };
    let record = session::record_of(database, tenant, &own.session).await?;
    let setup = services
        .setups
        .get(database, tenant, revision, record.simulation.as_ref(), record.session.member.as_ref())
        .await?;
    let models = setup
        .unsaved_profile
        .clone()
        .or(profile::find(database, tenant, &setup.profile_key).await?)
        .map(|profile| profile.models)
        .unwrap_or_default();

    let course =
        transcript::events(database, tenant, &own, vec!["run.started", "session.summarised"], false).await?;
    let Span { first, last, summary } = span(course, id);
    let entries = transcript::of_runs(database, tenant, &own.session, first, last).await?;
    let start = entries.iter().rposition(|entry| matches!(entry, Entry::User(_))).unwrap_or(0);
    let answers: Vec<_> =
        (start..entries.len()).filter(|&at| matches!(entries[at], Entry::Assistant(_))).collect();

    let (total, mut data, mut bytes) = (turns.len(), Vec::new(), 0);
    for (place, mut turn) in turns.into_iter().enumerate().skip(done).take(paging.size()) {
        let at = answers.get(place).copied().unwrap_or(entries.len());
        let mut afresh = false;
        if let Some(Entry::Assistant(answer)) = entries.get(at)
            && let Some(original) = &answer.original
        {
            (turn.answer, turn.text, afresh) =
                (Some(original.message.clone()), Some(answer.text.clone()), original.afresh);
            let calls = answer.calls.iter().cloned();
            turn.calls = calls
                .map(|call| TurnCall { action_call: call.call, tool: call.name, arguments: call.arguments })
                .collect();
        }
        if let Some(model) = model_of(&turn, &models) {
            let transcript = &without_refused(&entries[..at]);
            let mut files = Files::default();
            files_for(&model, transcript).into_iter().for_each(|(at, file)| files.add_stand_in(at, file));
            let request = Request {
                summary: summary.as_deref(),
                files: &files,
                output_schema: stored.output_schema(&setup),
                ..Request::plain(&model, &setup.prompt, transcript)
            };
            (turn.request, turn.provider) = (Some(model::body(&request, afresh)), Some(model.provider));
        }
        bytes += json::text(&turn).len();
        if bytes > limits::TURN_PAGE_BYTES && !data.is_empty() {
            break;
        }
        data.push(turn);
    }
    let through = done.saturating_add(data.len());
    Ok(Page::new(data, (through < total).then(|| Paging::cursor_after(&through.to_string()))))
}

/// Which of the Session's Runs the model was shown whole, by the order in which they started.
#[derive(Default)]
struct Span {
    first: usize,
    last: usize,
    summary: Option<String>,
}

/// A Run takes its first Turn only once any summary covers all that came before it.
fn span(course: Vec<Event>, run: &str) -> Span {
    let (mut span, mut started, mut is_found) = (Span::default(), 0, false);
    for event in course {
        match event.data {
            EventData::RunStarted { .. } if is_found => break,
            EventData::RunStarted { .. } => {
                (span.last, started, is_found) = (started, started + 1, event.run.as_deref() == Some(run))
            }
            EventData::SessionSummarised { summary, .. } => {
                (span.first, span.summary) = (span.last, Some(summary))
            }
            _ => {}
        }
    }
    span
}

fn model_of(turn: &Turn, models: &[Model]) -> Option<Model> {
    let is_it =
        |model: &&Model| model.model == turn.model && turn.provider.is_none_or(|own| own == model.provider);
    models
        .iter()
        .find(is_it)
        .cloned()
        .or_else(|| typed(json!({"provider": turn.provider?, "model": turn.model})).ok())
}
