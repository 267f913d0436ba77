//! A page reaches only what the source policy and the address guard allow.

use super::chromium::{Remote, browse, local, navigate};
use super::*;

#[tokio::test]
async fn no_part_of_a_page_reaches_a_host_outside_the_source_policy() {
    let (control, outside) = (Shop::start().await, Shop::start().await);
    let Some(remote) = Remote::start(&control.url).await else { return };
    until("this Chromium shows that it has a network", async || !control.requests().is_empty()).await;
    let world = remote.world(trust_all()).await;
    // Sockets and shared workers are never intercepted. Only the dead proxy stops them.
    let page = "<img src=OUT/image><iframe src=OUT/frame></iframe><link rel=prefetch href=OUT/next><script src=OUT/script></script>
        <p id=log></p><script>
        const failed = what => () => log.append(what + ' failed. ');
        fetch('OUT/fetch', {mode: 'no-cors'}).catch(failed('fetch'));
        new WebSocket('OUT/socket'.replace('http', 'ws')).onerror = failed('socket');
        const code = `onconnect = it => fetch('OUT/worker', {mode: 'no-cors'}).catch(() => it.ports[0].postMessage(0))`;
        new SharedWorker(URL.createObjectURL(new Blob([code]))).port.onmessage = failed('worker');
        navigator.sendBeacon('OUT/beacon'); open('OUT/popup');
        </script>";
    world.shop.script("GET /page", [html(&page.replace("OUT", &outside.url))]);
    let run = play(&world, [navigate(&world.shop, "/page")]).await;
    assert_eq!(output(&world.calls(&run).await[0])["blocked_origins"], json!([outside.url]));
    until("each attempt has failed", async || {
        assert!(outside.requests().is_empty(), "{:?}", outside.requests());
        world.model.script([browse("observe", json!({}))]);
        let calls = world.calls(&world.follow_up(&run, "Look").await).await;
        output(&calls[0])["text"].text().matches("failed").count() == 3
    })
    .await;

    world.shop.script("GET /away", [Answer::text(302, "").header("location", &outside.url)]);
    let calls =
        world.calls(&play(&world, [navigate(&world.shop, "/away"), navigate(&outside, "/")]).await).await;
    assert_failed(&calls[0], "address_refused", "does not allow");
    assert_failed(&calls[1], "policy_denied", "does not allow");
    assert_failed(
        &call(&world, "browser__navigate", json!({"url": "about:version"})).await,
        "invalid_arguments",
        "http",
    );
    assert!(outside.requests().is_empty());
}

#[tokio::test]
async fn filling_a_field_submits_nothing() {
    let Some((world, _folder)) = local(json!({"rules": []})).await else { return };
    world
        .shop
        .script("GET /page", [html("<form method=post><input name=a onchange='form.submit()'></form>")]);
    let run =
        play(&world, [navigate(&world.shop, "/page"), browse("fill", json!({"ref": "e1", "value": "x"}))])
            .await;
    assert_contains(output(&world.calls(&run).await[1])["note"].text(), "takes a click");
    assert!(world.shop.writes().is_empty());
}

#[tokio::test]
async fn the_address_guard_holds_even_for_a_listed_host() {
    // The guard would refuse the model too, so the call is held while the server changes.
    let hold_all = json!({"rules": [{"when": "true", "decision": "require_approval"}]});
    let Some((mut world, _folder)) = local(hold_all).await else { return };
    let run = play(&world, [navigate(&world.shop, "/")]).await;
    world.setup.flags.retain(|flag| flag != "--allow-private-network");
    world.restart().await;

    world.approve(&run).await;
    assert_failed(&world.calls(&run).await[0], "address_refused", "loopback");
    assert!(world.shop.requests().is_empty());
}
