//! `scot replay`: strategies compared on a table of known results.

use std::path::PathBuf;

use crate::replay::{Budget, Order, Replay, Score, Table};
use crate::report::CurvesPage;
use crate::{Objective, Strategy};
use clap::builder::RangedU64ValueParser;
use console::Alignment;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;

use crate::cli::output::{self, Outcome};
use crate::cli::table;

const SHOWN_TRIALS: [usize; 5] = [1, 5, 10, 20, 30];

/// Compare strategies on a table of known results
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scot replay tables/svm --strategy scot,random --seeds 10")]
pub struct Args {
    /// A folder with space.toml, trials.csv and optionally tasks.csv
    table: PathBuf,
    /// The strategies to compare: scot, scot-classic, global-default, collaborative-default,
    /// separate, random, grid, pso, forest
    #[arg(long, value_name = "A,B", value_delimiter = ',', default_value = "scot,random")]
    strategy: Vec<Strategy>,
    /// How often each task is replayed
    #[arg(long, default_value_t = 5, value_parser = positive())]
    seeds: usize,
    /// How many rows the tuner picks [default: 30, or at most 200 under another --budget]
    #[arg(long, value_parser = positive())]
    trials: Option<usize>,
    /// What a run may spend
    #[arg(long, value_enum, default_value_t)]
    budget: Budget,
    /// A column of trials.csv to optimise beside the loss
    #[arg(long = "objective", value_name = "COLUMN:min|max")]
    objectives: Vec<Objective>,
    /// Tune the tasks one by one, each with only the earlier ones' trials as its history
    #[arg(long, value_enum, value_name = "ORDER", conflicts_with_all = ["history_size", "reversed"])]
    in_order: Option<Order>,
    /// Random rows of each other task in the history; 0 for none
    #[arg(long, default_value_t = 50, value_name = "ROWS")]
    history_size: usize,
    /// Tune only these tasks; the others still serve as history
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    tasks: Vec<String>,
    /// Keep this many trials running at once, as parallel workers would
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = positive())]
    pending: usize,
    /// Turn the history's losses upside down, to see what a misleading history costs
    #[arg(long)]
    reversed: bool,
    /// Give each trial a random one of its row's repeats, and score the row that the tuner names
    #[arg(long)]
    noisy: bool,
    /// Under --budget steps, run every trial to its end
    #[arg(long)]
    never_stop: bool,
    /// Write every pick to this CSV file
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Plot regret and mean rank in this HTML file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

fn positive() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

pub fn run(args: Args) -> Outcome {
    let table = Table::read(&args.table)?;
    let mut replay = Replay::new(&table)
        .strategies(args.strategy.iter().copied())
        .seeds(args.seeds)
        .budget(args.budget)
        .objectives(args.objectives.clone())
        .history_size(args.history_size)
        .pending(args.pending)
        .noisy(args.noisy)
        .stop_early(!args.never_stop)
        .reversed(args.reversed);
    replay = args.trials.into_iter().fold(replay, Replay::trials);
    replay = args.in_order.into_iter().fold(replay, Replay::in_order);
    if !args.tasks.is_empty() {
        replay = replay.targets(&args.tasks);
    }
    let style = ProgressStyle::with_template("{bar:30.cyan/dim} {pos}/{len} runs  {eta} left");
    let bar = ProgressBar::new(replay.runs()? as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_finish(ProgressFinish::AndClear);
    let outcome = replay.run(|| bar.inc(1))?;
    drop(bar);

    // Printed first, so that a path that cannot be written does not cost the result.
    let scores = outcome.scores();
    let (header, rows) = summary(&scores);
    if args.json {
        output::print_json(&document(&args, &scores))?;
    } else {
        output::print(table::render(&header, &rows, Alignment::Right))?;
    }
    if let Some(path) = &args.trace {
        outcome.write_trace(path)?;
    }
    if let Some(path) = &args.html {
        crate::output_file::write(
            path,
            page(&args, &scores).table(header, rows).html()?.as_bytes(),
        )?;
    }
    Ok(())
}

fn summary(scores: &[Score]) -> (Vec<String>, Vec<Vec<String>>) {
    let trials = scores[0].regret().len();
    let shown = || SHOWN_TRIALS.into_iter().filter(|&trial| trial < trials).chain([trials]);
    let mut header = vec!["strategy".to_owned()];
    header.extend(shown().map(|trial| format!("regret@{trial}")));
    header.extend(["area", "mean rank"].map(String::from));
    let row = |score: &Score| {
        let mut row = vec![score.strategy().to_string()];
        row.extend(shown().map(|trial| format!("{:.2}", score.regret()[trial - 1].0)));
        row.push(format!("{:.2} ± {:.2}", score.area(), score.area_error()));
        row.push(format!("{:.2}", score.mean_rank()));
        row
    };
    (header, scores.iter().map(row).collect())
}

fn document(args: &Args, scores: &[Score]) -> serde_json::Value {
    let means = |curve: &[(f64, f64)]| curve.iter().map(|(mean, _)| *mean).collect::<Vec<_>>();
    let strategy = |score: &Score| {
        json!({
            "strategy": score.strategy().name(),
            "area": score.area(),
            "area_error": score.area_error(),
            "seed_error": score.seed_error(),
            "mean_rank": score.mean_rank(),
            "regret": means(score.regret()),
            "rank": means(score.rank()),
        })
    };
    json!({
        "seeds": args.seeds,
        "trials": args.trials.unwrap_or(scores[0].regret().len()),
        "budget": format!("{:?}", args.budget).to_lowercase(),
        "history_size": args.history_size,
        "strategies": scores.iter().map(strategy).collect::<Vec<_>>(),
    })
}

fn page(args: &Args, scores: &[Score]) -> CurvesPage {
    let history = match args.in_order {
        Some(_) => "The tasks in order, each with the earlier ones' trials".to_owned(),
        None => format!(
            "Each task left out in turn, with {} rows of every other task",
            args.history_size
        ),
    };
    let method = format!(
        "{history} as history; {} seeds. Bands are one standard error wide on either side.",
        args.seeds
    );
    let unit = match args.budget {
        Budget::Trials => "Trials",
        Budget::Steps => "Full trainings' worth of steps",
        Budget::Seconds => "Mean trials' worth of seconds",
    };
    let page =
        CurvesPage::new(format!("Replay of {}", args.table.display())).note(method).against(unit);
    let add = |page: CurvesPage, score: &Score| {
        let name = score.strategy().name();
        page.curve("Regret", name, score.regret().to_vec()).curve(
            "Mean rank",
            name,
            score.rank().to_vec(),
        )
    };
    scores.iter().fold(page, add).log_scale("Regret")
}
