//! Tunes ridge regression with an RBF kernel for one customer after another. Each customer starts
//! from what the earlier ones taught the history.
//!
//! `cargo run --release --example tuning_loop`

use nalgebra::{DMatrix, DVector};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scot::{Direction, History, Param, Space, Task, Tuner};

const CUSTOMERS: u64 = 6;
const TRIALS: usize = 20;

fn main() -> scot::Result<()> {
    let space = Space::new([
        ("penalty", Param::float(1e-6, 1e3).log()),
        ("gamma", Param::float(1e-3, 1e4).log()),
    ])?;
    // `History::open("ridge.db")?` would keep the trials for the next run.
    let history = History::in_memory();

    println!("customer    past tasks  error after 3 trials  after {TRIALS}");
    for customer in 0..CUSTOMERS {
        let (training, validation) = simulate_sales(customer);
        let mut tuner = Tuner::builder("ridge-error", space.clone(), Direction::Minimize)
            .history(&history)
            .budget(TRIALS)
            .build(Task::new(format!("customer-{customer}")))?;

        let mut errors = Vec::new();
        while let Some(trial) = tuner.ask()? {
            let (penalty, gamma) =
                (trial.params().float("penalty")?, trial.params().float("gamma")?);
            match validation_error(&training, &validation, penalty, gamma) {
                Some(error) => tuner.tell(trial.id(), error)?,
                None => tuner.fail(trial.id(), "the kernel matrix is singular")?,
            };
            errors.push(tuner.best()?.and_then(|best| best.value()).unwrap_or(f64::NAN));
        }
        let (name, past) = (tuner.task().name(), tuner.recall()?.tasks());
        println!("{name}  {past:<10}  {:<20.4}  {:.4}", errors[2], errors[TRIALS - 1]);
    }
    Ok(())
}

/// Pairs of a time of year and a sale.
type Sales = Vec<(f64, f64)>;

/// A noisy seasonal curve whose size, period and phase differ between customers.
fn simulate_sales(customer: u64) -> (Sales, Sales) {
    let mut rng = ChaCha8Rng::seed_from_u64(customer);
    let size: f64 = rng.random_range(1.0..5.0);
    let frequency: f64 = rng.random_range(10.0..20.0);
    let phase: f64 = rng.random_range(0.0..6.0);
    let mut observe = |_| {
        let time: f64 = rng.random();
        (time, size * ((frequency * time + phase).sin() + rng.random_range(-0.3..0.3)))
    };
    ((0..60).map(&mut observe).collect(), (0..200).map(&mut observe).collect())
}

/// The mean squared error on `validation` of a model fitted to `training`.
fn validation_error(training: &Sales, validation: &Sales, penalty: f64, gamma: f64) -> Option<f64> {
    let kernel = |points: &Sales| {
        DMatrix::from_fn(points.len(), training.len(), |row, column| {
            (-gamma * (points[row].0 - training[column].0).powi(2)).exp()
        })
    };
    let sales = |points: &Sales| DVector::from_fn(points.len(), |row, _| points[row].1);
    let ridge = DMatrix::identity(training.len(), training.len()) * penalty;
    let weights = (kernel(training) + ridge).cholesky()?.solve(&sales(training));
    let residuals = kernel(validation) * weights - sales(validation);
    Some(residuals.norm_squared() / validation.len() as f64)
}
