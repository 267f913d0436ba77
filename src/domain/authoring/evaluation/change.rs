//! A request to evaluate, and the change that it tries.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::domain::catalog::manifest::Manifest;
use crate::domain::common::json;
use crate::domain::deployment::binding::SaveBinding;
use crate::domain::deployment::deployment::DeploymentLimits;
use crate::domain::deployment::profile::SaveProfile;
use crate::domain::policy::policy::Policy;

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"deployment": "support-prod", "change": {"instructions": "Help customers, briefly."}})))]
pub struct NewEvaluation {
    /// Its id or name.
    pub deployment: String,
    /// Left out, only the live deployment is replayed.
    pub change: Option<Change>,
    /// Their names. The default is all of the deployment's.
    pub cases: Option<Vec<String>>,
    /// How often each case is replayed on each side. The default is 1.
    #[schema(minimum = 1, maximum = 10)]
    pub trials: Option<u32>,
    /// The profile that judges rubrics. The default is the live Agent's.
    pub grader_profile: Option<String>,
}

/// What the candidate has in place of the live deployment's own. None of it is saved.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = EvaluatedChange)]
pub struct Change {
    pub agent_version: Option<i32>,
    pub team_version: Option<i32>,
    /// This and the next two are the Agent's, or the Team's lead's.
    pub instructions: Option<String>,
    pub model_routing_profile_key: Option<String>,
    /// Null removes it.
    #[serde(default, deserialize_with = "json::even_null")]
    #[schema(value_type = Option<Object>)]
    pub output_schema: Option<Option<Value>>,
    /// By key.
    #[serde(default)]
    pub profiles: BTreeMap<String, SaveProfile>,
    pub policy: Option<Policy>,
    pub limits: Option<DeploymentLimits>,
    /// By name. Each is added, or replaces the binding of that name, and may have another Skill.
    #[serde(default)]
    pub bindings: BTreeMap<String, SaveBinding>,
    /// By binding: the content of its Skill, where the catalog lacks that. The binding need not be in `bindings`.
    #[serde(default)]
    pub manifests: BTreeMap<String, Manifest>,
}

impl Change {
    /// The names of the fields that are given.
    pub fn parts(&self) -> Vec<String> {
        let parts = [
            ("agent_version", self.agent_version.is_some()),
            ("team_version", self.team_version.is_some()),
            ("instructions", self.instructions.is_some()),
            ("model_routing_profile_key", self.model_routing_profile_key.is_some()),
            ("output_schema", self.output_schema.is_some()),
            ("profiles", !self.profiles.is_empty()),
            ("policy", self.policy.is_some()),
            ("limits", self.limits.is_some()),
            ("bindings", !self.bindings.is_empty()),
            ("manifests", !self.manifests.is_empty()),
        ];
        parts.into_iter().filter(|(_, is_given)| *is_given).map(|(name, _)| name.into()).collect()
    }
}
