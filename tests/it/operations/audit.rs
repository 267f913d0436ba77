use super::*;

#[tokio::test]
async fn the_log_says_who_changed_keys_bindings_policy_and_credentials_and_keeps_no_secret() {
    let world = World::start().await;
    let created =
        world.api.post("/v1/keys", json!({"principal": "user:bo", "roles": ["admin"]})).await.is(201);
    let bo = world.server.api(created["token"].text()).with("x-request-id", "from-bo");
    bo.put("/v1/deployments/support-prod", json!({"policy": allow_all(), "expected_version": 1})).await.ok();
    bo.put("/v1/deployments/support-prod", json!({"policy": {}, "expected_version": 1})).await.is(409);
    for _ in 0..2 {
        bo.with("idempotency-key", "once")
            .post("/v1/deployments/support-prod/bindings/payments/disable", json!({}))
            .await
            .ok();
    }
    bo.delete("/v1/credentials/payments-key").await.is(204);
    bo.post("/v1/skills?dry_run=true", json!({"id": "tea", "description": "Tea.", "instructions": "Steep."}))
        .await
        .is(201);

    let expected = json!([
        {"operation": "delete_credential", "path": "/v1/credentials/payments-key", "key": created["id"], "request_id": "from-bo"},
        {"operation": "disable_binding", "result": {"disabled": true}},
        {"operation": "update_deployment", "result": {"policy": allow_all()}},
    ]);
    assert_has(&world.api.list("/v1/audit-log?principal=user:bo").await, expected);
    assert_eq!(
        world.api.list("/v1/audit-log?capability=keys").await.each("principal"),
        ["user:ana", "operator:direct"]
    );
    let dump = world.database.dump().await;
    assert!(!dump.contains(created["token"].text()) && !dump.contains(&world.setup.secret));
}
