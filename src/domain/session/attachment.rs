//! The files that a model is shown. A transcript has only references to them.

use serde::{Deserialize, Serialize};

use super::artifact::{Artifact, PDF};
use crate::domain::common::error::{Error, Result, require};
use crate::domain::common::{json, limits};
use crate::domain::deployment::profile::{FileKind, Model};

/// Those that the providers have in common.
const IMAGE_TYPES: &[&str] = &["image/png", "image/jpeg", "image/gif", "image/webp"];
/// About what a large image takes of a model's context, and at most a PDF, in bytes of text.
const IMAGE_WEIGHT: usize = 5 * 1024;
const PDF_WEIGHT: usize = 128 * 1024;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Shown {
    pub id: String,
    pub name: String,
    pub kind: FileKind,
    pub media_type: String,
    /// Of a text, the most that is shown.
    pub bytes: usize,
}

pub fn kind_of(media_type: &str) -> Option<FileKind> {
    let is_text = |ending: &str| {
        [format!("/{ending}"), format!("+{ending}")].iter().any(|end| media_type.ends_with(end))
    };
    match media_type {
        _ if IMAGE_TYPES.contains(&media_type) => Some(FileKind::Image),
        _ if media_type == PDF.0 => Some(FileKind::Pdf),
        _ if media_type.starts_with("text/") => Some(FileKind::Text),
        _ => ["json", "x-ndjson", "xml", "yaml", "x-yaml", "csv", "sql", "x-sh", "rfc822"]
            .into_iter()
            .any(is_text)
            .then_some(FileKind::Text),
    }
}

/// The first few of these files that are images.
pub fn images<'a>(files: impl IntoIterator<Item = &'a Artifact>) -> Vec<Artifact> {
    let images = files.into_iter().filter(|file| kind_of(&file.media_type) == Some(FileKind::Image));
    images.take(limits::IMAGES_PER_CALL).cloned().collect()
}

impl Shown {
    /// Those that a model can be shown. The texts share `room`.
    pub fn all(files: &[Artifact], room: usize) -> Vec<Self> {
        let texts = files.iter().filter(|file| kind_of(&file.media_type) == Some(FileKind::Text)).count();
        let share = (room / texts.max(1)).clamp(limits::SMALLEST_PREVIEW_BYTES, limits::SHOWN_TEXT_BYTES);
        let shown = files.iter().cloned().filter_map(|Artifact { id, name, media_type, bytes, .. }| {
            let kind = kind_of(&media_type)?;
            // As UTF-8, a text may be longer than its file.
            let bytes = if kind == FileKind::Text { share.min(bytes * 3) } else { bytes };
            Some(Self { id, name, kind, media_type, bytes })
        });
        shown.collect()
    }

    /// About how much of the model's context it takes.
    pub fn weight(&self) -> usize {
        match self.kind {
            FileKind::Text => self.bytes,
            FileKind::Image => IMAGE_WEIGHT,
            FileKind::Pdf => (self.bytes / 10).clamp(IMAGE_WEIGHT, PDF_WEIGHT),
        }
    }
}

/// The first of the files that the model cannot be shown.
pub fn unfit<'a>(model: &Model, files: &'a [Artifact]) -> Option<(&'a Artifact, FileKind)> {
    files
        .iter()
        .find_map(|file| Some((file, kind_of(&file.media_type).filter(|kind| !model.accepts(*kind))?)))
}

/// Refuses a message that none of the models could be sent.
pub fn check_showable(models: &[Model], files: &[Artifact]) -> Result<()> {
    const WAY_OUT: &str = "To pass files only to actions, send `show_attachments`: false.";
    let sent_whole =
        |file: &&Artifact| matches!(kind_of(&file.media_type), Some(FileKind::Image | FileKind::Pdf));
    require!(
        files.iter().filter(sent_whole).map(|file| file.bytes).sum::<usize>() <= limits::SHOWN_FILE_BYTES,
        "The images and PDFs in `attachments` pass the limit of {} bytes in all. {WAY_OUT}",
        limits::SHOWN_FILE_BYTES
    );
    let causes = models.iter().map(|model| {
        let (file, kind) = unfit(model, files)?;
        Some(format!(
            "`{}` lacks `{}` in its `accepts`, for {}",
            model.model,
            json::word(&kind),
            json::text(&file.name)
        ))
    });
    match causes.collect::<Option<Vec<_>>>() {
        Some(causes) => Err(Error::no_eligible_model(format!(
            "No model in the profile can be shown these attachments: {}. {WAY_OUT}",
            causes.join("; ")
        ))),
        None => Ok(()),
    }
}
