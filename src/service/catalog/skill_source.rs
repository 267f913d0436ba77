//! Saving Skill sources, and bringing their Skills into the catalog.

use super::skill;
use crate::domain::DateTime;
use crate::domain::access::identity::TenantId;
use crate::domain::authoring::proposal::JOURNEY;
use crate::domain::catalog::skill::Skill;
use crate::domain::catalog::skill_folder;
use crate::domain::catalog::skill_source::{
    NewSkillSource, Repository, SaveSkillSource, SkillSource, SkippedFolder, SourceSync, SyncedSkill,
};
use crate::domain::common::address::{origin, parse_url};
use crate::domain::common::error::{Error, Result, check_version, next_version};
use crate::domain::common::limits;
use crate::domain::common::names::{check_count, check_name, new_id};
use crate::outbound::git::{GitError, Remote};
use crate::service::Services;
use crate::service::access::credential;
use crate::service::common::command::{Command, Done};
use crate::service::common::lock;
use crate::store;
use crate::store::catalog::skill_source;
use crate::store::db::database::Transaction;
use crate::store::queue::job;

pub const JOB: &str = "skill_source";

pub async fn create(
    services: &Services,
    command: &Command,
    new: NewSkillSource,
) -> Result<Done<SkillSource>> {
    let (tenant, name) = (command.tenant(), new.name);
    check_name("name", &name)?;
    let repository = Repository::new(new.url, new.branch, new.path, new.credential)?;
    let creating = async |sql: &Transaction, now| {
        let others = skill_source::all(sql, tenant).await?;
        check_count("Skill sources", others.len() + 1, limits::LIST_ITEMS)?;
        if let Some(other) = others.iter().find(|other| other.name == name) {
            return Err(Error::state_conflict(format!("The `name` `{name}` is taken by {}.", other.id)));
        }
        let source = SkillSource {
            id: new_id("sks"),
            source: format!("git:{name}"),
            name,
            repository,
            last_sync: None,
            sync_error: None,
            created_at: now,
            updated_at: now,
            version: 1,
        };
        save(services, sql, tenant, source).await
    };
    announced(services, command.once(services, lock::SKILLS, creating).await)
}

pub async fn update(
    services: &Services,
    command: &Command,
    id: &str,
    new: SaveSkillSource,
) -> Result<Done<SkillSource>> {
    let repository = Repository::new(new.url, new.branch, new.path, new.credential)?;
    let updating = async |sql: &Transaction, now| {
        let current = skill_source::get(sql, command.tenant(), id).await?;
        let version = next_version(Some(current.version), new.expected_version)?;
        let source = SkillSource {
            repository,
            last_sync: None,
            sync_error: None,
            updated_at: now,
            version,
            ..current
        };
        save(services, sql, command.tenant(), source).await
    };
    announced(services, command.once(services, lock::SKILLS, updating).await)
}

fn announced<T>(services: &Services, done: Result<T>) -> Result<T> {
    done.inspect(|_| services.announce_job())
}

/// Also makes its first sync due.
async fn save(
    services: &Services,
    sql: &Transaction,
    tenant: &TenantId,
    source: SkillSource,
) -> Result<SkillSource> {
    if let Some(name) = &source.repository.credential {
        let origins = [origin(&parse_url("url", &source.repository.url)?)];
        credential::check_usable(services, sql, tenant, "credential", name, &origins).await?;
    }
    skill_source::save(sql, tenant, &source).await?;
    job::wake(sql, tenant, &source.id, JOB).await?;
    Ok(source)
}

/// Its Skills stay in the catalog, since bindings may name them.
pub async fn delete(services: &Services, command: &Command, id: &str, expected: Option<i32>) -> Result<()> {
    let deleting = async |sql: &Transaction, _| {
        let source = skill_source::get(sql, command.tenant(), id).await?;
        check_version(source.version, expected)?;
        skill_source::delete(sql, command.tenant(), &source.id).await
    };
    command.once(services, lock::SKILLS, deleting).await.map(drop)
}

pub async fn remote<'a>(
    services: &'a Services,
    tenant: &TenantId,
    repository: &'a Repository,
) -> Result<Remote<'a>> {
    let keyring =
        crate::service::access::keyring::with(services, tenant, repository.credential.as_deref()).await?;
    Ok(Remote { http: &services.http, keyring, repository })
}

/// What a look at the repository found.
pub struct Found {
    commit_sha: String,
    /// None if the branch is where the last sync left it.
    folders: Option<Vec<(String, Result<Skill, String>)>>,
}

pub async fn look(
    services: &Services,
    tenant: &TenantId,
    source: &SkillSource,
) -> Result<Result<Found, GitError>> {
    let remote = remote(services, tenant, &source.repository).await?;
    let looking = async {
        let commit_sha = remote.branches().await?.required_tip(&source.repository.branch)?.clone();
        if source.last_sync.as_ref().is_some_and(|sync| sync.commit_sha == commit_sha) {
            return Ok(Found { commit_sha, folders: None });
        }
        let folders = remote.fetch(&commit_sha).await?.skill_folders(source.repository.path.clone()).await?;
        let read = folders.into_iter().map(|(name, files)| {
            let skill = files.and_then(|files| {
                skill_folder::read(&source.source, Some(&name), files).map_err(|error| error.message)
            });
            (name, skill)
        });
        Ok(Found { commit_sha, folders: Some(read.collect()) })
    };
    Ok(looking.await)
}

pub async fn sync(
    services: &Services,
    command: &Command,
    id: &str,
    expected: Option<i32>,
) -> Result<Done<SkillSource>> {
    let tenant = command.tenant();
    if let Some(replay) = command.replay(services).await? {
        return Ok(replay);
    }
    let seen = skill_source::get(&services.database, tenant, id).await?;
    check_version(seen.version, expected)?;
    let found = look(services, tenant, &seen).await??;
    let recording = async |sql: &Transaction, now| {
        let recorded = record(sql, tenant, &seen, Ok(found), now).await?;
        recorded.ok_or_else(|| Error::state_conflict("The source changed during this sync. Sync again."))
    };
    command.once(services, lock::SKILLS, recording).await
}

/// Stores what was found. None if the source has changed since it was `seen`, as then a newer look may have won.
pub async fn record(
    sql: &Transaction,
    tenant: &TenantId,
    seen: &SkillSource,
    found: Result<Found, GitError>,
    now: DateTime,
) -> Result<Option<SkillSource>> {
    let mut source = skill_source::get(sql, tenant, &seen.id).await?;
    let tip = |source: &SkillSource| source.last_sync.as_ref().map(|sync| sync.commit_sha.clone());
    let agrees = found.as_ref().is_ok_and(|found| tip(&source).as_ref() == Some(&found.commit_sha));
    if source.version != seen.version || (tip(&source) != tip(seen) && !agrees) {
        return Ok(None);
    }
    source.sync_error = found.as_ref().err().map(ToString::to_string);
    match found {
        Ok(Found { commit_sha, folders: Some(folders) }) => {
            source.last_sync = Some(register(sql, tenant, commit_sha, folders, now).await?)
        }
        Ok(_) => source.last_sync.iter_mut().for_each(|sync| sync.synced_at = now),
        Err(_) => {}
    }
    skill_source::save(sql, tenant, &source).await?;
    note_adoptions(sql, tenant, &source).await?;
    Ok(Some(source))
}

async fn register(
    sql: &Transaction,
    tenant: &TenantId,
    commit_sha: String,
    folders: Vec<(String, Result<Skill, String>)>,
    now: DateTime,
) -> Result<SourceSync> {
    let mut sync = SourceSync { commit_sha, synced_at: now, skills: Vec::new(), skipped: Vec::new() };
    for (folder, read) in folders {
        let unique = read.and_then(|skill| match sync.skills.iter().find(|other| other.id == skill.id) {
            Some(other) => Err(format!("The folder `{}` has the same `name`.", other.folder)),
            None => Ok(skill),
        });
        match unique {
            Ok(new) => {
                let (Skill { id, version, digest, folder: read_from, .. }, _) =
                    skill::add(sql, tenant, new, now).await?;
                let content_sha256 = read_from.map(|read_from| read_from.content_sha256).unwrap_or_default();
                sync.skills.push(SyncedSkill { folder, id, version, digest, content_sha256 });
            }
            Err(message) => sync.skipped.push(SkippedFolder { folder, message }),
        }
    }
    Ok(sync)
}

async fn note_adoptions(sql: &Transaction, tenant: &TenantId, source: &SkillSource) -> Result<()> {
    let hashes =
        source.last_sync.iter().flat_map(|sync| &sync.skills).map(|skill| skill.content_sha256.as_str());
    for id in store::authoring::proposal::awaiting_adoption(sql, tenant, hashes.collect()).await? {
        let now = sql.lock(tenant, lock::PROPOSALS).await?;
        let before = store::authoring::proposal::get(sql, tenant, &id).await?;
        let mut after = before.clone();
        if after.observe(source, now) {
            store::authoring::proposal::advance(sql, tenant, &before, after, now).await?;
            store::authoring::proposal::prove_journey(sql, JOURNEY, env!("CARGO_PKG_VERSION")).await?;
            store::authoring::case::keep_those_of_adopted_skills(sql, Some(tenant)).await?;
        }
    }
    Ok(())
}
