//! The one connection that LISTENs.

use std::future::poll_fn;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio_postgres::AsyncMessage;

use super::signals::{CHANNEL, HELLO_INTERVAL, Signals};
use crate::domain::common::limits;
use crate::store::db::connection::Target;
use crate::store::db::database::{IS_READ_ONLY, cause};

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
    let has_heard = AtomicBool::new(false);
    let hear = async {
        while let Some(message) = poll_fn(|context| connection.poll_message(context)).await {
            if let AsyncMessage::Notification(notification) = message? {
                has_heard.store(true, Ordering::Relaxed);
                signals.hear(notification.payload());
            }
        }
        Ok(())
    };
    let greet = async {
        client.batch_execute(&format!("LISTEN {CHANNEL}")).await?;
        signals.greet("new");
        // Whatever was announced before now went unheard.
        signals.job_due(true);
        loop {
            tokio::time::sleep(HELLO_INTERVAL).await;
            // After a failover, not even our own greeting reaches the old primary.
            let is_silent = !has_heard.swap(false, Ordering::Relaxed);
            if is_silent && client.query_typed_one(IS_READ_ONLY, &[]).await?.try_get(0)? {
                return Ok(());
            }
            signals.greet("hello");
        }
    };
    tokio::select! {
        ended = hear => ended,
        failed = greet => failed,
    }
}
