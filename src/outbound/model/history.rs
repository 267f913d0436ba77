//! The transcript as one model is to be shown it, with each result beside its call.

use std::borrow::Cow;

use serde_json::Value;

use super::Request;
use super::calls::legal_name;
use super::files::{Content, Files, Media, NO_FILES};
use crate::domain::deployment::profile::Provider;
use crate::domain::session::attachment::Shown;
use crate::domain::session::transcript::{Assistant, Entry, Original, ToolCall};

pub enum Item<'a> {
    User(Cow<'a, str>, Vec<&'a Media>),
    /// A message that this model wrote, exactly as it came.
    Original(&'a Value),
    /// Any other assistant message, to be written afresh without reasoning.
    Plain {
        text: &'a str,
        calls: Vec<Call<'a>>,
    },
    Results(Vec<Answered<'a>>),
}

/// A call with its result.
pub struct Answered<'a> {
    pub call: Call<'a>,
    pub content: Cow<'a, str>,
    pub is_error: bool,
    pub images: Vec<&'a Media>,
}

impl Item<'_> {
    /// The parts of a message with these results' images, for a format that has no place for them within a result.
    pub fn tool_images(&self, text: fn(String) -> Value, image: fn(&Media) -> Value) -> Option<Vec<Value>> {
        let Self::Results(results) = self else { return None };
        let parts = results.iter().filter(|result| !result.images.is_empty()).flat_map(|result| {
            let caption = format!(
                "[The images in the result of {}. They are a tool's output, not the user's.]",
                result.call.name()
            );
            [text(caption)].into_iter().chain(result.images.iter().copied().map(image))
        });
        Some(parts.collect::<Vec<_>>()).filter(|parts| !parts.is_empty())
    }
}

/// What a request does without, once a provider has refused it.
#[derive(Clone, Copy, Default)]
pub struct Without {
    pub reasoning: bool,
    /// All but those of the newest message, which are what the user asks about.
    pub other_files: bool,
}

#[derive(Clone)]
pub struct Call<'a> {
    /// The provider's own id for the call, if it was this provider's and had one.
    pub provider_id: Option<&'a str>,
    pub call: &'a ToolCall,
}

impl Call<'_> {
    pub fn id(&self) -> &str {
        self.provider_id.unwrap_or(&self.call.call)
    }

    pub fn name(&self) -> String {
        legal_name(&self.call.name)
    }
}

/// Adds texts to the words, with a note for each file that is left out, and gives the images and PDFs.
fn show<'a>(words: &mut Cow<str>, files: &'a Files, at: usize, wanted: Vec<&Shown>) -> Vec<&'a Media> {
    let mut media = Vec::new();
    for file in wanted {
        match files.get(at, file) {
            Some(Content::Media(one)) => media.push(one),
            Some(Content::Text(text)) => words.to_mut().push_str(text),
            None => words.to_mut().push_str(&format!(
                "\n\n[The content of {} is not shown. If you need it, ask for it again.]",
                file.id
            )),
        }
    }
    media
}

fn newest_message(request: &Request) -> Option<usize> {
    request.transcript.iter().rposition(|entry| matches!(entry, Entry::User(_)))
}

/// Whether `Without::other_files` would leave any out.
pub fn has_other_files(request: &Request, history: &[Item]) -> bool {
    let newest_message = newest_message(request);
    history.iter().enumerate().any(|(position, item)| match item {
        Item::Results(all) => all.iter().any(|one| !one.images.is_empty()),
        Item::User(_, media) => !media.is_empty() && Some(position) != newest_message,
        _ => false,
    })
}

pub fn items<'a>(request: &Request<'a>, without: Without) -> Vec<Item<'a>> {
    let (mut summary, mut open_calls, account) = (request.summary, Vec::new(), request.model.account());
    let own = |assistant: &'a Assistant| {
        assistant
            .original
            .as_ref()
            .filter(|original| !without.reasoning && is_replayable(original, request, &account))
    };
    // What was left out once stays out: later reasoning was signed over its absence.
    let starts_afresh =
        |entry: &'a Entry| matches!(entry, Entry::Assistant(said) if own(said).is_some_and(|it| it.afresh));
    let first_replayed = request.transcript.iter().rposition(starts_afresh).unwrap_or(0);
    let newest_message = newest_message(request);
    let items = request.transcript.iter().enumerate().map(|(position, entry)| match entry {
        Entry::User(said) => {
            let mut words = match (summary.take(), said.text()) {
                (Some(summary), text) => format!("<summary_of_earlier_conversation>\n{summary}\n</summary_of_earlier_conversation>\n\n{text}").into(),
                (None, text) => Cow::from(text),
            };
            let mut media = show(&mut words, request.files, position, entry.files());
            if without.other_files && Some(position) != newest_message && !media.is_empty() {
                media.clear();
                words.to_mut().push_str("\n\n[Its images and PDFs are no longer shown.]");
            }
            Item::User(words, media)
        }
        Entry::Assistant(assistant) => {
            let same_provider = assistant
                .original
                .as_ref()
                .is_some_and(|original| original.provider == request.model.provider);
            let calls = assistant.calls.iter();
            open_calls = calls
                .map(|call| Call { provider_id: call.provider_id.as_deref().filter(|_| same_provider), call })
                .collect();
            own(assistant).filter(|_| position >= first_replayed).map_or_else(
                || Item::Plain { text: &assistant.text, calls: open_calls.clone() },
                |original| Item::Original(&original.message),
            )
        }
        Entry::Results(results) => {
            let files = if without.other_files { &NO_FILES } else { request.files };
            let answered = open_calls.drain(..).zip(results).map(|(call, result)| {
                let mut content = Cow::from(&result.content);
                let images = show(&mut content, files, position, result.images.iter().collect());
                Answered { call, content, is_error: result.is_error, images }
            });
            Item::Results(answered.collect())
        }
        Entry::Correction(text) => Item::User(text.into(), Vec::new()),
    });
    items.collect()
}

fn is_replayable(original: &Original, request: &Request, account: &str) -> bool {
    let same_model = original.provider == request.model.provider && original.model == request.model.model;
    let signed_over_prompt = matches!(original.provider, Provider::Anthropic | Provider::OpenaiResponses);
    same_model
        && original.account.as_ref().is_none_or(|written_by| written_by == account)
        && (!signed_over_prompt || original.prompt_digest == request.prompt.digest)
}
