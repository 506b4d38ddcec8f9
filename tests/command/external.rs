//! What a command is given, and what is made of its output.

use serde_json::{Value as Json, json};

use crate::desk::{Desk, column, run};

#[test]
fn the_best_trial_keeps_the_users_sign_and_direction() {
    for (flag, direction, pick) in
        [("", "minimize", f64::min as fn(f64, f64) -> f64), ("--maximize", "maximize", f64::max)]
    {
        let desk = Desk::new();
        let done = run(desk.tune(&format!("--trials 8 --json {flag}"), "echo scot: -{x}; echo 9"));
        let (done, trials) = (done.expect(0), desk.trials());
        assert_eq!(
            (&done.json()["study"], &done.json()["direction"]),
            (&json!("s"), &json!(direction))
        );
        assert_eq!(column(&trials, "number"), (0..8).map(Json::from).collect::<Vec<_>>());
        let best = trials.iter().map(|t| -t["params"]["x"].as_f64().unwrap()).reduce(pick).unwrap();
        assert_eq!(done.task(0)["best_value"], best);
        assert_eq!(done.task(0)["best_params"], json!({ "x": -best }));
    }
}

#[test]
fn values_arrive_as_arguments_and_json_with_their_types_and_through_no_shell() {
    let desk = Desk::new();
    let values = r#"[2, "2", true, { null = true }, "a b; $(touch hacked) 'c'"]"#;
    desk.write("space.toml", format!("[v]\ntype = \"choice\"\nvalues = {values}\n"));
    let mut tune = desk.tune("--json", r#"echo "$#|$1|$2|$SCOT_PARAMS" >> seen; echo 1"#);
    tune.arg("script");
    let trials = run(tune).expect(0).trials();

    let text = "a b; $(touch hacked) 'c'";
    let seen = desk.read("seen");
    for (spelt, value) in [
        ("2", json!(2)),
        ("2", json!("2")),
        ("true", json!(true)),
        ("null", json!(null)),
        (text, json!(text)),
    ] {
        let params = json!({ "v": value });
        assert!(seen.lines().any(|line| line == format!("2|--v|{spelt}|{params}")), "{seen}");
        assert!(column(&trials, "params").contains(&params));
    }
    assert!(!desk.path("hacked").exists());
}

#[test]
fn tasks_take_turns_and_learn_from_each_other() {
    let desk = Desk::new();
    let script = "printf {task} >> order; if [ {task} = a ]; then echo {x}; else echo -1{x}; fi";
    let done = run(desk.tune("--task a b --trials 4 --json", script)).expect(0);
    assert_eq!(desk.read("order"), "abababab");
    let neighbours = done.task(1)["neighbours"].as_array().unwrap().clone();
    assert_eq!(
        (column(&neighbours, "task"), column(&neighbours, "weight")),
        (vec![json!("a")], vec![json!(1.0)])
    );
    assert!(done.task(0)["best_value"].as_f64().unwrap() >= 0.0, "best is the task's own");
}

#[test]
fn a_used_up_space_ends_the_run_with_its_best() {
    let desk = Desk::new();
    let int = |name, high| format!("[{name}]\ntype = \"int\"\nlow = 1\nhigh = {high}\n");
    desk.write("space.toml", int("a", 3) + &int("b", 2));
    run(desk.tune("--trials 20 --jobs 2", "echo {a}{b}")).expect(0).says("used up").says("a=1 b=1");
    assert_eq!(desk.trials().len(), 6);
}

#[test]
fn every_kind_of_failure_is_stored_with_its_reason_and_logged() {
    let desk = Desk::new();
    let script = "case $SCOT_TRIAL in 0) echo {x};; 1) echo nan;; 2) echo scot: -inf;;
        3) echo 0; echo out of cheese >&2; exit 7;; 4) echo all done;; 5) kill -9 $$;; 6) echo 5;; esac";
    let done = run(desk.tune("--trials 7 --json", script)).expect(0);
    let trials = done.trials();
    let reasons = ["NaN", "inf", "exit status 7: out of cheese", "`all done`", "SIGKILL"];
    for (trial, reason) in trials[1..6].iter().zip(reasons) {
        assert_eq!(trial["state"], "failed");
        assert!(trial["failure"].as_str().unwrap().contains(reason), "{trial}");
    }
    assert_eq!(
        (&trials[6]["value"], &done.task(0)["best_value"]),
        (&json!(5.0), &trials[0]["value"])
    );
    assert!(desk.read("history.db.logs/s/t/3.log").contains("\nout of cheese\n"));
}

#[test]
fn a_broken_command_stops_early_and_the_corrected_one_gets_the_whole_budget() {
    let desk = Desk::new();
    let broken = run(desk.tune("--trials 12", "echo {x}; echo no such module >&2; exit 1"));
    broken.expect(1).says("none succeeded").says("| no such module");
    assert_eq!(column(&desk.trials(), "state"), ["failed"; 5]);

    run(desk.tune("--trials 12", "echo {x}")).expect(0);
    assert_eq!(column(&desk.trials(), "state"), ["complete"; 12]);
}

#[test]
fn one_broken_task_does_not_stop_the_others() {
    let desk = Desk::new();
    let tune = desk.tune("--task bad good --trials 8 --json", "[ {task} = good ] && echo {x}");
    let done = run(tune).expect(1).says("of `bad` failed");
    let counts = [0, 1].map(|task| done.task(task)["trials"].as_array().unwrap().len());
    assert_eq!(counts, [5, 8]);
}

#[test]
fn quick_failures_do_not_stop_a_run_whose_slow_trial_then_succeeds() {
    let desk = Desk::new();
    let script =
        "case $SCOT_TRIAL in 0) until [ -e history.db.logs/s/t/5.log ]; do sleep 0.02; done
        sleep 0.2;; [1-5]) exit 1;; esac; echo {x}";
    run(desk.tune("--trials 9 --jobs 2", script)).expect(0);
    assert_eq!(desk.trials().len(), 9);
}

#[test]
fn a_missing_program_is_named_and_costs_no_trial() {
    let desk = Desk::new();
    let tune = desk.scot("tune --space space.toml --study s --task t --trials 2 -- ./absent");
    run(tune).expect(1).says("cannot start `./absent`");
    run(desk.tune("--trials 2", "echo {x}")).expect(0);
    assert_eq!(column(&desk.trials(), "state"), ["complete"; 2]);
}

#[test]
fn a_name_cannot_lead_a_log_out_of_its_folder() {
    let desk = Desk::new();
    run(desk.tune("--task ../../up --trials 1", "echo {x}")).expect(0);
    assert!(!desk.path("up").exists());
    assert_eq!(std::fs::read_dir(desk.path("history.db.logs/s")).unwrap().count(), 1);
}

/// The arguments that a script gets in each trial of a space with these choices, and the warnings.
fn arguments_seen(choices: &[(&str, &str)], arguments: &str) -> (Vec<String>, String) {
    let desk = Desk::new();
    let table = |(name, values): &(_, _)| format!("[{name}]\ntype = 'choice'\nvalues = {values}\n");
    desk.write("space.toml", choices.iter().map(table).collect::<String>());
    let mut tune = desk.tune("", r#"echo "$#: $*" >> seen; echo 1"#);
    tune.arg("script").args(arguments.split(' '));
    let warnings = run(tune).expect(0).err;
    let mut seen: Vec<String> = desk.read("seen").lines().map(String::from).collect();
    seen.sort();
    (seen, warnings)
}

#[test]
fn a_switch_that_is_off_is_left_out() {
    let switch = [("augment", "[true, false]"), ("depth", "[3]")];
    let seen = |arguments| arguments_seen(&switch, arguments).0;
    assert_eq!(seen("-v {augment:--flip} {depth}"), ["2: -v 3", "3: -v --flip 3"]);
    assert_eq!(seen("{augment:--flip}"), ["2: --depth 3", "3: --flip --depth 3"]);
    let flags = [("speed", "['--fast', '--slow', '']")];
    assert_eq!(arguments_seen(&flags, "{speed:} x").0, ["1: x", "2: --fast x", "2: --slow x"]);
}

#[test]
fn other_placeholders_pass_empty_text_and_false_as_they_are() {
    let (seen, warnings) = arguments_seen(&[("a", "['--augment', '']")], "{a} x");
    assert_eq!(seen, ["2:  x", "2: --augment x"]);
    assert!(warnings.contains("{a:} leaves that out"), "{warnings}");
    let (seen, _) = arguments_seen(&[("a", "[false]")], "--a {a} {a:1} ${a:-x}");
    assert_eq!(seen, ["4: --a false {a:1} ${a:-x}"]);
}

#[test]
fn a_result_after_a_progress_bar_is_read() {
    let desk = Desk::new();
    run(desk.tune("--trials 1", r"printf '\r 50%%\r100%% 8it/s'; echo scot: 0.5")).expect(0);
    assert_eq!(desk.trials()[0]["value"], 0.5);
}

#[test]
fn named_metrics_are_all_stored_and_the_first_is_the_result() {
    let desk = Desk::new();
    run(desk.tune("--trials 1", "echo scot: recall=0.93 latency=12.5; echo done")).expect(0);
    let trial = &desk.trials()[0];
    assert_eq!(trial["value"], 0.93);
    assert_eq!(trial["metrics"], json!({ "recall": 0.93, "latency": 12.5 }));
}
