//! The transcript as one model is to be shown it, with each result beside its call.

use std::borrow::Cow;

use serde_json::Value;

use super::Request;
use super::calls::legal_name;
use crate::domain::profile::Provider;
use crate::domain::transcript::{Assistant, Entry, ToolCall, ToolResult};

pub enum Item<'a> {
    User(Cow<'a, str>),
    /// A message that this model wrote, exactly as it came.
    Original(&'a Value),
    /// Any other assistant message, to be written afresh without reasoning.
    Plain {
        text: &'a str,
        calls: Vec<Call<'a>>,
    },
    Results(Vec<(Call<'a>, &'a ToolResult)>),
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

pub fn items<'a>(request: &Request<'a>) -> Vec<Item<'a>> {
    let (mut summary, mut open_calls) = (request.summary, Vec::new());
    let items = request.transcript.iter().map(|entry| match entry {
        Entry::User(text) => Item::User(match summary.take() {
            Some(summary) => format!(
                "<summary_of_earlier_conversation>\n{summary}\n</summary_of_earlier_conversation>\n\n{text}"
            )
            .into(),
            None => text.into(),
        }),
        Entry::Assistant(assistant) => {
            let same_provider = assistant
                .original
                .as_ref()
                .is_some_and(|original| original.provider == request.model.provider);
            let calls = assistant.calls.iter();
            open_calls = calls
                .map(|call| Call { provider_id: call.provider_id.as_deref().filter(|_| same_provider), call })
                .collect();
            replayable(assistant, request).map_or_else(
                || Item::Plain { text: &assistant.text, calls: open_calls.clone() },
                Item::Original,
            )
        }
        Entry::Results(results) => Item::Results(open_calls.drain(..).zip(results).collect()),
    });
    items.collect()
}

fn replayable<'a>(assistant: &'a Assistant, request: &Request) -> Option<&'a Value> {
    let original = assistant.original.as_ref()?;
    let same_model = original.provider == request.model.provider && original.model == request.model.model;
    let signed_over_prompt = matches!(original.provider, Provider::Anthropic | Provider::OpenaiResponses);
    (same_model && (!signed_over_prompt || original.prompt_digest == request.prompt.digest))
        .then_some(&original.message)
}
