//! What the formats share: the rules that every provider enforces, and the mock's signatures.

use std::collections::HashSet;

use axum::http::{HeaderMap, Uri};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::file::File;
use super::turn::{Call, Turn};

pub type Checked<T = ()> = Result<T, String>;

pub trait Format: Sync {
    fn read(&self, request: &Request) -> Checked<Conversation>;
    fn whole(&self, request: &Request, turn: &Turn) -> Value;
    /// Server-sent events, each ready for the wire.
    fn stream(&self, request: &Request, turn: &Turn) -> Vec<String>;

    fn refusal(&self, message: &str) -> Value {
        json!({"error": {"message": message, "type": "invalid_request_error", "param": null, "code": null}})
    }

    fn too_long(&self) -> Value {
        let mut error = self.refusal("Your input exceeds the context window of this model.");
        error["error"]["code"] = "context_length_exceeded".into();
        error
    }
}

pub struct Request {
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Value,
    pub number: usize,
    pub account: &'static str,
}

impl Request {
    pub fn is_streamed(&self) -> bool {
        self.body["stream"] == true || self.uri.path().ends_with(":streamGenerateContent")
    }

    /// An opaque value that only this model and account would give for this subject.
    pub fn sign(&self, subject: &str) -> String {
        let route = self.uri.path().split(':').next().unwrap();
        let signed = format!("{route}{}{}{subject}", self.account, self.body["model"]);
        format!("sig+/{}=", hex::encode(Sha256::digest(signed)))
    }

    pub fn call_id(&self, index: usize, call: &Call) -> String {
        call.id.clone().unwrap_or_else(|| format!("{}{}_{index}", self.id_prefix(), self.number))
    }

    /// Whether this model made the call, and so can demand its opaque fields back.
    pub fn issued(&self, call_id: &str) -> bool {
        call_id.starts_with(&self.id_prefix())
    }

    fn id_prefix(&self) -> String {
        format!("mock_{}_", &self.sign("")[5..13])
    }
}

pub enum Step {
    User(String),
    /// One that the user sends.
    File(File),
    Assistant {
        call_ids: Vec<String>,
    },
    Result {
        call_id: String,
        content: String,
        files: Vec<File>,
    },
}

impl Step {
    /// A tool's result, from parts that were read as a user's are.
    pub fn result(call_id: String, parts: Vec<Step>) -> Self {
        let (mut texts, mut files) = (Vec::new(), Vec::new());
        for part in parts {
            match part {
                Self::User(text) => texts.push(text),
                Self::File(file) => files.push(file),
                _ => unreachable!("a part is text or a file"),
            }
        }
        Self::Result { call_id, content: texts.join("\n"), files }
    }
}

#[derive(Default)]
pub struct Conversation {
    pub system: String,
    pub tools: Vec<(String, Value)>,
    pub steps: Vec<Step>,
    pub schema: Option<Value>,
}

impl Conversation {
    pub fn check(&self, request: &Request) -> Checked {
        let is_json = request.headers.get("content-type").is_some_and(|kind| kind == "application/json");
        require(is_json, "The content type must be application/json.")?;
        require(request.body["tools"] != json!([]), "`tools` must not be empty.")?;
        self.check_tools()?;
        self.check_pairing()
    }

    fn check_tools(&self) -> Checked {
        require(self.tools.len() <= 128, "There are more than 128 tools.")?;
        let mut names = HashSet::new();
        for (name, schema) in &self.tools {
            check_name(name)?;
            require(names.insert(name), format!("The tool name `{name}` is repeated."))?;
            let combines = ["oneOf", "anyOf", "allOf"].iter().any(|keyword| schema.get(keyword).is_some());
            require(
                schema["type"] == "object" && !combines,
                format!("The schema of `{name}` must be an object without top-level combinators."),
            )?;
        }
        Ok(())
    }

    fn check_pairing(&self) -> Checked {
        require(
            matches!(self.steps.first(), Some(Step::User(_) | Step::File(_))),
            "The user must speak first.",
        )?;
        require(!matches!(self.steps.last(), Some(Step::Assistant { .. })), "The assistant spoke last.")?;
        let mut open: Vec<String> = Vec::new();
        for step in &self.steps {
            if let Step::Result { call_id, .. } = step {
                let at = open.iter().position(|id| id == call_id);
                open.remove(at.ok_or(format!("The result for `{call_id}` follows no open call."))?);
                continue;
            }
            require(open.is_empty(), format!("The calls {open:?} have no adjacent result."))?;
            if let Step::Assistant { call_ids } = step {
                open.clone_from(call_ids);
            }
        }
        require(open.is_empty(), format!("The calls {open:?} have no result."))
    }
}

pub fn require(holds: bool, refusal: impl Into<String>) -> Checked {
    if holds { Ok(()) } else { Err(refusal.into()) }
}

pub fn check_name(name: &str) -> Checked {
    let legal = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    require(legal && (1..=64).contains(&name.len()), format!("`{name}` must match ^[a-zA-Z0-9_-]{{1,64}}$."))
}

/// Refuses any field that is not among these words.
pub fn check_fields(object: &Value, known: &str) -> Checked {
    let mut fields = object.as_object().ok_or(format!("{object} must be an object."))?.keys();
    let unknown = fields.find(|field| !known.split(' ').any(|it| it == *field));
    unknown.map_or(Ok(()), |field| Err(format!("'{field}' is not permitted.")))
}

/// A field that is either text, or a list of parts that is not empty.
pub fn parts(object: &Value, field: &str, read: fn(&Value) -> Checked<Step>) -> Checked<Vec<Step>> {
    match list(&object[field]) {
        [] => Ok(vec![Step::User(text(object, field)?)]),
        parts => parts.iter().map(read).collect(),
    }
}

pub fn check_distinct(call_ids: &[String]) -> Checked {
    let distinct = call_ids.iter().collect::<HashSet<_>>().len();
    require(distinct == call_ids.len(), format!("The call ids {call_ids:?} must be unique."))
}

pub fn check_argument_text(function: &Value) -> Checked {
    let parsed = serde_json::from_str::<Value>(&text(function, "arguments")?);
    require(parsed.is_ok_and(|arguments| arguments.is_object()), "`arguments` must be a JSON object's text.")
}

/// A required field that must not be blank.
pub fn text(object: &Value, field: &str) -> Checked<String> {
    let text = object[field].as_str().filter(|text| !text.trim().is_empty());
    text.map(str::to_owned).ok_or_else(|| format!("`{field}` must be text that is not empty, in {object}."))
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Text in the small pieces that a stream delivers.
pub fn pieces(text: &str) -> Vec<String> {
    let characters: Vec<char> = text.chars().collect();
    characters.chunks(characters.len().div_ceil(3).max(1)).map(String::from_iter).collect()
}

pub fn named_event(data: Value) -> String {
    format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap())
}
