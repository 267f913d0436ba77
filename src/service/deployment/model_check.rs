//! Tries each model of a profile on one real exchange with a tool.

use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use crate::domain::access::caller::Caller;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::usage::Usage;
use crate::domain::common::{json, limits};
use crate::domain::deployment::profile::{Model, Provider};
use crate::domain::deployment::prompt::Prompt;
use crate::domain::policy::budget::Charge;
use crate::domain::session::transcript::{Assistant, Entry, ToolResult};
use crate::outbound::model::{self, Failed, Request};
use crate::service::Services;
use crate::service::access::keyring;
use crate::store::deployment::profile;
use crate::store::policy::{budget, usage};

const TOOL: &str = "look_up_parcel";
const PARCEL: &str = "P-1729";

#[derive(Serialize, ToSchema)]
pub struct ProfileCheck {
    ok: bool,
    models: Vec<ModelCheck>,
}

#[derive(Serialize, ToSchema)]
struct ModelCheck {
    provider: Provider,
    model: String,
    ok: bool,
    /// In order, up to the first that failed.
    steps: Vec<CheckedStep>,
    warnings: Vec<String>,
    milliseconds: u64,
    usage: Usage,
}

#[derive(Serialize, ToSchema)]
#[schema(as = ModelCheckStep)]
struct CheckedStep {
    step: Step,
    ok: bool,
    /// Why not.
    message: Option<String>,
}

#[derive(Clone, Copy, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
#[schema(as = ModelCheckStepName)]
enum Step {
    Answers,
    CallsATool,
    ReadsItsResult,
    ReportsUsage,
}

const STEPS: [Step; 4] = [Step::Answers, Step::CallsATool, Step::ReadsItsResult, Step::ReportsUsage];

/// `time` is for all of it.
pub async fn check(services: &Services, caller: &Caller, key: &str, time: Duration) -> Result<ProfileCheck> {
    let (database, tenant) = (&services.database, &caller.tenant);
    let profile = profile::find(database, tenant, key)
        .await?
        .ok_or_else(|| Error::missing("model routing profile", key))?;
    if let Some(spent) = budget::get(database, tenant).await?.spent() {
        return Err(Error::budget_exceeded(spent));
    }
    let checks = profile
        .models
        .iter()
        .map(|model| Exchange { services, caller, model, usage: Usage::default() }.check(time));
    let models = try_join_all(checks).await?;
    Ok(ProfileCheck { ok: models.iter().all(|model| model.ok), models })
}

struct Exchange<'a> {
    services: &'a Services,
    caller: &'a Caller,
    model: &'a Model,
    usage: Usage,
}

impl Exchange<'_> {
    async fn check(mut self, time: Duration) -> Result<ModelCheck> {
        let (started, mut passed) = (Instant::now(), 0);
        let late = || Err(format!("The exchange did not end within {} s.", time.as_secs()));
        let fault = tokio::time::timeout(time, self.play(&mut passed)).await.unwrap_or_else(|_| late()).err();
        let Self { services, caller, model, usage } = self;
        if usage.total_tokens > 0 {
            let charge = Charge { principal: caller.principal.clone(), model: model.model.clone(), usage };
            usage::charge(&services.database, &caller.tenant, "", &charge).await?;
        }
        let steps = STEPS.into_iter().take(passed + 1).enumerate();
        let steps = steps.map(|(at, step)| CheckedStep {
            step,
            ok: at < passed,
            message: fault.clone().filter(|_| at == passed),
        });
        let unpriced =
            model.prices.is_none().then(|| "It has no `prices`, so it counts for nothing in dollars.".into());
        Ok(ModelCheck {
            provider: model.provider,
            model: model.model.clone(),
            ok: fault.is_none(),
            steps: steps.collect(),
            warnings: unpriced.into_iter().collect(),
            milliseconds: started.elapsed().as_millis() as u64,
            usage,
        })
    }

    /// Counts the `STEPS` as they are passed.
    async fn play(&mut self, passed: &mut usize) -> Result<(), String> {
        let properties = json!({"parcel": {"type": "string", "description": "The parcel's number."}});
        let mut prompt =
            Prompt::with_form("You look parcels up with your tool, and never guess.", TOOL, properties);
        prompt.tools.iter_mut().for_each(|tool| tool.description = "Gives a parcel's pickup code.".into());
        let mut transcript = vec![Entry::user(
            format!("Look up the parcel {PARCEL}, and tell me its pickup code."),
            Vec::new(),
        )];
        let quoted = |said: &Assistant| json::text(&json::clip(said.text.trim(), limits::SUMMARY_PART_BYTES));

        let first = self.turn(&prompt, &transcript).await?;
        *passed += 1;
        match first.calls.first() {
            None => return Err(format!("It called no tool, and said {}.", quoted(&first))),
            Some(call) if call.name != TOOL || call.arguments["parcel"] != PARCEL => {
                let made = format!(
                    "`{}` with {}",
                    call.name,
                    call.unusable.as_ref().map_or(call.arguments.to_string(), |it| it.raw.clone())
                );
                return Err(format!(
                    "It called {}, and not `{TOOL}` for {PARCEL}.",
                    json::clip(&made, limits::SHORT_TEXT_BYTES)
                ));
            }
            Some(_) => *passed += 1,
        }

        let code = format!("K{:03}X", rand::random_range(0..1000));
        let result =
            ToolResult { content: json!({"code": code}).to_string(), is_error: false, images: Vec::new() };
        let results = Entry::Results(vec![result; first.calls.len()]);
        transcript.extend([Entry::Assistant(first), results]);
        let second = self.turn(&prompt, &transcript).await?;
        if !second.text.contains(&code) {
            return Err(format!("Its reply lacks the code that the tool gave. It said {}.", quoted(&second)));
        }
        *passed += 1;

        if self.usage.input_tokens == 0 || self.usage.output_tokens == 0 {
            return Err("It counted no tokens, so no budget or limit on tokens would stop it.".into());
        }
        *passed += 1;
        Ok(())
    }

    async fn turn(&mut self, prompt: &Prompt, transcript: &[Entry]) -> Result<Assistant, String> {
        let Self { services, caller, model, .. } = *self;
        let keyring = keyring::with(services, &caller.tenant, model.credential.as_deref()).await;
        let keyring = keyring.map_err(|_| "Its credential could not be read just now.")?;
        let request = Request::plain(model, prompt, transcript);
        let answer =
            model::call((&services.http, &services.clouds), keyring, &request, model.patience(false), None)
                .await;
        self.usage += answer.as_ref().map_or_else(|failed| failed.usage, |answer| answer.usage);
        match answer {
            Ok(answer) => answer
                .cut_short
                .map_or(Ok(answer.message), |cause| Err(format!("It stopped early: {cause}."))),
            Err(Failed { error, .. }) => Err(error.message),
        }
    }
}
