//! What the default strategy takes from past tasks, and what it does not.

use scot::{Direction, History, Origin, Params, Strategy, Task, Trial};

use crate::support::{STUDY, bowl, builder, history, lowest, run, settings, square};

fn add(history: &History, task: Task, results: impl IntoIterator<Item = ((f64, f64), f64)>) {
    let place = |((x, y), loss)| (Params::new().with("x", x).with("y", y), loss);
    history.add_task(STUDY, Direction::Minimize, task, results.into_iter().map(place)).unwrap();
}

/// A 4 × 4 grid of results that slope down to one side.
fn slope(sign: f64) -> impl Iterator<Item = ((f64, f64), f64)> {
    let at = |node: i32| (f64::from(node % 4) / 3.0, f64::from(node / 4) / 3.0);
    (0..16).map(at).map(move |(x, y)| ((x, y), sign * x + 0.1 * y))
}

#[test]
fn past_tasks_count_by_order_alone_and_the_target_in_any_unit() {
    let transforms: [fn(f64) -> f64; 3] = [|l| l.ln(), |l| 1e9 * l - 4.0, |l| (30.0 * l).exp()];
    for past in [0, 5] {
        let plain = run(builder(&square(), &history(&square(), past, bowl)), 20, |p| bowl(0, p));
        let warp = |task: usize, params: &Params| transforms[task % 3](bowl(task, params));
        let warped = run(builder(&square(), &history(&square(), past, warp)), 20, |p| {
            transforms[1](bowl(0, p))
        });
        assert_eq!(settings(&plain), settings(&warped));
    }
}

#[test]
fn the_first_trial_is_already_good() {
    let trials = run(builder(&square(), &history(&square(), 5, bowl)), 6, |params| bowl(0, params));
    assert!(lowest(&trials[..1]) < 0.01);
    let origins: Vec<Origin> = trials.iter().map(Trial::origin).collect();
    assert_eq!((&origins[..3], origins[3]), (&[Origin::WarmStart; 3][..], Origin::Model));
}

#[test]
fn the_very_best_settings_are_tried_early_though_they_lie_among_the_worst() {
    // A broad, safe valley, and a corner in which most settings are awful and the rest are best.
    let corner =
        |params: &Params| params.float("x").unwrap() > 0.7 && params.float("y").unwrap() < 0.4;
    let found = (0..8).filter(|&seed| {
        let loss = |task: usize, params: &Params| {
            let luck = (1e4 * params.float("x").unwrap() + 0.1 * f64::from(seed)).fract();
            if corner(params) {
                if luck < 0.4 { luck - 1.0 } else { 9.0 + luck }
            } else {
                bowl(task, params)
            }
        };
        let past = history(&square(), 10 + seed as usize, loss);
        settings(&run(builder(&square(), &past), 4, |params| loss(0, params))).iter().any(corner)
    });
    assert_eq!(found.count(), 8);
}

#[test]
fn a_reversed_history_is_overcome() {
    for seed in 0..4 {
        let misleading = history(&square(), 5, |task, params| -bowl(task, params));
        let trials = run(builder(&square(), &misleading).seed(seed), 30, |params| bowl(0, params));
        assert!(lowest(&trials[..1]) > 0.3 && lowest(&trials) < 2e-3, "{}", lowest(&trials));
    }
}

#[test]
fn past_tasks_that_rank_nothing_are_passed_over() {
    let history = History::in_memory();
    add(&history, Task::new("one trial"), [((0.9, 0.9), 0.1)]);
    add(&history, Task::new("all ties"), slope(1.0).map(|(setting, _)| (setting, 0.5)));
    assert_eq!(
        settings(&run(builder(&square(), &history), 10, |params| bowl(0, params))),
        settings(&run(builder(&square(), &History::in_memory()), 10, |params| bowl(0, params))),
    );
}

#[test]
fn the_tasks_with_the_nearest_features_lead() {
    for (feature, nearest, side) in [(1.1, "task 0", 0.0), (1e6, "task 7", 1.0)] {
        let history = History::in_memory();
        for task in 0..8 {
            let described =
                Task::new(format!("task {task}")).with_features([f64::from(task) + 2.0]);
            add(&history, described, slope(if task < 4 { 1.0 } else { -1.0 }));
        }
        let target = Task::new("target").with_features([feature]);
        let mut tuner = builder(&square(), &history).build(target).unwrap();
        let first = tuner.ask().unwrap().unwrap().params().float("x").unwrap();
        let neighbours = tuner.neighbours().unwrap();
        assert_eq!(neighbours[0].task(), nearest);
        assert!((neighbours.iter().map(|n| n.weight()).sum::<f64>() - 1.0).abs() < 1e-12);
        assert!((first - side).abs() < 0.5, "{first}");
    }
}

#[test]
fn old_tasks_that_agree_win_a_place_among_many() {
    let history = History::in_memory();
    for task in 0..100 {
        add(&history, Task::new(format!("task {task}")), slope(if task < 10 { 1.0 } else { -1.0 }));
    }
    let mut tuner = builder(&square(), &history).build(Task::new("target")).unwrap();
    let mut uses_the_oldest_after = |trials| {
        tuner.optimize(trials, |params| Ok(params.float("x")?)).unwrap();
        let neighbours = tuner.neighbours().unwrap();
        assert_eq!(neighbours.len(), 64);
        neighbours.iter().any(|neighbour| neighbour.task() == "task 0")
    };
    assert!(!uses_the_oldest_after(1));
    assert!(uses_the_oldest_after(9));
}

#[test]
fn tasks_tuned_together_see_each_others_newest_trials() {
    for strategy in [Strategy::Scot, Strategy::ScotClassic] {
        let builder = builder(&square(), &History::in_memory()).strategy(strategy);
        let mut tuners = builder.build_all(["a", "b"].map(Task::new)).unwrap();
        for _ in 0..4 {
            for (task, tuner) in tuners.iter_mut().enumerate() {
                tuner.optimize(1, |params| Ok(bowl(task, params))).unwrap();
            }
        }
        assert_eq!(tuners[0].neighbours().unwrap()[0].task(), "b");
    }
}

#[test]
fn many_tasks_tuned_together_each_learn_from_their_nearest() {
    let history = History::in_memory();
    add(&history, Task::new("finished").with_features([1e3]), slope(1.0));
    let tasks = (0..24).map(|task| Task::new(task.to_string()).with_features([f64::from(task)]));
    let mut tuners = builder(&square(), &history).build_all(tasks).unwrap();
    for _ in 0..4 {
        for (task, tuner) in tuners.iter_mut().enumerate() {
            tuner.optimize(1, |params| Ok(bowl(task, params))).unwrap();
        }
    }
    for (task, nearest) in [(0, 1..17), (23, 7..23)] {
        let neighbours = tuners[task].neighbours().unwrap();
        let mut names: Vec<&str> = neighbours.iter().map(|neighbour| neighbour.task()).collect();
        names.sort_by_key(|name| name.parse::<usize>().ok());
        assert_eq!(names[0], "finished");
        assert_eq!(names[1..], nearest.map(|other: usize| other.to_string()).collect::<Vec<_>>());
    }
}

#[test]
fn a_distant_task_of_ones_own_keeps_its_place_beside_a_large_memory() {
    let (history, memory) = (History::in_memory(), History::in_memory());
    add(&history, Task::new("own").with_features([1e3]), slope(1.0));
    for task in 0..70 {
        add(
            &memory,
            Task::new(format!("task {task}")).with_features([f64::from(task)]),
            slope(1.0),
        );
    }
    let target = Task::new("target").with_features([-1.0]);
    let mut tuner = builder(&square(), &history).memory(&memory).build(target).unwrap();
    tuner.ask().unwrap();
    let neighbours = tuner.neighbours().unwrap();
    assert_eq!(
        (neighbours.len(), neighbours[0].task(), neighbours[1].task()),
        (64, "own", "task 0")
    );

    let reading = builder(&square(), &history).memory(&memory);
    let first = reading.recommend(&Task::new("target").with_features([-1.0])).unwrap();
    assert_eq!(first.neighbours(), neighbours);
}
