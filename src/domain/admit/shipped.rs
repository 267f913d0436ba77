//! What the door asks of the Skills in the binary that reach outside, beyond what a manifest can say.

use url::Url;

use super::Door;
use crate::domain::action_call::ActionCall;
use crate::domain::browsing::{self, BROWSER, CLICK, TARGET};
use crate::domain::failure::{Failure, FailureCode};
use crate::domain::outreach::{DELIVER, OUTREACH};
use crate::domain::source_policy::SourcePolicy;

pub const SOURCE: &str = "source";
pub const UNDER_SOURCE_POLICY: &[&str] = &[SOURCE, BROWSER, OUTREACH];

impl Door<'_> {
    /// So that an edited call, which is admitted again, fits its schema.
    pub(super) fn strip_additions(&self, call: &mut ActionCall) {
        if call.is_of(BROWSER)
            && let Some(arguments) = call.arguments.as_object_mut()
        {
            arguments.shift_remove(TARGET);
        }
    }

    /// Adds what an approver must see, and the model did not write.
    pub(super) fn complete(&self, call: &mut ActionCall) -> Result<(), Failure> {
        if call.is_built_in(OUTREACH, DELIVER)
            && let Some(policy) = self.sources
        {
            call.arguments["body"] =
                policy.with_disclosure(call.arguments["body"].as_str().unwrap_or_default()).into();
        }
        if call.is_of(BROWSER) && !matches!(call.action.as_str(), "navigate" | "observe" | "screenshot") {
            let stale = |cause: &str| FailureCode::InvalidObservationRef.because(cause);
            if call.action == CLICK
                && self.earlier.iter().any(|other| other.is_of(BROWSER) && !other.has_ended())
            {
                return Err(stale(
                    "A click is for the page as you last saw it. Make it in a Turn of its own.",
                ));
            }
            let seen = self
                .latest_observation(call)
                .ok_or_else(|| stale("Nothing has been observed yet. Navigate first."))?;
            call.arguments[TARGET] = browsing::target(seen, &call.arguments["ref"]);
        }
        Ok(())
    }

    pub(super) fn check_source_policy(&self, call: &ActionCall) -> Result<(), Failure> {
        let (none, text) = (SourcePolicy::default(), |name: &str| call.arguments[name].as_str());
        let policy = self.sources.unwrap_or(&none);
        let checked = if call.is_built_in(OUTREACH, DELIVER) {
            let is_disclosed = text("body").is_some_and(|body| body.contains(&policy.outreach.disclosure));
            policy.check_recipient(text("recipient").unwrap_or_default()).and(
                is_disclosed.then_some(()).ok_or_else(|| {
                    "The source policy's disclosure line has changed since this was proposed.".into()
                }),
            )
        } else if let Some(url) = text("url").filter(|_| call.is_of(SOURCE) || call.is_of(BROWSER)) {
            let url = crate::domain::address::parse_url("url", url.split('#').next().unwrap_or_default());
            policy.check(&url.map_err(|error| FailureCode::InvalidArguments.because(error.message))?)
        } else {
            Ok(())
        };
        checked.map_err(|cause| FailureCode::PolicyDenied.because(cause))
    }

    /// The browser's other calls act on a page that is already open, and choose no origin.
    pub(super) fn stays_in_named_sources(&self, call: &ActionCall) -> bool {
        let is_named = |url: &str| {
            Url::parse(url).is_ok_and(|url| self.sources.is_some_and(|policy| policy.names(&url)))
        };
        (call.is_of(SOURCE) || call.is_of(BROWSER)) && call.arguments["url"].as_str().is_none_or(is_named)
    }
}

pub(super) fn may_pay(call: &ActionCall) -> bool {
    call.is_built_in(BROWSER, CLICK) && call.arguments[TARGET]["payment"] == true
}
