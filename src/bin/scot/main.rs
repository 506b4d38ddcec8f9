//! The `scot` command.

mod ask;
mod data_options;
mod evaluate;
mod history;
mod history_option;
mod output;
mod profile;
mod recommend;
mod replay;
mod report;
mod tell;
mod tune;

use std::process::ExitCode;

use clap::Parser;

/// A hyperparameter tuner with a memory.
#[derive(Parser)]
#[command(name = "scot", version)]
enum Command {
    Tune(Box<tune::Args>),
    Evaluate(evaluate::Args),
    Profile(profile::Args),
    Recommend(recommend::Args),
    Ask(ask::Args),
    Tell(tell::Args),
    History(history::Args),
    Replay(replay::Args),
    Report(report::Args),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Tune(args) => tune::run(*args),
        Command::Evaluate(args) => evaluate::run(args),
        Command::Profile(args) => profile::run(args),
        Command::Recommend(args) => recommend::run(args),
        Command::Ask(args) => ask::run(args),
        Command::Tell(args) => tell::run(args),
        Command::History(args) => history::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Report(args) => report::run(args),
    };
    outcome.map_or_else(output::Failure::exit, |()| ExitCode::SUCCESS)
}
