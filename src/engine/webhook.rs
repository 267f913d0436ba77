//! One attempt at one delivery. A lost worker may repeat it, and the receiver knows a repeat by its id.

use reqwest::Method;

use super::slack::Courier;
use super::worker::Shift;
use crate::domain::common::address::parse_url;
use crate::domain::common::error::Result;
use crate::domain::common::limits;
use crate::domain::common::names::listed;
use crate::domain::operations::mail::{self, MailSettings};
use crate::domain::operations::webhook::{Attempt, Delivery, Webhook};
use crate::domain::session::failure::FailureCode;
use crate::outbound::mail::{Mail, Mailer};
use crate::service::access::keyring;
use crate::service::common::lock;
use crate::service::common::retry::persist;
use crate::service::operations::slack::App;
use crate::store::operations::webhook::{self, Due};

pub async fn deliver(shift: &Shift, losses: i32) -> Result<()> {
    let (database, lease, tenant) = (&shift.services.database, &shift.lease, &shift.lease.tenant);
    let Due { mut delivery, webhook: target, sealed, tenant_disabled, clock } =
        webhook::due(database, lease).await?;
    let obstacles = [
        (target.disabled, "The webhook is disabled."),
        (tenant_disabled, "The tenant is disabled."),
        (
            target.mail.as_ref().is_some_and(|mail| mail.recipients(&delivery.event).is_empty()),
            "There is nobody to write to.",
        ),
        (losses >= limits::JOB_LOSSES, "Too many workers were lost on it."),
    ];
    let obstacle = obstacles.into_iter().find_map(|(holds, why)| holds.then_some(why));
    let base_url = shift.services.public_url.as_ref().unwrap_or(&target.console_base_url);
    let mut left_out = None;
    let answer = match (obstacle, &target.mail) {
        (Some(why), _) => Err(why.into()),
        (_, Some(settings)) => write(shift, settings, &delivery, base_url).await.map(|refused| {
            left_out =
                (!refused.is_empty()).then(|| format!("The mail server refused {}.", listed(&refused)));
            250
        }),
        _ if target.slack.is_some() => {
            let sending = async {
                let app = App::open(&shift.services, tenant, &target, &sealed).await?;
                Courier { shift, app, base_url }.deliver(&delivery.event).await
            };
            sending.await.map(|()| 200).map_err(|error| error.message)
        }
        _ => post(shift, &target, &sealed, &delivery).await,
    };
    let attempt = Attempt {
        response_status: answer.clone().ok(),
        error: answer.err().or(left_out),
        created_at: clock.now(),
    };
    if attempt.says_gone() {
        disable(shift, &target).await?;
    }
    let pause = delivery.record(attempt, obstacle.is_none());
    persist(limits::COMMIT_RETRY_TIME, || webhook::record_attempt(database, lease, &delivery, pause)).await
}

/// Unless it has been changed since the attempt began, and so perhaps repaired.
async fn disable(shift: &Shift, tried: &Webhook) -> Result<()> {
    let (sql, tenant) = (shift.services.database.begin().await?, &shift.lease.tenant);
    let updated_at = sql.lock(tenant, lock::WEBHOOKS).await?;
    let (current, sealed) = webhook::get(&sql, tenant, &tried.id).await?;
    if current.version != tried.version {
        return Ok(());
    }
    webhook::save(
        &sql,
        tenant,
        &Webhook { disabled: true, updated_at, version: current.version + 1, ..current },
        sealed,
    )
    .await?;
    sql.commit().await
}

/// Gives the addresses that had to be left out. A repeat has the same `Message-ID`.
async fn write(
    shift: &Shift,
    settings: &MailSettings,
    delivery: &Delivery,
    base_url: &str,
) -> Result<Vec<String>, String> {
    let (services, credential) = (&shift.services, settings.credential.as_deref());
    let keyring =
        keyring::with(services, &shift.lease.tenant, credential).await.map_err(|error| error.message)?;
    let (config, (subject, body)) =
        (settings.server().map_err(|error| error.message)?, mail::compose(&delivery.event, base_url));
    let mailer = Mailer {
        http: &services.http,
        config: &config,
        keyring: &keyring,
        credential,
        time_left: &|| shift.deadline.cap(limits::WEBHOOK_TIME),
    };
    let mail = |to| Mail {
        id: &delivery.id,
        to,
        subject: &subject,
        body: body.clone(),
        attachments: Vec::new(),
        unsubscribe: None,
    };
    let mut to = settings.recipients(&delivery.event);
    let Err(failure) = mailer.send(mail(to.clone())).await else { return Ok(Vec::new()) };
    let may_be_an_address = failure.code == FailureCode::MailRefused && to.len() > 1;
    let refused = if may_be_an_address { mailer.refused_among(&to).await } else { Vec::new() };
    to.retain(|address| !refused.contains(address));
    if refused.is_empty() || to.is_empty() {
        return Err(failure.message);
    }
    mailer.send(mail(to)).await.map_err(|failure| failure.message)?;
    Ok(refused.iter().map(ToString::to_string).collect())
}

/// The answer's status, or why there was none.
async fn post(shift: &Shift, target: &Webhook, sealed: &[u8], delivery: &Delivery) -> Result<u16, String> {
    let services = &shift.services;
    let endpoint = services
        .vault
        .open_endpoint(&shift.lease.tenant, &target.id, sealed)
        .ok_or("It was saved under another master key.")?;
    let url = parse_url("url", &endpoint.url).map_err(|error| error.message)?;
    let (body, timestamp) =
        (target.body(&delivery.event, services.public_url.as_deref()), chrono::Utc::now().timestamp());
    let sent = services.http.send(
        Method::POST,
        url,
        shift.deadline.cap(limits::WEBHOOK_TIME),
        limits::ERROR_BODY_BYTES,
        |request| {
            request
                .header("content-type", "application/json")
                .header("webhook-id", &delivery.id)
                .header("webhook-timestamp", timestamp)
                .header("webhook-signature", endpoint.signature(&delivery.id, timestamp, &body))
                .body(body)
        },
    );
    sent.await
        .map(|received| received.status.as_u16())
        .map_err(|error| format!("The request failed: {error}."))
}
