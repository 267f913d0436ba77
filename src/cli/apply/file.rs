//! The file that `apply` reads. Every record is keyed by its name.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::variables;
use crate::domain::access::sign_in::SaveSignIn;
use crate::domain::authoring::evaluation::expect::Expect;
use crate::domain::common::dollars::Usd;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::json::Object;
use crate::domain::common::names::check_name;
use crate::domain::deployment::deployment::{DeploymentLimits, Mode};
use crate::domain::deployment::profile::SaveProfile;
use crate::domain::deployment::team::NewMember;
use crate::domain::operations::mail::MailSettings;
use crate::domain::operations::notice::Topic;
use crate::domain::operations::slack_app::SlackApp;
use crate::domain::operations::webhook::Format;
use crate::domain::policy::policy::Policy;

/// A heading with nothing under it is an empty section.
fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(section: D) -> Result<T, D::Error> {
    Option::deserialize(section).map(Option::unwrap_or_default)
}

fn lowercase<'de, D: Deserializer<'de>>(word: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(word)?.map(|word| word.to_ascii_lowercase()))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct File {
    /// Tells its records from another file's, for `--prune`. The default is the file's own name.
    pub name: Option<String>,
    /// The values of the variables that are in the names of its deployments and webhooks.
    #[serde(skip)]
    pub naming: BTreeMap<String, Value>,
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
    #[serde(default, deserialize_with = "or_empty")]
    pub webhooks: BTreeMap<String, Webhook>,
    /// Left out, the tenant's stays as it is.
    pub sign_in: Option<SaveSignIn>,
    /// Likewise.
    pub budget: Option<Budget>,
}

/// A limit that is left out is removed.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    monthly_tokens: Option<u64>,
    monthly_usd: Option<Usd>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub messages: Vec<String>,
    #[serde(default, deserialize_with = "or_empty")]
    context: Object,
    principal: Option<String>,
    #[serde(default, deserialize_with = "or_empty")]
    expect: Expect,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub url: Option<String>,
    /// The variable that has a URL which is itself a secret, as Slack's is.
    pub url_env: Option<String>,
    /// The variable that has the signing secret. Without it, one is made and printed once.
    pub secret_env: Option<String>,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub format: Format,
    pub slack: Option<SlackApp>,
    pub mail: Option<MailSettings>,
    pub events: Option<Vec<Topic>>,
    #[serde(default)]
    pub deployments: Vec<String>,
    /// Left out, a webhook that someone has disabled stays so.
    pub disabled: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    pub instructions: String,
    pub cron: String,
    pub time_zone: Option<String>,
    #[serde(default)]
    pub context: Object,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Credential {
    #[serde(default, deserialize_with = "lowercase")]
    pub kind: Option<String>,
    pub label: Option<String>,
    pub origins: Vec<String>,
    pub oauth: Option<crate::domain::access::oauth::Client>,
    /// The variable that has the token. Without it, the secret is asked for.
    pub env: Option<String>,
}

/// A Skill whose content is not in the file.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Elsewhere {
    pub path: Option<PathBuf>,
    /// With `path`. The default is `local`.
    pub source: Option<String>,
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
    pub output_schema: Option<Value>,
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
    #[serde(default)]
    pub mode: Mode,
    #[serde(default, deserialize_with = "or_empty")]
    pub bindings: BTreeMap<String, Option<Binding>>,
    #[serde(default, deserialize_with = "or_empty")]
    pub schedules: BTreeMap<String, Schedule>,
    /// Each has the API's fields, with `secret_env` in place of `secret`.
    #[serde(default, deserialize_with = "or_empty")]
    pub triggers: BTreeMap<String, Object>,
    #[serde(default, deserialize_with = "or_empty")]
    pub cases: BTreeMap<String, Case>,
}

#[derive(Clone, Default, Deserialize)]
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
    pub pool: Option<String>,
    pub runner_wait_seconds: Option<u32>,
    pub config: Object,
    pub fixed_arguments: BTreeMap<String, String>,
    /// Left out, a binding that someone has disabled stays so.
    pub disabled: Option<bool>,
}

impl File {
    /// `given` has values for its variables.
    pub fn read(text: &str, given: &Object) -> Result<Self> {
        let mut whole: Value = crate::domain::common::document::from_yaml(text)?;
        if whole.is_null() {
            return Err(Error::malformed("The file is empty."));
        }
        let naming = variables::fill(&mut whole, given)?;
        for (section, records) in whole.as_object().into_iter().flatten() {
            let mut names = records.as_object().into_iter().flat_map(Object::keys);
            names.try_for_each(|name| check_name(&format!("{section}.{name}"), name))?;
        }
        Ok(Self { naming, ..crate::domain::common::document::typed(whole)? })
    }
}
