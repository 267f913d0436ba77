//! The file that `apply` reads. Every record is keyed by its name.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::domain::deployment::DeploymentLimits;
use crate::domain::error::{Error, Result};
use crate::domain::json::Object;
use crate::domain::names::check_name;
use crate::domain::policy::Policy;
use crate::domain::profile::SaveProfile;
use crate::domain::team::NewMember;

/// A heading with nothing under it is an empty section.
fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(section: D) -> Result<T, D::Error> {
    Option::deserialize(section).map(Option::unwrap_or_default)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    #[serde(default, deserialize_with = "or_empty")]
    pub credentials: BTreeMap<String, Credential>,
    #[serde(default, deserialize_with = "or_empty")]
    pub profiles: BTreeMap<String, SaveProfile>,
    /// A manifest or an import without its `id`, or else an `Elsewhere`.
    #[serde(default, deserialize_with = "or_empty")]
    pub skills: BTreeMap<String, Object>,
    #[serde(default, deserialize_with = "or_empty")]
    pub agents: BTreeMap<String, Agent>,
    #[serde(default, deserialize_with = "or_empty")]
    pub teams: BTreeMap<String, Team>,
    #[serde(default, deserialize_with = "or_empty")]
    pub deployments: BTreeMap<String, Deployment>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Credential {
    pub kind: Option<String>,
    pub label: Option<String>,
    pub origins: Vec<String>,
    pub oauth: Option<crate::domain::oauth::Client>,
    /// The variable that has the token. Without it, the secret is asked for.
    pub env: Option<String>,
}

/// A Skill whose content is not in the file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Elsewhere {
    pub path: Option<PathBuf>,
    pub clawhub: Option<String>,
    /// The publisher's. Left out, whichever is installed, or else the latest.
    pub version: Option<String>,
    #[serde(default)]
    pub bundled: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    #[serde(default)]
    pub description: String,
    pub instructions: String,
    pub model_routing_profile_key: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Team {
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub instructions: String,
    pub lead: String,
    pub members: Vec<NewMember>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Deployment {
    pub agent: Option<String>,
    pub agent_version: Option<i32>,
    pub team: Option<String>,
    pub team_version: Option<i32>,
    #[serde(default, deserialize_with = "or_empty")]
    pub policy: Policy,
    #[serde(default, deserialize_with = "or_empty")]
    pub limits: DeploymentLimits,
    #[serde(default, deserialize_with = "or_empty")]
    pub bindings: BTreeMap<String, Option<Binding>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Binding {
    /// A Skill's id. The default is the binding's name.
    pub skill: Option<String>,
    pub source: Option<String>,
    /// The default is the file's own, or else the catalog's latest.
    pub version: Option<i32>,
    pub actions: Vec<String>,
    pub credentials: BTreeMap<String, String>,
    pub base_url: Option<String>,
    pub config: Object,
    pub fixed_arguments: BTreeMap<String, String>,
    /// Left out, a binding that someone has disabled stays so.
    pub disabled: Option<bool>,
}

impl File {
    pub fn read(text: &str) -> Result<Self> {
        let whole: Value = crate::domain::document::from_yaml(text)?;
        if whole.is_null() {
            return Err(Error::malformed("The file is empty."));
        }
        for (section, records) in whole.as_object().into_iter().flatten() {
            let mut names = records.as_object().into_iter().flat_map(Object::keys);
            names.try_for_each(|name| check_name(&format!("{section}.{name}"), name))?;
        }
        crate::domain::document::typed(whole)
    }
}
