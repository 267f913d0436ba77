//! The commands.

mod admin;
mod client;
mod demo;
mod dev;
mod private_postgres;
mod serve;

use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use tokio::signal::unix::{SignalKind, signal};
use tracing_subscriber::EnvFilter;

use crate::store::connection::Target;

/// CEL's parser and evaluator recurse, as deep as the limits on expressions allow.
const STACK_BYTES: usize = 32 * 1024 * 1024;

/// Runs AI agents whose actions have real consequences.
#[derive(Parser)]
#[command(name = "countersign", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// See a refund held, approved and sent once, with nothing set up
    Demo(demo::Options),
    /// Serve on a private Postgres that keeps its data, and print an admin key
    Dev(dev::Options),
    /// Serve in production. Needs DATABASE_URL and COUNTERSIGN_MASTER_KEY
    Serve(serve::Options),
    /// Work straight on the database at DATABASE_URL
    #[command(subcommand)]
    Admin(admin::Command),
    /// Run a private Postgres until standard input closes
    #[command(hide = true)]
    PrivatePostgres(private_postgres::Options),
}

/// Runs the `countersign` command with this process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let filter =
        EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("warn,countersign=info"));
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .init();
    match run(cli.command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> Result<()> {
    let runtime =
        tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(STACK_BYTES).build()?;
    let outcome = runtime.block_on(async {
        match command {
            Command::Demo(options) => demo::run(options).await,
            Command::Dev(options) => dev::run(options).await,
            Command::Serve(options) => serve::run(options).await,
            Command::Admin(command) => admin::run(command).await,
            Command::PrivatePostgres(options) => private_postgres::run(options).await,
        }
    });
    // A read of standard input would otherwise hold the exit up.
    runtime.shutdown_background();
    outcome
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

fn database_target(name: &str) -> Result<Option<Target>> {
    variable(name)
        .map(|url| Target::parse(url.trim()).with_context(|| format!("{name} cannot be used")))
        .transpose()
}

fn required_database() -> Result<Target> {
    database_target("DATABASE_URL")?
        .context("set DATABASE_URL, as in postgres://user:password@host/database, or try `countersign dev`")
}

/// Catches SIGTERM and Ctrl-C from now on, and resolves at the first.
fn stop_signal() -> Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
