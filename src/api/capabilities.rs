//! The one table of operations, from which come the router, its gates, the capability list and
//! the OpenAPI document.

use axum::Json;
use axum::extract::State;
use axum::routing::MethodRouter;
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;
use utoipa::openapi::{RefOr, Schema};
use utoipa_axum::router::UtoipaMethodRouter;
use utoipa_axum::routes;

use super::*;
use crate::domain::access::{Caller, Role};
use crate::domain::error::{ErrorKind, Result};
use crate::domain::json::word;
use crate::domain::limits;
use crate::domain::names::listed;
use crate::domain::proposal::JOURNEY;
use crate::store::proposal::proven_release;
use crate::store::session::Locator;

pub struct Capability {
    pub id: &'static str,
    posture: &'static str,
    /// The journey whose completion proves it on an installation.
    journey: Option<&'static str>,
    pub operations: fn() -> Vec<Operation>,
}

pub const CAPABILITIES: &[Capability] = &[
    Capability::beta("runs", run::operations),
    Capability::beta("action-approvals", approval::operations),
    Capability::beta("action-calls", action_call::operations),
    Capability::beta("sessions", session::operations),
    Capability::beta("skills", skill::operations),
    Capability::beta("skill-imports", skill::import_operations),
    Capability::beta("clawhub", clawhub::operations),
    Capability::beta("skill-sources", skill_source::operations),
    Capability {
        id: "skill-proposals",
        posture: "alpha",
        journey: Some(JOURNEY),
        operations: proposal::operations,
    },
    Capability::beta("agents", agent::operations),
    Capability::beta("teams", team::operations),
    Capability::beta("agent-drafts", agent_draft::operations),
    Capability::beta("deployments", deployment::operations),
    Capability::beta("bindings", binding::operations),
    Capability::beta("credentials", credential::operations),
    Capability::beta("binding-upgrades", upgrade::operations),
    Capability::beta("credential-requests", card::credential_operations),
    Capability::beta("setup-requests", card::setup_operations),
    Capability::beta("tasks", task::operations),
    Capability::beta("model-routing-profiles", profile::operations),
    Capability::beta("artifacts", artifact::operations),
    Capability::beta("source-policy", source_policy::operations),
    Capability::beta("projects", project::operations),
    Capability::beta("outreach", outreach::operations),
    Capability::beta("webhooks", super::webhook::operations),
    Capability::beta("mcp-gateway", super::gateway::operations),
    Capability::beta("budget", budget::operations),
    Capability::beta("keys", key::operations),
    Capability::beta("audit-log", super::audit::operations),
    Capability::beta("retention", super::retention::operations),
    Capability::beta(SUPPORT, operations),
];

const SUPPORT: &str = "support";

/// The capabilities that `--disable` takes.
pub fn capability_ids() -> Vec<&'static str> {
    CAPABILITIES.iter().map(|capability| capability.id).filter(|id| *id != SUPPORT).collect()
}

impl Capability {
    const fn beta(id: &'static str, operations: fn() -> Vec<Operation>) -> Self {
        Self { id, posture: "beta", journey: None, operations }
    }

    /// Whether its changes go in the audit log. Day-to-day work has records of its own.
    pub fn is_audited(&self) -> bool {
        !matches!(self.id, "outreach" | "skill-proposals")
    }

    /// Why this installation does not offer the operation, if it does not.
    pub fn withheld(&self, operation: &Operation, api: &ApiState) -> Option<String> {
        if api.has_disabled(self.id) {
            Some(format!("The operator has turned `{}` off with --disable.", self.id))
        } else {
            operation.obstacle.and_then(|obstacle| obstacle(api)).map(Into::into)
        }
    }
}

/// Who may call an operation. An admin always may.
#[derive(Clone, Copy)]
pub struct Access {
    pub roles: &'static [Role],
    /// Whether it concerns the whole tenant, which a key limited to some deployments does not reach.
    tenant_wide: bool,
}

impl Access {
    pub const ANY_ROLE: Self =
        Self { roles: &[Role::Approver, Role::Member, Role::Viewer], tenant_wide: false };
    pub const MEMBER: Self = Self { roles: &[Role::Member], tenant_wide: false };
    pub const MEMBER_OR_VIEWER: Self = Self { roles: &[Role::Member, Role::Viewer], tenant_wide: false };
    pub const APPROVER: Self = Self { roles: &[Role::Approver], tenant_wide: false };
    pub const VIEWER: Self = Self { roles: &[Role::Viewer], tenant_wide: false };
    pub const ADMIN: Self = Self { roles: &[], tenant_wide: false };
    pub const TENANT_VIEWER: Self = Self { tenant_wide: true, ..Self::VIEWER };
    pub const TENANT_ADMIN: Self = Self { tenant_wide: true, ..Self::ADMIN };

    pub fn check(self, caller: &Caller) -> Result<()> {
        if !self.roles.iter().chain([&Role::Admin]).any(|role| caller.has(*role)) {
            return Err(Error::forbidden(format!(
                "This needs a key with one of these roles: {}.",
                self.role_names()
            )));
        }
        if self.tenant_wide && caller.deployments.is_some() {
            return Err(Error::forbidden(
                "This concerns the whole tenant, and the key is limited to some `deployments`.",
            ));
        }
        Ok(())
    }

    pub fn role_names(self) -> String {
        listed([&Role::Admin].into_iter().chain(self.roles).map(word))
    }
}

pub struct Operation {
    pub path: String,
    pub method: String,
    /// Its OpenAPI operation object, as the handler's annotation gives it.
    pub documented: Value,
    pub schemas: Vec<(String, RefOr<Schema>)>,
    pub handler: MethodRouter<Api>,
    pub access: Access,
    /// Errors beyond those that any operation of its shape can give.
    pub errors: &'static [ErrorKind],
    pub most_body_bytes: usize,
    /// False where the client speaks another protocol, and cannot be asked for our header.
    pub needs_version: bool,
    /// From the id in its path, finds the Session that is read along with the key.
    pub locate: Option<fn(&str) -> Locator<'_>>,
    /// Says what the installation lacks for it, if anything.
    obstacle: Option<fn(&ApiState) -> Option<&'static str>>,
}

impl Operation {
    pub fn new((schemas, paths, handler): UtoipaMethodRouter<Api>, access: Access) -> Self {
        let first = |value: Value| match value {
            Value::Object(fields) => fields.into_iter().next().unwrap_or_default(),
            _ => Default::default(),
        };
        let (path, item) = first(json!(paths));
        let (method, documented) = first(item);
        Self {
            path,
            method,
            documented,
            schemas,
            handler,
            access,
            errors: &[],
            most_body_bytes: limits::REQUEST_BYTES,
            locate: None,
            obstacle: None,
            needs_version: true,
        }
    }

    pub fn errors(self, errors: &'static [ErrorKind]) -> Self {
        Self { errors, ..self }
    }

    pub fn loads_ahead(self, locate: fn(&str) -> Locator<'_>) -> Self {
        Self { locate: Some(locate), ..self }
    }

    pub fn unless(self, obstacle: fn(&ApiState) -> Option<&'static str>) -> Self {
        Self { obstacle: Some(obstacle), ..self }
    }

    pub fn without_version(self) -> Self {
        Self { needs_version: false, ..self }
    }

    pub fn takes_bytes(self, most_body_bytes: usize) -> Self {
        Self { most_body_bytes, ..self }
    }

    pub fn query_parameters(&self) -> Vec<String> {
        let parameters = self.documented["parameters"].as_array().into_iter().flatten();
        parameters
            .filter(|each| each["in"] == "query")
            .filter_map(|each| each["name"].as_str().map(str::to_owned))
            .collect()
    }
}

fn operations() -> Vec<Operation> {
    vec![
        Operation::new(routes!(get_capabilities), Access::ANY_ROLE),
        Operation::new(routes!(get_caller), Access::ANY_ROLE),
    ]
}

#[derive(Serialize, ToSchema)]
struct Capabilities {
    release: String,
    capabilities: Vec<CapabilityStatus>,
}

#[derive(Serialize, ToSchema)]
struct CapabilityStatus {
    id: String,
    /// How settled its design is: `alpha`, `beta` or `stable`.
    posture: String,
    /// Whether any of its operations is offered here.
    ready: bool,
    /// Why some or all of its operations are not.
    reason: Option<String>,
    /// The ids of the operations that are offered. Any other answers 501.
    operations: Vec<String>,
    /// The journey that proves the capability on an installation, if it has one.
    evidence_journey: Option<String>,
    latest_proven_release: Option<String>,
}

/// List what this installation offers
#[utoipa::path(get, path = "/v1/support/capabilities", responses((status = 200, description = "The capabilities.", body = Capabilities)))]
async fn get_capabilities(State(api): State<Api>) -> Result<Json<Capabilities>> {
    let mut capabilities = Vec::new();
    for capability in CAPABILITIES {
        let latest_proven_release = match capability.journey {
            Some(journey) => proven_release(&api.services.database, journey).await?,
            None => None,
        };
        let all = (capability.operations)();
        let offered = all.iter().filter(|operation| capability.withheld(operation, &api).is_none());
        let operations: Vec<_> =
            offered.map(|operation| word(&operation.documented["operationId"])).collect();
        capabilities.push(CapabilityStatus {
            id: capability.id.into(),
            posture: capability.posture.into(),
            ready: !operations.is_empty(),
            reason: all.iter().find_map(|operation| capability.withheld(operation, &api)),
            operations,
            evidence_journey: capability.journey.map(Into::into),
            latest_proven_release,
        });
    }
    Ok(Json(Capabilities { release: env!("CARGO_PKG_VERSION").into(), capabilities }))
}

/// Say who the key speaks for
#[utoipa::path(get, path = "/v1/me", responses((status = 200, description = "The caller.", body = Caller)))]
async fn get_caller(caller: Caller) -> Json<Caller> {
    Json(caller)
}
