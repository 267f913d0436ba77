use tokio::io::{AsyncBufReadExt, BufReader};

use super::*;
use crate::support::proposals::{cast, helped_by_skill};

#[tokio::test]
async fn a_held_run_is_listed_shown_edited_and_read_back() {
    let world = World::start().await;
    world.model.script([refund("7", 500), Turn::say("Done\u{1b}[2J\u{202e}.")]);
    let held = world.cli(&["run", "support-prod", "Refund order 7"]).await.exits(3);
    let approval = world.cli(&["approvals", "--json"]).await.json()[0].take();
    assert_contains(held.err, approval.id());
    assert_contains(world.cli(&["approvals"]).await.exits(0).out, r#"{"order_id":"7","cents":500}"#);
    assert_contains(
        world.cli(&["approvals", "show", approval.id()]).await.exits(0).out,
        &format!("POST {}/orders/7/refunds", world.shop.url),
    );

    let edit = ["approvals", "approve", approval.id(), "--arguments", r#"{"order_id": "7", "cents": 300}"#];
    assert_contains(world.cli(&edit).await.exits(0).out, "Done\\u{1b}[2J\\u{202e}.");
    assert_eq!(world.shop.writes()[0].body, json!({"cents": 300}));
    assert_contains(
        world.cli(&["approvals", "reject", approval.id()]).await.exits(6).err,
        "already approved",
    );
    assert_contains(world.cli(&["runs"]).await.exits(0).out, "completed");
    assert_contains(
        world.cli(&["runs", "show", approval["run"].text()]).await.exits(0).out,
        "approve by user:ana",
    );
    assert_eq!(
        world.cli(&["runs", "wait", approval["run"].text(), "--json"]).await.json()["reply"],
        "Done\u{1b}[2J\u{202e}."
    );
}

#[tokio::test]
async fn exit_codes_tell_failures_apart() {
    let world = World::start().await;
    world.cli(&["runs", "show", "run_?/../keys"]).await.exits(4);
    world.cli(&["run", "support-prod", " "]).await.exits(2);
    world.cli(&["run", "support-prod", "The script is empty, so the model refuses"]).await.exits(1);
    let held = world.held_refund().await;
    assert_contains(world.cli(&["runs", "cancel", held.id()]).await.exits(0).out, "canceled");
    for (name, value, code) in
        [("COUNTERSIGN_API_KEY", "csk_wrong", 5), ("COUNTERSIGN_URL", "http://127.0.0.1:0", 7)]
    {
        let mut command = world.command(&["runs"]);
        command.env(name, value);
        execute(command, "").await.exits(code);
    }
    assert_contains(world.cli(&["completions", "bash"]).await.exits(0).out, "request-changes");
}

#[tokio::test]
async fn chat_keeps_one_session_and_a_piped_line_never_decides() {
    let world = World::with(|setup| setup.models[0]["stream"] = json!(true)).await;
    world.model.script([Turn::say("Hello there, how are you today?"), refund("7", 500)]);
    let chat = execute(world.command(&["chat"]), "Hi\n\nRefund order 7\ny\n").await.exits(3);
    assert!(chat.out.starts_with("Hello there, how are you today?\n"), "{}", chat.out);
    assert_contains(chat.out, "/console/approvals/apr_");
    assert_eq!(world.model.last_request().user_messages, ["Hi", "Refund order 7"]);
    assert!(world.shop.writes().is_empty());
}

#[tokio::test]
async fn secrets_come_from_standard_input_and_keys_are_printed_once() {
    let world = World::start().await;
    let replaced = execute(world.command(&["credentials", "set", "payments-key"]), "\u{feff}sk-rotated\r\n")
        .await
        .exits(0);
    world.approve(&world.held_refund().await).await;
    assert_eq!(world.shop.writes()[0].headers["authorization"], "Bearer sk-rotated");
    assert!(!(replaced.out + &world.cli(&["credentials"]).await.exits(0).out).contains("sk-rotated"));
    let login = ["credentials", "set", "site", "--kind", "website_login", "--origin", "https://example.com"];
    assert_contains(execute(world.command(&login), "ana\n").await.exits(2).err, "password");
    execute(world.command(&login), "ana\nhunter2\n").await.exits(0);
    world.cli(&["credentials", "delete", "site"]).await.exits(0);

    let token =
        world.cli(&["keys", "create", "--principal", "user:bo", "--role", "approver"]).await.exits(0).out;
    let bo = world.server.api(token.trim());
    bo.get("/v1/me").await.is(200);
    let keys = world.cli(&["keys", "--json"]).await.json();
    world.cli(&["keys", "revoke", keys[1].id()]).await.exits(0);
    bo.get("/v1/me").await.is(401);
}

#[tokio::test]
async fn a_folder_is_added_without_its_hidden_files_and_exports_add_back_as_the_same_version() {
    let (world, home) = (World::start().await, tempfile::tempdir().unwrap());
    let path = |rest: &str| home.path().join(rest).to_str().unwrap().to_owned();
    std::fs::create_dir_all(path("tea/references")).unwrap();
    for (file, text) in [
        ("SKILL.md", "---\r\nname: tea\r\ndescription: Brew.\r\n---\r\nSteep."),
        ("references/a.md", "Hot."),
        (".env", "KEY=1"),
    ] {
        std::fs::write(path(&format!("tea/{file}")), text).unwrap();
    }
    let added = world.cli(&["skill", "add", &path("tea"), "--json"]).await.json();
    assert_eq!(added["files"], json!({"references/a.md": "Hot."}));
    for (id, copy) in [("tea", path("copy/tea")), ("payments", path("payments.yaml"))] {
        world.cli(&["skill", "export", id, "--output", &copy]).await.exits(0);
        world.cli(&["skill", "export", id, "--output", &copy]).await.exits(6);
        assert_eq!(world.cli(&["skill", "add", &copy, "--json"]).await.json()["version"], 1);
    }
    let own = format!("{}/openapi.yaml", world.server.url);
    let import = [
        "skill",
        "import",
        "self",
        "--openapi",
        &own,
        "--base-url",
        &world.server.url,
        "--operation",
        "list_runs",
    ];
    assert_contains(world.cli(&import).await.exits(0).out, "list_runs");
}

#[tokio::test]
async fn clawhub_skills_are_found_installed_pinned_and_removed() {
    let world = clawhub_world(|_| {}).await;
    for (arguments, code, printed) in [
        ("search tides", 0, "@ana/tides"),
        ("show @ana/tides", 0, "1.0.0"),
        ("versions @ana/tides", 0, "1.0.0"),
        ("file @ana/tides", 0, "Tide tables."),
        ("verify @ana/tides", 0, "yes"),
        ("verify @ana/tides", 0, "Source digest"),
        ("install @ana/tides --source-digest 0123", 2, "no longer those"),
        ("install @ana/tides", 0, "1.0.0"),
        ("verify @ana/tides --installed", 0, "yes"),
        ("update", 0, "unchanged"),
        ("pin @ana/tides", 0, "yes"),
        ("uninstall @ana/tides", 6, "pinned"),
        ("unpin @ana/tides", 0, "no"),
        ("uninstall @ana/tides", 0, "Uninstalled"),
        ("list", 0, "Nothing is installed."),
    ] {
        let ran = world.cli(&[vec!["clawhub"], arguments.split(' ').collect()].concat()).await.exits(code);
        assert_contains(ran.out + &ran.err, printed);
    }
}

#[tokio::test]
async fn a_proposal_is_authored_verified_and_discarded() {
    let world = World::start().await;
    let session = world.source_session().await;
    world.model.respond_with(cast(helped_by_skill));
    let proposal = world.cli(&["proposals", "author", session.text(), "--json"]).await.json();
    assert_contains(
        world.cli(&["proposals", "verify", proposal.id(), "--trials", "1"]).await.exits(0).out,
        "satisfied",
    );
    assert_contains(world.cli(&["proposals", "show", proposal.id()]).await.exits(0).out, "Apologise first.");
    world.cli(&["proposals", "discard", proposal.id()]).await.exits(0);
    assert_contains(world.cli(&["proposals"]).await.exits(0).out, "discarded");
}

#[tokio::test]
async fn a_running_dev_is_found_and_its_key_goes_nowhere_else() {
    let (folder, elsewhere) = (tempfile::tempdir_in("/tmp").unwrap(), Shop::start().await);
    let command = |arguments: &[&str]| {
        let mut command = Command::from(countersign());
        command.args(arguments).env("COUNTERSIGN_DATA_DIR", folder.path()).kill_on_drop(true);
        command
    };
    let mut dev = command(&["dev", "--listen", "127.0.0.1:0"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut printed = BufReader::new(dev.stdout.take().unwrap()).lines();
    printed.next_line().await.unwrap();
    assert_contains(execute(command(&["keys"]), "").await.exits(0).out, "user:dev");

    let mut misdirected = command(&["keys"]);
    misdirected.env("COUNTERSIGN_URL", &elsewhere.url);
    assert_contains(execute(misdirected, "").await.exits(2).err, "COUNTERSIGN_API_KEY");
    assert!(elsewhere.requests().is_empty());

    dev.kill().await.unwrap();
    assert_contains(execute(command(&["keys"]), "").await.exits(7).err, "countersign dev");
    until("Postgres has stopped", async || !folder.path().join("postgres/postmaster.pid").exists()).await;
}
