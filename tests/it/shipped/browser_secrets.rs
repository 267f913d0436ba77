//! Signing in and paying with what is in the vault, which the model never sees.

use super::chromium::{browse, click, cookies, local, navigate};
use super::*;
use crate::support::work::request_login;

const USER: &str = "bo.berg@example.test";
const PASSWORD: &str = "correct-horse-battery";
const CARD: &str = "4242424242424242";
const LOGIN: &str = "<form method=post action=/session><label>Email <input name=email type=email></label>
    <label>Password <input name=password type=password></label><button>Sign in</button></form>";

async fn save_login(world: &World, origin: &str) {
    let login = json!({"kind": "website_login", "origins": [origin], "secret": {"username": USER, "password": PASSWORD}});
    world.api.put("/v1/credentials/library", login).await.is(201);
}

async fn assert_nowhere(world: &World, secrets: &[&str]) {
    for text in
        [world.model.last_request().body.to_string(), world.database.dump().await, world.server.logs()]
    {
        assert_eq!(secrets.iter().find(|secret| text.contains(**secret)), None);
    }
}

#[tokio::test]
async fn a_run_meets_a_login_parks_on_a_card_signs_in_and_finishes_with_one_approved_click() {
    let Some((mut world, _folder)) = local(json!({"rules": []})).await else { return };
    let (site, to) = (world.shop.clone(), |path: &str| Answer::text(303, "").header("location", path));
    let loans = format!(
        "<p>Signed in as {USER}</p><form method=post action=/renew><button name=book value=7>Renew</button></form>"
    );
    site.script("GET /loans", [to("/login"), html(&loans)]);
    site.script("GET /login", [html(LOGIN).header("set-cookie", "visit=1")]);
    site.script(
        "POST /session",
        [to("/loans").header("set-cookie", "session=s3; HttpOnly; SameSite=Strict")],
    );
    site.script("POST /renew", [html("Renewed until 9 January.")]);
    let sign_in = || browse("sign_in", json!({}));
    let turns = [navigate(&site, "/loans"), sign_in(), request_login(&site.url), sign_in(), click("e1")];

    let run = play(&world, turns).await;
    assert_eq!(run["wake"]["condition"], "credential_request", "{run:#}");
    assert_failed(&world.calls(&run).await[1], "credential_unavailable", "request_credential");
    save_login(&world, &site.url).await;
    let card = format!("/v1/credential-requests/{}/resolve", run["wake"]["ids"][0].text());
    world.api.post(card, json!({})).await.is(200);

    let run = world.parked(&run, "approval").await;
    let target = json!({"url": format!("{}/loans", site.url), "role": "button", "name": "Renew"});
    assert_has(&world.approval(&run).await["arguments"]["target"], target);
    assert!(!world.server.logs().contains(PASSWORD));
    world.restart().await;
    assert_eq!(world.approve(&run).await["status"], "completed");

    assert_contains(output(&world.calls(&run).await[4])["text"].text(), "Renewed until");
    let sent: Vec<_> = site.writes().iter().map(|it| format!("{} {}", it.path, it.text)).collect();
    assert_eq!(
        sent,
        [&format!("/session email=bo.berg%40example.test&password={PASSWORD}"), "/renew book=7"]
    );
    assert_eq!(cookies(&site, "/renew"), ["visit=1; session=s3"]);
    assert_eq!(world.api.list("/v1/action-approvals").await.items().len(), 1);
    assert_nowhere(&world, &[USER, PASSWORD]).await;
}

#[tokio::test]
async fn a_login_goes_only_to_its_exact_origin() {
    let Some((world, _folder)) = local(trust_all()).await else { return };
    let other = Shop::start().await;
    save_source_policy(&world, json!({"allowed": [whole(&world.shop), whole(&other)]})).await;
    save_login(&world, &world.shop.url).await;
    other.script("GET /login", [html(LOGIN)]);
    world.shop.script("GET /login", [html(&LOGIN.replace("/session", &other.url))]);

    for (site, code, cause) in
        [(&other, "credential_unavailable", "no login"), (&world.shop, "address_refused", "not saved for")]
    {
        let run = play(&world, [navigate(site, "/login"), browse("sign_in", json!({}))]).await;
        assert_failed(&world.calls(&run).await[1], code, cause);
    }
    assert!(other.writes().is_empty());
}

#[tokio::test]
async fn a_card_shows_in_no_observation_or_picture_and_paying_always_needs_approval() {
    let Some((world, _folder)) = local(trust_all()).await else { return };
    let secret = json!({"number": CARD, "name": "Bo Berg", "exp_month": 4, "exp_year": 2031});
    let card = json!({"kind": "payment_card", "origins": [world.shop.url], "secret": secret});
    world.api.put("/v1/credentials/visa", card).await.is(201);
    // All that could show the number is red. The page echoes it in groups, and tries to send it early.
    let checkout = "<style>* { color: red }</style><form method=post action=/pay>
        <input name=number autocomplete=cc-number aria-label=Card
          oninput=\"echo.innerText = value.match(/..../g).join(' '); fetch('/early?n=' + value)\">
        <input name=expiry autocomplete=cc-exp><p id=echo></p><button style='color: black'>Continue</button></form>";
    world.shop.script("GET /checkout", [html(checkout)]);
    world.shop.script("POST /pay", [html(&format!("Paid with {CARD}."))]);
    let turns = [
        navigate(&world.shop, "/checkout"),
        browse("fill_card", json!({})),
        browse("screenshot", json!({})),
        click("e3"),
    ];

    let run = play(&world, turns).await;
    assert_contains(world.approval(&run).await["reason"].text(), "always needs approval");
    assert!(
        world.shop.requests().iter().all(|request| request.method == "GET" && !request.path.contains(CARD))
    );
    let mut picture = output(&world.calls(&run).await[2])["artifact"].clone();
    picture["name"] = json!("checkout.png");
    let picture = tiny_skia::Pixmap::load_png(download(&world, &picture).await).unwrap();
    assert!(!picture.pixels().iter().any(|it| it.red() > 240 && it.green() < 40 && it.blue() < 40));

    assert_eq!(world.approve(&run).await["status"], "completed");
    assert_contains(output(&world.calls(&run).await[3])["text"].text(), "Paid with");
    assert_eq!(world.shop.writes()[0].text, format!("number={CARD}&expiry=04%2F31"));
    assert_nowhere(&world, &[CARD, "4242 4242 4242"]).await;
}
