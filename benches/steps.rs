//! Times a step of a running trial, in memory, with early stopping and 49 past tasks that have curves.

use std::time::{Duration, Instant};

use scot::{Direction, History, Param, Result, Space, Strategy, Task, Tuner};

fn main() -> Result<()> {
    let (space, history) = (Space::new([("x", Param::float(0.0, 1.0))])?, History::in_memory());
    let (mut spent, mut steps) = (Duration::ZERO, 0);
    for task in 0..50 {
        let builder = Tuner::builder("bench", space.clone(), Direction::Minimize);
        let builder = builder.history(&history).strategy(Strategy::Random).seed(task).budget(30);
        let mut tuner = builder.stop_early(task == 49).build(Task::new(task.to_string()))?;
        (spent, steps) = (Duration::ZERO, 0);
        while let Some(trial) = tuner.ask()? {
            let floor = trial.params().float("x")?;
            for step in 1..=100 {
                let start = Instant::now();
                tuner.observe(trial.id(), step, floor + 1.0 / step as f64)?;
                (spent, steps) = (spent + start.elapsed(), steps + 1);
            }
            tuner.tell(trial.id(), floor)?;
        }
    }
    println!("{:.1?} a step", spent / steps);
    Ok(())
}
