//! What every operation passes before its handler: key, version, role, capability and idempotency key.

use std::sync::{Arc, Mutex, PoisonError};

use axum::RequestPartsExt;
use axum::body::{Bytes, to_bytes};
use axum::extract::{Path, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tokio::sync::OwnedSemaphorePermit;

use super::capabilities::Capability;
use super::extract::reading;
use super::operation::{Access, Operation};
use super::request_log::RequestId;
use super::resource;
use crate::api::Api;
use crate::domain::access::caller::Caller;
use crate::domain::access::key::token_hash;
use crate::domain::common::error::{Error, Result, require};
use crate::domain::common::names::listed;
use crate::domain::common::{json, limits};
use crate::domain::operations::audit::Act;
use crate::outbound::oidc::Jwt;
use crate::service::Services;
use crate::service::access::sign_in;
use crate::service::common::command::Command;
use crate::service::session::change::LoadedAhead;
use crate::store::access::key::{self, Bearer};
use crate::store::db::idempotency::IdempotencyKey;
use crate::store::session::session::{self, Loaded, Locator};

pub const API_VERSION: &str = "2026-08-27";
const ON_BEHALF_OF: &str = "countersign-on-behalf-of";

/// Held for as long as a request with a large body is handled, unless the handler ends it sooner.
#[derive(Clone)]
pub struct TurnToParse(Arc<Mutex<Option<OwnedSemaphorePermit>>>);

impl TurnToParse {
    pub fn end(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

pub struct Gate {
    api: Api,
    access: Access,
    unavailable: Option<String>,
    query_parameters: Vec<String>,
    most_body_bytes: usize,
    needs_version: bool,
    takes_tokens: bool,
    locate: Option<fn(&str) -> Locator<'_>>,
    /// The capability and operation, if the audit log has them.
    audited: Option<(&'static str, String)>,
}

impl Gate {
    pub fn new(api: Api, capability: &Capability, operation: &Operation) -> Arc<Self> {
        let unavailable = capability.withheld(operation, &api);
        Arc::new(Self {
            api,
            access: operation.access,
            unavailable,
            query_parameters: operation.query_parameters(),
            most_body_bytes: operation.most_body_bytes,
            needs_version: operation.needs_version,
            takes_tokens: operation.takes_tokens,
            locate: operation.locate,
            audited: (operation.is_audited || capability.is_audited() && operation.method != "get")
                .then(|| (capability.id, operation.id())),
        })
    }

    /// Saves a round trip. If this finds nothing, the key and the Session are read in the usual way.
    async fn load_ahead(&self, id: Option<&str>, token: &str) -> Option<Loaded> {
        let (locate, id) = self.locate.zip(id)?;
        session::load_for_key(&self.api.services.database, token_hash(token), locate(id)).await.ok()?
    }

    /// Also gives the key's id, if it was a key, and what was read along with it.
    async fn identify(
        &self,
        id: Option<&str>,
        headers: &HeaderMap,
    ) -> Result<(Caller, Option<String>, Option<Loaded>)> {
        let (services, token) = (&self.api.services, bearer_token(headers)?);
        let deployment = id.filter(|id| self.takes_tokens && resource::takes_tokens(&self.api, id));
        if let Some((deployment, token)) = deployment.and_then(|id| Some((id, Jwt::read(token)?))) {
            if headers.contains_key(ON_BEHALF_OF) {
                return Err(Error::forbidden("An access token acts on nobody's behalf."));
            }
            return Ok((Box::pin(sign_in::caller_of(services, deployment, &token)).await?, None, None));
        }
        let mut loaded = self.load_ahead(id, token).await;
        let (caller, key) = match loaded.as_mut().and_then(|loaded| loaded.bearer.take()) {
            Some(bearer) => check_bearer(bearer, headers)?,
            None => authenticate(services, headers).await?,
        };
        Ok((caller, Some(key), loaded))
    }

    fn check_query(&self, query: &str) -> Result<()> {
        for (name, _) in url::form_urlencoded::parse(query.as_bytes()) {
            let family = if name.starts_with("metadata.") { "metadata" } else { &name };
            require!(
                self.query_parameters.iter().any(|known| known == family),
                "The query parameter `{name}` is unknown. This route takes {}.",
                listed(&self.query_parameters)
            );
        }
        Ok(())
    }
}

pub async fn admit(State(gate): State<Arc<Gate>>, request: Request, next: Next) -> Result<Response> {
    let (mut parts, body) = request.into_parts();
    let named: Option<Path<String>> =
        if gate.locate.is_some() || gate.takes_tokens { parts.extract().await.ok() } else { None };
    let id = named.as_ref().map(|Path(id)| id.as_str());
    let place =
        match gate.api.throttle.admit(&gate.api.services, bearer_token(&parts.headers).unwrap_or_default()) {
            Ok(place) => place,
            Err(refusal) => return Ok(refusal.into_response()),
        };
    let (caller, key, loaded) = match (gate.identify(id, &parts.headers).await, id) {
        (Err(error), Some(id)) if gate.takes_tokens => {
            return Ok(Box::pin(resource::challenge(&gate.api, &parts.headers, id, error)).await);
        }
        (identified, _) => identified?,
    };
    tracing::Span::current().record("tenant", &*caller.tenant).record("principal", &*caller.principal);
    if gate.needs_version {
        check_version(&parts.headers)?;
    }
    gate.access.check(&caller)?;
    if let Some(reason) = &gate.unavailable {
        return Err(Error::capability_unavailable(reason));
    }
    gate.check_query(parts.uri.query().unwrap_or_default())?;
    let body = read_body(&parts.headers, body, gate.most_body_bytes).await?;
    let turn = gate
        .api
        .services
        .turn_to_parse(body.len())
        .await?
        .map(|turn| TurnToParse(Arc::new(Some(turn).into())));
    if let Some(turn) = &turn {
        parts.extensions.insert(turn.clone());
    }
    let idempotency = idempotency_key(&gate.api.services, &caller, &parts, &body).await?;
    let audit = gate.audited.as_ref().map(|(capability, operation)| Act {
        principal: caller.principal.clone(),
        key,
        capability: (*capability).into(),
        operation: operation.clone(),
        path: Some(parts.uri.path().into()),
        request_id: parts.extensions.get::<RequestId>().map(|id| id.0.clone()),
        keeps_result: true,
    });
    parts.extensions.insert(Command { caller, idempotency, audit });
    parts.extensions.insert(place.clone());
    parts.extensions.insert(LoadedAhead::new(loaded));
    Ok(next.run(Request::from_parts(parts, body.into())).await)
}

fn text_header<'a>(headers: &'a HeaderMap, name: &str) -> Result<Option<&'a str>> {
    require!(headers.get_all(name).iter().nth(1).is_none(), "The header `{name}` was sent more than once.");
    let not_text = |_| Error::malformed(format!("The header `{name}` must be printable ASCII."));
    headers.get(name).map(|value| value.to_str().map_err(not_text)).transpose()
}

fn bearer_token(headers: &HeaderMap) -> Result<&str> {
    let given = text_header(headers, "authorization").ok().flatten().and_then(|value| value.split_once(' '));
    let given = given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    given
        .map(|(_, token)| token.trim())
        .ok_or_else(|| Error::invalid_key("Add the header `Authorization: Bearer <key>`."))
}

/// Also gives the key's id. Never cached, so that a revoked key or a disabled tenant is refused at once.
pub async fn authenticate(services: &Services, headers: &HeaderMap) -> Result<(Caller, String)> {
    let bearer = key::by_token_hash(&services.database, &token_hash(bearer_token(headers)?)).await?;
    let bearer = bearer.ok_or_else(|| {
        Error::invalid_key("This key is unknown. `countersign admin create-key` makes one.")
    })?;
    check_bearer(bearer, headers)
}

fn check_bearer(bearer: Bearer, headers: &HeaderMap) -> Result<(Caller, String)> {
    bearer.key.check_current(bearer.now)?;
    if bearer.tenant_disabled {
        return Err(Error::disabled_tenancy(format!(
            "The tenant `{}` is disabled. Ask the operator to enable it.",
            bearer.tenant
        )));
    }
    let key = bearer.key.id.clone();
    Ok((Caller::new(bearer.tenant, bearer.key, text_header(headers, ON_BEHALF_OF)?)?, key))
}

fn check_version(headers: &HeaderMap) -> Result<()> {
    match text_header(headers, "countersign-version")?.or(text_header(headers, "checkfu-version")?) {
        Some(API_VERSION) => Ok(()),
        Some(other) => Err(Error::malformed(format!(
            "The API version `{other}` is unknown. Send `countersign-version: {API_VERSION}`."
        ))),
        None => Err(Error::malformed(format!("Add the header `countersign-version: {API_VERSION}`."))),
    }
}

pub async fn read_body(headers: &HeaderMap, body: axum::body::Body, limit: usize) -> Result<Bytes> {
    let too_large = || Error::too_large(format!("The body passes the limit of {limit} bytes."));
    let declared =
        headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    // A client that is still sending would see a reset instead of our answer, so a near miss is read out.
    let most_read = limit + 15 * limits::REQUEST_BYTES;
    if declared.is_some_and(|length| length > most_read) {
        return Err(too_large());
    }
    match tokio::time::timeout(limits::REQUEST_READ_TIME, to_bytes(body, most_read)).await {
        Ok(read) => read.ok().filter(|bytes| bytes.len() <= limit).ok_or_else(too_large),
        Err(_) => Err(Error::malformed("The body did not arrive in time.")),
    }
}

async fn idempotency_key(
    services: &Services,
    caller: &Caller,
    request: &Parts,
    body: &Bytes,
) -> Result<Option<IdempotencyKey>> {
    let Some(key) =
        text_header(&request.headers, "idempotency-key")?.filter(|_| request.method == Method::POST)
    else {
        return Ok(None);
    };
    require!(
        (1..=limits::IDEMPOTENCY_KEY_CHARS).contains(&key.len()),
        "`Idempotency-Key` must have 1 to {} characters.",
        limits::IDEMPOTENCY_KEY_CHARS
    );
    // The query is left out: `wait` and `until` change nothing, and a `dry_run` takes no key.
    let canonical = reading(body.clone(), |body| json::parse(body).ok().map(json::into_digest)).await?;
    let parts = [request.uri.path().as_bytes(), canonical.as_ref().map_or(&body[..], String::as_bytes)];
    Ok(Some(IdempotencyKey {
        principal: caller.principal.clone(),
        key: key.into(),
        request_hashes: services.vault.request_hashes(&parts),
    }))
}
