//! Nothing is sent twice, or unapproved, while workers and Postgres fail at the worst moments.
//!
//! `CHAOS_RUNS`, `CHAOS_FAULTS` and `CHAOS_SEED` size the test, and `CHAOS_UNFENCED` makes it fail
//! by removing the fence. The seed fixes the Runs and the faults; how they interleave is up to the machine.

mod arena;
mod checker;
mod proxy;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use arena::{Arena, LEASE, Worker};
use checker::HELD_ABOVE;
use futures_util::future::join_all;
use nix::sys::signal::Signal;
use proxy::Side;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;

use crate::support::*;

const WORKERS: usize = 3;
const CLIENTS: usize = 24;

/// An event from each kind of commit that a Run makes.
const BOUNDARIES: [&str; 6] = [
    "run.queued",
    "approval.requested",
    "approval.decided",
    "action_call.started",
    "action_call.ended",
    "run.completed",
];

#[derive(Debug, Clone, Copy)]
enum Fault {
    Kill,
    Freeze,
    RestartPostgres,
    KillAt(&'static str, Side),
    FreezeAt(&'static str, Side),
    DropAfter(&'static str),
}

/// Every fault once, in a seeded order, and again as often as needed.
fn schedule(seed: u64, count: usize) -> Vec<Fault> {
    let mut deck = [Fault::Kill, Fault::Freeze, Fault::RestartPostgres].repeat(2);
    for event in BOUNDARIES {
        deck.push(Fault::DropAfter(event));
        deck.extend(
            [Side::Before, Side::After]
                .into_iter()
                .flat_map(|side| [Fault::KillAt(event, side), Fault::FreezeAt(event, side)]),
        );
    }
    let mut random = StdRng::seed_from_u64(seed);
    let rounds = std::iter::repeat_with(|| {
        deck.shuffle(&mut random);
        deck.clone()
    });
    rounds.flatten().take(count).collect()
}

async fn inflict(arena: &Arena, worker: &mut Worker, fault: Fault) {
    let trap = match fault {
        Fault::KillAt(event, side) | Fault::FreezeAt(event, side) => Some(worker.proxy.catch(event, side)),
        Fault::DropAfter(event) => Some(worker.proxy.catch(event, Side::After)),
        _ => None,
    };
    let caught = match trap {
        // An error means that the connection went for another reason first.
        Some(trap) => match tokio::time::timeout(PATIENCE, trap).await {
            Ok(caught) => caught.ok(),
            Err(_) => panic!("no commit came for {fault:?}. {}", arena.describe(worker).await),
        },
        None => None,
    };
    match fault {
        Fault::Kill | Fault::KillAt(..) => {
            worker.server.kill().await;
            drop(caught);
            arena.replace(worker).await;
        }
        Fault::Freeze | Fault::FreezeAt(..) => {
            worker.server.signal(Signal::SIGSTOP);
            // The length of the fault, not a wait for anything.
            tokio::time::sleep(LEASE * 5 / 2).await;
            worker.server.signal(Signal::SIGCONT);
            caught.into_iter().for_each(proxy::Caught::release);
        }
        Fault::RestartPostgres => arena.restart_postgres().await,
        Fault::DropAfter(_) => drop(caught),
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn no_write_is_repeated_or_unapproved_under_faults() {
    let (runs, faults, seed) =
        (setting("CHAOS_RUNS", 200), setting("CHAOS_FAULTS", 36), setting("CHAOS_SEED", 1));
    let arena = Arena::start().await;
    if std::env::var_os("CHAOS_UNFENCED").is_some() {
        arena.remove_fence().await;
    }
    let mut workers = join_all((0..WORKERS).map(|_| arena.add_worker())).await;
    let pending = RefCell::new((0..).zip(schedule(seed, faults as usize)));
    let (started, inflicted, by_kind) = (Cell::new(0), Cell::new(0), RefCell::new(BTreeMap::<_, u32>::new()));

    // Runs keep coming until the last fault, which may be waiting for a commit to catch.
    let clients = join_all((0..CLIENTS).map(async |_| {
        while started.get() < runs || inflicted.get() < faults {
            arena.play(seed, started.replace(started.get() + 1)).await;
        }
    }));
    let saboteurs = join_all(workers.iter_mut().map(async |worker| {
        let next = || pending.borrow_mut().next();
        while let Some((number, fault)) = next() {
            until("the fault's turn comes", async || started.get() >= number * runs / faults).await;
            inflict(&arena, worker, fault).await;
            inflicted.set(inflicted.get() + 1);
            *by_kind
                .borrow_mut()
                .entry(format!("{fault:?}").split('(').next().unwrap().to_owned())
                .or_default() += 1;
        }
    }));
    tokio::join!(clients, saboteurs);

    let violations = arena.log.violations();
    println!("seed {seed}: {} Runs, {faults} faults, {} violations", started.get(), violations.len());
    println!("{:#?}\n{:#?}", by_kind.borrow(), arena.log.tally());
    assert_eq!(violations, [""; 0]);
    let stored = arena.world.database.number("SELECT count(*) FROM runs").await;
    assert_eq!(stored as u64, started.get(), "a retried request must not start a second Run");
    assert!(arena.log.tally()["calls succeeded"] as u64 > started.get() / 2);
}

/// A worker freezes with a Turn's commit on its way. Another takes the Run over and parks it.
/// Then the first thaws, and its commit lands late.
async fn violations_after_a_late_commit(fenced: bool) -> Vec<String> {
    let arena = Arena::start().await;
    if !fenced {
        arena.remove_fence().await;
    }
    let mut first = arena.add_worker().await;
    let caught = first.proxy.catch("approval.requested", Side::Before);
    let (cents, approve) = (HELD_ABOVE + 1, json!({"decision": "approve"}));
    let run = arena.begin(1, "unkeyed", cents).await;
    let caught = caught.await.unwrap();
    first.server.signal(Signal::SIGSTOP);
    let second = arena.add_worker().await;
    let parked =
        second.server.api(&arena.world.admin_key).get(format!("/v1/runs/{}?wait=60", run.id())).await.ok();
    assert_eq!(parked["status"], "waiting");

    first.server.signal(Signal::SIGCONT);
    caught.release();
    // It exits only once it has committed its work or given it up.
    first.server.signal(Signal::SIGTERM);
    first.server.exited().await;
    arena.see_through(1, parked, &approve, Some(cents)).await;
    arena.log.violations()
}

#[tokio::test(flavor = "multi_thread")]
async fn a_thawed_worker_cannot_commit() {
    assert_eq!(violations_after_a_late_commit(true).await, [""; 0]);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_checker_catches_a_missing_fence() {
    assert_contains(violations_after_a_late_commit(false).await.concat(), "an unkeyed write arrived twice");
}
