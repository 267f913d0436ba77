//! Why a Run or a call did not succeed.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailureCode {
    // A proposal that the model can correct.
    UnknownAction,
    InvalidArguments,
    EvidenceRequired,
    InvalidObservationRef,
    NotACorrection,
    // A call that was refused, and never sent.
    PolicyDenied,
    MissingContext,
    RepeatedFailure,
    RepeatedRejection,
    OneCorrectionOnly,
    BindingChanged,
    Rejected,
    ChangesRequested,
    ApprovalExpired,
    Canceled,
    // A call that failed.
    HttpError,
    ToolError,
    NotApplied,
    RunnerUnavailable,
    DefinitionChanged,
    MailRefused,
    PageChanged,
    BrowserLost,
    RateLimited,
    Timeout,
    ConnectionFailed,
    AddressRefused,
    CredentialUnavailable,
    TokenRefused,
    InvalidOutput,
    NotFound,
    NotPossible,
    OutcomeUnknown,
    // A Run that could not go on.
    TooManyFailures,
    LimitExceeded,
    BudgetExceeded,
    TenantDisabled,
    ModelUnavailable,
    ModelOutputIncomplete,
    ContextExceeded,
    WorkerLost,
    NoCompensation,
    CompensationIncomplete,
}

impl FailureCode {
    /// A proposal turned away for a fault of its own, as opposed to a refusal to allow it.
    pub fn is_rejected_proposal(self) -> bool {
        matches!(
            self,
            Self::UnknownAction
                | Self::InvalidArguments
                | Self::EvidenceRequired
                | Self::InvalidObservationRef
                | Self::NotACorrection
        )
    }

    /// No correction can help, so the Run stops at once.
    pub fn stops_the_run(self) -> bool {
        matches!(
            self,
            Self::RepeatedFailure
                | Self::RateLimited
                | Self::BrowserLost
                | Self::LimitExceeded
                | Self::BudgetExceeded
        )
    }

    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { code: self, message: message.into() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    pub code: FailureCode,
    pub message: String,
}

/// Ends the message of a failure of the model that will only happen again.
pub const LASTING: &str = "Waiting will not help: an admin must check the model's settings and key.";

const APOLOGY: &str = "I could not finish this.";

/// A failure's cause is a detail that end users are not shown, since it may quote a provider or a budget.
pub fn as_shown(reply: String, shows_details: bool) -> String {
    if !shows_details && reply.starts_with(APOLOGY) {
        format!("{APOLOGY} Please try again later.")
    } else {
        reply
    }
}

impl Failure {
    /// The kernel's own reply for a failed Run: what failed, why, and how to retry.
    pub fn reply(&self) -> String {
        let remedy = match self.code {
            FailureCode::ModelUnavailable if self.message.ends_with(LASTING) => {
                "Then send your message again."
            }
            FailureCode::RateLimited | FailureCode::ModelUnavailable | FailureCode::BrowserLost => {
                "To retry, wait a little and send your message again."
            }
            FailureCode::LimitExceeded
            | FailureCode::ContextExceeded
            | FailureCode::ModelOutputIncomplete => {
                "To retry, ask for a smaller part of the task in a new message."
            }
            FailureCode::CompensationIncomplete => "To retry, fix the cause and compensate the Run again.",
            _ => "To retry, fix the cause and send a new message.",
        };
        format!("{APOLOGY} {} {remedy}", self.message)
    }
}
