//! Times 5 and 50 tasks that are tuned together, each seeing the others' newest results.

use std::time::Instant;

use scot::{Direction, Param, Params, Result, Space, Task, Tuner};

const TRIALS: usize = 30;

fn seconds(tasks: usize) -> Result<f64> {
    let space = Space::new((0..4).map(|axis| (format!("x{axis}"), Param::float(0.0, 1.0))))?;
    let loss = |task: usize, params: &Params| -> f64 {
        let numbers = params.iter().filter_map(|(_, value)| value.as_f64()).enumerate();
        numbers.map(|(axis, x)| (x - 0.4 - 0.15 * ((4 * task + axis) as f64).sin()).powi(2)).sum()
    };
    let start = Instant::now();
    let builder = Tuner::builder("bench", space, Direction::Minimize);
    let mut tuners = builder.build_all((0..tasks).map(|task| Task::new(task.to_string())))?;
    for _ in 0..TRIALS {
        for (task, tuner) in tuners.iter_mut().enumerate() {
            tuner.optimize(1, |params| Ok(loss(task, params)))?;
        }
    }
    Ok(start.elapsed().as_secs_f64())
}

fn main() -> Result<()> {
    let (few, many) = (seconds(5)?, seconds(50)?);
    println!("5 tasks: {few:.2} s; 50 tasks: {many:.2} s, or {:.1} times as long", many / few);
    Ok(())
}
