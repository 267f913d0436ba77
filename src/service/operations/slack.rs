//! A webhook's Slack app: opening it, and finding out whom a press speaks for.

use reqwest::Method;
use serde_json::json;

use crate::domain::access::caller::{Caller, Role};
use crate::domain::access::identity::TenantId;
use crate::domain::common::address::parse_url;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::limits;
use crate::domain::operations::slack_app::{Press, SlackApp};
use crate::domain::operations::webhook::Webhook;
use crate::outbound::slack::Slack;
use crate::service::Services;
use crate::service::access::keyring::{self, Wanted};
use crate::store::access::{key, tenant};
use crate::store::session::call::approval;

pub struct App<'a> {
    pub services: &'a Services,
    pub tenant: &'a TenantId,
    pub webhook: &'a Webhook,
    pub settings: &'a SlackApp,
    pub slack: Slack<'a>,
}

impl<'a> App<'a> {
    pub async fn open(
        services: &'a Services,
        tenant: &'a TenantId,
        webhook: &'a Webhook,
        sealed: &[u8],
    ) -> Result<Self> {
        let settings =
            webhook.slack.as_ref().ok_or_else(|| Error::not_found("This webhook is not a Slack app."))?;
        let endpoint = services.vault.open_endpoint(tenant, &webhook.id, sealed);
        let endpoint =
            endpoint.ok_or_else(|| Error::state_conflict("It was saved under another master key."))?;
        let wanted = Wanted {
            used: Some(&settings.credential),
            scrubbed: vec![&settings.signing_credential],
            ..Wanted::default()
        };
        let keyring = keyring::open(services, tenant, &wanted).await?.keyring;
        let slack = Slack {
            http: &services.http,
            api_url: parse_url("url", &endpoint.url)?,
            keyring,
            credential: &settings.credential,
        };
        Ok(Self { services, tenant, webhook, settings, slack })
    }

    pub fn signing_secret(&self) -> Result<String> {
        let secret = self.slack.keyring.for_url(&self.settings.signing_credential, &self.slack.api_url);
        secret.map(|secret| secret.expose()).map_err(Error::internal)
    }

    /// For a press whose signature has been checked. A refusal is in words for the presser.
    pub async fn caller_of(&self, press: &Press) -> Result<Caller> {
        let (database, webhook) = (&self.services.database, self.webhook);
        if webhook.disabled || tenant::is_disabled(database, self.tenant).await? {
            return Err(Error::forbidden("Deciding in Slack has been turned off here."));
        }
        let principal = match self.settings.users.get(&press.user) {
            Some(principal) => Some(principal.clone()),
            None if self.settings.match_email => {
                let user = self.slack.user(&press.user, limits::SLACK_ANSWER_TIME / 2).await;
                press.by_address(&user.map_err(|error| {
                    Error::source_unavailable(format!("Slack could not say who you are. {error}"))
                })?)
            }
            None => None,
        };
        let principal = principal.ok_or_else(|| {
            Error::forbidden(
                "Countersign does not know your Slack account. Follow the link, or ask an admin to add you.",
            )
        })?;
        let held = approval::by_ids(database, self.tenant, vec![&press.approval]).await?.pop();
        let held = held
            .filter(|held| webhook.deployments.is_empty() || webhook.deployments.contains(&held.deployment));
        let deployment =
            held.ok_or_else(|| Error::not_found("That approval is no longer there."))?.deployment;
        let groups = self.settings.groups_by(
            key::of_person(database, self.tenant, &principal).await?,
            &deployment,
            chrono::Utc::now(),
        );
        let groups = groups.ok_or_else(|| Error::forbidden(format!("You are `{principal}`, who has no key or recent sign-in as an approver here. Follow the link to sign in.")))?;
        Ok(Caller {
            roles: vec![Role::Approver],
            groups,
            deployments: Some(vec![deployment]),
            ..Caller::on_behalf(self.tenant, &principal, Some(webhook.id.clone()))
        })
    }

    /// Only the presser sees it. If it is lost, the message still shows the approval as it stands.
    pub async fn tell(&self, press: &Press, text: &str) {
        let Some(Ok(url)) = press.response_url.as_ref().map(|url| parse_url("response_url", url)) else {
            return;
        };
        let body = json!({"response_type": "ephemeral", "replace_original": false, "mrkdwn": false, "text": crate::domain::operations::slack::escaped(text)});
        let sent = self.services.http.send(
            Method::POST,
            url,
            limits::SLACK_ANSWER_TIME,
            limits::ERROR_BODY_BYTES,
            |request| request.json(&body),
        );
        sent.await.ok();
    }
}
