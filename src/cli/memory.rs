//! `scot memory`.

use std::path::PathBuf;

use console::Alignment;
use serde_json::json;

use crate::cli::history_option::HistoryOption;
use crate::cli::output::{self, Failure, Outcome, counted};
use crate::cli::table;
use crate::{Kind, Memory};

/// List the built-in memories, or pack a study into a memory file
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot memory list
  scot memory pack --study churn --output churn.scot")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the built-in memories, or else the given files
    #[command(after_help = "Examples:\n  scot memory list\n  scot memory list churn.scot --json")]
    List {
        /// Memory files to show instead
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
        /// Print one JSON document
        #[arg(long)]
        json: bool,
    },
    /// Write a study's results to a file for --memory, with no data rows, commands or logs
    #[command(after_help = "Example:\n  scot memory pack --study churn --output churn.scot")]
    Pack {
        /// The study; `scot history list` shows their names
        #[arg(long, value_name = "NAME")]
        study: String,
        /// The file to write
        #[arg(long, short, value_name = "FILE")]
        output: PathBuf,
        #[command(flatten)]
        history: HistoryOption,
    },
}

pub fn run(args: Args) -> Outcome {
    match args.action {
        Action::List { files, json } if files.is_empty() => {
            list(Memory::builtin_names().map(Memory::builtin), json)
        }
        Action::List { files, json } => list(files.iter().map(Memory::open), json),
        Action::Pack { study, output, history } => {
            let history = history.open_existing()?;
            history.check_output(&output).map_err(Failure::usage)?;
            let memory = Memory::pack(&history, &study)?;
            memory.save(&output)?;
            let (tasks, trials) =
                (counted(memory.tasks().len(), "task"), counted(trials(&memory), "trial"));
            output::note(format_args!("Packed {tasks} with {trials} into {}.", output.display()));
            Ok(())
        }
    }
}

fn trials(memory: &Memory) -> usize {
    memory.tasks().map(|(.., trials)| trials).sum()
}

fn parameters(memory: &Memory) -> Vec<&str> {
    memory.space().iter().map(|(name, _)| name).collect()
}

fn list(memories: impl Iterator<Item = crate::Result<Memory>>, json: bool) -> Outcome {
    let memories: Vec<Memory> = memories.collect::<crate::Result<_>>()?;
    if json {
        let entry = |memory: &Memory| {
            json!({
                "name": memory.name(),
                "tasks": memory.tasks().len(),
                "classification_tasks": memory.count_tasks(Kind::Classification),
                "regression_tasks": memory.count_tasks(Kind::Regression),
                "trials": trials(memory),
                "parameters": parameters(memory),
                "space": memory.space(),
                "task_names": memory.tasks().map(|(name, ..)| name).collect::<Vec<_>>(),
                "provenance": memory.provenance(),
            })
        };
        return output::print_json(
            &json!({ "memories": memories.iter().map(entry).collect::<Vec<_>>() }),
        );
    }
    let header = ["model", "tasks", "classification", "regression", "trials", "parameters"]
        .map(String::from);
    let row = |memory: &Memory| {
        let [classes, quantities] =
            [Kind::Classification, Kind::Regression].map(|kind| memory.count_tasks(kind));
        let counts = [memory.tasks().len(), classes, quantities, trials(memory)]
            .map(|count| count.to_string());
        [&[memory.name().to_owned()], &counts[..], &[parameters(memory).join(" ")]].concat()
    };
    output::print(table::render(
        &header,
        &memories.iter().map(row).collect::<Vec<_>>(),
        Alignment::Left,
    ))
}
