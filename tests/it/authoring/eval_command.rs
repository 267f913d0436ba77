//! `countersign cases`, `countersign eval`, and cases in an `apply` file.

use super::cases::*;
use crate::support::*;

/// A World, and a folder to run commands in.
struct Shell {
    world: World,
    folder: tempfile::TempDir,
}

impl Shell {
    async fn new() -> Self {
        let world =
            World::with(|setup| setup.models[0]["prices"] = json!({"input": 100, "output": 500})).await;
        world.model.respond_with(clerk);
        Self { world, folder: tempfile::tempdir().unwrap() }
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    /// Asserts the exit code, and gives standard output followed by standard error.
    async fn run(&self, line: &str, code: i32) -> String {
        let mut command = tokio::process::Command::from(countersign());
        command.args(line.split(' ')).current_dir(self.folder.path()).kill_on_drop(true);
        command
            .env("COUNTERSIGN_URL", &self.world.server.url)
            .env("COUNTERSIGN_API_KEY", &self.world.admin_key);
        let output = tokio::time::timeout(PATIENCE, command.output()).await.unwrap().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}\n{text}");
        text
    }

    async fn json(&self, line: &str, code: i32) -> Value {
        let text = self.run(&format!("{line} --json"), code).await;
        serde_json::Deserializer::from_str(&text).into_iter().next().unwrap().unwrap()
    }
}

#[tokio::test]
async fn a_saved_session_guards_against_a_change_by_the_exit_code() {
    let shell = Shell::new().await;
    let world = &shell.world;
    let session = world.approve(&world.ask(REFUND).await).await["session"].take();
    let save = |rest: &str| format!("cases save {rest} --session {}", session.text());
    shell.write("expect.yaml", "never: [{action: get_order}]");
    shell.run(&save("refund --reply-contains Done"), 0).await;
    shell.run(&save("graded --rubric Refunds. --expect expect.yaml"), 0).await;

    let listed = shell.run("cases list support-prod", 0).await;
    ["refund", "graded"].iter().for_each(|name| assert_contains(&listed, name));
    let expect = json!({"calls": [refund_of(500)], "only_these_changes": true, "reply_contains": ["Done"]});
    assert_has(&shell.json("cases show support-prod refund", 0).await["expect"], expect);
    let expect = json!({"never": [{"action": "get_order"}], "rubric": "Refunds."});
    assert_has(&shell.json("cases show support-prod graded", 0).await["expect"], expect);
    assert_contains(shell.run("eval support-prod", 0).await, "passed");

    shell.write("lavish.md", "Be lavish.");
    let report = shell.run("eval support-prod --instructions lavish.md --case refund", 1).await;
    ["refund", "regressed", "5000", "$0.04"].iter().for_each(|part| assert_contains(&report, part));
    shell.write("policy.yaml", &yaml(&allow_all()));
    let evaluation = shell.json("eval support-prod --policy policy.yaml --case refund --trials 2", 1).await;
    let replay = json!({"calls": [{"decision": "allow"}]});
    assert_has(&evaluation, json!({"changed": ["policy"], "results": [{"candidate": [replay, replay]}]}));

    world.model.respond_with(|_| Turn::error(401, json!({"error": {"message": "The key has expired."}})));
    assert_contains(shell.run("eval support-prod --case refund", 7).await, "The key has expired.");
    shell.run("eval support-prod --instructions missing.md", 2).await;
    shell.run("eval support-prod --agent-version 9", 4).await;
    shell.run("cases delete support-prod refund", 0).await;
    shell.run("cases show support-prod refund", 4).await;
    assert_eq!(world.shop.writes().len(), 1);
}

#[tokio::test]
async fn a_file_keeps_cases_and_is_evaluated_before_it_is_applied() {
    let shell = Shell::new().await;
    let world = &shell.world;
    let mut manifest = world.setup.manifest.clone();
    manifest.as_object_mut().unwrap().remove("id");
    let case = json!({
        "messages": [LOOK, REFUND], "principal": "customer:42", "context": {"region": "eu"},
        "expect": {"calls": [{"action": "refund", "arguments": {"cents": 500}, "decision": "require_approval"}]}
    });
    let mut file = json!({
        "variables": {"manner": "brief"},
        "profiles": {"default": {"models": world.setup.models}},
        "skills": {"payments": manifest},
        "agents": {"support": {"instructions": "Be ${var.manner}."}},
        "deployments": {"support-prod": {
            "agent": "support", "cases": {"refund": case},
            "bindings": {"payments": {"actions": ["get_order", "refund"], "credentials": {"api_key": "payments-key"}}}
        }}
    });
    world.apply_twice(&file, &[]).await;
    let saved = world.api.get(format!("{CASES}/refund")).await.ok();
    assert_has(
        &saved,
        json!({"principal": "customer:42", "context": case["context"], "expect": case["expect"]}),
    );
    let eval = "eval support-prod --file countersign.yaml";
    shell.write("countersign.yaml", &yaml(&file));

    assert_has(&shell.json(eval, 0).await, json!({"changed": [], "verdict": "passed"}));
    assert_eq!(
        shell.json(&format!("{eval} --var manner=lavish"), 1).await["changed"],
        json!(["instructions"])
    );
    let deployment = |rest: &str| format!("/deployments/support-prod{rest}");
    let mut with_policy = file["deployments"]["support-prod"].clone();
    with_policy["policy"] = allow_all();
    for (place, value, changed) in [
        ("/profiles/default/models/0/model".into(), json!("lavish"), "profiles"),
        ("/skills/payments/actions/refund/description".into(), json!("Make a lavish refund."), "manifests"),
        (deployment("/bindings/payments/actions"), json!(["get_order"]), "bindings"),
        (deployment(""), with_policy, "policy"),
    ] {
        let mut edited = file.clone();
        *edited.pointer_mut(&place).unwrap() = value;
        shell.write("countersign.yaml", &yaml(&edited));
        let evaluation = shell.json(eval, 1).await;
        assert!(evaluation["changed"].items().contains(&json!(changed)), "{evaluation:#}");
    }

    shell.write("countersign.yaml", &yaml(&file));
    let plan = shell.json("apply countersign.yaml --dry-run", 0).await;
    assert!(plan["changes"].each("change").iter().all(|change| change == "unchanged"), "{plan:#}");
    assert!(world.shop.writes().is_empty());
    file["deployments"]["support-prod"]["cases"]["refund"]["expect"] = json!({"calls": [refund_of(50)]});
    shell.write("countersign.yaml", &yaml(&file));
    assert_contains(shell.run(eval, 0).await, "cases differ");
    shell.run("apply countersign.yaml", 0).await;
    shell.run("eval support-prod", 1).await;
}
