//! The Skill `chart`, checked by its pixels, and who may download an artifact.

use tiny_skia::Pixmap;

use super::*;

const FIRST_SERIES: [u8; 3] = [0, 114, 178];

async fn world() -> World {
    let world = World::start().await;
    bind(&world, "chart", json!({})).await;
    world
}

/// For each column that the first series is drawn in, from the left: its topmost row, and how many it fills.
async fn ink(world: &World, artifact: &Value) -> Vec<(u32, usize)> {
    let picture = Pixmap::load_png(download(world, artifact).await).unwrap();
    let is_inked =
        |x, y| picture.pixel(x, y).is_some_and(|it| [it.red(), it.green(), it.blue()] == FIRST_SERIES);
    let column = |x| {
        let rows: Vec<_> = (0..picture.height()).filter(|y| is_inked(x, *y)).collect();
        Some((*rows.first()?, rows.len()))
    };
    (0..picture.width()).filter_map(column).collect()
}

#[tokio::test]
async fn graph_this_index_for_the_last_month_ends_with_a_picture_in_the_reply() {
    let world = world().await;
    bind(&world, "api", json!({"config": {"origins": [world.shop.url]}})).await;
    // Newest first, as many services give it. It rises over the month.
    let day = |day: i32| json!({"date": format!("2026-11-{day:02}"), "close": 4180.5 + f64::from(day * 6 + day * day % 7 * 9)});
    let prices: Value = (1..=30).rev().map(day).collect();
    world.shop.script("GET /docs", [html("<p>GET /history?index=NAME&amp;days=N gives closing prices.")]);
    world.shop.script(
        "GET /history?index=TEA50&days=30",
        [Answer::json(200, json!({"result": {"prices": prices}}))],
    );
    world.model.script([
        Turn::call("api__read_docs", json!({"url": format!("{}/docs", world.shop.url)})),
        Turn::call("api__get", json!({"url": format!("{}/history", world.shop.url), "query": {"index": "TEA50", "days": 30}})),
        Turn::call("chart__draw", json!({"title": "TEA50, November 2026", "pointer": "/result/prices", "x": "date", "y": ["close"]})),
        Turn::say("Here is the month."),
    ]);

    let run = world.ask("Graph this index for the last month: TEA50").await;
    assert_eq!(run["status"], "completed", "{run:#}");
    let reply = world.message(&run, "Here is the month.").await;
    assert_has(&reply["artifacts"], json!([{"name": "tea50-november-2026.png", "media_type": "image/png"}]));
    let line = ink(&world, &reply["artifacts"][0]).await;
    assert!(line.len() > 1000 && line[0].0 > line[line.len() - 1].0 + 300, "the line does not rise");
}

#[tokio::test]
async fn bars_are_as_tall_as_their_values() {
    let world = world().await;
    let run = play(&world, [small_chart("Bars")]).await;
    let columns = ink(&world, &run["artifacts"][0]).await;
    let height = |bar: usize| columns[columns.len() * (2 * bar + 1) / 6].1 as f64;
    assert_eq!([0, 1, 2].map(|bar| (30.0 * height(bar) / height(1)).round()), [12.0, 30.0, 21.0]);
}

#[tokio::test]
async fn it_draws_the_shapes_that_services_give() {
    let world = world().await;
    let cloud: Value = (0..80)
        .map(|n| json!({"kg": 1.5 + f64::from(n) / 9.0, "price": n * 170 + n * n % 23 * 240}))
        .collect();
    let hours: Value = (0..36_i64)
        .map(|n| json!({"time": 1_793_577_600_000 + n * 1_800_000, "load": (n * n % 11) as f64 / 20.0}))
        .collect();
    let teams: Value = (1..=14).map(|n| json!({"team": format!("Département numéro {n}"), "2025": n * 7 % 11 - 3, "2026": n * 5 % 13})).collect();
    let days: Value =
        (1..=30).map(|n| json!({"day": format!("2026-11-{n:02}"), "orders": n * 7 % 5})).collect();
    let years = json!([{"year": 2024, "Ελλάδα": 2.1e6, "България": 1.2e6}, {"year": 2025, "Ελλάδα": 3.4e6, "България": null}, {"year": 2026, "Ελλάδα": 3.1e6, "България": 2.6e6}]);
    for chart in [
        json!({"title": "Scatter", "type": "scatter", "data": cloud, "x": "kg", "y": ["price"]}),
        json!({"title": "Hours", "data": hours, "x": "time", "y": ["load"]}),
        json!({"title": "Teams", "type": "bar", "data": teams, "x": "team", "y": ["2025", "2026"], "y_label": "Growth, %"}),
        json!({"title": "Days", "type": "bar", "data": days, "x": "day", "y": ["orders"]}),
        json!({"title": "Years", "data": years, "x": "year", "y": ["Ελλάδα", "България"]}),
        json!({"title": "One point", "data": [["2026-11-01", 0]], "x": "0", "y": ["1"]}),
    ] {
        let drawn = call(&world, "chart__draw", chart.clone()).await;
        assert!(!ink(&world, &output(&drawn)["artifact"]).await.is_empty(), "{chart}");
    }

    let csv = Answer::text(200, "month,sold\n2026-01,4\n2026-02,9\n2026-03,5\n");
    let columns = Answer::json(200, json!({"month": ["2026-01", "2026-02", "2026-03"], "sold": [4, 9, 5]}));
    let keyed = Answer::json(
        200,
        json!({"2026-03": {"sold": "5"}, "2026-02": {"sold": "9"}, "2026-01": {"sold": "4"}}),
    );
    let mut lines = Vec::new();
    for (answer, x) in [(csv, "month"), (columns, "month"), (keyed, "$key")] {
        world.shop.script("GET", [answer]);
        let chart = json!({"title": "Months", "call": "payments__get_order", "x": x, "y": ["sold"]});
        let calls =
            world.calls(&play(&world, [get_order("7"), Turn::call("chart__draw", chart)]).await).await;
        lines.push(ink(&world, &output(&calls[1])["artifact"]).await);
    }
    assert!(lines[0].len() > 1000 && lines.iter().all(|line| *line == lines[0]));
}

#[tokio::test]
async fn data_that_cannot_be_drawn_is_explained_to_the_model() {
    let world = world().await;
    let elsewhere = call(&world, "payments__get_order", json!({"order_id": "7"})).await;
    for (mut chart, code, cause) in [
        (json!({}), "not_possible", "No such earlier call"),
        (json!({"call": elsewhere["id"]}), "not_found", "action call"),
        (json!({"data": []}), "not_possible", "1 to 10000 rows"),
        (json!({"data": [{"x": 1, "y": "many"}]}), "not_possible", "No row has a number at `y`"),
        (json!({"data": [{"day": 1, "y": 1}]}), "not_possible", "Not every row has `x`"),
        (json!({"data": [{"x": "soon", "y": 1}], "x_type": "date"}), "not_possible", "x_type"),
    ] {
        (chart["title"], chart["x"], chart["y"]) = (json!("Bad"), json!("x"), json!(["y"]));
        assert_failed(&call(&world, "chart__draw", chart).await, code, cause);
    }
}

#[tokio::test]
async fn a_member_downloads_only_the_artifacts_of_their_own_sessions() {
    let world = World::start().await;
    let artifact = an_artifact(&world).await;
    let (ana, bo) = (world.key("user:ana", "member").await, world.key("user:bo", "member").await);
    assert_eq!(ana.get(artifact["url"].text()).await.status, 200);
    assert_eq!(ana.list("/v1/artifacts").await, json!([artifact]));
    bo.get(artifact["url"].text()).await.fails(404, "validation.not_found");
    assert_eq!(bo.list("/v1/artifacts").await, json!([]));
}
