//! `--model`, `--memory`, `scot memory` and `scot recommend` for other people's models.

use serde_json::json;

use crate::desk::*;

const WINE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/data/winequality-red.csv");
const BOOSTING: &str = "num_leaves = { type = 'int', low = 2, high = 500 }
    eta = { type = 'float', low = 1e-6, high = 10.0, log = true }";
const BOWL: &str = "awk 'BEGIN { print \"scot:\", ({x} - 0.8) ^ 2 }'";

#[test]
fn the_list_has_every_model_with_both_kinds() {
    let desk = Desk::new();
    let listed = run(desk.scot("memory list --json")).expect(0).json();
    for name in ["lightgbm", "xgboost", "hist-gradient-boosting", "random-forest", "mlp"] {
        let memory = listed["memories"]
            .as_array()
            .unwrap()
            .iter()
            .find(|memory| memory["name"] == name)
            .unwrap();
        assert!(
            ["classification_tasks", "regression_tasks"]
                .iter()
                .all(|kind| memory[kind].as_u64() >= Some(20))
        );
    }
    run(desk.scot("memory list")).expect(0).says("svc");
    assert!(!desk.path("history.db").exists());
}

#[test]
fn a_model_is_picked_by_its_names_unless_that_is_turned_off() {
    let desk = Desk::new();
    desk.write("space.toml", BOOSTING);
    let first = |flags: &str| {
        run(desk.tune(
            &format!("--trials 1 --json --history {}.db {flags}", flags.len()),
            "echo scot: 1",
        ))
        .expect(0)
    };
    let picked = first("").says("`lightgbm` memory").says("picked by the parameters' names");
    assert_eq!(picked.trials()[0]["origin"], "warm-start");
    assert_eq!(first("--model none").trials()[0]["origin"], "exploration");
    first(&format!("--model LightGBM --data {WINE} --kind regression")).says("regression tasks");
    first("--fixed n_trees=50 --fixed colour=red").says("knows the fixed colour");
    first("--model xgboost --strategy random").says("cannot use the `xgboost` memory");
    run(desk.tune("--model lihgtgbm", "true")).expect(2).says("did you mean `lightgbm`");
    run(desk.scot("ask --study s --task t --space space.toml --model lightgbm"))
        .expect(0)
        .says("`lightgbm` memory");
}

#[test]
fn a_packed_study_starts_a_colleague_warm_and_holds_nothing_private() {
    let desk = Desk::new();
    run(desk.tune(
        "--task a b c --trials 12 --json",
        &format!(": secret-flag; echo secret-log; {BOWL}"),
    ))
    .expect(0);
    run(desk.scot("memory pack --study s --output s.scot"))
        .expect(0)
        .says("3 tasks with 36 trials");
    let mut unpack = desk.program("sh");
    unpack.args(["-c", "gzip -d < s.scot"]);
    assert!(!run(unpack).expect(0).says("scot_memory").out.contains("secret"));

    let warm =
        run(desk.tune("--trials 5 --json --history other.db --memory s.scot", BOWL)).expect(0);
    assert!(warm.trials()[0]["value"].as_f64() < Some(0.01), "{}", warm.out);
    run(desk.scot("history show --history other.db")).expect(0).says("learnt from");
    for source in ["--study s", "--memory s.scot"] {
        let setting = run(desk.scot(&format!("recommend {WINE} {source} --json"))).expect(0).json();
        assert!((setting["params"]["x"].as_f64().unwrap() - 0.8).abs() < 0.1, "{setting}");
    }
}

#[test]
fn learnt_from_names_the_tasks_that_agreed() {
    let desk = Desk::new();
    run(desk.tune("--task alike --trials 10 --strategy random", BOWL)).expect(0);
    run(desk
        .tune("--task opposed --trials 10 --strategy random", &BOWL.replace("({x}", "0 - ({x}")))
    .expect(0);
    let done = run(desk.tune("--trials 10", BOWL)).expect(0).says("learnt from   alike");
    assert!(!done.out.contains("opposed"), "{}", done.out);
}

#[test]
fn a_recommendation_has_the_librarys_names_or_the_users() {
    let desk = Desk::new();
    let recommend =
        |flags: &str| run(desk.scot(&format!("recommend {WINE} --json {flags}"))).expect(0).json();
    let arguments = recommend("--model lightgbm --kind regression --fixed n_estimators=50");
    assert_eq!(
        (&arguments["params"]["n_estimators"], &arguments["kind"]),
        (&json!(50), &json!("regression"))
    );
    assert_eq!(arguments["params"]["subsample_freq"], 1);
    desk.write("space.toml", BOOSTING);
    let own = recommend("--model lightgbm --space space.toml")["params"].clone();
    assert!(
        own.as_object().unwrap().len() == 2 && (0.003..0.3).contains(&own["eta"].as_f64().unwrap()),
        "{own}"
    );
    run(desk.scot(&format!("recommend {WINE} --model svc --method dtw")))
        .expect(2)
        .says("--method ranking");
    assert!(!desk.path("history.db").exists());
}
