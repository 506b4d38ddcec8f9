//! Noisy results, and advice.

use rustix::process::Signal;

use crate::desk::{Desk, column, run, start};

/// A bowl around 0.3, with noise that the setting and its repeat decide.
const NOISY: &str = "echo >> runs; [ -e hang ] && [ $(wc -l < runs) -gt 22 ] && sleep 600
    awk 'BEGIN { srand({x} * 1e6 + {repeat} * 7919); rand(); print ({x} - 0.3) ^ 2 + 0.1 * (rand() - 0.5) }'";

#[test]
fn a_noisy_run_in_parallel_survives_a_kill_and_reports_an_estimate() {
    let desk = Desk::new();
    let tune = || desk.tune("--noisy --trials 30 --jobs 3 --json", NOISY);
    desk.write("hang", "");
    let running = start(tune());
    desk.await_lines("runs", 23);
    running.signal(Signal::KILL);
    std::fs::remove_file(desk.path("hang")).unwrap();
    let task = run(tune()).expect(0).task(0);
    let (trials, estimate) = (task["trials"].as_array().unwrap(), &task["estimate"]);
    let runs: Vec<_> =
        trials.iter().filter(|own| own["params"] == task["best_params"]).cloned().collect();
    assert_eq!(column(&runs, "repeat"), Vec::from_iter(0..runs.len()));
    assert!(trials.len() == 30 && runs.len() > 1 && estimate["runs"] == runs.len(), "{estimate}");
    let luckiest = trials.iter().map(|own| own["value"].as_f64().unwrap()).fold(1.0, f64::min);
    assert!(task["best_value"] == estimate["value"] && estimate["value"].as_f64() > Some(luckiest));
    run(desk.scot("history show --study s --task t")).expect(0).says("90% interval");
    run(desk.tune("--trials 30", NOISY)).expect(0).says("may be luck");
}

#[test]
fn a_search_ends_once_it_has_converged_and_names_the_range_that_is_too_narrow() {
    let desk = Desk::new();
    let done = run(desk.tune("--until-converged --task a b c", "echo {x}")).expect(0);
    done.says("a: converged")
        .says("results improve up to the low end of x")
        .says("Most tasks of `s`");
    assert!((10..40).contains(&desk.trials().len()));
    run(desk.scot("ask --study s --task a --until-converged")).expect(3).says("converged");
    run(desk.tune("--trials 3 --task new", "echo {x}"))
        .expect(0)
        .says("too few trials")
        .says("warm start");
}
