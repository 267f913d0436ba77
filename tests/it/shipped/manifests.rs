//! Exporting, checking and installing the bundled Skills.

use super::*;

/// What the command printed, on success or on failure.
fn skill(arguments: &[&str]) -> Result<String, String> {
    let done = countersign().arg("skill").args(arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if done.status.success() { Ok(text(done.stdout)) } else { Err(text(done.stderr)) }
}

fn validate(name: &str, content: impl AsRef<[u8]>) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(name);
    std::fs::write(&file, content).unwrap();
    skill(&["validate", file.to_str().unwrap()])
}

#[test]
fn each_bundled_skill_is_exported_and_valid() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    for id in ["source", "document", "outreach", "delivery"] {
        assert_eq!(skill(&["manifest", id, "--output", path]).unwrap(), "");
        assert_eq!(std::fs::read_to_string(path).unwrap(), skill(&["manifest", id]).unwrap());
        assert_contains(skill(&["validate", path]).unwrap(), &format!("is valid: the Skill `{id}`"));
    }
    assert_contains(skill(&["manifest", "chart"]).unwrap_err(), "source, document, outreach, delivery");
}

#[test]
fn validate_names_the_line_at_fault() {
    let good = "id: tea
description: Brew tea.
actions:
  look:
    description: Look at the pot.
    effect: read
    http: {method: GET, url: 'https://tea.example.test/pot'}
  brew:
    description: Brew a pot.
    effect: write
    timeout_seconds: 20
    input_schema:
      type: object
    http:
      method: POST
      url: https://tea.example.test/pots
";
    validate("tea.yaml", good).unwrap();
    let as_json = serde_json::to_string_pretty(&serde_saphyr::from_str::<Value>(good).unwrap()).unwrap();
    validate("tea.json", &as_json).unwrap();
    for (from, to, line) in [
        ("id: tea", "id: Tea Pot", 1),
        ("effect: write", "effect: scalding", 10),
        ("timeout_seconds: 20", "timeout_secs: 20", 11),
        ("timeout_seconds: 20", "timeout_seconds: 0", 11),
        ("type: object", "type: teapot", 12),
        ("method: POST", "method: POST: now", 15),
        ("url: https://tea.example.test/pots", "url: ftp://tea.example.test", 16),
    ] {
        let complaint = validate("tea.yaml", good.replace(from, to)).unwrap_err();
        assert_contains(complaint, &format!("tea.yaml, line {line}:"));
    }
    let line = as_json.lines().position(|line| line.contains("write")).unwrap() + 1;
    assert_contains(
        validate("tea.json", as_json.replace("write", "hot")).unwrap_err(),
        &format!("line {line}:"),
    );
    assert_contains(validate("tea.yaml", b"id: tea\n\ndescription: th\xe9\n").unwrap_err(), "line 3:");
    assert_contains(skill(&["validate", "absent.yaml"]).unwrap_err(), "cannot read absent.yaml");
}

#[test]
fn validate_reads_a_skill_md() {
    validate("SKILL.md", "\u{feff}---\r\nname: tea\r\ndescription: Brew\r\n---\r\nSteep.").unwrap();
    for (text, line) in [
        ("---\ndescription: Brew\nname: [tea]\n---\nSteep.", 3),
        ("---\nname: tea\ndescription: Brew\nmetadata: {a: b}}\n---\nSteep.", 4),
        ("Steep.", 1),
    ] {
        assert_contains(validate("SKILL.md", text).unwrap_err(), &format!("SKILL.md, line {line}:"));
    }
}

#[tokio::test]
async fn only_outreach_comes_installed_and_an_edited_copy_is_refused() {
    let world = World::start().await;
    let bundled = async |api: &Api| api.list("/v1/skills?source=bundled").await.each("id");
    assert_eq!(bundled(&world.api).await, ["outreach"]);

    for id in ["source", "document", "delivery"] {
        assert_has(&install(&world, id).await.is(201), json!({"id": id, "source": "bundled", "version": 1}));
    }
    install(&world, "source").await.is(200);
    install(&world, "outreach").await.is(200);
    assert_eq!(bundled(&world.api).await, ["delivery", "document", "outreach", "source"]);
    let stranger = world.server.api(&world.database.create_key("globex", "user:bo", "admin").await);
    assert_eq!(bundled(&stranger).await, ["outreach"]);

    let edited = skill(&["manifest", "delivery"]).unwrap().replace("effect: external", "effect: read");
    let refusal = world.api.post_text("/v1/skills", "application/yaml", edited).await.fails(400, MALFORMED);
    assert_contains(refusal, "countersign skill manifest delivery");
}

#[tokio::test]
async fn start_up_fails_if_the_stored_outreach_differs_by_a_byte() {
    let database = Database::fresh().await;
    database.admin(&["migrate"]).await;
    let sql = database.connect().await;
    let stored: String =
        sql.query_one("SELECT record FROM skills WHERE id = 'outreach'", &[]).await.unwrap().get(0);
    let store = async |record: &String| {
        sql.execute("UPDATE skills SET record = $1 WHERE id = 'outreach'", &[record]).await.unwrap()
    };

    for changed in [stored.replacen("A draft", "a draft", 1), format!("{stored} ")] {
        store(&changed).await;
        let mut serve = tokio::process::Command::from(countersign());
        serve
            .args(["serve", "--listen", "127.0.0.1:0"])
            .env("DATABASE_URL", &database.url)
            .kill_on_drop(true);
        serve.env("COUNTERSIGN_MASTER_KEY", format!("{}=", "A".repeat(43)));
        let done = tokio::time::timeout(PATIENCE, serve.output()).await.expect("it started").unwrap();
        assert!(!done.status.success());
        assert_contains(String::from_utf8_lossy(&done.stderr), "`outreach` version 1 differs");
    }
    store(&stored).await;
    Server::start(&database, &[], &[]).await;
}
