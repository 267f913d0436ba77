//! The commands.

mod admin;
#[cfg(feature = "private-postgres")]
mod client;
#[cfg(feature = "private-postgres")]
mod demo;
#[cfg(feature = "private-postgres")]
mod dev;
#[cfg(feature = "private-postgres")]
mod private_postgres;
mod serve;
mod skill;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Parser, Subcommand};
use tokio::signal::unix::{SignalKind, signal};

use crate::server::block_on;
use crate::settings::database_target;
use crate::store::connection::Target;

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
    #[cfg(feature = "private-postgres")]
    Demo(demo::Options),
    /// Serve on a private Postgres that keeps its data, and print an admin key
    #[cfg(feature = "private-postgres")]
    Dev(dev::Options),
    /// Serve in production. Needs DATABASE_URL and COUNTERSIGN_MASTER_KEY
    Serve(serve::Options),
    /// Work straight on the database at DATABASE_URL
    #[command(subcommand)]
    Admin(admin::Command),
    /// Export, check and add Skills
    #[command(subcommand)]
    Skill(skill::Command),
    /// Run a private Postgres until standard input closes
    #[command(hide = true)]
    #[cfg(feature = "private-postgres")]
    PrivatePostgres(private_postgres::Options),
}

/// Runs the `countersign` command with this process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    match block_on(run(cli.command)).map_err(Into::into).flatten() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

async fn run(command: Command) -> Result<()> {
    match command {
        #[cfg(feature = "private-postgres")]
        Command::Demo(options) => demo::run(options).await,
        #[cfg(feature = "private-postgres")]
        Command::Dev(options) => dev::run(options).await,
        Command::Serve(options) => serve::run(options).await,
        Command::Admin(command) => admin::run(command).await,
        Command::Skill(command) => skill::run(command),
        #[cfg(feature = "private-postgres")]
        Command::PrivatePostgres(options) => private_postgres::run(options).await,
    }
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
