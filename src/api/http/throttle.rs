//! Refuses a request before it costs anything: past a key's rate, the process's rate, or its capacity.

use std::hash::{BuildHasher, RandomState};
use std::num::NonZeroU32;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::header;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use governor::{DefaultDirectRateLimiter, DefaultKeyedRateLimiter, Quota, RateLimiter};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::error::refuse;
use crate::domain::common::error::Error;
use crate::domain::common::limits;
use crate::service::Services;

/// One request in so many clears out the keys that have gone quiet.
const TIDY_EVERY: u32 = 4096;

#[derive(Clone, Copy, clap::Args)]
pub struct Rates {
    /// Requests that one key may make of this process each second
    #[arg(long, env = "COUNTERSIGN_KEY_REQUESTS_PER_SECOND", default_value = "5000", value_name = "COUNT")]
    key_requests_per_second: NonZeroU32,
    /// Requests that this process takes each second
    #[arg(long, env = "COUNTERSIGN_REQUESTS_PER_SECOND", default_value = "20000", value_name = "COUNT")]
    requests_per_second: NonZeroU32,
    /// Requests that each route that needs no key takes of this process each second
    #[arg(
        long,
        env = "COUNTERSIGN_KEYLESS_REQUESTS_PER_SECOND",
        default_value = "500",
        value_name = "COUNT"
    )]
    keyless_requests_per_second: NonZeroU32,
    /// Requests that this process has open at once, waiting ones included
    #[arg(long, env = "COUNTERSIGN_OPEN_REQUESTS", default_value = "16384", value_name = "COUNT")]
    open_requests: NonZeroU32,
}

pub struct Throttle {
    rates: Rates,
    /// By a hash of the token, so that the limit comes before the database is asked about it.
    by_key: DefaultKeyedRateLimiter<u64>,
    hasher: RandomState,
    overall: DefaultDirectRateLimiter,
    places: Arc<Semaphore>,
}

/// Counts a request as open for as long as it is held.
pub type Place = Arc<OwnedSemaphorePermit>;

pub struct Refusal(Error);

/// A second always brings a whole new allowance.
impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        ([(header::RETRY_AFTER, "1")], self.0).into_response()
    }
}

impl Throttle {
    pub fn new(rates: Rates) -> Self {
        Self {
            rates,
            by_key: RateLimiter::keyed(Quota::per_second(rates.key_requests_per_second)),
            hasher: RandomState::new(),
            overall: RateLimiter::direct(Quota::per_second(rates.requests_per_second)),
            places: Semaphore::new(rates.open_requests.get() as usize).into(),
        }
    }

    pub fn admit(&self, services: &Services, token: &str) -> Result<Place, Refusal> {
        if rand::random_ratio(1, TIDY_EVERY) {
            self.by_key.retain_recent();
        }
        let past = |whose, rate| {
            Refusal(Error::rate_limited(format!("{whose} is past its limit of {rate} requests a second.")))
        };
        // The key's own comes first, so that one key's refused requests use up nobody else's.
        self.by_key
            .check_key(&self.hasher.hash_one(token))
            .map_err(|_| past("This key", self.rates.key_requests_per_second))?;
        self.overall.check().map_err(|_| past("The server", self.rates.requests_per_second))?;
        let place = self
            .places
            .clone()
            .try_acquire_owned()
            .ok()
            .filter(|_| services.database.pool.waiting() < limits::WAITING_STATEMENTS);
        place.map(Arc::new).ok_or_else(|| Refusal(Error::unavailable("the process is overloaded")))
    }
}

/// Each has a rate of its own, so that a flood of one leaves the others working. Any other path shares the last.
const KEYLESS: &[&str] = &[
    "/readyz",
    "/openapi.yaml",
    "/docs",
    "/unsubscribe/",
    "/triggers/",
    "/oauth/",
    "/slack/",
    "/sign-in",
    "/.well-known/",
    "/console/assets/",
    "/console/session",
    "/console",
    "",
];
/// These need a key, but for the probe, which costs nothing and whose refusal would get the process killed.
const EXEMPT: &[&str] = &["/v1/", "/api/v1/", "/console/api/", "/healthz"];

pub fn limit_keyless(router: Router, services: Arc<Services>, rates: Rates) -> Router {
    let rate = rates.keyless_requests_per_second.min(rates.requests_per_second);
    let by_route = Arc::new(DefaultKeyedRateLimiter::keyed(Quota::per_second(rate)));
    router.layer(from_fn(move |request: Request, next: Next| {
        let among = |prefixes: &[&'static str]| {
            prefixes.iter().copied().find(|prefix| request.uri().path().starts_with(prefix))
        };
        let refusal = (among(EXEMPT).is_none() && by_route.check_key(&among(KEYLESS)).is_err()).then(|| {
            let error =
                Error::rate_limited(format!("This route is past its limit of {rate} requests a second."));
            ([(header::RETRY_AFTER, "1")], refuse(&services, request.headers(), error)).into_response()
        });
        async { if let Some(refusal) = refusal { refusal } else { next.run(request).await } }
    }))
}
