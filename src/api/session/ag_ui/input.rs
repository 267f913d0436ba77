//! What an AG-UI client sends. Only its last user message is believed.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::domain::common::error::{Error, Result, require};
use crate::domain::common::names::{check_count, check_label, check_size, check_text, is_id};
use crate::domain::common::{json, limits};
use crate::domain::session::artifact::Artifact;
use crate::domain::session::session::Taken;
use crate::service::session::artifact::Upload;
use crate::service::session::thread::UserMessage;

/// Follows a Run's id in the id that a snapshot gives its user's message.
pub const USER_SUFFIX: &str = "-user";

/// The protocol's other fields are allowed, and ignored.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = AgUiInput, examples(json!({
    "threadId": "thread-1", "runId": "run-1", "messages": [{"id": "message-1", "role": "user", "content": "Refund order 7"}]
})))]
pub struct RunAgentInput {
    /// Picks the caller's Session with this deployment, or opens it.
    pub thread_id: String,
    pub run_id: String,
    /// With none, the answer starts with a snapshot of the thread.
    #[serde(default)]
    #[schema(value_type = Vec<Object>)]
    pub messages: Vec<Value>,
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn is_that_of(message: &Value, taken: &Taken) -> bool {
    let id = text(&message["id"]);
    taken.digest == json::digest(&id) || id.strip_suffix(USER_SUFFIX) == Some(&taken.run)
}

impl RunAgentInput {
    pub fn check(&self) -> Result<()> {
        check_label("threadId", &self.thread_id)?;
        check_size("runId", self.run_id.len(), limits::SHORT_TEXT_BYTES)?;
        let is_a_message = |message: &Value| message["id"].is_string() && message["role"].is_string();
        require!(
            self.messages.iter().all(is_a_message),
            "Each of `messages` must be an object with an `id` and a `role`."
        );
        Ok(())
    }

    /// Whether the client has anything that came of this Run.
    pub fn knows(&self, run: &str) -> bool {
        self.messages.iter().any(|message| text(&message["id"]).starts_with(run))
    }

    /// What the last user message started, if it has been taken.
    pub fn followed<'a>(&self, taken: &'a [Taken]) -> Option<&'a Taken> {
        let last = self.messages.iter().rfind(|message| message["role"] == "user")?;
        taken.iter().find(|known| is_that_of(last, known))
    }

    pub fn has_message_of(&self, taken: &Taken) -> bool {
        self.messages.iter().any(|message| is_that_of(message, taken))
    }

    /// None unless the conversation ends with a message of the user's that we did not give out ourselves.
    pub fn new_message(&self) -> Result<Option<UserMessage>> {
        let last = self
            .messages
            .iter()
            .rfind(|message| matches!(text(&message["role"]), "user" | "assistant" | "tool"));
        let is_ours = |message: &Value| {
            text(&message["id"]).strip_suffix(USER_SUFFIX).is_some_and(|run| is_id("run", run))
        };
        let Some(last) = last.filter(|last| last["role"] == "user" && !is_ours(last)) else {
            return Ok(None);
        };
        let (texts, files): (Vec<_>, Vec<_>) =
            last["content"].as_array().into_iter().flatten().partition(|part| part["type"] == "text");
        let texts: Vec<_> = last["content"]
            .as_str()
            .into_iter()
            .chain(texts.iter().map(|part| text(&part["text"])))
            .collect();
        let words = texts.join("\n\n");
        check_count("the files of a message", files.len(), limits::ATTACHMENTS)?;
        match files.is_empty() {
            true => check_text("content", &words, limits::INPUT_BYTES)?,
            false => check_size("content", words.len(), limits::INPUT_BYTES)?,
        }
        let files =
            files.into_iter().zip(1..).map(|(part, number)| upload(part, number)).collect::<Result<_>>()?;
        Ok(Some(UserMessage { digest: json::digest(&text(&last["id"])), text: words, files }))
    }
}

/// Before version 1 of the protocol, a part had its data itself.
fn upload(part: &Value, number: usize) -> Result<Upload> {
    let (source, data) =
        if part["source"]["type"] == "data" { (&part["source"], "value") } else { (part, "data") };
    let content = source[data].as_str().and_then(|data| STANDARD.decode(data).ok());
    let content = content.ok_or_else(|| {
        Error::malformed("A file in `content` must have its data inline, in base64. No URL is fetched.")
    })?;
    check_size("a file in `content`", content.len(), limits::ARTIFACT_BYTES)?;
    let content_type = text(&source["mimeType"]).to_ascii_lowercase();
    let name = [&part["filename"], &part["metadata"]["filename"], &part["metadata"]["name"]]
        .into_iter()
        .find_map(Value::as_str);
    Ok(Upload {
        name: name.map_or_else(|| Artifact::name_for("file", number, &content_type), Into::into),
        content_type,
        content,
    })
}
