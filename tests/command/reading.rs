//! `--read`, and what else an unedited script needs: a GPU, a slot and a folder.

use serde_json::{Value as Json, json};

use crate::desk::{Desk, column, run};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/command/fixtures");

fn curve(trial: &Json) -> Vec<f64> {
    trial["curve"].as_array().unwrap().iter().map(|point| point[1].as_f64().unwrap()).collect()
}

#[test]
fn what_real_libraries_print_and_write_is_read() {
    let truth = std::fs::read_to_string(format!("{FIXTURES}/truth.json")).unwrap();
    let truth: Json = serde_json::from_str(&truth).unwrap();
    for (library, metric, file) in [
        ("keras", "val_loss", None),
        ("lightning", "val_loss", None),
        ("lightning", "val_loss", Some("lightning.csv")),
        ("transformers", "eval_loss", None),
        ("transformers", "eval_loss", Some("trainer_state.json")),
        ("lightgbm", "valid_1's l2", None),
    ] {
        let desk = Desk::new();
        let mut script =
            format!("cat '{FIXTURES}/{library}.out'; cat '{FIXTURES}/{library}.err' >&2");
        script.extend(file.map(|file| format!("; cp '{FIXTURES}/{file}' {{dir}}/v0.log")));
        let mut command = desk.scot("tune --space space.toml --study s --task t --trials 1 --json");
        command.args(["--objective", &format!("{metric}:min")]);
        command.args([
            "--read",
            file.map_or("output", |_| "{dir}/v*.log"),
            "--",
            "sh",
            "-c",
            &script,
        ]);
        let trial = run(command).expect(0).trials().remove(0);
        let (read, real) = (curve(&trial), truth[library].as_array().unwrap());
        assert_eq!(
            (read.len(), read.last().copied()),
            (real.len(), trial["value"].as_f64()),
            "{library}"
        );
        let is_near =
            |(read, real): (&f64, &Json)| (read / real.as_f64().unwrap() - 1.0).abs() < 6e-3;
        assert!(read.iter().zip(real).all(is_near), "{library}: {read:?}");
    }
}

#[test]
fn the_best_step_gives_every_metric() {
    let flags = "--trials 1 --json --objective acc:max --constraint ms<=9 --result best --read";
    for (place, script) in [
        ("output", "echo 'acc=0.5 ms=1'; echo 'acc=0.9 ms=2' >&2; sleep 0.1; echo 'acc=nan ms=3'"),
        ("m.csv", r"printf 'Run 7\n\nACC;ms\n0,5;1\n0,9;\n;2\n0,7;3\n' > m.csv"),
        ("m.json", r#"echo '{"val": {"acc": [0.5, 0.9, NaN]}, "ms": [1, 2, 3]}' > m.json"#),
        ("m.jsonl", r#"printf '{"acc": 0.9, "ms": 2}\n{"acc": 0.1, "ms": 5}' > m.jsonl"#),
    ] {
        let done = run(Desk::new().tune(&format!("{flags} {place}"), script)).expect(0);
        assert_eq!(done.trials()[0]["metrics"], json!({ "acc": 0.9, "ms": 2.0 }), "{place}");
    }
}

#[test]
fn a_metric_that_never_appears_fails_the_trial_and_names_those_that_did() {
    let fails = |flags: &str, script| {
        run(Desk::new().tune(&format!("--trials 1 {flags}"), script)).expect(1)
    };
    fails("--read output --objective val_loss:min", "echo loss=1 val_acc: 2")
        .says("`loss`, `val_acc`");
    fails("--read m.csv --objective loss:min", "echo loss=1").says("did not write m.csv");
    fails("--read output --objective loss:min", "echo loss=1; exit 4").says("exit status 4");
    run(Desk::new().tune("--read output", "true")).expect(2).says("--objective");
    run(Desk::new().tune("--read m.csv --objective a:min --jobs 2", "true"))
        .expect(2)
        .says("{dir}");
}

#[test]
fn another_trials_values_in_a_shared_file_do_not_count() {
    let desk = Desk::new();
    desk.write("m.csv", "loss\n-7\n");
    let flags = "--trials 4 --json --read m.csv --objective loss:min --result best";
    let trials = run(desk.tune(flags, "[ {trial} = 2 ] || echo {x} >> m.csv")).expect(0).trials();
    assert_eq!(column(&trials, "state"), ["complete", "complete", "failed", "complete"]);
    assert!(
        [0, 1, 3]
            .iter()
            .all(|&own| curve(&trials[own]) == [trials[own]["params"]["x"].as_f64().unwrap()])
    );
}

#[test]
fn a_metrics_file_is_followed_so_that_its_trial_can_be_stopped() {
    let script = "echo loss > {dir}/m.csv; for step in $(seq 12); do
            echo $(({trial} * 900 + 120 / step)) >> {dir}/m.csv
            [ {trial}$step = 18 ] && sleep 600
        done; true";
    let flags = "--trials 2 --json --stop-early --objective loss:min --read {dir}/m.csv";
    let trials = run(Desk::new().tune(flags, script)).expect(0).trials();
    assert_eq!(column(&trials, "state"), ["complete", "stopped"]);
}

#[test]
fn no_two_running_trials_share_a_gpu_or_a_folder() {
    let desk = Desk::new();
    let script = "mkdir gpu$CUDA_VISIBLE_DEVICES && echo {slot}$SCOT_SLOT $CUDA_VISIBLE_DEVICES >> seen
        echo {trial} {repeat} > $SCOT_DIR/model; sleep 0.1; rmdir gpu$CUDA_VISIBLE_DEVICES && echo {x}";
    let done = run(desk.tune("--trials 9 --gpus 4,7,5", script)).expect(0);
    let seen: std::collections::BTreeSet<_> = desk.read("seen").lines().map(String::from).collect();
    assert_eq!(Vec::from_iter(seen), ["00 4", "11 7", "22 5"]);
    let trials = desk.trials();
    for trial in &trials {
        let model = desk.read(&format!("{}/model", trial["dir"].as_str().unwrap()));
        assert_eq!(
            (&trial["state"], model),
            (&json!("complete"), format!("{} 0\n", trial["number"]))
        );
    }
    let value = |trial: &&Json| trial["value"].as_f64().unwrap();
    let best = trials.iter().min_by(|a, b| value(a).total_cmp(&value(b))).unwrap();
    let folder = best["dir"].as_str().unwrap();
    done.says(folder);
    run(desk.scot("report --study s --task t --output page.html")).expect(0);
    assert!(desk.read("page.html").contains(folder));
    run(desk.scot("history delete --study s --task t --yes")).expect(0);
    assert!(!desk.path("history.db.trials/s").exists());
}

#[test]
fn a_folder_is_never_another_trials_and_no_other_is_deleted() {
    let desk = Desk::new();
    let script = "[ ! -e {dir}/model ] && touch {dir}/model && echo {x}";
    run(desk.tune("--trials 2", script)).expect(0);
    run(desk.scot("history export --output all.csv")).expect(0);
    run(desk.scot("history import all.csv --history copy.db")).expect(0);
    run(desk.scot("history delete --study s --yes --history copy.db")).expect(0);
    assert!(desk.path("history.db.trials/s/t/1/model").exists());
    std::fs::remove_file(desk.path("history.db")).unwrap();
    run(desk.tune("--trials 2", script)).expect(0);
    assert_eq!(column(&desk.trials(), "state"), ["complete"; 2]);
}
