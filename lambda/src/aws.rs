//! The three AWS calls that the functions make. The SDK would add more to a cold start than they do.

use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime};

use aws_credential_types::Credentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use chrono::{DateTime, Utc};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Client, StatusCode};
use serde_json::{Value, json};

use crate::{Error, variable};

const CALL_TIME: Duration = Duration::from_secs(2);
const ATTEMPTS: u32 = 2;
/// A schedule must still be in the future when its request arrives.
const SCHEDULE_LEAD_SECONDS: i64 = 5;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

#[derive(Clone, Copy)]
struct Service {
    name: &'static str,
    endpoint_variable: &'static str,
}

const SECRETS: Service =
    Service { name: "secretsmanager", endpoint_variable: "AWS_ENDPOINT_URL_SECRETS_MANAGER" };
const LAMBDA: Service = Service { name: "lambda", endpoint_variable: "AWS_ENDPOINT_URL_LAMBDA" };
const SCHEDULER: Service = Service { name: "scheduler", endpoint_variable: "AWS_ENDPOINT_URL_SCHEDULER" };

impl Service {
    fn failed(self, cause: impl ToString) -> Error {
        Error::Aws { service: self.name, cause: cause.to_string() }
    }
}

pub struct Schedules {
    pub group: String,
    /// The role that the scheduler invokes the worker with.
    pub role: String,
}

pub struct Aws {
    http: Client,
    region: String,
    credentials: Credentials,
    last_scheduled_minute: AtomicI64,
}

impl Aws {
    pub fn new() -> Result<Self, Error> {
        let (id, secret) = (variable("AWS_ACCESS_KEY_ID")?, variable("AWS_SECRET_ACCESS_KEY")?);
        Ok(Self {
            region: variable("AWS_REGION")?,
            credentials: Credentials::new(
                id,
                secret,
                variable("AWS_SESSION_TOKEN").ok(),
                None,
                "environment",
            ),
            // A connection that is kept through a freeze may be dead after it.
            http: Client::builder()
                .timeout(CALL_TIME)
                .pool_idle_timeout(Duration::from_secs(20))
                .build()
                .map_err(|error| LAMBDA.failed(error))?,
            last_scheduled_minute: AtomicI64::default(),
        })
    }

    pub async fn secret(&self, id: &str) -> Result<String, Error> {
        let headers = [
            ("content-type", "application/x-amz-json-1.1"),
            ("x-amz-target", "secretsmanager.GetSecretValue"),
        ];
        let answer = self.post(SECRETS, "/", &headers, &json!({"SecretId": id})).await?;
        let answer: Value = serde_json::from_str(&answer).unwrap_or_default();
        answer["SecretString"]
            .as_str()
            .map(Into::into)
            .ok_or_else(|| SECRETS.failed(format!("`{id}` has no string value")))
    }

    /// The trace header is passed on, since that is how Lambda detects a runaway loop.
    pub async fn invoke(&self, function: &str, payload: &Value, trace: Option<&str>) -> Result<(), Error> {
        let path = format!("/2015-03-31/functions/{}/invocations", utf8_percent_encode(function, RESERVED));
        let mut headers = vec![("content-type", "application/json"), ("x-amz-invocation-type", "Event")];
        headers.extend(trace.map(|trace| ("x-amzn-trace-id", trace)));
        self.post(LAMBDA, &path, &headers, payload).await.map(drop)
    }

    /// Has the function invoked in the first whole minute after `time`. A schedule is named for its
    /// minute, so all who need that minute share one.
    pub async fn schedule(
        &self,
        schedules: &Schedules,
        function: &str,
        time: SystemTime,
    ) -> Result<(), Error> {
        let minute = (DateTime::<Utc>::from(time).timestamp() + SCHEDULE_LEAD_SECONDS) / 60 + 1;
        if self.last_scheduled_minute.load(Ordering::Relaxed) == minute {
            return Ok(());
        }
        let at = DateTime::from_timestamp(minute * 60, 0).unwrap_or_default().naive_utc();
        let name = format!("due-{}", at.format("%Y%m%d-%H%M"));
        let schedule = json!({
            "ClientToken": name,
            "GroupName": schedules.group,
            "ScheduleExpression": format!("at({})", at.format("%Y-%m-%dT%H:%M:%S")),
            "FlexibleTimeWindow": {"Mode": "OFF"},
            "ActionAfterCompletion": "DELETE",
            "Target": {"Arn": function, "RoleArn": schedules.role, "Input": "{}"},
        });
        self.post(
            SCHEDULER,
            &format!("/schedules/{name}"),
            &[("content-type", "application/json")],
            &schedule,
        )
        .await?;
        self.last_scheduled_minute.store(minute, Ordering::Relaxed);
        Ok(())
    }

    /// Each of our calls is safe to repeat.
    async fn post(
        &self,
        service: Service,
        path: &str,
        headers: &[(&str, &str)],
        body: &Value,
    ) -> Result<String, Error> {
        let endpoint = variable(service.endpoint_variable).or_else(|_| variable("AWS_ENDPOINT_URL"));
        let endpoint =
            endpoint.unwrap_or_else(|_| format!("https://{}.{}.amazonaws.com", service.name, self.region));
        let (url, body) = (format!("{}{path}", endpoint.trim_end_matches('/')), body.to_string());
        let mut attempt = 1;
        loop {
            match self.send(service, &url, headers, &body).await {
                Ok((status, answer)) if status.is_success() => return Ok(answer),
                Ok((StatusCode::CONFLICT, answer)) if service.name == SCHEDULER.name => return Ok(answer),
                Ok((status, answer)) if status.is_client_error() || attempt == ATTEMPTS => {
                    return Err(service.failed(format!("{status}: {answer}")));
                }
                Err(error) if attempt == ATTEMPTS => return Err(error),
                _ => attempt += 1,
            }
        }
    }

    async fn send(
        &self,
        service: Service,
        url: &str,
        headers: &[(&str, &str)],
        body: &str,
    ) -> Result<(StatusCode, String), Error> {
        let identity = self.credentials.clone().into();
        let params = SigningParams::builder().identity(&identity).region(&self.region).name(service.name);
        let params = params
            .time(SystemTime::now())
            .settings(SigningSettings::default())
            .build()
            .map_err(|error| service.failed(error))?;
        let signable =
            SignableRequest::new("POST", url, headers.iter().copied(), SignableBody::Bytes(body.as_bytes()));
        let signed = signable
            .and_then(|signable| sign(signable, &params.into()))
            .map_err(|error| service.failed(error))?;
        let all_headers = headers.iter().copied().chain(signed.output().headers());
        let request =
            all_headers.fold(self.http.post(url), |request, (name, value)| request.header(name, value));
        let response = request.body(body.to_owned()).send().await.map_err(|error| service.failed(error))?;
        Ok((response.status(), response.text().await.map_err(|error| service.failed(error))?))
    }
}
