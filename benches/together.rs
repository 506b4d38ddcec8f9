//! Times 5 and 50 tasks that are tuned together, each seeing the others' newest results.

use std::ops::Range;
use std::time::Instant;

use scot::data::Columns;
use scot::{Direction, History, Param, Params, Profile, Result, Space, Task, Tuner};

const TRIALS: usize = 30;

/// A task with a profile of some made-up data.
fn described(task: usize) -> Result<Task> {
    let column = |columns: Columns, index: usize| {
        let cell = move |row: usize| ((row * (index + 1) + task * index) as f64).sin().powi(3);
        columns.numeric((0..40 + task).map(cell))
    };
    let profile = Profile::of_columns(&(0..8 + task % 9).fold(Columns::new(), column), 2)?;
    Ok(Task::new(task.to_string()).with_profile(profile))
}

fn seconds(history: &History, tasks: Range<usize>) -> Result<f64> {
    let space = Space::new((0..4).map(|axis| (format!("x{axis}"), Param::float(0.0, 1.0))))?;
    let loss = |task: usize, params: &Params| -> f64 {
        let numbers = params.iter().filter_map(|(_, value)| value.as_f64()).enumerate();
        numbers.map(|(axis, x)| (x - 0.4 - 0.15 * ((4 * task + axis) as f64).sin()).powi(2)).sum()
    };
    let all = tasks.clone().map(described).collect::<Result<Vec<_>>>()?;
    let start = Instant::now();
    let builder = Tuner::builder("bench", space, Direction::Minimize).history(history);
    let mut tuners = builder.build_all(all)?;
    for _ in 0..TRIALS {
        for (task, tuner) in tasks.clone().zip(&mut tuners) {
            tuner.optimize(1, |params| Ok(loss(task, params)))?;
        }
    }
    Ok(start.elapsed().as_secs_f64())
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    for (place, is_file, first) in [("In memory", false, 0), ("In a file", true, 100)] {
        let time = |tasks: Range<usize>| {
            let path = folder.path().join(format!("{}.db", tasks.start));
            seconds(&if is_file { History::open(path)? } else { History::in_memory() }, tasks)
        };
        // No task comes twice, since the process keeps its fits. Five is timed before and after.
        let fives = |from| (0..5).map(move |run| time(from + 5 * run..from + 5 * run + 5));
        let before = fives(first).sum::<Result<f64>>()?;
        let many = time(first + 25..first + 75)?;
        let few = (before + fives(first + 75).sum::<Result<f64>>()?) / 10.0;
        println!("{place}: 5 tasks {few:.2} s, 50 tasks {many:.2} s, or {:.1} times", many / few);
    }
    Ok(())
}
