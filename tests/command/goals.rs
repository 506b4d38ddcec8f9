//! Named metrics, objectives and constraints.

use serde_json::json;

use crate::desk::{Desk, run};

const SCRIPT: &str = "echo scot: size={x} accuracy={x}";

#[test]
fn the_front_is_in_the_summary_the_json_the_export_and_the_report() {
    let desk = Desk::new();
    let goal = "--objective accuracy:max --objective size:min --constraint size<=0.6 --trials 8";
    run(desk.tune(&format!("{goal} --jobs 2"), SCRIPT)).expect(0).says("front");
    let task = run(desk.scot("history show --json")).expect(0).task(0);
    let trials = desk.trials();
    let feasible: Vec<_> =
        trials.iter().filter(|trial| trial["value"].as_f64() <= Some(0.6)).collect();
    assert!(feasible.len() > 1 && feasible.len() < 8);
    assert_eq!(task["front"], json!(Vec::from_iter(feasible.iter().map(|trial| &trial["number"]))));
    let best = feasible.iter().filter_map(|trial| trial["value"].as_f64()).fold(0.0, f64::max);
    assert_eq!(task["best_value"], best);
    run(desk.scot("history export")).expect(0).says(",front");
    run(desk.scot("report --study s --task t --output page.html")).expect(0);
    assert!(desk.read("page.html").contains("id=\"front\""));
}

#[test]
fn with_nothing_feasible_the_nearest_is_shown_and_is_no_best() {
    let desk = Desk::new();
    let done = run(desk.tune("--objective accuracy:max --constraint size>=2 --trials 4", SCRIPT));
    done.says("no trial is feasible").says("nearest");
    assert_eq!(run(desk.scot("history show --json")).task(0)["best_value"], json!(null));
}

#[test]
fn a_bad_constraint_is_refused_before_anything_runs() {
    let desk = Desk::new();
    run(desk.tune("--constraint size<1", "touch ran")).expect(2).says("NAME<=NUMBER");
    assert!(!desk.path("ran").exists() && !desk.path("history.db").exists());
}

#[test]
fn ask_and_tell_keep_the_goal() {
    let desk = Desk::new();
    let goal = "--objective accuracy:max --objective size:min";
    run(desk.scot(&format!("ask --space space.toml --study s --task t {goal}"))).expect(0);
    run(desk.scot("tell 1 size=3 accuracy=0.9")).expect(0);
    run(desk.scot("ask --study s --task t")).expect(0);
    run(desk.scot("tell 2 accuracy=0.95"));
    let trials = desk.trials();
    assert_eq!(trials[0]["value"], 0.9);
    assert!(trials[1]["failure"].as_str().unwrap().contains("`size`"));
}
