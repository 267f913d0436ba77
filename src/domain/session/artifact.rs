//! Files that people upload and that actions make.

use imagesize::ImageType;
use mime_guess::Mime;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::call::action_call::ActionCall;
use crate::domain::DateTime;
use crate::domain::common::error::{Result, require};
use crate::domain::common::names::new_id;
use crate::domain::common::{harmless, json, limits};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Artifact {
    pub id: String,
    /// A file name, without a folder.
    pub name: String,
    pub media_type: String,
    pub bytes: usize,
    /// The route that downloads it.
    pub url: String,
    /// Empty for an upload.
    pub run: String,
    /// Empty for an upload.
    pub action_call: String,
    pub created_at: DateTime,
}

impl Artifact {
    /// The id follows from the call's, so a call that is made again leaves one artifact.
    pub fn new(call: &ActionCall, title: &str, (media_type, extension): (&str, &str), bytes: usize) -> Self {
        let id = call.id.replace("call_", "art_");
        let words: Vec<_> =
            title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let stem = if words.is_empty() { call.binding.clone() } else { words.join("-").to_lowercase() };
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

    /// `declared` is the request's `Content-Type`, which tools fill in with anything when they do not know.
    pub fn uploaded(name: &str, declared: &str, content: &[u8], created_at: DateTime) -> Result<Self> {
        require!(
            (1..=255).contains(&name.len())
                && !matches!(name, "." | "..")
                && !name.contains(['/', '\\'])
                && harmless::line(name) == name,
            "`name` must be a file name of 1 to 255 bytes, with no folder and no control characters."
        );
        let says_something = |kind: &Mime| {
            !matches!(kind.essence_str(), "application/octet-stream" | "application/x-www-form-urlencoded")
                // Windows says this of every CSV file.
                && (*kind != "application/vnd.ms-excel" || name.to_ascii_lowercase().ends_with(".xls"))
                && kind.essence_str().len() <= limits::SHORT_TEXT_BYTES
        };
        let kind = declared.parse().ok().filter(says_something);
        let kind = kind.unwrap_or_else(|| mime_guess::from_path(name).first_or_octet_stream());
        // A file that only claims such a type would get a whole request to the model refused.
        let claimed = match kind.essence_str() {
            "image/png" | "image/jpeg" | "image/gif" | "image/webp" => "application/octet-stream",
            other => other,
        };
        let id = new_id("art");
        Ok(Self {
            name: name.into(),
            media_type: type_by_content(content).unwrap_or(claimed).into(),
            bytes: content.len(),
            url: format!("/v1/artifacts/{id}"),
            id,
            run: String::new(),
            action_call: String::new(),
            created_at,
        })
    }

    /// For a file that came with none.
    pub fn name_for(noun: &str, number: usize, media_type: &str) -> String {
        let extension = match media_type {
            "image/jpeg" => Some("jpg"),
            "text/plain" => Some("txt"),
            _ => mime_guess::get_mime_extensions_str(media_type).and_then(|all| all.first().copied()),
        };
        format!("{noun}-{number}.{}", extension.unwrap_or("bin"))
    }

    /// The id follows from the claim's and the name, so an upload that is sent again leaves one artifact.
    pub fn made_under(self, claim: &str, call: &ActionCall) -> Self {
        let id =
            format!("art_{}{}", &call.id["call_".len()..][..16], &json::digest(&(claim, &self.name))[..16]);
        Self {
            url: format!("/v1/artifacts/{id}"),
            id,
            run: call.run.clone(),
            action_call: call.id.clone(),
            ..self
        }
    }
}

/// A photo is often saved under another format's name, and providers refuse a wrong type.
pub fn type_by_content(content: &[u8]) -> Option<&'static str> {
    match imagesize::image_type(content) {
        Ok(ImageType::Png) => Some(PNG.0),
        Ok(ImageType::Jpeg) => Some("image/jpeg"),
        Ok(ImageType::Gif) => Some("image/gif"),
        Ok(ImageType::Webp) => Some("image/webp"),
        _ => content.starts_with(b"%PDF-").then_some(PDF.0),
    }
}

/// What a model is told of a message's attachments.
pub fn announce(attachments: &[Artifact]) -> String {
    let lines = attachments.iter().map(|Artifact { id, name, media_type, bytes, .. }| {
        format!("\n\n[Attached as the artifact {id}: {}, {media_type}, {bytes} bytes]", json::text(name))
    });
    lines.collect()
}

pub const PNG: (&str, &str) = ("image/png", "png");
pub const PDF: (&str, &str) = ("application/pdf", "pdf");
