//! What a model is shown of a Session. It only ever grows.

use std::borrow::Cow;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::attachment::Shown;
use crate::domain::common::json::is_default;
use crate::domain::common::limits;
use crate::domain::common::usage::Usage;
use crate::domain::deployment::profile::{FileKind, Model, Provider};

/// Ends a Run that every model refused. Stored transcripts are recognised by these very words.
const REFUSED: &str = "(The model declined to answer this.)";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    User(Said),
    Assistant(Assistant),
    /// One result for each call of the entry before, in the same order.
    Results(Vec<ToolResult>),
    /// Why the typed answer before it cannot be used. The model gets it as the user's, but it starts no Run.
    Correction(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Said {
    Text(String),
    WithFiles { text: String, files: Vec<Shown> },
}

impl Said {
    pub fn text(&self) -> &str {
        let (Self::Text(text) | Self::WithFiles { text, .. }) = self;
        text
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Assistant {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// Absent where the kernel wrote the entry.
    pub original: Option<Original>,
}

/// A message as its provider sent it, with any signatures and other opaque fields.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Original {
    pub provider: Provider,
    pub model: String,
    pub prompt_digest: String,
    /// The digest of the address and credential that it came through.
    #[serde(default, skip_serializing_if = "is_default")]
    pub account: Option<String>,
    /// Whether it was written after the provider had refused the reasoning before it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub afresh: bool,
    pub message: Value,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ToolCall {
    /// Our id for it. A provider's ids can repeat or be missing.
    pub call: String,
    pub provider_id: Option<String>,
    pub name: String,
    /// An object in every case, so that it can be replayed.
    pub arguments: Value,
    /// Set if what the model wrote cannot be run.
    #[serde(skip)]
    pub unusable: Option<Unusable>,
}

#[derive(Debug, Clone)]
pub struct Unusable {
    pub raw: String,
    pub cause: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ToolResult {
    pub content: String,
    pub is_error: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Shown>,
}

/// What one model call gave.
#[derive(Debug, Clone)]
pub struct Answer {
    pub message: Assistant,
    pub usage: Usage,
    /// Why the model stopped early, if it did.
    pub cut_short: Option<String>,
}

#[derive(Debug, Clone)]
pub struct ModelError {
    pub kind: ModelErrorKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ModelErrorKind {
    /// Waiting may help, for as long as the provider says if it does.
    Passing(Option<Duration>),
    /// Rate-limited or overloaded, with no word on for how long.
    Busy,
    /// It has hung, or is slower than its `silence_seconds` allow.
    Silent,
    ContextExceeded,
    /// The model, or a filter before it, declined what it was sent.
    Refused,
    Lasting,
}

/// Empties each refused Run of its message and results, which would be refused again.
/// Its calls stay, so that the model knows what has been done.
pub fn without_refused(transcript: &[Entry]) -> Cow<'_, [Entry]> {
    if !transcript.iter().any(Entry::is_refusal) {
        return transcript.into();
    }
    let shown = runs(transcript).flat_map(|run| {
        let was_refused = run.last().is_some_and(Entry::is_refusal);
        run.iter().map(move |entry| if was_refused { entry.emptied() } else { entry.clone() })
    });
    Cow::Owned(shown.collect())
}

/// The entries of each Run.
pub fn runs(transcript: &[Entry]) -> impl Iterator<Item = &[Entry]> {
    transcript.chunk_by(|_, next| !matches!(next, Entry::User(_)))
}

/// The files that go in a request, each with its entry's place: the last message's, and then the newest that fit.
pub fn files_for<'a>(model: &Model, transcript: &'a [Entry]) -> Vec<(usize, &'a Shown)> {
    // A file that no model answered after may be what they refused, and would be refused again.
    let was_taken = |at: &usize| {
        !matches!(transcript.get(at + 1), Some(Entry::Assistant(Assistant { original: None, .. })))
    };
    let message = transcript.iter().rposition(|entry| matches!(entry, Entry::User(_)));
    let places = message.into_iter().chain((0..transcript.len()).rev().filter(|at| Some(*at) != message));
    let files = places.flat_map(|at| transcript[at].files().into_iter().map(move |file| (at, file)));
    let files = files.filter(|(at, file)| file.kind == FileKind::Text || was_taken(at));
    let (mut count, mut bytes) = (0, 0);
    let fits = |(_, file): &(usize, &Shown)| {
        // Texts are bounded by the context, which a summary keeps room in.
        let is_sent_whole = file.kind != FileKind::Text;
        (count, bytes) =
            (count + usize::from(is_sent_whole), bytes + if is_sent_whole { file.bytes } else { 0 });
        !is_sent_whole || count <= limits::SHOWN_FILES && bytes <= limits::SHOWN_FILE_BYTES
    };
    files.filter(|(_, file)| model.accepts(file.kind)).filter(fits).collect()
}

impl Entry {
    pub fn user(text: String, files: Vec<Shown>) -> Self {
        Self::User(if files.is_empty() { Said::Text(text) } else { Said::WithFiles { text, files } })
    }

    pub fn files(&self) -> Vec<&Shown> {
        match self {
            Self::User(Said::WithFiles { files, .. }) => files.iter().collect(),
            Self::Results(results) => results.iter().flat_map(|result| &result.images).collect(),
            _ => Vec::new(),
        }
    }

    pub fn refusal() -> Self {
        Self::Assistant(Assistant { text: REFUSED.into(), ..Assistant::default() })
    }

    fn is_refusal(&self) -> bool {
        matches!(self, Self::Assistant(Assistant { text, original: None, .. }) if text == REFUSED)
    }

    fn emptied(&self) -> Self {
        match self {
            Self::User(_) => Self::User(Said::Text("(This message is left out.)".into())),
            Self::Correction(_) => Self::Correction("(This message is left out.)".into()),
            Self::Assistant(assistant) => Self::Assistant(Assistant { original: None, ..assistant.clone() }),
            Self::Results(results) => {
                let results = results.iter().map(|&ToolResult { is_error, .. }| {
                    let outcome = if is_error { "failed, or its outcome is unknown" } else { "succeeded" };
                    let content = format!("(The call {outcome}. Its result is left out.)");
                    ToolResult { content, is_error, images: Vec::new() }
                });
                Self::Results(results.collect())
            }
        }
    }

    /// About how much of the model's context it takes.
    pub fn bytes(&self) -> usize {
        const FRAMING: usize = 32;
        FRAMING
            + self.files().into_iter().map(Shown::weight).sum::<usize>()
            + match self {
                Self::User(said) => said.text().len(),
                Self::Correction(text) => text.len(),
                Self::Assistant(Assistant { original: Some(original), .. }) => {
                    original.message.to_string().len()
                }
                Self::Assistant(assistant) => assistant.text.len(),
                Self::Results(results) => results.iter().map(|result| FRAMING + result.content.len()).sum(),
            }
    }
}
