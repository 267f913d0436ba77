//! The commands.

mod apply;
mod client;
mod commands;
#[cfg(feature = "private-postgres")]
mod demo;
mod describe;
mod evaluate;
mod exit;
mod feed;
mod login;
mod models;
mod output;
mod policy_test;
#[cfg(feature = "private-postgres")]
mod private_postgres;
mod prompt;
mod skill_files;
#[cfg(feature = "tui")]
mod tui;

use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap::{Parser, Subcommand};
#[cfg(feature = "private-postgres")]
use commands::dev;
use commands::{
    admin, approval, artifact, audit, chat, clawhub, credential, key, policy, proposal, run, runner, serve,
    settlement, skill, starter, usage,
};
use output::Output;
use tokio::signal::unix::{SignalKind, signal};

use crate::domain::common::harmless;
use crate::server::block_on;
use crate::settings::database_target;
use crate::store::db::connection::Target;

/// Runs AI agents whose actions have real consequences.
#[derive(Parser)]
#[command(name = "countersign", version, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, for scripts
    #[arg(long, global = true)]
    json: bool,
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
    /// Set up credentials, Skills, Agents, deployments and the rest from one file
    Apply(apply::Options),
    /// Talk with a deployment
    Chat(chat::Options),
    /// Send one message, and print the reply
    Run(run::Start),
    /// Open the terminal client: Approvals, Marketplace, Work and Chat
    #[cfg(feature = "tui")]
    Tui,
    /// List and decide approvals
    Approvals {
        #[command(subcommand)]
        command: Option<approval::Command>,
    },
    /// Test a policy with no server, and see what it has held and counted
    #[command(subcommand)]
    Policy(policy::Command),
    /// Save Sessions as cases, and list them
    #[command(subcommand)]
    Cases(evaluate::cases::Command),
    /// Replay a deployment's cases against a change. Exits 1 on a regression
    Eval(evaluate::Options),
    /// List profiles' models, and check that they work
    Models {
        #[command(subcommand)]
        command: Option<models::Command>,
    },
    /// Show tokens and their cost
    Usage(usage::Report),
    /// Show or set the tenant's monthly budget
    Budget(usage::Budget),
    /// Sign in with your organisation's provider, in a browser
    Login(login::Options),
    /// End that sign-in
    Logout,
    /// List the calls whose outcome is unknown, or show one as it was sent
    Unsettled { call: Option<String> },
    /// Say whether such a call took effect. It sends nothing
    Settle(settlement::Settle),
    /// Read, export and verify the audit log
    #[command(subcommand)]
    Audit(audit::Command),
    /// List, read, cancel and undo Runs
    Runs {
        #[command(subcommand)]
        command: Option<run::Command>,
    },
    /// List, create and cancel schedules
    Schedules {
        #[command(subcommand)]
        command: Option<starter::Schedules>,
    },
    /// List the addresses where other services' webhooks start Runs
    Triggers {
        #[command(subcommand)]
        command: Option<starter::Triggers>,
    },
    /// Execute a pool's calls here: on stdio MCP servers, or as scripts in a sandbox
    #[cfg(feature = "runner")]
    Runner(crate::runner::Options),
    /// List pools, who serves them and what waits
    Runners,
    /// Upload and download files
    Artifacts {
        #[command(subcommand)]
        command: Option<artifact::Command>,
    },
    /// Find and install Skills from ClawHub
    #[command(subcommand)]
    Clawhub(clawhub::Command),
    /// Author, verify and submit Skill proposals
    Proposals {
        #[command(subcommand)]
        command: Option<proposal::Command>,
    },
    /// Save and delete credentials
    Credentials {
        #[command(subcommand)]
        command: Option<credential::Command>,
    },
    /// Create and revoke keys
    Keys {
        #[command(subcommand)]
        command: Option<key::Command>,
    },
    /// Print a script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// List, add, import, export and check Skills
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
    let output = Output { json: cli.json };
    let Err(error) = block_on(run(cli.command, output)).map_err(Into::into).flatten() else {
        return ExitCode::SUCCESS;
    };
    let code = exit::code(&error);
    eprintln!(
        "{}{}",
        if code == exit::Code::Waiting { "" } else { "error: " },
        harmless::text(&format!("{error:#}"))
    );
    (code as u8).into()
}

async fn run(command: Command, output: Output) -> Result<()> {
    match command {
        #[cfg(feature = "private-postgres")]
        Command::Demo(options) => demo::run(options).await,
        #[cfg(feature = "private-postgres")]
        Command::Dev(options) => dev::run(options).await,
        Command::Serve(options) => serve::run(options).await,
        Command::Admin(command) => admin::run(command).await,
        Command::Apply(options) => apply::run(options, output).await,
        Command::Chat(options) => chat::run(options, output).await,
        Command::Run(start) => run::start(start, output).await,
        #[cfg(feature = "tui")]
        Command::Tui => tui::run().await,
        Command::Approvals { command } => approval::run(command, output).await,
        Command::Policy(command) => policy::run(command, output).await,
        Command::Cases(command) => evaluate::cases::run(command, output).await,
        Command::Eval(options) => evaluate::run(options, output).await,
        Command::Models { command } => models::run(command, output).await,
        Command::Usage(report) => usage::report(report, output).await,
        Command::Budget(budget) => usage::budget(budget, output).await,
        Command::Login(options) => login::run(options, output).await,
        Command::Logout => login::end(output).await,
        Command::Unsettled { call } => settlement::list(call, output).await,
        Command::Settle(settle) => settlement::settle(settle, output).await,
        Command::Audit(command) => audit::run(command, output).await,
        Command::Runs { command } => run::run(command, output).await,
        Command::Schedules { command } => starter::schedules(command, output).await,
        Command::Triggers { command } => starter::triggers(command, output).await,
        #[cfg(feature = "runner")]
        Command::Runner(options) => runner::serve(options).await,
        Command::Runners => runner::list(output).await,
        Command::Artifacts { command } => artifact::run(command, output).await,
        Command::Clawhub(command) => clawhub::run(command, output).await,
        Command::Proposals { command } => proposal::run(command, output).await,
        Command::Credentials { command } => credential::run(command, output).await,
        Command::Keys { command } => key::run(command, output).await,
        Command::Skill(command) => skill::run(command, output).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "countersign", &mut script);
            output::write(String::from_utf8_lossy(&script));
            Ok(())
        }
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
