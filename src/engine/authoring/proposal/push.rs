//! Pushes a prepared commit as a new branch. It looks before it pushes, so it is safe to repeat.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Step;
use crate::domain::authoring::proposal::submission::{Push, SubmissionAttempt, check_base};
use crate::domain::catalog::skill_folder;
use crate::domain::common::error::{Error, Result};
use crate::domain::common::limits;
use crate::outbound::git::{GitError, Remote};
use crate::service::catalog::skill_source::remote;

pub async fn push(step: &mut Step<'_>) -> Result<()> {
    let prepared = step.record.proposal.submission_attempt.clone().zip(step.record.push.clone());
    let (attempt, push) = prepared.ok_or_else(|| Error::internal("a submission has no prepared commit"))?;
    let remote = remote(&step.shift.services, step.tenant(), &push.repository).await?;
    let entry = step.record.skill()?.entry.clone();
    match step.shift.deadline.allow(ensure_branch(&remote, &attempt, &push, &entry)).await {
        Some(Ok(())) => step.record.complete_submission(step.now),
        Some(Err(GitError::Passing(_))) if push.failures + 1 < limits::PUSH_ATTEMPTS => {
            step.delay = limits::FIRST_PUSH_BACKOFF * (1 << push.failures);
            step.record.push = Some(Push { failures: push.failures + 1, ..push.clone() });
        }
        Some(Err(error)) => step.record.withdraw_submission(&error.to_string(), step.now),
        None => {}
    }
    Ok(())
}

async fn ensure_branch(
    remote: &Remote<'_>,
    attempt: &SubmissionAttempt,
    push: &Push,
    entry: &str,
) -> Result<(), GitError> {
    let (branches, commit) = (remote.branches().await?, &attempt.prepared_commit_sha);
    match branches.tip(&attempt.branch) {
        Some(tip) if tip == commit => return Ok(()),
        Some(_) => {
            return Err(GitError::Lasting(format!(
                "The branch `{}` exists with another commit, and is never overwritten. Delete it to submit again.",
                attempt.branch
            )));
        }
        None => {}
    }
    let base = branches.required_tip(&push.repository.branch)?;
    if *base != attempt.base_commit_sha {
        let found = remote.fetch(base).await?.skill_folder(push.folder.clone()).await?;
        // Merged, and its branch deleted, before we heard that the push had worked.
        if found
            .iter()
            .flatten()
            .any(|(path, bytes)| skill_folder::is_entry(path) && bytes == entry.as_bytes())
        {
            return Ok(());
        }
        check_base(
            &push.folder,
            attempt.expected_base_digest.as_ref(),
            found.as_ref().map(skill_folder::digest).as_ref(),
        )
        .map_err(|changed| GitError::Lasting(changed.message))?;
    }
    let pack = STANDARD.decode(&push.pack).map_err(|error| GitError::Lasting(error.to_string()))?;
    remote.create_branch(&attempt.branch, commit, &pack).await
}
