//! What the tests share.

use scot::{Direction, History, Param, Params, Space, Task, Tuner, TunerBuilder};

pub const STUDY: &str = "bowl";

pub fn plane() -> Space {
    Space::new([("x", Param::float(0.0, 1.0)), ("y", Param::float(0.0, 1.0))]).unwrap()
}

pub fn bowl(params: &Params) -> f64 {
    (params.float("x").unwrap() - 0.3).powi(2) + (params.float("y").unwrap() - 0.6).powi(2)
}

pub fn builder(history: &History) -> TunerBuilder {
    Tuner::builder(STUDY, plane(), Direction::Minimize).history(history)
}

pub fn tuner(history: &History, task: &str) -> Tuner {
    builder(history).build(Task::new(task)).unwrap()
}

pub fn run(tuner: &mut Tuner, trials: usize) {
    tuner.optimize(trials, |params| Ok(bowl(params))).unwrap();
}

pub fn settings(tuner: &Tuner) -> Vec<Params> {
    tuner.trials().unwrap().iter().map(|trial| trial.params().clone()).collect()
}
