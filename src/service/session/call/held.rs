//! What the holder of a claim does: keep it alive, exchange files, and report.

use std::sync::Mutex;

use serde_json::Value;

use crate::domain::access::caller::Caller;
use crate::domain::catalog::mcp;
use crate::domain::catalog::skill::Skill;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::limits;
use crate::domain::session::artifact::Artifact;
use crate::domain::session::call::action_call::ActionCall;
use crate::domain::session::call::claim::{ClaimResult, Heartbeat};
use crate::domain::session::run::Executor;
use crate::domain::session::session::Session;
use crate::domain::session::state::SessionState;
use crate::service::Services;
use crate::service::common::command::Command;
use crate::service::common::slots::Slot;
use crate::service::session::artifact::{Upload, keep_images};
use crate::service::session::change::{Change, LoadedAhead, Target, Work};
use crate::service::session::live::Live;
use crate::store::catalog::skill;
use crate::store::queue::pool;
use crate::store::session::artifact::{self, File};
use crate::store::session::session::Locator;

/// A request about one claim. The claim makes it safe to repeat, so it takes no idempotency key.
pub struct Held<'a> {
    pub services: &'a Services,
    pub caller: Caller,
    pub id: &'a str,
    pub ahead: &'a LoadedAhead,
}

impl Held<'_> {
    async fn change<T: Send>(
        &self,
        slot: Option<Slot>,
        apply: impl Fn(&mut SessionState) -> Result<T> + Sync,
    ) -> Result<(T, Option<Work>)> {
        let command = &Command { caller: self.caller.clone(), idempotency: None, audit: None };
        let (target, found) = (Target::Ahead(Locator::Claim(self.id), self.ahead), Mutex::new(None));
        let keep = |state: &mut SessionState| {
            let value = apply(state)?;
            found.lock().map(|mut found| *found = Some(value)).ok();
            Ok(Ok(self.id.into()))
        };
        let (_, work) = Change { services: self.services, command, target, spends_tokens: false }
            .make(slot, keep)
            .await?;
        let found =
            found.into_inner().ok().flatten().ok_or_else(|| Error::internal("a change was never applied"))?;
        Ok((found, work))
    }

    pub async fn beat(&self) -> Result<Heartbeat> {
        let beat = |state: &mut SessionState| {
            let (call, _) = state.claimed_call(self.id, &self.caller)?;
            let runner =
                call.claims.iter().find(|known| known.id == self.id).map(|known| known.runner.clone());
            Ok((
                call.pool.clone().filter(|_| call.executor == Executor::Countersign).zip(runner),
                state.beat(self.id, &self.caller)?,
            ))
        };
        let (((whose, heartbeat), _), Services { database, lease, .. }) =
            (self.change(None, beat).await?, self.services);
        if let Some((pool, runner)) = whose {
            pool::keep_listed(database, &self.caller.tenant, &pool, &runner, *lease).await?;
        }
        Ok(heartbeat)
    }

    pub async fn report(
        &self,
        result: &ClaimResult,
        slot: Option<Slot>,
    ) -> Result<(ActionCall, Option<Work>)> {
        result.check()?;
        let made =
            artifact::by_ids(&self.services.database, &self.caller.tenant, &result.artifacts, None).await?;
        let (images, mut pictured) =
            (result.mcp_result.as_ref().map(mcp::images).unwrap_or_default(), Vec::new());
        if !images.is_empty()
            && let Ok((session, call)) = self.call().await
        {
            pictured = keep_images(self.services, &self.caller.tenant, &session, &call, images).await;
        }
        self.change(slot, |state| state.report(self.id, &self.caller, result, (&made, &pictured)).cloned())
            .await
    }

    /// Files are exchanged only while the claim is in flight.
    async fn call(&self) -> Result<(Session, ActionCall)> {
        let live = Live::load(self.services, &self.caller.tenant, Locator::Claim(self.id)).await?;
        let live = live.filter(|live| self.caller.reaches(&live.state.session().deployment));
        let state = live.ok_or_else(|| Error::missing("claim", self.id))?.state;
        match state.claimed_call(self.id, &self.caller)? {
            (call, true) => Ok((state.session().clone(), call.clone())),
            _ => Err(Error::state_conflict("This claim is no longer in flight.")),
        }
    }

    pub async fn scripts(&self) -> Result<Skill> {
        let none = || Error::not_found("This claim's call names no Skill's scripts.");
        let pinned = self.call().await?.1.scripts.ok_or_else(none)?;
        skill::even_if_withdrawn(&self.services.database, &self.caller.tenant, &pinned)
            .await?
            .ok_or_else(none)
    }

    pub async fn download(&self, id: &str) -> Result<File> {
        let (session, call) = self.call().await?;
        if !names(&call.arguments, id) {
            return Err(Error::missing("artifact among the call's arguments", id));
        }
        artifact::for_call(&self.services.database, &self.caller.tenant, &session, &call.principal, id).await
    }

    pub async fn upload(&self, Upload { name, content_type, content }: Upload) -> Result<Artifact> {
        let ((session, call), database, tenant) =
            (self.call().await?, &self.services.database, &self.caller.tenant);
        let new =
            Artifact::uploaded(&name, &content_type, &content, call.updated_at)?.made_under(self.id, &call);
        if artifact::count_made(database, tenant, &session, &new).await? >= limits::ARTIFACTS_PER_CALL {
            return Err(Error::state_conflict(format!(
                "A call may make at most {} files.",
                limits::ARTIFACTS_PER_CALL
            )));
        }
        artifact::save(database, tenant, &session, &(new, content)).await
    }
}

fn names(arguments: &Value, id: &str) -> bool {
    match arguments {
        Value::Array(items) => items.iter().any(|item| names(item, id)),
        Value::Object(fields) => fields.values().any(|field| names(field, id)),
        other => other == id,
    }
}
