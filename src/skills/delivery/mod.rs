//! `delivery`: mail over SMTP, with artifacts attached.

use serde::Deserialize;
use serde_json::json;

use super::invocation::{Invocation, Invoked};
use crate::domain::error::Result;
use crate::domain::failure::Failure;
use crate::domain::mail::{Config, SLOT, parse_address};
use crate::outbound::keyring::Keyring;
use crate::outbound::mail::{Mail, Mailer};
use crate::service::{keyring, outreach};

#[derive(Deserialize)]
struct Arguments {
    to: Vec<String>,
    subject: String,
    body: String,
    attachments: Vec<String>,
}

/// All that sending needs from the database, gathered before anything is sent.
pub struct Outbox {
    config: Config,
    keyring: Keyring,
}

impl Outbox {
    pub async fn open(Invocation { services, state, grant, .. }: &Invocation<'_>) -> Result<Self> {
        let credential = grant.binding.credentials.get(SLOT).map(String::as_str);
        Ok(Self {
            config: Config::read(&grant.binding.config)?,
            keyring: keyring::with(services, &state.tenant, credential).await?,
        })
    }

    pub async fn send(
        &self,
        Invocation { services, grant, time_left, .. }: &Invocation<'_>,
        mail: Mail<'_>,
    ) -> Result<(String, String), Failure> {
        let credential = grant.binding.credentials.get(SLOT).map(String::as_str);
        Mailer {
            http: &services.http,
            config: &self.config,
            keyring: &self.keyring,
            credential,
            time_left: *time_left,
        }
        .send(mail)
        .await
    }
}

pub async fn invoke(invocation @ Invocation { services, state, call, .. }: &Invocation<'_>) -> Invoked {
    let Arguments { to, subject, body, attachments } = invocation.arguments()?;
    let addresses = to.iter().map(|address| parse_address("to", address)).collect::<Result<_>>()?;
    for address in &to {
        outreach::check_subscribed(&services.database, &state.tenant, address).await?;
    }
    let mail = Mail {
        id: &call.id,
        to: addresses,
        subject: &subject,
        body,
        attachments: invocation.artifacts(&attachments).await?,
        unsubscribe: None,
    };
    let (message_id, response) = Outbox::open(invocation).await?.send(invocation, mail).await?;
    Ok(json!({"message_id": message_id, "response": response}))
}
