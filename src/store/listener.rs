//! The one connection that LISTENs.

use std::future::poll_fn;

use tokio_postgres::AsyncMessage;

use super::connection::Target;
use super::database::cause;
use super::signals::{CHANNEL, HELLO_INTERVAL, Signals};
use crate::domain::limits;

/// Listens for as long as it is polled, reconnecting as needed.
pub async fn listen(target: &Target, signals: &Signals) {
    loop {
        if let Err(error) = listen_until_lost(target, signals).await {
            tracing::debug!(error = cause(&error), "not listening; polling instead");
        }
        signals.listener_lost();
        tokio::time::sleep(limits::POLL_INTERVAL).await;
    }
}

async fn listen_until_lost(target: &Target, signals: &Signals) -> Result<(), tokio_postgres::Error> {
    let mut config = target.config.clone();
    let (client, mut connection) = config.keepalives_idle(HELLO_INTERVAL).connect(target.tls.clone()).await?;
    let hear = async {
        while let Some(message) = poll_fn(|context| connection.poll_message(context)).await {
            if let AsyncMessage::Notification(notification) = message? {
                signals.hear(notification.payload());
            }
        }
        Ok(())
    };
    let greet = async {
        client.batch_execute(&format!("LISTEN {CHANNEL}")).await?;
        signals.post("new".into());
        // Whatever was announced before now went unheard.
        signals.job_due(true);
        loop {
            tokio::time::sleep(HELLO_INTERVAL).await;
            signals.post("hello".into());
        }
    };
    tokio::select! {
        ended = hear => ended,
        failed = greet => failed,
    }
}
