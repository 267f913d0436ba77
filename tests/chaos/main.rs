//! Nothing is sent twice, or unapproved, while workers, Runners and Postgres fail at the worst moments.
//!
//! `CHAOS_RUNS`, `CHAOS_FAULTS` and `CHAOS_SEED` size the test, and `CHAOS_UNFENCED` makes it fail
//! by removing the fence. The seed fixes the Runs and the faults; how they interleave is up to the machine.
//!
//! It is a program of its own so that no other test runs beside it. A worker with too little CPU to renew a
//! one-second lease is as good as frozen, and Runs then fail for faults that nobody inflicted.

mod arena;
mod checker;
mod play;
mod proxy;
mod reviewer;
mod runners;
#[allow(dead_code, unused_imports)]
#[path = "../it/support/mod.rs"]
mod support;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::panic::AssertUnwindSafe;
use std::time::Duration;

use arena::{Arena, LEASE, Worker};
use checker::{Fact, HELD_ABOVE};
use futures_util::FutureExt;
use futures_util::future::join_all;
use nix::sys::signal::Signal;
use play::{Order, orders};
use proxy::Side;
use rand::SeedableRng;
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use runners::Runner;

use crate::support::*;

const WORKERS: usize = 3;
const RUNNERS: usize = 2;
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
    FailOver,
    KillAt(&'static str, Side),
    FreezeAt(&'static str, Side),
    DropAfter(&'static str),
}

/// Every fault once, in a seeded order, and again as often as needed.
fn schedule(seed: u64, count: usize) -> Vec<Fault> {
    let mut deck = [Fault::Kill, Fault::Freeze, Fault::RestartPostgres].repeat(2);
    deck.push(Fault::FailOver);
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
        Fault::FailOver => arena.fail_over().await,
        Fault::DropAfter(_) => drop(caught),
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[tokio::test(flavor = "multi_thread")]
async fn no_write_is_repeated_or_unapproved_under_faults() {
    let arena = Arena::start().await;
    let Err(panic) = AssertUnwindSafe(play_under_faults(&arena)).catch_unwind().await else { return };
    // A failure seldom comes twice, so it must explain itself, and be the last thing printed.
    let loose_ends = arena.loose_ends().await;
    drop(arena);
    panic!("{loose_ends}\n{}", panic.downcast_ref::<String>().map_or("", String::as_str));
}

async fn play_under_faults(arena: &Arena) {
    let (runs, faults, seed) =
        (setting("CHAOS_RUNS", 200), setting("CHAOS_FAULTS", 37), setting("CHAOS_SEED", 1));
    if std::env::var_os("CHAOS_UNFENCED").is_some() {
        arena.remove_fence().await;
    }
    let mut workers = join_all((0..WORKERS).map(|_| arena.add_worker())).await;
    let started_runners =
        join_all((0..RUNNERS).map(|number| Runner::start(arena, format!("web-{number}")))).await;
    let mut runners: Vec<_> = started_runners.into_iter().flatten().collect();
    let mut bindings = vec!["payments"];
    if !runners.is_empty() {
        let binding = json!({"skill": {"id": "pooled", "source": "runner:tools", "version": 1}, "actions": ["keyed", "unkeyed", "find"]});
        workers[0]
            .server
            .api(&arena.world.admin_key)
            .put("/v1/deployments/support-prod/bindings/pooled", binding)
            .await
            .ok();
        bindings.push("pooled");
    }
    // Each Runner has its own, on top of the workers'.
    let runner_faults = (faults / 6).max(runners::FAULTS.len() as u64);
    let all_faults = faults + runner_faults * runners.len() as u64;
    let pending = RefCell::new((0..).zip(schedule(seed, faults as usize)));
    let (started, inflicted, by_kind) = (Cell::new(0), Cell::new(0), RefCell::new(BTreeMap::<_, u32>::new()));

    let tally = |kind: &str| *by_kind.borrow_mut().entry(kind.to_owned()).or_default() += 1;
    let count = |fault: String| {
        inflicted.set(inflicted.get() + 1);
        tally(fault.split('(').next().unwrap());
    };

    // Runs keep coming until the last fault, which may be waiting for a commit to catch.
    let clients = join_all((0..CLIENTS).map(async |_| {
        while started.get() < runs || inflicted.get() < all_faults {
            let play = arena.play(seed, started.replace(started.get() + 1), &bindings).await;
            tally(&format!("plays: {play:?}"));
        }
    }));
    let saboteurs = join_all(workers.iter_mut().map(async |worker| {
        let next = || pending.borrow_mut().next();
        while let Some((number, fault)) = next() {
            until("the fault's turn comes", async || started.get() >= number * runs / faults).await;
            inflict(arena, worker, fault).await;
            count(format!("{fault:?}"));
        }
    }));
    let wreckers = join_all(runners.iter_mut().map(async |runner| {
        for (number, fault) in (0..runner_faults).zip(runners::FAULTS.into_iter().cycle()) {
            until("the fault's turn comes", async || started.get() >= number * runs / runner_faults).await;
            runner.suffer(arena, fault).await;
            count(format!("{fault:?}"));
        }
    }));
    let reviewer = async {
        loop {
            arena.review(seed).await;
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::select! {
        _ = async { tokio::join!(clients, saboteurs, wreckers) } => {}
        never = reviewer => never,
    }
    arena.wind_up(seed).await;
    let stored = arena.world.database.number("SELECT count(*) FROM runs").await;
    let settled = "SELECT count(*) FROM audit_entries WHERE principal = 'system:reconcile'";
    println!("{stored} Runs, and {} calls reconciled", arena.world.database.number(settled).await);

    let violations = arena.log.violations();
    println!("seed {seed}: {} plays, {all_faults} faults, {} violations", started.get(), violations.len());
    println!("{:#?}\n{:#?}", by_kind.borrow(), arena.log.tally());
    assert_eq!(violations, [""; 0]);
    assert_eq!(arena.get("/v1/action-calls?unsettled=true").await["data"], json!([]));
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
    let is_approved = |order: &Order| order.cents > HELD_ABOVE && order.whim > 1;
    let Order { number, cents, .. } = (0..).map(|number| Order::new(1, number)).find(is_approved).unwrap();
    arena.log.note(number, Fact::Accepted { cents });
    let input = orders([json!(["payments__unkeyed", {"order": number, "cents": cents}])]);
    let run = arena.begin(number, json!({"input": input})).await;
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
    arena.wind_up(1).await;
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
