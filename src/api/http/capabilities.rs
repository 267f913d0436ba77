//! Capabilities: the groups of operations that an installation offers or withholds.

use axum::Json;
use axum::extract::State;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::operation::{Access, Operation};
use crate::api::{Api, ApiState};
use crate::domain::access::caller::Caller;
use crate::domain::common::error::Result;
use crate::store::authoring::proposal::proven_release;

pub struct Capability {
    pub id: &'static str,
    posture: &'static str,
    /// The journey whose completion proves it on an installation.
    journey: Option<&'static str>,
    pub operations: fn() -> Vec<Operation>,
}

impl Capability {
    pub const fn alpha(id: &'static str, journey: &'static str, operations: fn() -> Vec<Operation>) -> Self {
        Self { id, posture: "alpha", journey: Some(journey), operations }
    }

    pub const fn beta(id: &'static str, operations: fn() -> Vec<Operation>) -> Self {
        Self { id, posture: "beta", journey: None, operations }
    }

    /// Whether its changes go in the audit log. Day-to-day work has records of its own.
    pub fn is_audited(&self) -> bool {
        !matches!(self.id, "outreach" | "skill-proposals" | "artifacts" | "runners" | "ag-ui" | "evaluations")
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

pub fn operations() -> Vec<Operation> {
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
    for capability in api.capabilities {
        let latest_proven_release = match capability.journey {
            Some(journey) => proven_release(&api.services.database, journey).await?,
            None => None,
        };
        let all = (capability.operations)();
        let offered = all.iter().filter(|operation| capability.withheld(operation, &api).is_none());
        let operations: Vec<_> = offered.map(Operation::id).collect();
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
