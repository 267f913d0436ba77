//! The messages that a client has, and the AG-UI events that change them. What it has already is not sent again.

use serde_json::{Value, json};

use crate::domain::common::names::new_id;

#[derive(Default)]
pub struct Screen {
    messages: Vec<Value>,
    /// The message that is being streamed.
    open: Option<String>,
    pub frames: Vec<Value>,
}

impl Screen {
    pub fn new(messages: Vec<Value>) -> Self {
        Self { messages, ..Self::default() }
    }

    fn find(&mut self, id: &str) -> Option<&mut Value> {
        self.messages.iter_mut().rfind(|message| message["id"] == id)
    }

    pub fn content(&self, id: &str) -> Option<&str> {
        self.messages
            .iter()
            .rfind(|message| message["id"] == id)
            .map(|message| message["content"].as_str().unwrap_or_default())
    }

    /// For a client that starts with nothing, and so needs nothing unsaid.
    pub fn start_afresh(&mut self) {
        self.messages.retain(|message| message["content"] != "" || message["toolCalls"].is_array());
        self.frames.retain(|frame| frame["type"] == "CUSTOM");
        self.open = None;
        self.snapshot();
    }

    pub fn snapshot(&mut self) {
        self.close();
        self.frames.push(json!({"type": "MESSAGES_SNAPSHOT", "messages": self.messages}));
    }

    pub fn is_streaming(&self) -> bool {
        self.open.is_some()
    }

    pub fn close(&mut self) {
        self.frames.extend(self.open.take().map(|id| json!({"type": "TEXT_MESSAGE_END", "messageId": id})));
    }

    /// It goes out with the next snapshot.
    pub fn add_user_message(&mut self, id: &str, text: &str) {
        self.messages.push(json!({"id": id, "role": "user", "content": text}));
    }

    fn append(&mut self, id: &str, piece: &str) {
        if self.open.as_deref() != Some(id) {
            self.close();
            self.open = Some(id.into());
            match self.find(id) {
                Some(emptied) => emptied["content"] = "".into(),
                None => self.messages.push(json!({"id": id, "role": "assistant", "content": ""})),
            }
            self.frames.push(json!({"type": "TEXT_MESSAGE_START", "messageId": id, "role": "assistant"}));
        }
        if let Some(Value::String(content)) = self.find(id).map(|message| &mut message["content"]) {
            content.push_str(piece);
        }
        self.frames.push(json!({"type": "TEXT_MESSAGE_CONTENT", "messageId": id, "delta": piece}));
    }

    /// After a gap, pieces are dropped, and `say` brings the rest.
    pub fn stream(&mut self, id: &str, offset: usize, piece: &str) {
        if offset == 0 {
            self.take_back(id);
        }
        if offset == 0
            || self.open.as_deref() == Some(id)
                && self.content(id).is_some_and(|so_far| so_far.chars().count() == offset)
        {
            self.append(id, piece);
        }
    }

    /// The protocol has no other way to unsay something than a snapshot.
    pub fn take_back(&mut self, id: &str) {
        if self.content(id).is_some_and(|said| !said.is_empty()) {
            self.close();
            // Some front ends keep their own copy of the latest message until another begins.
            let other = new_id("dropped");
            self.frames.extend([
                json!({"type": "TEXT_MESSAGE_START", "messageId": other, "role": "assistant"}),
                json!({"type": "TEXT_MESSAGE_END", "messageId": other}),
            ]);
            self.messages.retain(|message| message["id"] != id);
            self.snapshot();
        }
    }

    pub fn take_back_unfinished(&mut self) {
        self.open.clone().iter().for_each(|id| self.take_back(id));
    }

    /// Makes this the whole text of a message.
    pub fn say(&mut self, id: &str, text: &str) {
        let (so_far, is_open) = (self.content(id), self.open.as_deref() == Some(id));
        match text.strip_prefix(so_far.unwrap_or_default()) {
            Some("") => {}
            Some(rest) if is_open || so_far.is_none_or(str::is_empty) => self.append(id, rest),
            _ => {
                self.find(id).into_iter().for_each(|message| message["content"] = text.into());
                self.snapshot();
            }
        }
        self.close();
    }

    fn has_call(&self, id: &str) -> bool {
        self.messages
            .iter()
            .filter_map(|message| message["toolCalls"].as_array())
            .flatten()
            .any(|call| call["id"] == id)
    }

    pub fn call(&mut self, parent: &str, id: &str, name: &str, arguments: &str) {
        self.close();
        if self.has_call(id) {
            return;
        }
        if self.content(parent).is_none() {
            self.messages.push(json!({"id": parent, "role": "assistant"}));
        }
        if let Some(calls) = self.find(parent).map(|message| &mut message["toolCalls"]) {
            let call =
                json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
            *calls = calls.as_array().into_iter().flatten().cloned().chain([call]).collect();
        }
        self.frames.extend([
            json!({"type": "TOOL_CALL_START", "toolCallId": id, "toolCallName": name, "parentMessageId": parent}),
            json!({"type": "TOOL_CALL_ARGS", "toolCallId": id, "delta": arguments}),
            json!({"type": "TOOL_CALL_END", "toolCallId": id}),
        ]);
    }

    /// A front end may have made up a result of its own, for a call that was open when its user wrote again.
    pub fn awaits_result(&self, call: &str) -> bool {
        self.has_call(call) && self.content(&format!("{call}-outcome")).is_none()
    }

    pub fn result(&mut self, call: &str, content: &str) {
        let (id, known) = (format!("{call}-outcome"), self.messages.len());
        self.messages.retain(|message| message["toolCallId"] != call);
        if self.messages.len() < known {
            self.snapshot();
        }
        self.frames.push(json!({"type": "TOOL_CALL_RESULT", "messageId": id, "toolCallId": call, "content": content, "role": "tool"}));
        self.messages.push(json!({"id": id, "role": "tool", "toolCallId": call, "content": content}));
    }
}
