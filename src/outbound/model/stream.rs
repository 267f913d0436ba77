//! Reads a streamed answer as it arrives: each byte once, and only so much of it kept.

use aws_smithy_eventstream::frame::read_message_from;
use aws_smithy_eventstream::smithy::parse_response_headers;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

use super::{Listener, errors};
use crate::domain::common::json;
use crate::domain::common::limits;
use crate::domain::session::fragment::Cutter;
use crate::scrub::Scrubber;

/// What each JSON value counts for beyond its text, since parsed it takes far more memory.
const VALUE_BYTES: usize = 32;

/// Puts one format's events together as the answer that would have come whole.
pub trait Assembly: Send {
    /// Gives the reply text that the event adds. None if it is not of this format.
    fn add(&mut self, event: Value) -> Option<String>;
    /// All that it keeps, as JSON.
    fn kept(&self) -> String;
    /// None if the stream broke off.
    fn finish(self: Box<Self>) -> Option<Value>;
}

pub enum Flaw {
    TooLarge,
    /// An error inside a 200.
    Reported(String),
    Unreadable,
}

/// An answer, and whether half a surrogate pair in it had to be replaced.
type Parsed = (Value, bool);

pub struct Stream<'a> {
    assembly: Box<dyn Assembly>,
    /// Whether its events come in AWS's binary frames, and not as lines.
    is_framed: bool,
    listener: Option<Listener<'a>>,
    scrubber: &'a Scrubber,
    cutter: Cutter,
    /// Reply text that the listener has yet to be given.
    unsaid: String,
    reply_bytes: usize,
    /// Where in the body the unfinished line or frame starts, and how far it has been searched for its end.
    line_start: usize,
    searched: usize,
    /// The unfinished event's data.
    data: Vec<u8>,
    /// The weight of the events since the assembly was last weighed.
    added: usize,
    altered: bool,
}

impl<'a> Stream<'a> {
    pub fn new(
        assembly: Box<dyn Assembly>,
        is_framed: bool,
        listener: Option<Listener<'a>>,
        scrubber: &'a Scrubber,
    ) -> Self {
        Self {
            assembly,
            is_framed,
            listener,
            scrubber,
            cutter: Cutter::default(),
            unsaid: String::new(),
            reply_bytes: 0,
            line_start: 0,
            searched: 0,
            data: Vec::new(),
            added: 0,
            altered: false,
        }
    }

    /// `body` is all that has come so far.
    pub fn read(&mut self, body: &[u8]) -> Result<(), Flaw> {
        while self.is_framed
            && let Some(frame) = whole_frame(&body[self.line_start..])
        {
            self.line_start += frame.len();
            self.data = unframe(frame)?;
            self.end_event()?;
        }
        while !self.is_framed
            && let Some(length) = body[self.searched..].iter().position(|byte| *byte == b'\n')
        {
            let line = &body[self.line_start..self.searched + length];
            self.searched += length + 1;
            self.line_start = self.searched;
            self.read_line(line)?;
        }
        self.searched = body.len();
        within_limit(self.data.len() + body.len() - self.line_start)?;
        if let Some(listener) = self.listener {
            let pieces = self.cutter.push(&std::mem::take(&mut self.unsaid), self.scrubber);
            pieces.into_iter().for_each(|(offset, piece)| listener(offset, piece));
        }
        Ok(())
    }

    pub fn finish(mut self, body: &[u8]) -> Result<Parsed, Flaw> {
        self.read(body)?;
        self.read_line(&body[self.line_start..])?;
        self.end_event()?;
        within_limit(weight(self.assembly.kept().as_bytes()))?;
        Ok((self.assembly.finish().ok_or(Flaw::Unreadable)?, self.altered))
    }

    fn read_line(&mut self, line: &[u8]) -> Result<(), Flaw> {
        if let Some(data) = line.strip_prefix(b"data:") {
            self.data.extend_from_slice(data);
            self.data.push(b'\n');
        }
        if matches!(line, b"" | b"\r") && !self.data.is_empty() { self.end_event() } else { Ok(()) }
    }

    fn end_event(&mut self) -> Result<(), Flaw> {
        let data = std::mem::take(&mut self.data);
        let (event, altered) = match parse(&data) {
            // Such as `[DONE]`.
            Err(Flaw::Unreadable) => return Ok(()),
            parsed => parsed?,
        };
        self.altered |= altered;
        let text = self.assembly.add(event).ok_or(Flaw::Unreadable)?;
        self.reply_bytes += text.len();
        self.unsaid += &text;
        // Weighing reads all that is kept, so it waits until as much again has come.
        self.added += weight(&data);
        if self.added > limits::MODEL_MESSAGE_BYTES {
            self.added = 0;
            within_limit(weight(self.assembly.kept().as_bytes()))?;
        }
        within_limit(self.reply_bytes)
    }
}

/// A frame starts with its length.
fn whole_frame(rest: &[u8]) -> Option<&[u8]> {
    rest.get(..u32::from_be_bytes(*rest.first_chunk()?) as usize)
}

/// The provider's own event, which Bedrock wraps.
fn unframe(frame: &[u8]) -> Result<Vec<u8>, Flaw> {
    let message = read_message_from(frame).map_err(|_| Flaw::Unreadable)?;
    let payload = json::parse(message.payload()).unwrap_or_default();
    if let Some(event) = payload["bytes"].as_str() {
        return STANDARD.decode(event).map_err(|_| Flaw::Unreadable);
    }
    let headers = parse_response_headers(&message).map_err(|_| Flaw::Unreadable)?;
    match headers.message_type.as_str() {
        "event" => Ok(Vec::new()),
        _ => Err(Flaw::Reported(format!("{}: {payload}", headers.smithy_type.as_str()))),
    }
}

/// Reads one event, or an answer that came whole.
pub fn parse(bytes: &[u8]) -> Result<Parsed, Flaw> {
    within_limit(weight(bytes))?;
    let parsed = json::parse_lossy(&String::from_utf8_lossy(bytes)).ok_or(Flaw::Unreadable)?;
    errors::reported_in(&parsed.0).map_or(Ok(parsed), |report| Err(Flaw::Reported(report)))
}

/// Marks within strings count too, since a call's arguments are JSON within a string.
fn weight(json: &[u8]) -> usize {
    json.len() + VALUE_BYTES * json.iter().filter(|byte| matches!(byte, b'{' | b'[' | b',' | b':')).count()
}

fn within_limit(bytes: usize) -> Result<(), Flaw> {
    if bytes > limits::MODEL_MESSAGE_BYTES { Err(Flaw::TooLarge) } else { Ok(()) }
}
