//! The default strategy with no history on two standard test functions. Prints each seed's regret
//! after every trial; `functions.py` runs it beside Optuna.

use std::f64::consts::PI;

use scot::{Direction, Param, Result, Space, Task, Tuner};

const TRIALS: usize = 50;

/// On the unit square, less its minimum.
fn branin(unit: &[f64]) -> f64 {
    let (x, y) = (15.0 * unit[0] - 5.0, 15.0 * unit[1]);
    let valley = y - 5.1 / (4.0 * PI * PI) * x * x + 5.0 / PI * x - 6.0;
    valley * valley + 10.0 * (1.0 - 1.0 / (8.0 * PI)) * x.cos() + 10.0 - 5.0 / (4.0 * PI)
}

/// Less its minimum.
fn hartmann(x: &[f64]) -> f64 {
    const WELLS: [(f64, [f64; 6], [f64; 6]); 4] = [
        (1.0, [10.0, 3.0, 17.0, 3.5, 1.7, 8.0], [0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886]),
        (1.2, [0.05, 10.0, 17.0, 0.1, 8.0, 14.0], [0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991]),
        (3.0, [3.0, 3.5, 1.7, 10.0, 17.0, 8.0], [0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650]),
        (3.2, [17.0, 8.0, 0.05, 10.0, 0.1, 14.0], [0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381]),
    ];
    let well = |(depth, rates, centre): (f64, [f64; 6], [f64; 6])| {
        depth * (-(0..6).map(|i| rates[i] * (x[i] - centre[i]).powi(2)).sum::<f64>()).exp()
    };
    3.322_368_011_415_515 - WELLS.into_iter().map(well).sum::<f64>()
}

fn regrets(function: fn(&[f64]) -> f64, dimensions: usize, seed: u64) -> Result<Vec<f64>> {
    let space =
        Space::new((0..dimensions).map(|axis| (format!("x{axis}"), Param::float(0.0, 1.0))))?;
    let builder = Tuner::builder("bench", space, Direction::Minimize).seed(seed);
    let mut tuner = builder.build(Task::new("function"))?;
    tuner.optimize(TRIALS, |params| {
        Ok(function(&params.iter().filter_map(|(_, value)| value.as_f64()).collect::<Vec<_>>()))
    })?;
    Ok(tuner.trials()?.iter().filter_map(scot::Trial::value).collect())
}

fn main() -> Result<()> {
    let seeds = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(20);
    let all = |function, dimensions| -> Result<Vec<_>> {
        (0..seeds).map(|seed| regrets(function, dimensions, seed)).collect()
    };
    println!("{}", serde_json::json!({ "branin": all(branin, 2)?, "hartmann": all(hartmann, 6)? }));
    Ok(())
}
