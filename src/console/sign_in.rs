//! The console's cookie. It holds the key, sealed, so that revoking the key signs its holder out.

use axum::Json;
use axum::body::{Body, Bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Console;
use crate::api::{base_url, refuse};
use crate::domain::error::{Error, Result};
use crate::domain::{DateTime, json, limits};
use crate::service::Services;

const COOKIE: &str = "countersign_console";
/// Another site's page cannot send a header of its own without a preflight, which is never granted.
const CSRF_HEADER: &str = "x-csrf-token";

#[derive(Serialize, Deserialize)]
pub struct SignedIn {
    pub key: String,
    csrf: String,
    expires_at: DateTime,
}

#[derive(Deserialize)]
struct Offered {
    key: String,
}

fn forged() -> Error {
    Error::forbidden("The request lacks this sign-in's `x-csrf-token`. Reload the console.")
}

pub fn check(services: &Services, method: &Method, headers: &HeaderMap) -> Result<SignedIn> {
    let lines = headers.get_all(header::COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    let signed_in = lines
        .flat_map(|line| line.split(';'))
        .filter_map(|pair| pair.trim().strip_prefix(COOKIE)?.strip_prefix('='))
        .find_map(|sealed| services.vault.open_link::<SignedIn>(COOKIE, sealed))
        .filter(|signed_in| signed_in.expires_at > chrono::Utc::now())
        .ok_or_else(|| Error::invalid_key("Sign in with a key."))?;
    // Hashes are compared, so that the time taken says nothing of the token.
    let has_token = || headers.get(CSRF_HEADER).map(json::sha256) == Some(json::sha256(&signed_in.csrf));
    if method.is_safe() || has_token() { Ok(signed_in) } else { Err(forged()) }
}

fn set_cookie(
    services: &Services,
    headers: &HeaderMap,
    value: &str,
    seconds: u64,
) -> [(header::HeaderName, String); 1] {
    let secure = if base_url(services, headers).starts_with("https:") { "; Secure" } else { "" };
    [(
        header::SET_COOKIE,
        format!("{COOKIE}={value}; Path=/console; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}"),
    )]
}

pub async fn current(State(Console { services, .. }): State<Console>, headers: HeaderMap) -> Response {
    match check(&services, &Method::GET, &headers) {
        Ok(signed_in) => Json(json!({"csrf": signed_in.csrf})).into_response(),
        Err(error) => refuse(&services, &headers, error),
    }
}

pub async fn begin(State(console): State<Console>, headers: HeaderMap, body: Bytes) -> Response {
    let services = &console.services;
    if !headers.contains_key(CSRF_HEADER) {
        return refuse(services, &headers, forged());
    }
    let Ok(Offered { key }) = serde_json::from_slice(&body) else {
        return refuse(services, &headers, Error::malformed("Send the `key` to sign in with."));
    };
    let mut probe = Request::new(Body::empty());
    probe.headers_mut().clone_from(&headers);
    let answer = console.ask(key.trim(), "/v1/me", probe).await;
    if !answer.status().is_success() {
        return answer;
    }
    let signed_in = SignedIn {
        key: key.trim().into(),
        csrf: hex::encode(rand::random::<[u8; 16]>()),
        expires_at: chrono::Utc::now() + limits::CONSOLE_SESSION_TIME,
    };
    match services.vault.seal_link(COOKIE, &signed_in) {
        Ok(sealed) => {
            let cookie = set_cookie(services, &headers, &sealed, limits::CONSOLE_SESSION_TIME.as_secs());
            (cookie, Json(json!({"csrf": signed_in.csrf}))).into_response()
        }
        Err(error) => refuse(services, &headers, error),
    }
}

pub async fn end(State(Console { services, .. }): State<Console>, headers: HeaderMap) -> Response {
    if !headers.contains_key(CSRF_HEADER) {
        return refuse(&services, &headers, forged());
    }
    (StatusCode::NO_CONTENT, set_cookie(&services, &headers, "", 0)).into_response()
}
