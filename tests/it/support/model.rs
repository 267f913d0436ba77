//! A scripted model that speaks four providers' formats, and refuses what they would refuse.

mod anthropic;
mod chat;
mod file;
mod format;
mod gemini;
mod responses;
mod schema;
mod turn;

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, routing};
pub use file::{File, PDF, png};
use format::{Format, Request, Step};
use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinHandle;
pub use turn::{Tokens, Turn};

const PATIENCE: Duration = Duration::from_secs(60);

/// One request, with its conversation read out of whichever format it came in.
#[derive(Debug, Clone)]
pub struct Seen {
    pub uri: Uri,
    pub body: Value,
    pub headers: HeaderMap,
    pub system: String,
    pub tools: Vec<String>,
    pub user_messages: Vec<String>,
    /// Every tool result so far, in order.
    pub results: Vec<String>,
    /// Every image and PDF, in order.
    pub files: Vec<File>,
    /// What the provider's own structured output was asked to keep to.
    pub schema: Option<Value>,
}

type Responder = Box<dyn FnMut(&Seen) -> Turn + Send>;

#[derive(Default)]
struct Shared {
    script: Mutex<VecDeque<Turn>>,
    responder: Mutex<Option<Responder>>,
    requests: watch::Sender<Vec<Seen>>,
    refusals: Mutex<Vec<String>>,
    context_bytes: Mutex<Option<usize>>,
    account: Mutex<&'static str>,
    received: AtomicUsize,
}

pub struct MockModel {
    address: SocketAddr,
    shared: Arc<Shared>,
    server: JoinHandle<()>,
}

impl MockModel {
    pub async fn start() -> Self {
        let shared = Arc::<Shared>::default();
        let router = Router::new()
            .route("/{*path}", routing::post(handle))
            .layer(DefaultBodyLimit::disable())
            .with_state(shared.clone());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let server = tokio::spawn(async { axum::serve(listener, router).await.unwrap() });
        Self { address, shared, server }
    }

    pub fn base_url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// Adds Turns to be answered in order. A refused request uses none up.
    pub fn script(&self, turns: impl IntoIterator<Item = Turn>) {
        self.shared.script.lock().unwrap().extend(turns);
    }

    /// Answers once the script is empty.
    pub fn respond_with(&self, responder: impl FnMut(&Seen) -> Turn + Send + 'static) {
        *self.shared.responder.lock().unwrap() = Some(Box::new(responder));
    }

    /// Refuses larger requests with the provider's own error for too long an input.
    pub fn limit_context(&self, bytes: usize) {
        *self.shared.context_bytes.lock().unwrap() = Some(bytes);
    }

    /// From now on, refuses what it signed before.
    pub fn change_account(&self, account: &'static str) {
        *self.shared.account.lock().unwrap() = account;
    }

    /// Every well-formed request so far, the too long ones included.
    pub fn requests(&self) -> Vec<Seen> {
        self.shared.requests.borrow().clone()
    }

    /// For a test so long that they would fill the memory.
    pub fn forget_requests(&self) {
        self.shared.requests.send_replace(Vec::new());
    }

    pub fn refusals(&self) -> Vec<String> {
        self.shared.refusals.lock().unwrap().clone()
    }

    pub async fn wait_for_requests(&self, count: usize) {
        let mut requests = self.shared.requests.subscribe();
        let enough = requests.wait_for(|seen| seen.len() >= count);
        let arrived = tokio::time::timeout(PATIENCE, enough).await.is_ok();
        assert!(arrived, "the model never got {count} requests; it refused {:?}", self.refusals());
    }
}

impl Drop for MockModel {
    fn drop(&mut self) {
        self.server.abort();
    }
}

async fn handle(State(shared): State<Arc<Shared>>, uri: Uri, headers: HeaderMap, bytes: Bytes) -> Response {
    let has_api_version = uri.query().is_some_and(|query| query.starts_with("api-version="));
    let format: &dyn Format = match uri.path() {
        "/v1/chat/completions" => &chat::Chat,
        "/v1/responses" => &responses::Responses,
        "/v1/messages" | "/anthropic/v1/messages" => &anthropic::Anthropic,
        "/openai/deployments/mock/chat/completions" if has_api_version => &chat::Chat,
        "/openai/responses" if has_api_version => &responses::Responses,
        path if path.starts_with("/v1/models/") => &gemini::Gemini,
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    let body = serde_json::from_slice(&bytes).unwrap_or_default();
    let (number, account) =
        (shared.received.fetch_add(1, Ordering::Relaxed), *shared.account.lock().unwrap());
    let request = Request { uri, headers, body, number, account };
    let turn = match shared.next_turn(format, &request, bytes.len()) {
        Ok(turn) => turn,
        Err(error) => {
            shared.refusals.lock().unwrap().push(error["error"]["message"].as_str().unwrap().to_owned());
            return (StatusCode::BAD_REQUEST, Json(error)).into_response();
        }
    };
    if let Some(gate) = &turn.gate {
        gate.acquire().await.unwrap().forget();
    }
    (turn.headers.clone(), answer(format, &request, &turn)).into_response()
}

impl Shared {
    fn next_turn(&self, format: &dyn Format, request: &Request, bytes: usize) -> Result<Turn, Value> {
        let seen = read(format, request).map_err(|message| format.refusal(&message))?;
        let turn = if self.context_bytes.lock().unwrap().is_some_and(|most| bytes > most) {
            Err(format.too_long())
        } else {
            let scripted = self.script.lock().unwrap().pop_front();
            scripted
                .or_else(|| self.responder.lock().unwrap().as_mut().map(|respond| respond(&seen)))
                .ok_or_else(|| format.refusal("The script has run out."))
        };
        self.requests.send_modify(|requests| requests.push(seen));
        turn
    }
}

fn read(format: &dyn Format, request: &Request) -> Result<Seen, String> {
    let conversation = format.read(request)?;
    conversation.check(request)?;
    let (mut user_messages, mut results, mut files) = (Vec::new(), Vec::new(), Vec::new());
    for step in conversation.steps {
        match step {
            Step::User(text) => user_messages.push(text),
            Step::File(file) => files.push(file),
            Step::Result { call_id, content, files: inside } => {
                results.push(content);
                files.extend(inside.into_iter().map(|file| File { call_id: Some(call_id.clone()), ..file }));
            }
            Step::Assistant { .. } => {}
        }
    }
    Ok(Seen {
        uri: request.uri.clone(),
        body: request.body.clone(),
        headers: request.headers.clone(),
        system: conversation.system,
        tools: conversation.tools.into_iter().map(|(name, _)| name).collect(),
        user_messages,
        results,
        files,
        schema: conversation.schema,
    })
}

fn answer(format: &dyn Format, request: &Request, turn: &Turn) -> Response {
    if let Some((status, body)) = &turn.error {
        return (*status, Json(body)).into_response();
    }
    if let Some((head, piece)) = &turn.endless {
        return event_stream(stream::iter([head.clone()]).chain(stream::repeat(piece.clone())));
    }
    if !request.is_streamed() {
        return Json(format.whole(request, turn)).into_response();
    }
    let mut events = format.stream(request, turn);
    if turn.breaks_off {
        events.truncate(events.len() / 2);
    }
    let (last, pause) = (events.pop().unwrap_or_default(), turn.pause.clone());
    let rest = async move {
        if let Some(gate) = pause {
            gate.acquire().await.unwrap().forget();
        }
        last
    };
    event_stream(stream::iter([events.concat()]).chain(stream::once(rest)))
}

fn event_stream(chunks: impl Stream<Item = String> + Send + 'static) -> Response {
    let chunks = chunks.map(Ok::<_, std::io::Error>);
    ([(header::CONTENT_TYPE, "text/event-stream; charset=utf-8")], axum::body::Body::from_stream(chunks))
        .into_response()
}
