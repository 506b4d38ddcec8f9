//! Searches with several objectives, and under constraints.

use scot::{
    Constraint, History, Measurement, Objective, Params, Strategy, Task, Trial, Tuner, TunerBuilder,
};

use crate::support::{bowl, builder, history, run, settings, square};

fn size(params: &Params) -> f64 {
    let (x, y) = (params.float("x").unwrap(), params.float("y").unwrap());
    (x - 0.5).powi(2) + (y - 0.4).powi(2)
}

fn search(builder: TunerBuilder, task: usize, trials: usize) -> Tuner {
    let mut tuner = builder.build(Task::new(format!("task {task}"))).unwrap();
    for _ in 0..trials {
        let trial = tuner.ask().unwrap().unwrap();
        let metrics = [("loss", bowl(task, trial.params())), ("size", size(trial.params()))];
        tuner.report(trial.id(), Measurement::from_metrics(metrics)).unwrap();
    }
    tuner
}

fn both(history: &History) -> TunerBuilder {
    builder(&square(), history).objectives(["loss", "size"].map(Objective::minimize))
}

/// Of the box up to (0.12, 0.16), by a sweep along the first objective.
fn hypervolume(front: &[Trial]) -> f64 {
    let (mut ceiling, mut area) = (0.16_f64, 0.0);
    for metrics in front.iter().map(Trial::metrics) {
        area += (0.12 - metrics["loss"]).max(0.0) * (ceiling - metrics["size"]).max(0.0);
        ceiling = ceiling.min(metrics["size"]);
    }
    area / (0.12 * 0.16)
}

fn mean_hypervolume(trials: usize, builder: impl Fn() -> TunerBuilder) -> f64 {
    let of_seed = |seed| hypervolume(&search(builder().seed(seed), 0, trials).front().unwrap());
    (0..4).map(of_seed).sum::<f64>() / 4.0
}

#[test]
fn the_front_beats_random_search() {
    let [scot, random] = [Strategy::Scot, Strategy::Random]
        .map(|strategy| mean_hypervolume(25, || both(&History::in_memory()).strategy(strategy)));
    assert!(scot > random + 0.1, "{scot} against {random}");
}

#[test]
fn past_tasks_lend_metrics_that_were_not_their_objectives() {
    let past = History::in_memory();
    (1..5).for_each(|task| {
        drop(search(
            builder(&square(), &past).strategy(Strategy::Random).seed(task as u64),
            task,
            25,
        ))
    });
    let helped = mean_hypervolume(4, || both(&History::in_memory()).memory(&past));
    let alone = mean_hypervolume(4, || both(&History::in_memory()));
    assert!(helped > alone + 0.1, "{helped} against {alone}");
}

#[test]
fn a_constraint_that_cuts_off_the_optimum_is_searched_along() {
    let grid =
        (0..=500).flat_map(|x| (0..=500).map(move |y| [x, y].map(|at| f64::from(at) / 500.0)));
    let grid = grid.map(|[x, y]| Params::new().with("x", x).with("y", y));
    let least = grid.filter(|at| size(at) <= 0.01).map(|at| bowl(0, &at)).fold(1.0, f64::min);
    let builder = builder(&square(), &History::in_memory());
    let best = search(builder.constraints([Constraint::at_most("size", 0.01)]), 0, 30).best();
    let best = best.unwrap().unwrap();
    assert!(
        best.metrics()["size"] <= 0.01 && best.value() < Some(1.05 * least),
        "{best:?}, {least}"
    );
}

#[test]
fn metrics_and_times_change_no_suggestion_unless_they_are_asked_for() {
    let past = history(&square(), 3, bowl);
    let with_past = || builder(&square(), &History::in_memory()).memory(&past);
    let mut tuner =
        with_past().objectives([Objective::minimize("loss")]).build(Task::new("target")).unwrap();
    while let Some(trial) = tuner.ask().unwrap().filter(|trial| trial.number() < 15) {
        let (loss, size) = (bowl(0, trial.params()), size(trial.params()));
        let result = Measurement::from_metrics([("size", size), ("loss", loss)]);
        tuner.report(trial.id(), result.with_seconds(100.0 * size)).unwrap();
    }
    let plain = run(with_past(), 16, |params| bowl(0, params));
    assert_eq!(settings(&tuner.trials().unwrap()), settings(&plain));
}
