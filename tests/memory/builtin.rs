use std::collections::HashSet;
use std::path::Path;

use scot::data::{Dataset, ReadOptions};
use scot::learners::{CrossValidation, Learner, Metric};
use scot::memory::{Memory, builtin, measured_tasks};
use scot::{Direction, Profile, Task, Tuner};

use crate::penguins;

#[path = "../../examples/common/twins.rs"]
mod twins;

fn read(collection: &str, name: &str) -> Dataset {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(collection);
    Dataset::read(folder.join(format!("{name}.arff")), &ReadOptions::new()).unwrap()
}

#[test]
fn every_task_has_enough_different_settings_of_the_default_space() {
    for &learner in Learner::ALL {
        let (tasks, space) = (measured_tasks(learner).unwrap(), learner.space());
        assert_eq!(tasks.iter().map(|task| task.name()).collect::<HashSet<_>>().len(), 84);
        assert_eq!(tasks.iter().filter(|task| task.collection() == "weka").count(), 29);
        for task in &tasks {
            let results = task.results(Metric::BalancedAccuracy);
            let settings =
                results.iter().map(|(params, _)| space.check(params).unwrap().to_string());
            assert!(settings.collect::<HashSet<_>>().len() >= 64, "{learner} {}", task.name());
            assert!(results.iter().all(|(_, score)| (0.0..=1.0).contains(score)));
        }
    }
}

#[test]
fn the_memories_are_smaller_than_six_megabytes() {
    let size = |name| std::fs::metadata(format!("src/memory/builtin/{name}.scot")).unwrap().len();
    assert!(scot::Memory::builtin_names().map(size).sum::<u64>() < 6_000_000);
}

#[test]
fn gamma_is_carried_over_in_proportion_to_the_dimension() {
    let target = penguins();
    let memory = builtin(Learner::Svm, Metric::Accuracy, &target).unwrap();
    for task in ["builtin/iris", "builtin/splice"] {
        let trials = memory.trials("svm-accuracy", task).unwrap();
        let default_gamma = trials[0].params().float("gamma").unwrap();
        assert!((default_gamma * target.dimension() as f64 - 1.0).abs() < 1e-12, "{task}");
    }
}

/// Fails when a change to a learner, a reader or the profile calls for `build_memory`.
#[test]
#[ignore = "needs ../shared"]
fn stored_scores_and_profiles_are_what_scot_measures_today() {
    for &learner in Learner::ALL {
        let tasks = measured_tasks(learner).unwrap();
        for task in tasks.iter().filter(|task| ["ecoli", "colic", "autos"].contains(&task.name())) {
            let data = read(task.collection(), task.name());
            assert!(Profile::of(&data).unwrap().distance(task.profile()) < 1e-9);
            let folds = CrossValidation::new(&data, 5, 0).unwrap();
            for &metric in Metric::ALL {
                for (params, stored) in task.results(metric).iter().take(4) {
                    let score = folds.evaluate(learner, params).unwrap().value(metric);
                    // Another processor may round a near tie the other way.
                    assert!((score - stored).abs() < 0.01, "{} {params}: {score}", task.name());
                }
            }
        }
    }
}

/// `examples/leave_one_out.rs` does this for every set and learner.
#[test]
#[ignore = "needs ../shared"]
fn recommendations_beat_the_svm_defaults_on_sets_that_are_left_out() {
    let (learner, metric) = (Learner::Svm, Metric::BalancedAccuracy);
    let tasks = measured_tasks(learner).unwrap();
    let lead = |task: &scot::memory::MeasuredTask| {
        let is_other = |name: &str| !twins::same_data(&name["builtin/".len()..], task.name());
        let memory = Memory::builtin("svc").unwrap().select(is_other);
        let builder = Tuner::builder("s", learner.space(), Direction::Maximize)
            .memory_file(&memory)
            .metric(metric.to_string());
        let first = builder.recommend(&Task::new("new").with_profile(task.profile().clone()));
        let folds = CrossValidation::new(&read(task.collection(), task.name()), 5, 0).unwrap();
        let scores = folds.evaluate(learner, first.unwrap().params()).unwrap();
        scores.value(metric) - task.results(metric)[0].1
    };
    let quick = tasks.iter().filter(|task| task.profile().rows() <= 400);
    let leads: Vec<f64> = quick.map(lead).collect();
    assert!(leads.iter().sum::<f64>() > 0.0, "{leads:?}");
}
