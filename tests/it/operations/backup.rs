use super::*;

/// A database with every kind of record, which each later release must open. It is never regenerated
/// once released: add another beside it.
pub const FIXTURE: &str = include_str!("../../fixtures/0.1.0.sql");

#[tokio::test]
async fn a_parked_run_is_dumped_restored_and_approved() {
    let mut world = World::start().await;
    let run = world.held_refund().await;
    let restored = Database::restored(&world.database.dump().await).await;
    world.server.kill().await;
    world.database = restored;
    world.restart().await;
    assert_eq!(world.approve(&run).await["reply"], "Refunded.");
    assert_eq!(world.shop.writes().len(), 1);
    assert_contains(&world.shop.writes()[0].headers["authorization"], &world.setup.secret);
}
