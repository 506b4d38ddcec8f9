//! Defaults, lists, inequalities, and other tools' files as the space.

use serde_json::{Value as Json, json};

use crate::desk::{Desk, UNIT_RANGE, column, run};

#[test]
fn enqueued_settings_and_the_default_run_first_and_once() {
    let desk = Desk::new();
    desk.write("space.toml", format!("{UNIT_RANGE}default = 0.25"));
    for trials in [3, 5] {
        run(desk.tune(&format!("--trials {trials} --enqueue {{\"x\":1}}"), "echo {x}")).expect(0);
    }
    let trials = desk.trials();
    assert_eq!(column(&trials[..2], "params"), [json!({ "x": 1.0 }), json!({ "x": 0.25 })]);
    assert_eq!(column(&trials, "repeat"), [0; 5]);
    run(desk.tune("--enqueue {\"y\":1}", "true")).expect(2).says("`y`");
}

#[test]
fn a_choice_may_be_a_list() {
    let desk = Desk::new();
    desk.write("space.toml", "x = { type = 'choice', values = [[64, 32], [], ['a;b', { null = true }]], default = [64, 32] }");
    run(desk.tune("", "echo '{x}' $SCOT_PARAMS >> seen; echo 1")).expect(0);
    assert!(desk.read("seen").starts_with("[64,32] {\"x\":[64,32]}\n"));
    run(desk.scot("history export --output all.csv")).expect(0);
    run(desk.scot("history import all.csv --history copy.db")).expect(0);
    let copy = run(desk.scot("history show --json --history copy.db")).expect(0).trials();
    assert_eq!((column(&copy, "params"), copy.len()), (column(&desk.trials(), "params"), 3));
}

#[test]
fn a_constraint_on_a_parameter_costs_no_trial_and_is_remembered() {
    let desk = Desk::new();
    let done = run(desk.tune("--trials 8 --json --constraint x>=0.7", "echo {x}")).expect(0);
    assert!((0.7..0.701).contains(&done.task(0)["best_value"].as_f64().unwrap()));
    run(desk.scot("ask --study s --task t")).expect(0);
    assert!(desk.trials().iter().all(|trial| trial["params"]["x"].as_f64() >= Some(0.7)));
    run(desk.tune("--constraint x<=y", "true")).expect(2).says("`y`");
    run(desk.tune("--constraint 2*x>=3", "true")).expect(1).says("no setting");
}

fn space_of(yaml: &str) -> Result<Json, String> {
    let desk = Desk::new();
    desk.write("sweep.YML", yaml);
    scot::Space::from_file(desk.path("sweep.YML"))
        .map(|own| json!(own))
        .map_err(|own| own.to_string())
}

#[test]
fn a_wandb_sweep_gives_the_space_the_metric_and_the_spelling() {
    let sweep = "program: train.py\nmethod: bayes\nrun_cap: 2\nmetric: {name: acc, goal: maximize}
parameters:
  lr: {distribution: log_uniform_values, min: 1e-5, max: 0.1}
  net: {parameters: {depth: {min: 2, max: 8}, sizes: {values: [[8, 4], [16]]}}}
  batch: {distribution: q_log_uniform_values, q: 8, min: 30, max: 256}
  epochs: {value: 5}\n";
    let expected = json!({
        "lr": { "type": "float", "low": 1e-5, "high": 0.1, "log": true },
        "net.depth": { "type": "int", "low": 2, "high": 8 },
        "net.sizes": { "type": "choice", "values": [[8, 4], [16]] },
        "batch": { "type": "int", "low": 32, "high": 256, "step": 8 },
        "epochs": { "type": "choice", "values": [5] },
    });
    assert_eq!(space_of(&format!("\u{feff}{}", sweep.replace('\n', "\r\n"))), Ok(expected));
    let desk = Desk::new();
    desk.write("s.yaml", sweep);
    let done =
        run(desk.scot("tune --space s.yaml --study s --task t --json --read output -- echo acc=1"));
    let done = done.expect(0).says("`program`, `method`");
    assert_eq!((&done.json()["direction"], done.trials().len()), (&json!("maximize"), 2));
    assert!(desk.read("history.db.logs/s/t/0.log").contains(" --epochs=5 "));
}

#[test]
fn a_hydra_sweeper_gives_the_space() {
    let params = "hydra:\n  sweeper:\n    params:
      +lr: tag(log, interval(1e-4, 1))
      width: int(interval(4, 16))
      depth: range(2, 8, step=2)
      db: mysql, 'a,b', null
      sizes: choice([8, 4], [16])\n";
    let expected = |high: i32| {
        Ok(json!({
            "+lr": { "type": "float", "low": 1e-4, "high": 1.0, "log": true },
            "width": { "type": "int", "low": 4, "high": 16 },
            "depth": { "type": "int", "low": 2, "high": high, "step": 2 },
            "db": { "type": "choice", "values": ["mysql", "a,b", null] },
            "sizes": { "type": "choice", "values": [[8, 4], [16]] },
        }))
    };
    assert_eq!(space_of(params), expected(7));
    assert_eq!(
        space_of(&format!("defaults:\n- override hydra/sweeper: optuna\n{params}")),
        expected(8)
    );
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    for (yaml, name) in [
        ("parameters: {a: {distribution: normal, mu: 0, sigma: 1}}", "`normal`"),
        ("parameters: {a: {values: [1, 2], probabilities: [0.9, 0.1]}}", "`probabilities`"),
        ("{parameters: {a: {value: 1}}, metric: {name: m, target: 1}}", "`metric.target`"),
        ("hydra: {sweeper: {params: {a: 'glob(*)'}}}", "`glob"),
        ("hydra: {sweeper: {params: {a: '${b},2'}}}", "`${b}`"),
        ("hydra: {sweeper: {params: {a: 'tag(normal, interval(0, 1))'}}}", "`normal`"),
        ("a: 1", "neither"),
    ] {
        assert!(
            space_of(yaml).is_err_and(|message| message.contains(name)),
            "{:?}",
            space_of(yaml)
        );
    }
}
