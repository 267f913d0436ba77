//! Files that actions make: charts, documents and screenshots.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::DateTime;
use super::action_call::ActionCall;
use super::json;

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Artifact {
    pub id: String,
    /// A file name, in ASCII.
    pub name: String,
    pub media_type: String,
    pub bytes: usize,
    /// The route that downloads it.
    pub url: String,
    pub run: String,
    pub action_call: String,
    pub created_at: DateTime,
}

impl Artifact {
    /// The id follows from the call's, so a call that is made again leaves one artifact.
    pub fn new(call: &ActionCall, title: &str, (media_type, extension): (&str, &str), bytes: usize) -> Self {
        let id = call.id.replace("call_", "art_");
        let words: Vec<_> =
            title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let stem = if words.is_empty() { call.binding.clone() } else { words.join("-").to_ascii_lowercase() };
        Self {
            name: format!("{}.{extension}", json::clip(&stem, 64)),
            media_type: media_type.into(),
            bytes,
            url: format!("/v1/artifacts/{id}"),
            id,
            run: call.run.clone(),
            action_call: call.id.clone(),
            created_at: call.created_at,
        }
    }

    /// Only our own actions are believed.
    pub fn made_by(call: &ActionCall) -> Option<Self> {
        call.skill.as_ref().filter(|skill| skill.is_in_the_binary() && call.request.is_none())?;
        Self::deserialize(&call.output["artifact"]).ok().filter(|artifact| artifact.action_call == call.id)
    }
}

pub const PNG: (&str, &str) = ("image/png", "png");
pub const PDF: (&str, &str) = ("application/pdf", "pdf");
