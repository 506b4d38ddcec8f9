//! Times the default strategy in a continuous 8-D space. `overhead.py` runs it beside Optuna.
//!
//! Arguments: past tasks, trials in each, trials already on the target, trials to time.

use std::time::Instant;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scot::{Direction, History, Param, Params, Result, Space, Task, Tuner};

const DIMENSIONS: usize = 8;

/// A rippled bowl whose bottom moves with the task.
fn loss(task: usize, params: &Params) -> f64 {
    let term = |(axis, (_, value)): (usize, (&str, &scot::Value))| {
        let centre = 0.4 + 0.15 * ((task * DIMENSIONS + axis) as f64).sin();
        let gap = value.as_f64().unwrap_or_default() - centre;
        (gap * gap - 0.02 * (12.0 * gap).cos()) / (1 + axis) as f64
    };
    params.iter().enumerate().map(term).sum()
}

/// The most memory that this process has held, where Linux tells.
fn peak_megabytes() -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find(|line| line.starts_with("VmHWM"))?;
    Some(line.split_whitespace().nth(1)?.parse::<f64>().ok()? / 1024.0)
}

fn main() -> Result<()> {
    let given: Vec<usize> = std::env::args().filter_map(|word| word.parse().ok()).collect();
    let [tasks, each, earlier, timed] = given.try_into().unwrap_or([49, 50, 0, 105]);
    let names = || (0..DIMENSIONS).map(|axis| format!("x{axis}"));
    let space = Space::new(names().map(|name| (name, Param::float(0.0, 1.0))))?;
    let (history, mut rng) = (History::in_memory(), ChaCha8Rng::seed_from_u64(0));
    for task in 0..=tasks {
        let random = |_| {
            let params: Params = names().map(|name| (name, rng.random::<f64>())).collect();
            (params.clone(), loss(task, &params))
        };
        let results = (0..if task == 0 { earlier } else { each }).map(random);
        history.add_task("bench", Direction::Minimize, Task::new(task.to_string()), results)?;
    }

    let mut start = Instant::now();
    let builder = Tuner::builder("bench", space, Direction::Minimize).history(&history);
    let mut tuner = builder.build(Task::new("0"))?;
    let mut milliseconds = Vec::new();
    for _ in 0..timed {
        let Some(trial) = tuner.ask()? else { break };
        tuner.tell(trial.id(), loss(0, trial.params()))?;
        milliseconds.push(1e3 * start.elapsed().as_secs_f64());
        start = Instant::now();
    }
    println!(
        "{}",
        serde_json::json!({ "milliseconds": milliseconds, "megabytes": peak_megabytes() })
    );
    Ok(())
}
