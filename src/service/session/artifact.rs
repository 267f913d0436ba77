//! Storing an upload, and the images in a tool's result.

use crate::domain::access::identity::TenantId;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::{json, limits};
use crate::domain::session::artifact::{Artifact, type_by_content};
use crate::domain::session::attachment;
use crate::domain::session::call::action_call::ActionCall;
use crate::domain::session::session::Session;
use crate::service::Services;
use crate::service::common::command::{Command, Done};
use crate::service::common::lock;
use crate::store::db::database::Transaction;
use crate::store::session::artifact;

/// A file as a request brings it.
pub struct Upload {
    pub name: String,
    pub content_type: String,
    pub content: Vec<u8>,
}

pub async fn upload(services: &Services, command: &Command, upload: Upload) -> Result<Done<Artifact>> {
    let saving = async |sql: &Transaction, now| {
        let new = Artifact::uploaded(&upload.name, &upload.content_type, &upload.content, now)?;
        if artifact::count_unattached(sql, &command.caller).await? >= limits::UNATTACHED_UPLOADS {
            return Err(Error::state_conflict(format!(
                "You have {} uploads that no message has had attached, which is the limit. Attach or delete some.",
                limits::UNATTACHED_UPLOADS
            )));
        }
        artifact::save_upload(sql, &command.caller, &(new.clone(), upload.content)).await.map(|()| new)
    };
    command.once(services, lock::UPLOADS, saving).await
}

/// One that cannot be stored is left out, since the call's outcome must be recorded all the same.
pub async fn keep_images(
    services: &Services,
    tenant: &TenantId,
    session: &Session,
    call: &ActionCall,
    images: Vec<Vec<u8>>,
) -> Vec<Artifact> {
    let mut kept = Vec::new();
    let typed = images.into_iter().filter_map(|content| Some((type_by_content(&content)?, content)));
    for ((media_type, content), number) in typed.zip(1..) {
        let keeping = async {
            let new = Artifact::uploaded(
                &Artifact::name_for("image", number, media_type),
                media_type,
                &content,
                call.updated_at,
            )?;
            // By its content, so that a result which is sent again leaves one.
            let new = new.made_under(&json::sha256(&content), call);
            artifact::save(&services.database, tenant, session, &(new, content)).await
        };
        kept.extend(
            keeping
                .await
                .inspect_err(|error| tracing::warn!(call = call.id, %error, "an image was not kept")),
        );
    }
    attachment::images(&kept)
}
