//! A small family of related tasks, and ways to run a tuner on them.

use scot::{Direction, History, Param, Params, Space, Strategy, Task, Trial, Tuner, TunerBuilder};

pub const STUDY: &str = "study";

pub fn square() -> Space {
    Space::new([("x", Param::float(0.0, 1.0)), ("y", Param::float(0.0, 1.0))]).unwrap()
}

pub fn cube(dimensions: usize) -> Space {
    Space::new((0..dimensions).map(|axis| (format!("x{axis}"), Param::float(0.0, 1.0)))).unwrap()
}

/// The squared distance of a setting of a cube from a point, in as many dimensions as that has.
pub fn distance(params: &Params, centre: &[f64]) -> f64 {
    let gap = |(axis, own): (usize, &f64)| params.float(&format!("x{axis}")).unwrap() - own;
    centre.iter().enumerate().map(gap).map(|gap| gap * gap).sum()
}

/// Bowls whose bottoms lie near one another.
pub fn bowl(task: usize, params: &Params) -> f64 {
    let shift = 0.04 * (task as f64 * 2.4).sin();
    let (x, y) = (params.float("x").unwrap(), params.float("y").unwrap());
    (x - 0.25 - shift).powi(2) + 0.5 * (y - 0.7 + shift).powi(2)
}

pub fn builder(space: &Space, history: &History) -> TunerBuilder {
    Tuner::builder(STUDY, space.clone(), Direction::Minimize).history(history)
}

/// Runs up to `count` trials and returns all of the task's.
pub fn run(builder: TunerBuilder, count: usize, loss: impl Fn(&Params) -> f64) -> Vec<Trial> {
    run_task(builder, Task::new("target"), count, loss)
}

pub fn run_task(
    builder: TunerBuilder,
    task: Task,
    count: usize,
    loss: impl Fn(&Params) -> f64,
) -> Vec<Trial> {
    let mut tuner = builder.build(task).unwrap();
    for _ in 0..count {
        let Some(trial) = tuner.ask().unwrap() else { break };
        tuner.tell(trial.id(), loss(trial.params())).unwrap();
    }
    tuner.trials().unwrap()
}

/// Past tasks numbered from 1, each with 25 random trials.
pub fn history(space: &Space, tasks: usize, loss: impl Fn(usize, &Params) -> f64) -> History {
    let history = History::in_memory();
    for task in 1..=tasks {
        let random = builder(space, &History::in_memory()).strategy(Strategy::Random);
        let settings = settings(&run(random.seed(1000 + task as u64), 25, |_| 0.0));
        let results = settings.iter().map(|params| (params.clone(), loss(task, params)));
        history
            .add_task(STUDY, Direction::Minimize, Task::new(format!("past {task}")), results)
            .unwrap();
    }
    history
}

pub fn settings(trials: &[Trial]) -> Vec<Params> {
    trials.iter().map(|trial| trial.params().clone()).collect()
}

pub fn lowest(trials: &[Trial]) -> f64 {
    trials.iter().filter_map(Trial::value).fold(f64::INFINITY, f64::min)
}

pub fn distinct(trials: &[Trial]) -> usize {
    let all = trials.iter().map(|trial| format!("{:?}", trial.params()));
    all.collect::<std::collections::HashSet<_>>().len()
}
