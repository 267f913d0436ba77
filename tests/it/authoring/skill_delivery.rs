//! A verified proposal becomes one branch with one commit, and is adopted once that is merged.

use axum::http::StatusCode;

use super::cases::CASES;
use crate::support::git::*;
use crate::support::proposals::*;
use crate::support::*;

const NAME: &str = "damaged-goods";
const ENTRY: &str = "skills/damaged-goods/SKILL.md";
const CONFLICT: &str = "validation.state_conflict";

/// A server that can find no git program, with the source `team` and a verified proposal.
async fn ready(git: &Git) -> (World, Value) {
    let world = World::with(|setup| {
        setup.flags(&["--lease-seconds", "2"]);
        setup.env.push(("PATH".into(), String::new()));
    })
    .await;
    world.add_source(json!({"url": git.url, "path": "skills"})).await;
    let proposal = world.verified(NAME, "Apologise first.").await;
    (world, proposal)
}

#[track_caller]
fn assert_one_branch_and_commit(git: &Git, proposal: &Value) {
    assert_eq!(proposal["status"], "submitted", "{proposal:#}");
    let (attempt, submission) = (&proposal["submission_attempt"], &proposal["submission"]);
    let (branch, base) = (submission["branch"].text(), attempt["base_commit_sha"].text());
    assert_eq!(git.branches(), [branch]);
    assert_eq!(git.run(&["rev-list", &format!("main..{branch}")]), submission["commit_sha"]);
    assert_eq!(attempt["prepared_commit_sha"], submission["commit_sha"]);
    assert_eq!(git.run(&["diff", "--name-only", base, branch]), ENTRY);
    assert_eq!(
        git.run(&["show", &format!("{branch}:{ENTRY}")]),
        proposal["skill"]["entry"].text().trim_end()
    );
    git.run(&["fsck", "--strict"]);
}

/// Submits, and gives the proposal while its job is held at its first look at the repository.
async fn held_before_push(world: &World, git: &Git, proposal: &Value, hold: Fate) -> Value {
    git.script(LOOK, [Fate::Served, hold]);
    let submitting = world.begin_submit(proposal).await.is(200);
    git.wait_for_script().await;
    submitting
}

async fn last_note(world: &World, proposal: &Value) -> String {
    world.notes(proposal).await.items().last().unwrap()["message"].text().into()
}

async fn capability(world: &World) -> Value {
    let all = world.api.get("/v1/support/capabilities").await.ok();
    all["capabilities"].items().iter().find(|one| one["id"] == "skill-proposals").unwrap().clone()
}

#[tokio::test]
async fn sessions_become_a_merged_skill_that_a_new_run_loads() {
    let Some(git) = Git::start().await else { return };
    let (world, proposal) = ready(&git).await;
    let base = git.tip("main");

    let submitted = world.submit(&proposal).await;
    assert_one_branch_and_commit(&git, &submitted);
    let attempt = json!({"base_commit_sha": base, "base_content_sha256": null, "expected_base_digest": null});
    assert_has(&submitted["submission_attempt"], attempt);
    assert_eq!(git.tip("main"), base);
    world.sync().await.is(200);
    assert_has(&world.settled(&proposal).await, json!({"adoption": null}));
    let unproven =
        json!({"posture": "alpha", "evidence_journey": "skill-delivery", "latest_proven_release": null});
    assert_has(&capability(&world).await, unproven);

    git.merge(submitted["submission"]["branch"].text());
    world.sync().await.is(200);
    let adopted = world.settled(&proposal).await;
    assert_has(&adopted, json!({"status": "submitted", "adoption": {"skill_id": NAME, "skill_version": 1}}));
    assert_eq!(capability(&world).await["latest_proven_release"], env!("CARGO_PKG_VERSION"));
    world.sync().await.is(200);
    assert_eq!(world.settled(&proposal).await, adopted);
    assert_eq!(world.ask(TASK).await["reply"], BAD, "adoption binds nothing");

    let binding = json!({"skill": {"id": NAME, "source": "git:team", "version": 1}});
    world.api.put(format!("/v1/deployments/support-prod/bindings/{NAME}"), binding).await.is(201);
    assert_eq!(world.ask(TASK).await["reply"], GOOD);
    assert_contains(&world.model.requests().pop().unwrap().results[0], "Apologise first.");
}

#[tokio::test]
async fn an_adopted_skill_keeps_its_cases_and_is_flagged_once_it_no_longer_helps() {
    let Some(git) = Git::start().await else { return };
    let (world, proposal) = ready(&git).await;
    git.merge(world.submit(&proposal).await["submission"]["branch"].text());
    world.sync().await.is(200);
    let case = json!({"name": "damaged-goods-1", "skill": NAME, "messages": [{"input": TASK}], "expect": {"rubric": RUBRIC}});
    assert_has(&world.api.list(CASES).await, json!([case]));
    let binding = json!({"skill": {"id": NAME, "source": "git:team", "version": 1}});
    world.api.put("/v1/deployments/support-prod/bindings/damage", binding).await.is(201);
    let benefit = async || world.settled(&proposal).await["adoption"]["benefit"].take();

    let helps = world.evaluate(json!({})).await;

    let result = json!({"skill": NAME, "beats_baseline": true, "live": [{"passed": true}], "without_skill": [{"passed": false}]});
    assert_has(&helps, json!({"verdict": "passed", "results": [result]}));
    let proven = benefit().await;
    assert_has(
        &proven,
        json!({"evaluation": helps["id"], "beats_baseline": true, "passed_with_skill": 1, "passed_without": 0}),
    );

    world.model.respond_with(cast(|_| Turn::say(GOOD)));
    let trial = world.evaluate(json!({"change": {"instructions": "Apologise."}})).await;
    assert_has(&trial["results"], json!([{"beats_baseline": false}]));
    assert_eq!(benefit().await, proven, "a change that is not live flags nothing");
    assert_eq!(world.evaluate(json!({})).await["verdict"], "passed");
    assert_has(
        &benefit().await,
        json!({"beats_baseline": false, "passed_with_skill": 1, "passed_without": 1}),
    );

    world.api.delete(format!("{CASES}/damaged-goods-1")).await.is(204);
    world.sync().await.is(200);
    assert_eq!(world.api.list(CASES).await, json!([]), "a sync does not bring a deleted case back");
}

#[tokio::test]
async fn a_proposal_replaces_the_entry_of_an_existing_skill_and_keeps_its_other_files() {
    let Some(git) = Git::start().await else { return };
    git.commit(&[(ENTRY, &skill_md(NAME, "Shrug.")), ("skills/damaged-goods/fees.md", "None.")]);
    let (world, proposal) = ready(&git).await;
    let old = world.api.get(format!("/v1/skills/{NAME}?source=git:team")).await.ok();

    let submitted = world.submit(&proposal).await;

    assert_one_branch_and_commit(&git, &submitted);
    let base = json!({"base_content_sha256": old["folder"]["content_sha256"], "expected_base_digest": old["digest"]});
    assert_has(&submitted["submission_attempt"], base);
    git.merge(&git.branches()[0]);
    world.sync().await.is(200);
    assert_eq!(world.settled(&proposal).await["adoption"]["skill_version"], 2);
}

#[tokio::test]
async fn a_branch_edited_in_review_is_not_an_adoption() {
    let Some(git) = Git::start().await else { return };
    let (world, proposal) = ready(&git).await;
    git.merge(world.submit(&proposal).await["submission"]["branch"].text());
    git.commit(&[(ENTRY, &skill_md(NAME, "Something that nobody measured."))]);

    assert_eq!(world.sync().await.is(200)["last_sync"]["skills"].each("id"), [NAME]);

    assert_has(&world.settled(&proposal).await, json!({"status": "submitted", "adoption": null}));
}

#[tokio::test]
async fn a_kill_between_prepare_and_push_ends_with_the_recorded_commit() {
    let Some(git) = Git::start().await else { return };
    let (mut world, proposal) = ready(&git).await;
    git.script(PUSH, [Fate::HeldBeforeGit(gate())]);
    world.begin_submit(&proposal).await.is(200);
    git.wait_for_script().await;
    let recorded = world.api.get(proposal_path(&proposal, "")).await.ok();
    assert_has(&recorded, json!({"status": "submitting", "submission": null}));
    assert!(git.branches().is_empty());

    world.restart().await;

    let submitted = world.settled(&proposal).await;
    assert_one_branch_and_commit(&git, &submitted);
    assert_eq!(submitted["submission_attempt"], recorded["submission_attempt"]);
}

async fn kill_after_push(world: &mut World, git: &Git, proposal: &Value) {
    git.script(PUSH, [Fate::HeldAfterGit(gate())]);
    world.begin_submit(proposal).await.is(200);
    until("the branch exists", async || !git.branches().is_empty()).await;
    world.server.kill().await;
}

#[tokio::test]
async fn a_kill_after_the_push_does_not_push_again() {
    let Some(git) = Git::start().await else { return };
    let (mut world, proposal) = ready(&git).await;
    kill_after_push(&mut world, &git, &proposal).await;

    world.restart().await;

    assert_one_branch_and_commit(&git, &world.settled(&proposal).await);
    assert_eq!(git.count(PUSH), 1);
}

#[tokio::test]
async fn a_branch_merged_before_its_push_was_recorded_is_still_adopted() {
    let Some(git) = Git::start().await else { return };
    let (mut world, proposal) = ready(&git).await;
    kill_after_push(&mut world, &git, &proposal).await;
    git.merge(&git.branches()[0]);

    world.restart().await;

    assert_eq!(world.settled(&proposal).await["status"], "submitted");
    world.sync().await.is(200);
    assert_eq!(world.settled(&proposal).await["adoption"]["skill_id"], NAME);
    assert_eq!(git.count(PUSH), 1);
}

#[tokio::test]
async fn a_push_that_fails_in_passing_is_repeated_only_until_it_has_landed() {
    let Some(git) = Git::start().await else { return };
    let (world, proposal) = ready(&git).await;
    let outage = StatusCode::BAD_GATEWAY;
    git.script(PUSH, [Fate::FailedBeforeGit(outage), Fate::FailedAfterGit(outage)]);

    assert_one_branch_and_commit(&git, &world.submit(&proposal).await);
    assert_eq!(git.count(PUSH), 2);
}

async fn assert_goes_on_after_sync_and_verify(world: &World, git: &Git, proposal: &Value) {
    assert_eq!(git.count(PUSH), 0);
    let kept = json!({"status": "verified", "skill": proposal["skill"], "submission_attempt": null});
    assert_has(&world.settled(proposal).await, kept);
    world.sync().await.is(200);
    world.begin_submit(proposal).await.fails(409, CONFLICT);
    world.verify(proposal, json!({"trials": 1})).await.is(200);
    assert_one_branch_and_commit(git, &world.submit(proposal).await);
    assert_contains(git.run(&["show", &format!("main:{ENTRY}")]), "A colleague's work.");
}

#[tokio::test]
async fn a_skill_changed_at_the_base_before_submit_is_not_overwritten() {
    let Some(git) = Git::start().await else { return };
    git.commit(&[(ENTRY, &skill_md(NAME, "Shrug."))]);
    let (world, proposal) = ready(&git).await;
    git.commit(&[(ENTRY, &skill_md(NAME, "A colleague's work."))]);

    assert_contains(
        world.begin_submit(&proposal).await.fails(409, CONFLICT),
        "has changed on the base branch",
    );

    assert_goes_on_after_sync_and_verify(&world, &git, &proposal).await;
}

#[tokio::test]
async fn a_skill_added_at_the_base_between_prepare_and_push_is_not_overwritten() {
    let Some(git) = Git::start().await else { return };
    let ((world, proposal), look) = (ready(&git).await, gate());
    held_before_push(&world, &git, &proposal, Fate::HeldBeforeGit(look.clone())).await;
    git.commit(&[(ENTRY, &skill_md(NAME, "A colleague's work."))]);
    look.add_permits(1);

    world.settled(&proposal).await;

    assert_contains(last_note(&world, &proposal).await, "was added on the base branch");
    assert_goes_on_after_sync_and_verify(&world, &git, &proposal).await;
}

#[tokio::test]
async fn a_folder_that_holds_another_skill_is_named_as_the_obstacle() {
    let Some(git) = Git::start().await else { return };
    git.commit(&[(ENTRY, &skill_md("breakages", "Shrug."))]);
    let (world, proposal) = ready(&git).await;

    assert_contains(world.begin_submit(&proposal).await.fails(409, CONFLICT), "holds the Skill `breakages`");

    git.commit(&[(ENTRY, "No front matter.")]);
    world.sync().await.is(200);
    assert_contains(world.begin_submit(&proposal).await.fails(409, CONFLICT), "cannot be read");
}

#[tokio::test]
async fn unrelated_changes_at_the_base_do_not_stop_a_submission() {
    let Some(git) = Git::start().await else { return };
    let ((world, proposal), look) = (ready(&git).await, gate());
    let base = git.commit(&[("skills/tea/SKILL.md", &skill_md("tea", "Steep."))]);
    let submitting = held_before_push(&world, &git, &proposal, Fate::HeldBeforeGit(look.clone())).await;
    git.commit(&[("skills/jam/SKILL.md", &skill_md("jam", "Boil."))]);
    look.add_permits(1);

    assert_one_branch_and_commit(&git, &world.settled(&proposal).await);
    assert_eq!(submitting["submission_attempt"]["base_commit_sha"], base);
    git.merge(&git.branches()[0]);
    assert_eq!(world.sync().await.is(200)["last_sync"]["skills"].each("id"), [NAME, "jam", "tea"]);
}

#[tokio::test]
async fn a_branch_that_appears_during_the_push_is_never_moved() {
    let Some(git) = Git::start().await else { return };
    let ((world, proposal), push) = (ready(&git).await, gate());
    git.script(PUSH, [Fate::HeldBeforeGit(push.clone())]);
    let submitting = world.begin_submit(&proposal).await.is(200);
    let branch = submitting["submission_attempt"]["branch"].text();
    git.wait_for_script().await;
    git.run(&["branch", branch, "main"]);
    push.add_permits(1);

    assert_has(&world.settled(&proposal).await, json!({"status": "verified", "submission": null}));
    assert_contains(last_note(&world, &proposal).await, "never overwritten");
    assert_eq!(git.tip(branch), git.tip("main"));
}

#[tokio::test]
async fn a_refused_push_says_why_and_can_be_submitted_again() {
    let Some(git) = Git::start().await else { return };
    let (world, proposal) = ready(&git).await;
    let refusals = [
        ("http.receivepack", "false", "true", "403"),
        ("receive.hideRefs", "refs/heads/countersign", "refs/none", "hidden ref"),
    ];
    for (setting, refusing, allowing, cause) in refusals {
        git.run(&["config", setting, refusing]);
        assert_has(&world.submit(&proposal).await, json!({"status": "verified", "submission_attempt": null}));
        assert_contains(last_note(&world, &proposal).await, cause);
        assert!(git.branches().is_empty());
        git.run(&["config", setting, allowing]);
    }
    assert_one_branch_and_commit(&git, &world.submit(&proposal).await);
}

#[tokio::test]
async fn only_a_verified_proposal_is_submitted_and_only_once() {
    let Some(git) = Git::start().await else { return };
    let ((world, proposal), look) = (ready(&git).await, gate());
    let drafted = world.drafted("late-parcels", "Track it.").await;
    world.begin_submit(&drafted).await.fails(409, CONFLICT);
    let submit = proposal_path(&proposal, "/submit");
    world.api.post(&submit, json!({"skill_source": "nobody"})).await.fails(404, "validation.not_found");
    let stale = json!({"skill_source": "team", "expected_version": 1});
    world.api.post(&submit, stale).await.fails(409, "validation.version_conflict");
    let viewer = world.key("user:vic", "viewer").await;
    viewer.post(&submit, json!({"skill_source": "team"})).await.fails(403, "auth.forbidden");

    held_before_push(&world, &git, &proposal, Fate::HeldBeforeGit(look.clone())).await;
    for status in ["`submitting`", "`submitted`"] {
        assert_contains(world.begin_submit(&proposal).await.fails(409, CONFLICT), status);
        world.verify(&proposal, json!({})).await.fails(409, CONFLICT);
        world.api.post(proposal_path(&proposal, "/discard"), json!({})).await.fails(409, CONFLICT);
        look.add_permits(1);
        assert_one_branch_and_commit(&git, &world.settled(&proposal).await);
    }
}
