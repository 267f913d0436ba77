//! The Sessions that this process's clients are waiting on.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::watch::{Receiver, Sender};

use crate::domain::access::identity::TenantId;
use crate::domain::common::error::Result;
use crate::domain::session::run::Run;
use crate::store::db::database::Sql;

/// How far a Session has got.
#[derive(Clone, Default)]
pub struct Progress {
    pub seq: i64,
    /// The Runs that this process changed in that commit, which saves their waiters a read.
    pub runs: Arc<[Run]>,
}

/// By Session id, with the tenant.
type Watched = HashMap<String, (String, Sender<Progress>)>;

#[derive(Clone, Default)]
pub(super) struct Watches(Arc<Mutex<Watched>>);

impl Watches {
    fn all(&self) -> MutexGuard<'_, Watched> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, tenant: &TenantId, session: &str) -> Watch {
        let new = || (tenant.to_string(), Sender::default());
        let receiver = self.all().entry(session.into()).or_insert_with(new).1.subscribe();
        Watch { receiver, watches: self.clone(), session: session.into() }
    }

    pub fn advance(&self, session: &str, progress: Progress) {
        if let Some((_, sender)) = self.all().get(session) {
            sender.send_if_modified(|known| {
                let newer = progress.seq > known.seq;
                if newer {
                    *known = progress;
                }
                newer
            });
        }
    }

    /// Looks at all of them in one statement.
    pub async fn poll(&self, sql: &impl Sql) -> Result<()> {
        let (ids, tenants): (Vec<_>, Vec<_>) =
            self.all().iter().map(|(id, (tenant, _))| (id.clone(), tenant.clone())).unzip();
        if ids.is_empty() {
            return Ok(());
        }
        let query = "SELECT id, last_seq FROM unnest($1, $2) AS watched (tenant_id, id) JOIN sessions USING (tenant_id, id)";
        for row in sql.rows(query, &[&tenants, &ids]).await? {
            self.advance(row.try_get(0)?, Progress { seq: row.try_get(1)?, ..Progress::default() });
        }
        Ok(())
    }
}

pub struct Watch {
    receiver: Receiver<Progress>,
    watches: Watches,
    session: String,
}

impl Watch {
    /// Waits until the Session is known to be past `seq`.
    pub async fn past(&mut self, seq: i64) -> Progress {
        let progress =
            self.receiver.wait_for(|progress| progress.seq > seq).await.map(|progress| progress.clone());
        match progress {
            Ok(progress) => progress,
            Err(_) => std::future::pending().await,
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut all = self.watches.all();
        // Our receiver goes while the lock is held, so that the last two to leave cannot miss each other.
        self.receiver = Sender::default().subscribe();
        if all.get(&self.session).is_some_and(|(_, sender)| sender.receiver_count() == 0) {
            all.remove(&self.session);
        }
    }
}
