//! Built-in Skills, a folder each, with the manifest beside the code.

mod api;
pub mod context;
mod unblock;
mod work;

use crate::domain::DateTime;
use crate::domain::action_call::{ActionCall, Outcome};
use crate::domain::api_skill::API;
use crate::domain::error::{Error, Result};
use crate::domain::setup::Grant;
use crate::domain::skill::{BUILTIN, Skill};
use crate::domain::state::SessionState;
use crate::outbound::action::Reach;
use crate::service::Services;
use serde_json::Value;

/// What a built-in action is given.
pub struct Invocation<'a> {
    pub services: &'a Services,
    pub state: &'a SessionState,
    pub call: &'a ActionCall,
    pub grant: &'a Grant,
}

impl Invocation<'_> {
    /// Admission has checked them against the schema, and filled in its defaults.
    fn arguments<T: serde::de::DeserializeOwned>(&self) -> Result<T, String> {
        T::deserialize(&self.call.arguments)
            .map_err(|error| format!("The arguments cannot be used: {error}."))
    }

    fn text(&self, argument: &str) -> &str {
        self.call.arguments[argument].as_str().unwrap_or_default()
    }
}

/// The Skills that every catalog has. Changing a manifest takes a new version, beside the old one.
pub fn shipped() -> Vec<Skill> {
    vec![
        built_in(include_str!("api/skill.yaml"), 1),
        built_in(include_str!("unblock/skill.yaml"), 1),
        built_in(include_str!("work/skill.yaml"), 1),
    ]
}

/// Where a call may go, for a Skill that lets the model choose the address.
pub async fn reach(Invocation { grant, .. }: &Invocation<'_>) -> Result<Option<Box<Reach<'static>>>> {
    Ok(if grant.binding.skill.is_built_in(API) { Some(api::reach(grant)?) } else { None })
}

/// Lets a built-in Skill that goes over HTTP make more of the answer.
pub fn refine(invocation: &Invocation, output: Value) -> Value {
    if invocation.call.is_built_in(API, "read_docs") { api::as_text(invocation, output) } else { output }
}

pub async fn invoke(invocation: &Invocation<'_>) -> Result<Outcome> {
    match invocation.grant.skill.id.as_str() {
        "context" => context::invoke(invocation).await,
        "skills" => unblock::invoke(invocation).await,
        "work" => Ok(work::invoke(invocation)),
        other => Err(Error::internal(format!("this release has no built-in Skill `{other}`"))),
    }
}

fn built_in(manifest: &str, version: i32) -> Skill {
    let manifest = serde_saphyr::from_str(manifest).expect("a manifest in the binary is valid");
    Skill::new(manifest, BUILTIN, version, DateTime::UNIX_EPOCH)
}
