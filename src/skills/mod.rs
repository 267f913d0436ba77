//! Built-in Skills, a folder each, with the manifest beside the code.

pub mod context;

use crate::domain::DateTime;
use crate::domain::action_call::{ActionCall, Outcome};
use crate::domain::error::{Error, Result};
use crate::domain::skill::{BUILTIN, Skill};
use crate::domain::state::SessionState;
use crate::service::Services;

/// What a built-in action is given.
pub struct Invocation<'a> {
    pub services: &'a Services,
    pub state: &'a SessionState,
    pub call: &'a ActionCall,
}

pub async fn invoke(skill: &Skill, invocation: &Invocation<'_>) -> Result<Outcome> {
    match skill.id.as_str() {
        "context" => context::invoke(invocation).await,
        other => Err(Error::internal(format!("this release has no built-in Skill `{other}`"))),
    }
}

fn built_in(manifest: &str, version: i32) -> Skill {
    let manifest = serde_saphyr::from_str(manifest).expect("a manifest in the binary is valid");
    Skill::new(manifest, BUILTIN, version, DateTime::UNIX_EPOCH)
}
