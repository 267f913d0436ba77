//! Calls from an outside agent.

use std::sync::Arc;

use super::Services;
use super::change::{Change, Slot, Target};
use super::command::Command;
use super::live::Live;
use super::run::{RunAt, Started, with_run};
use crate::domain::access::Caller;
use crate::domain::error::{Error, Result};
use crate::domain::names::new_id;
use crate::domain::run::{GivenCall, Run};
use crate::domain::session::NewSession;
use crate::domain::setup::Setup;
use crate::store::session::{self, Locator};

pub async fn setup(services: &Services, caller: &Caller, deployment: &str) -> Result<Arc<Setup>> {
    let around = session::around_deployment(&services.database, &caller.tenant, deployment).await?;
    let revision = around.ok_or_else(|| Error::missing("deployment", deployment))?.revision;
    let setup = services.setups.get(&services.database, &caller.tenant, &revision, None, None).await?;
    caller.check_reaches(&setup.deployment.id).map(|()| setup)
}

/// Of two that open one at once, the second's commit is sent back, and it then finds the first's.
pub(super) async fn load(services: &Services, caller: &Caller, deployment: &str) -> Result<Live> {
    if let Some(id) = session::gateway_of(&services.database, caller, deployment).await?
        && let Some(live) = Live::load(services, &caller.tenant, Locator::Session(&id)).await?
    {
        return Ok(live);
    }
    let new = NewSession { deployment: deployment.into(), context: None, metadata: Default::default() };
    let mut live = Live::open(services, caller, new_id("sess"), &new, None).await?;
    live.state.become_gateway();
    Ok(live)
}

pub async fn call(
    services: &Services,
    caller: Caller,
    deployment: &str,
    call: GivenCall,
    slot: Option<Slot>,
) -> Started<RunAt> {
    let command = &Command { caller, idempotency: None, audit: None };
    let change = Change { services, command, target: Target::Gateway(deployment), spends_tokens: false };
    with_run(
        services,
        command,
        change.make(slot, |state| state.take_call(&command.caller, &call).map(Ok)).await?,
    )
    .await
}

pub async fn collect(services: &Services, caller: Caller, run: &Run) -> Result<()> {
    let command = &Command { caller, idempotency: None, audit: None };
    let target = Target::Existing(Locator::Session(&run.session));
    let collecting = Change { services, command, target, spends_tokens: false };
    collecting
        .make(None, |state| {
            state.collect(&run.id);
            Ok(Ok(run.id.clone()))
        })
        .await
        .map(drop)
}
