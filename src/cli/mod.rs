//! The `scot` command. It is in the library so that the Python package can carry it too.

mod ask;
mod completions;
mod dashboard;
mod data_options;
mod enqueue_option;
mod evaluate;
mod history;
mod history_option;
mod memory;
mod memory_options;
mod output;
mod predict;
mod process;
mod profile;
mod recommend;
mod replay;
mod report;
mod step;
mod table;
mod tell;
mod trial_log;
mod tune;

use std::ffi::OsString;

use clap::{CommandFactory, Parser};

use output::Outcome;

const EXAMPLES: &str = "Examples:
  scot tune penguins.csv --target species --learner svm
  scot tune --space space.toml --study churn --task acme -- python train.py --rate {rate}
  scot report --study churn --task acme --output report.html";

/// The commands for people, and those that scot starts itself.
#[derive(Parser)]
#[command(name = "scot", version, about, long_about = None, after_help = EXAMPLES)]
enum Invocation {
    #[command(flatten)]
    Public(Box<Command>),
    #[cfg(unix)]
    #[command(name = process::guard::SUBCOMMAND, hide = true)]
    Guard,
    #[command(name = tune::worker::SUBCOMMAND, hide = true)]
    Worker(Box<tune::Args>),
}

#[derive(Parser)]
#[command(name = "scot", version)]
enum Command {
    Tune(Box<tune::Args>),
    Evaluate(evaluate::Args),
    Predict(predict::Args),
    Profile(profile::Args),
    Recommend(recommend::Args),
    Ask(ask::Args),
    Step(step::Args),
    Tell(tell::Args),
    History(history::Args),
    Memory(memory::Args),
    Replay(replay::Args),
    Report(report::Args),
    Dashboard(dashboard::Args),
    Completions(completions::Args),
}

fn dispatch(command: Command) -> Outcome {
    match command {
        Command::Tune(args) => tune::run(&args),
        Command::Evaluate(args) => evaluate::run(args),
        Command::Predict(args) => predict::run(args),
        Command::Profile(args) => profile::run(args),
        Command::Recommend(args) => recommend::run(args),
        Command::Ask(args) => ask::run(args),
        Command::Step(args) => step::run(args),
        Command::Tell(args) => tell::run(args),
        Command::History(args) => history::run(args),
        Command::Memory(args) => memory::run(args),
        Command::Replay(args) => replay::run(args),
        Command::Report(args) => report::run(args),
        Command::Dashboard(args) => dashboard::run(args),
        Command::Completions(args) => completions::run(args, Command::command()),
    }
}

/// Runs the command with these arguments, and gives its exit status. `program` is the command line
/// that starts it again, or empty if that is this executable.
pub fn run(program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    let parsed = Invocation::try_parse_from([OsString::from("scot")].iter().chain(&arguments));
    process::remember_start(program, arguments);
    crate::History::on_outage(|line| output::warn(line), || false);
    let outcome = match parsed {
        Ok(Invocation::Public(command)) => dispatch(*command),
        #[cfg(unix)]
        Ok(Invocation::Guard) => process::guard::run(),
        Ok(Invocation::Worker(args)) => tune::worker::run(&args),
        Err(usage) if usage.use_stderr() => {
            // It quotes the arguments, among which may be a password.
            output::note(crate::secret::masked(usage.render().to_string().trim_end()));
            return 2;
        }
        Err(help) => help.exit(),
    };
    outcome.map_or_else(output::Failure::exit, |()| 0)
}
