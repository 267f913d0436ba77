//! Deciding approvals.

use super::Services;
use super::change::{Change, LoadedAhead, Slot, Target};
use super::command::{Command, Done};
use super::run::{RunAt, Started, run_at};
use crate::domain::access::Authorizer;
use crate::domain::approval::{Approval, NewDecision, Reviewer};
use crate::domain::error::ErrorKind;
use crate::domain::state::{Decided, SessionState};
use crate::store::approval;
use crate::store::session::Locator;

pub async fn decide(
    services: &Services,
    command: &Command,
    id: &str,
    request: NewDecision,
    ahead: &LoadedAhead,
    slot: Option<Slot>,
) -> Started<(Approval, RunAt)> {
    request.check()?;
    let caller = &command.caller;
    let standalone = services.authorizer == Authorizer::StandaloneOperator;
    let reviewer = Reviewer { principal: caller.principal.clone(), via: caller.via.clone(), standalone };
    let change = Change {
        services,
        command,
        target: Target::Ahead(Locator::Approval(id), ahead),
        spends_tokens: false,
    };
    let decide = |state: &mut SessionState| {
        Ok(match state.decide(id, &reviewer, &request)? {
            Decided::Recorded => Ok(id.into()),
            Decided::TooLate(refusal) => Err(refusal),
        })
    };
    let (Done { value: changed, replayed }, work) = match change.make(slot, decide).await {
        // The live state no longer has the approvals of a Run that has ended.
        Err(error) if error.kind == ErrorKind::NotFound => {
            return Err(approval::get(&services.database, caller, id).await?.already_closed());
        }
        outcome => outcome?,
    };
    let approval = match changed.approvals.iter().find(|approval| approval.id == id) {
        Some(approval) => approval.clone(),
        None => approval::get(&services.database, caller, id).await?,
    };
    let run = run_at(services, command.tenant(), &changed, &approval.run).await?;
    Ok((Done { value: (approval, run), replayed }, work))
}
