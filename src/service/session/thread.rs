//! An AG-UI thread's Session, and taking each of its messages once.

use super::artifact::{self, Upload};
use super::change::{Change, Target, Work};
use super::live::Live;
use super::run::check_backlog;
use crate::domain::access::caller::Caller;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::names::{Metadata, new_id};
use crate::domain::session::session::{NewSession, SessionRecord};
use crate::domain::session::state::Incoming;
use crate::service::Services;
use crate::service::common::command::Command;
use crate::service::common::slots::Slot;
use crate::store;
use crate::store::session::session::{self, Locator};

pub struct Thread<'a> {
    /// Its id.
    pub deployment: &'a str,
    pub id: &'a str,
}

pub struct UserMessage {
    /// Of the client's id for it.
    pub digest: String,
    pub text: String,
    pub files: Vec<Upload>,
}

impl UserMessage {
    /// The metadata of its Run.
    pub fn mark(&self) -> Metadata {
        Metadata::from([("ag_ui_message".into(), self.digest.clone())])
    }
}

impl Thread<'_> {
    fn key(&self) -> String {
        format!("thread:{}", self.id)
    }

    pub async fn find(&self, services: &Services, caller: &Caller) -> Result<Option<SessionRecord>> {
        let found = session::of_thread(&services.database, caller, self.deployment, &self.key()).await?;
        // Otherwise a key would act on facts that its backend has since taken back.
        if found
            .as_ref()
            .zip(caller.end_user.as_ref())
            .is_some_and(|(found, key)| found.session.context != key.context)
        {
            return Err(Error::state_conflict(
                "This thread was opened with another `context` than this key has. Start a new thread.",
            ));
        }
        Ok(found)
    }

    /// Of two that open it at once, the second's commit is sent back, and it then finds the first's.
    pub(super) async fn load(&self, services: &Services, caller: &Caller) -> Result<Live> {
        if let Some(found) = self.find(services, caller).await?
            && let Some(live) =
                Live::load(services, &caller.tenant, Locator::Session(&found.session.id)).await?
        {
            return Ok(live);
        }
        let context = caller.end_user.as_ref().map(|key| key.context.clone());
        let new = NewSession { deployment: self.deployment.into(), context, metadata: Metadata::new() };
        let mut live = Live::open(services, caller, new_id("sess"), &new, None).await?;
        live.state.record.outside_key = Some(self.key());
        Ok(live)
    }

    pub async fn send(
        &self,
        services: &Services,
        caller: Caller,
        message: UserMessage,
        slot: Option<Slot>,
    ) -> Result<((), Option<Work>)> {
        let (command, mut attachments) = (&Command { caller, idempotency: None, audit: None }, Vec::new());
        let metadata = message.mark();
        let sending = async {
            check_backlog(services, command, slot.as_ref()).await?;
            for file in message.files {
                attachments.push(artifact::upload(services, command, file).await?.value);
            }
            let incoming = Incoming {
                input: &message.text,
                attachments: attachments.clone(),
                thread: Some(self.id.into()),
                metadata,
                ..Incoming::default()
            };
            let change = Change { services, command, target: Target::Thread(self), spends_tokens: true };
            change
                .make(slot, |state| state.receive_once(&command.caller, &message.digest, &incoming).map(Ok))
                .await
        };
        let sent = sending.await;
        // Nobody has their ids, and they would count against the limit on uploads.
        if sent.is_err() && !attachments.is_empty() {
            let ids = attachments.iter().map(|upload| upload.id.as_str()).collect();
            store::session::artifact::delete_unattached(&services.database, command.tenant(), ids).await.ok();
        }
        sent.map(|(_, work)| ((), work))
    }
}
