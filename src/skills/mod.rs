//! Built-in and bundled Skills, a folder each, with the manifest beside the code.

mod api;
mod browser;
mod chart;
pub mod context;
mod delivery;
mod document;
mod fonts;
mod invocation;
mod outreach;
mod source;
mod unblock;
mod work;

pub use invocation::Invocation;
use serde_json::Value;

use crate::domain::DateTime;
use crate::domain::action_call::Outcome;
use crate::domain::api_skill::API;
use crate::domain::error::{Error, Result, require};
use crate::domain::manifest::Manifest;
use crate::domain::skill::{BUILTIN, BUNDLED, LOCAL, Skill};
use crate::outbound::action::Reach;

/// Changing a manifest takes a new version, beside the old one.
const BUILT_IN: &[&str] = &[
    include_str!("api/skill.yaml"),
    include_str!("browser/skill.yaml"),
    include_str!("chart/skill.yaml"),
    include_str!("unblock/skill.yaml"),
    include_str!("work/skill.yaml"),
];

/// The manifests that an operator can export, by id. Only `outreach` comes installed.
pub const BUNDLE: &[(&str, &str)] = &[
    ("source", include_str!("source/skill.yaml")),
    ("document", include_str!("document/skill.yaml")),
    ("outreach", OUTREACH),
    ("delivery", include_str!("delivery/skill.yaml")),
];
const OUTREACH: &str = include_str!("outreach/skill.yaml");

pub async fn invoke(invocation: &Invocation<'_>) -> Result<Outcome> {
    let done = match invocation.grant.skill.id.as_str() {
        "context" => return context::invoke(invocation).await,
        "skills" => return unblock::invoke(invocation).await,
        "work" => return Ok(work::invoke(invocation)),
        "browser" => Box::pin(browser::invoke(invocation)).await,
        "chart" => chart::invoke(invocation).await,
        "delivery" => Box::pin(delivery::invoke(invocation)).await,
        "document" => document::invoke(invocation).await,
        "outreach" => Box::pin(outreach::invoke(invocation)).await,
        "source" => Box::pin(source::invoke(invocation)).await,
        other => return Err(Error::internal(format!("this release has no built-in Skill `{other}`"))),
    };
    done.map(Outcome::done).or_else(invocation::Stop::into_outcome)
}

/// The Skills that every catalog has.
pub fn shipped() -> Vec<Skill> {
    BUILT_IN.iter().map(|manifest| built_in(manifest, 1)).chain([bundled(OUTREACH)]).collect()
}

/// A bundled Skill's manifest is known by its content. Any other must say how to call its service.
pub fn from_manifest(manifest: Manifest) -> Result<Skill> {
    let new = Skill::new(manifest.clone(), LOCAL, 1, DateTime::UNIX_EPOCH);
    if let Some((id, text)) = BUNDLE.iter().find(|(id, _)| *id == new.id) {
        let known = bundled(text);
        if known.digest == new.digest {
            return Ok(known);
        }
        let is_an_edited_copy = new.actions.iter().any(|(name, action)| {
            known.actions.contains_key(name) && action.http.is_none() && action.mcp.is_none()
        });
        require!(
            !is_an_edited_copy,
            "`id` names a bundled Skill, and the manifest differs from it. Export it again with `countersign skill manifest {id}`."
        );
    }
    manifest.check().map(|()| new)
}

/// Where a call may go, for a Skill that lets the model choose the address.
pub fn reach(Invocation { grant, .. }: &Invocation) -> Result<Option<Box<Reach<'static>>>> {
    grant.binding.skill.is_built_in(API).then(|| api::reach(grant)).transpose()
}

/// Lets a built-in Skill that goes over HTTP make more of the answer.
pub fn refine(invocation: &Invocation, output: Value) -> Value {
    if invocation.call.is_built_in(API, "read_docs") { api::as_text(invocation, output) } else { output }
}

fn built_in(manifest: &str, version: i32) -> Skill {
    let manifest = crate::domain::document::from_yaml(manifest).expect("a manifest in the binary is valid");
    Skill::new(manifest, BUILTIN, version, DateTime::UNIX_EPOCH)
}

fn bundled(manifest: &str) -> Skill {
    Skill { source: BUNDLED.into(), ..built_in(manifest, 1) }
}
