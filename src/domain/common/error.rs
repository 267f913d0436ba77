//! The error that every use case returns, and the reference text for each type.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

macro_rules! error_kinds {
    ($($kind:ident $constructor:ident $name:literal $meaning:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum ErrorKind { $($kind),* }

        impl ErrorKind {
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name),* }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Self::$kind => $meaning),* }
            }
        }

        impl Error {
            $(pub fn $constructor(message: impl Into<String>) -> Self {
                Self { kind: ErrorKind::$kind, message: message.into() }
            })*
        }
    };
}

error_kinds! {
    Malformed malformed "validation.malformed"
        "A header, parameter or field is missing, unknown or invalid. The message names it.";
    InvalidKey invalid_key "auth.invalid_key"
        "The bearer key is missing, unknown, revoked or expired. Send a current one.";
    DisabledTenancy disabled_tenancy "auth.disabled_tenancy"
        "The operator has disabled this tenant. Ask them to enable it.";
    Forbidden forbidden "auth.forbidden"
        "The key or its principal may not do this. The message says what is needed.";
    PolicyRefused policy_refused "policy.refused"
        "Policy denies the request. The message gives the rule's reason.";
    NotFound not_found "validation.not_found"
        "There is no such route, or no such record that this key can see.";
    MethodNotAllowed method_not_allowed "validation.method_not_allowed"
        "The route exists, but not with this method. The Allow header lists its methods.";
    IdempotencyConflict idempotency_conflict "validation.idempotency_conflict"
        "This Idempotency-Key was used for a different request. Use a new key.";
    VersionConflict version_conflict "validation.version_conflict"
        "The record is not at the version or digest that was sent. Read it again and retry.";
    StateConflict state_conflict "validation.state_conflict"
        "The record's present state rules the request out. The message gives that state.";
    TooLarge too_large "validation.too_large"
        "The request passes a size limit. The message gives the limit.";
    NoEligibleModel no_eligible_model "model.no_eligible_model"
        "The model routing profile does not exist, or none of its models can take the request. The message says which.";
    ReviewRequired review_required "review.required"
        "A person must read the upgrade plan's findings first. Then send `reviewed`: true.";
    BudgetExceeded budget_exceeded "budget.exceeded"
        "A budget is spent. Raise it, or wait for its next period.";
    RateLimited rate_limited "rate.limited"
        "Too many requests. Retry after the time in the Retry-After header.";
    Internal internal "runtime.internal"
        "A fault in the server. Its log has the cause.";
    CapabilityUnavailable capability_unavailable "capability.unavailable"
        "This installation does not offer the operation. GET /v1/support/capabilities says why.";
    SourceUnavailable source_unavailable "source.unavailable"
        "A git repository, MCP server or OpenAPI document could not be read. The message says what it answered.";
    Pinned pinned "clawhub.pinned" "The installed Skill is pinned. Unpin it first.";
    LocallyModified locally_modified "clawhub.locally_modified"
        "The stored files are not those that were installed. Install again with `force`: true.";
    AmbiguousReference ambiguous_reference "clawhub.ambiguous_reference"
        "Several publishers have this slug. Use the form @owner/slug.";
    VerificationFailed verification_failed "clawhub.verification_failed"
        "The registry's verdict is not a pass, or the files do not bear it out. Nothing was installed.";
    NotOnClawhub not_on_clawhub "clawhub.not_found" "The Skill, version or file is not in the registry, or is not installed.";
    ClawhubCanceled clawhub_canceled "clawhub.canceled" "The server had to stop before the registry answered. Retry.";
    ClawhubUnavailable clawhub_unavailable "clawhub.unavailable" "The registry gave no usable answer. Retry later.";
    Unavailable unavailable "runtime.unavailable"
        "The database did not answer, or the server is overloaded. Retry with the same Idempotency-Key.";
}

impl ErrorKind {
    pub fn clawhub_code(self) -> Option<&'static str> {
        self.name().strip_prefix("clawhub.")
    }
}

impl Error {
    pub fn missing(noun: &str, id: &str) -> Self {
        Self::not_found(format!("There is no {noun} `{id}` that this key can see."))
    }
}

/// Refuses the request as malformed unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::domain::common::error::Error::malformed(format!($($message)+)));
        }
    }};
}
pub(crate) use require;

/// The optimistic check of a command, where sending a version is optional.
pub fn check_version(current: i32, expected: Option<i32>) -> Result<()> {
    match expected {
        Some(expected) if expected != current => Err(Error::version_conflict(format!(
            "`expected_version` is {expected}, but the record is at version {current}. Read it again and retry."
        ))),
        _ => Ok(()),
    }
}

/// The optimistic check of a PUT. Returns the version to save.
pub fn next_version(current: Option<i32>, expected: Option<i32>) -> Result<i32> {
    match (current, expected) {
        (None, None | Some(0)) => Ok(1),
        (None, Some(_)) => Err(Error::version_conflict(
            "The record does not exist yet. Leave out `expected_version` to create it.",
        )),
        (Some(current), None) => Err(Error::version_conflict(format!(
            "The record already exists. To replace it, send `expected_version`: {current}."
        ))),
        (Some(current), expected) => check_version(current, expected).map(|()| current + 1),
    }
}
