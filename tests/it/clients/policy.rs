//! `countersign policy`, a policy's warnings, and the commands for standing approvals and deciding many.

use super::*;

const EXAMPLE: &str = include_str!("../../../examples/refunds/countersign.yaml");

fn from_the_manual(text: &str) -> &'static str {
    let blocks = include_str!("../../../docs/policy.md").split("```yaml");
    blocks.filter_map(|block| block.split("```").next()).find(|block| block.contains(text)).unwrap()
}

async fn test(project: &str, cases: &str, flags: &[&str]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("countersign.yaml"), project).unwrap();
    std::fs::write(folder.path().join("cases.yaml"), cases).unwrap();
    let mut command = Command::from(countersign());
    command.args(["policy", "test"]).arg(folder.path().join("cases.yaml")).args(flags);
    execute(command, "").await
}

/// The example's file, with the manual's first policy.
fn project() -> String {
    let mut file: Value = serde_saphyr::from_str(EXAMPLE).unwrap();
    file["deployments"]["support-prod"]["policy"] =
        serde_saphyr::from_str::<Value>(from_the_manual("group:managers")).unwrap()["policy"].take();
    yaml(&file)
}

#[tokio::test]
async fn the_manuals_cases_pass_with_no_server_and_a_misspelt_rule_fails_them() {
    let (project, cases) = (project(), from_the_manual("cases:"));
    for saved in [
        cases.into(),
        format!("\u{feff}{}", cases.replace('\n', "\r\n").replace("expect: deny", "expect: DENY")),
    ] {
        assert!(test(&project, &saved, &["--strict"]).await.exits(0).out.ends_with("3 passed, 0 failed.\n"));
    }
    let misspelt = project.replace("'refund' && counters", "'refnud' && counters");
    let ran = test(&misspelt, cases, &[]).await.exits(1);
    assert_contains(&ran.out, "expected deny, and got allow from rule 2");
    assert_contains(&ran.out, "Did you mean `refund`?");

    let one = |case: &str| format!("file: countersign.yaml\ncases:\n  - {case}");
    let read = one("{action: get_order, expect: allow}");
    test(&misspelt, &read, &[]).await.exits(0);
    test(&misspelt, &read, &["--strict"]).await.exits(1);
    test(
        &project,
        &one("{action: refund, arguments: {cents: 1}, tainted: true, expect: require_approval}"),
        &[],
    )
    .await
    .exits(0);
    for (case, code, cause) in [
        ("{action: refund, expect: deny}", 1, "got error"),
        ("{action: refund, arguments: {cents: many}, expect: allow}", 1, "would refuse these arguments"),
        ("{action: refunds, expect: allow}", 1, "does not grant `refunds`"),
        (
            "{action: refund, arguments: {cents: 1}, counters: {refundd: 1}, expect: allow}",
            1,
            "no counter `refundd`",
        ),
        (
            "{action: refund, arguments: {cents: 20000}, expect: require_approval, approvers: [user:bo]}",
            1,
            "got `group:finance`",
        ),
        ("{action: refund, expects: deny}", 2, "line 3"),
    ] {
        let ran = test(&project, &one(case), &[]).await.exits(code);
        assert_contains(ran.out + &ran.err, cause);
    }
}

#[tokio::test]
async fn a_case_has_the_arguments_that_the_server_would_judge() {
    let fields = json!({"speed": {"type": "string", "default": "slow"}, "cents": {"type": "number"}, "by": {"type": "string"}});
    let ship = json!({"description": "Ships.", "effect": "write", "input_schema": {"type": "object", "properties": fields}});
    let when = "arguments.speed == 'slow' && arguments.cents / 4 == 2 && arguments.by == principal";
    let project = yaml(&json!({
        "skills": {"post": {"description": "Parcels.", "actions": {"ship": ship}}},
        "deployments": {"prod": {
            "policy": {"rules": [{"when": when, "decision": "deny"}]},
            "bindings": {"post": {"actions": ["ship"], "fixed_arguments": {"by": "principal"}}},
        }},
    }));
    let cases =
        "file: countersign.yaml\ncases: [{action: ship, arguments: {cents: 10.0}, expect: deny, rule: 0}]";
    test(&project, cases, &[]).await.exits(0);
}

#[tokio::test]
async fn saving_and_applying_warn_of_what_no_binding_has() {
    let world = World::start().await;
    let misspelt = json!({"rules": [{"when": "action == 'refnud'", "decision": "deny"}]});
    assert_contains(world.set_policy(misspelt.clone()).await["warnings"][0].text(), "Did you mean `refund`?");
    assert!(
        world
            .set_policy(json!({"rules": [{"when": "action == 'refund'", "decision": "deny"}]}))
            .await
            .get("warnings")
            .is_none()
    );
    world.api.post("/v1/deployments/support-prod/bindings/payments/disable", json!({})).await.ok();
    assert_contains(
        world.api.get("/v1/deployments/support-prod").await.ok()["warnings"][0].text(),
        "does not grant",
    );

    let binding = json!({"actions": ["refund"], "credentials": {"api_key": "payments-key"}});
    let file = runner::saved(yaml(
        &json!({"deployments": {"new": {"policy": misspelt, "bindings": {"payments": binding}}}}),
    ));
    for flags in [&["--dry-run"][..], &[]] {
        let ran = world.cli(&[&["apply", file.path().to_str().unwrap()], flags].concat()).await.exits(0);
        assert_contains(ran.out, "Warning: `policy.rules[0].when` names the action `refnud`");
    }
}

#[tokio::test]
async fn a_reviewer_decides_many_gives_a_standing_approval_and_reads_the_report() {
    let rule = json!({"when": "action == 'refund'", "decision": "require_approval", "allow_standing": true, "approvers": ["group:finance"]});
    let counter = json!({"when": "action == 'refund'", "sum": "arguments.cents", "per": "principal"});
    let mut world =
        World::with(|setup| setup.policy = json!({"rules": [rule], "counters": {"refunded": counter}})).await;
    let key = world
        .cli(&["keys", "create", "--principal", "user:bo", "--role", "admin", "--group", "finance"])
        .await
        .exits(0);
    world.admin_key = key.out.trim().into();
    for conversation in ["a", "b", "c"] {
        world.api.propose_refund(conversation, 500).await;
    }
    let pending = world.cli(&["approvals", "--json"]).await.json();
    let (first, stale) =
        (format!("{}:{}", pending[0].id(), pending[0]["digest"].text()), format!("{}:0", pending[1].id()));
    assert_contains(
        world.cli(&["approvals", "approve", &first, pending[1].id()]).await.exits(2).err,
        "ID:DIGEST",
    );
    let ran = world.cli(&["approvals", "approve", &first, &stale]).await.exits(1);
    assert!(
        ran.out.contains("approved: payments.refund") && ran.out.contains("refused: `digest`"),
        "{}",
        ran.out
    );

    let flags = ["--standing", "principal", "--when", "arguments.cents < 10", "--max-calls", "3"];
    assert_contains(
        world.cli(&[&["approvals", "approve", pending[2].id()][..], &flags].concat()).await.exits(0).out,
        "covers 3 more like it",
    );
    assert_eq!(world.api.propose_refund("d", 9).await["status"], "completed");
    let standing = world.cli(&["approvals", "standing", "--json"]).await.json()[0].take();
    world.cli(&["approvals", "revoke", standing.id()]).await.exits(0);
    assert_contains(world.cli(&["approvals", "standing", "--all"]).await.exits(0).out, "revoked");

    let report = world.cli(&["policy", "report", "support-prod"]).await.exits(0).out;
    assert_eq!(
        report.lines().nth(1).unwrap().split_whitespace().take(6).collect::<Vec<_>>(),
        ["0", "4", "1", "2", "0", "1"]
    );
    assert_contains(
        world.cli(&["policy", "counters", "support-prod", "--per", "user:ana"]).await.exits(0).out,
        "1509",
    );
}

#[tokio::test]
async fn a_tainted_read_is_held_where_the_server_would_hold_it() {
    let schema = json!({"type": "object", "properties": {"url": {"type": "string"}}});
    let fetch = json!({"description": "Fetches.", "effect": "read", "input_schema": schema});
    let project = yaml(&json!({
        "skills": {"web": {"description": "Pages.", "actions": {"fetch": fetch}}},
        "deployments": {"prod": {"bindings": {"web": {"actions": ["fetch"], "config": {"origins": ["https://ours.test"]}}}}},
    }));
    let cases = "file: countersign.yaml\ncases:
  - {action: fetch, arguments: {url: 'https://theirs.test/a'}, tainted: true, expect: require_approval}
  - {action: fetch, arguments: {url: 'https://ours.test/a'}, tainted: true, expect: allow}
  - {action: fetch, arguments: {url: 'https://theirs.test/a'}, expect: allow}";
    assert_contains(test(&project, cases, &[]).await.exits(0).out, "3 passed");
}
