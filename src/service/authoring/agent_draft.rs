//! Asking the creator for a draft, and applying one.

use crate::domain::authoring::agent_draft::{
    AgentDraft, ApplyAgentDraft, Design, DraftRecord, DraftStatus, NewAgentDraft, check_agents,
};
use crate::domain::common::error::{Error, Result, check_version};
use crate::domain::common::names::{check_count, check_name, check_text, new_id};
use crate::domain::common::usage::Usage;
use crate::domain::common::{json, limits};
use crate::domain::deployment::agent::NewAgent;
use crate::domain::deployment::deployment::NewDeployment;
use crate::domain::deployment::team::{NewMember, NewTeam};
use crate::service::Services;
use crate::service::common::command::{Command, Done};
use crate::service::common::lock;
use crate::service::deployment::profile::check_can_call_models;
use crate::service::deployment::{agent, binding, deployment, team};
use crate::store::authoring::agent_draft;
use crate::store::db::database::Transaction;
use crate::store::queue::job;

pub const JOB: &str = "agent_draft";

pub async fn create(services: &Services, command: &Command, new: NewAgentDraft) -> Result<Done<AgentDraft>> {
    let NewAgentDraft { prompt, model_routing_profile_key } = new;
    check_text("prompt", &prompt, limits::TASK_BYTES)?;
    check_name("model_routing_profile_key", &model_routing_profile_key)?;
    let creating = async |sql: &Transaction, now| {
        check_can_call_models(services, sql, command.tenant(), &model_routing_profile_key).await?;
        let draft = AgentDraft {
            id: new_id("draft"),
            status: DraftStatus::Drafting,
            prompt,
            model_routing_profile_key,
            design: Design::default(),
            error: None,
            deployment: None,
            applied_by: None,
            usage: Usage::default(),
            created_by: command.caller.principal.clone(),
            created_at: now,
            updated_at: now,
            version: 1,
        };
        let record = DraftRecord { draft, route: Default::default(), faults: Vec::new() };
        agent_draft::save(sql, command.tenant(), &record).await?;
        job::wake(sql, command.tenant(), &record.draft.id, JOB).await?;
        Ok(record.draft)
    };
    command.once(services, JOB, creating).await.inspect(|_| services.announce_job())
}

/// Makes all of it or none, through the same checks as the separate routes.
pub async fn apply(
    services: &Services,
    command: &Command,
    id: &str,
    edits: ApplyAgentDraft,
) -> Result<Done<AgentDraft>> {
    let (caller, tenant) = (&command.caller, command.tenant());
    let applying = async |sql: &Transaction, now| {
        let mut record = agent_draft::get(sql, tenant, id).await?;
        let draft = &mut record.draft;
        check_version(draft.version, edits.expected_version)?;
        if draft.status != DraftStatus::Drafted {
            return Err(Error::state_conflict(format!(
                "The draft is `{}`. Only one that is `drafted` can be applied.",
                json::word(&draft.status)
            )));
        }
        let design = draft.design.clone();
        let (name, agents) =
            (edits.name.or(design.name).unwrap_or_default(), edits.agents.unwrap_or(design.agents));
        let bindings = edits.bindings.unwrap_or(design.bindings);
        check_agents(&agents)?;
        check_count("bindings", bindings.len(), limits::BINDINGS_PER_DEPLOYMENT)?;
        for noun in [lock::AGENTS, lock::TEAMS, lock::DEPLOYMENTS] {
            sql.lock(tenant, noun).await?;
        }

        let mut members = Vec::new();
        for each in agents {
            let new = NewAgent {
                output_schema: None,
                name: each.name,
                description: each.role.clone(),
                instructions: each.instructions,
                model_routing_profile_key: draft.model_routing_profile_key.clone(),
            };
            members.push(NewMember {
                agent: agent::insert(sql, tenant, new, now).await?.id,
                agent_version: None,
                role: each.role,
            });
        }
        let lead = members[0].agent.clone();
        let (agent, team) = if members.len() == 1 {
            (Some(lead), None)
        } else {
            let new = NewTeam {
                name: name.clone(),
                description: String::new(),
                instructions: String::new(),
                lead,
                members,
            };
            (None, Some(team::insert(sql, tenant, new, now).await?.id))
        };
        let new = NewDeployment {
            managed_by: None,
            mode: Default::default(),
            name,
            agent,
            agent_version: None,
            team,
            team_version: None,
            policy: edits.policy,
            limits: edits.limits,
        };
        let deployment = deployment::insert(sql, tenant, new, now).await?;
        for (name, save) in bindings {
            let saved = binding::put(services, sql, caller, deployment.clone(), &name, save, now).await;
            saved.map_err(|error| Error { message: format!("In `bindings.{name}`: {error}"), ..error })?;
        }

        (draft.status, draft.deployment, draft.applied_by) =
            (DraftStatus::Applied, Some(deployment.id), Some(caller.principal.clone()));
        (draft.updated_at, draft.version) = (now, draft.version + 1);
        agent_draft::save(sql, tenant, &record).await?;
        Ok(record.draft)
    };
    command.once(services, JOB, applying).await
}
