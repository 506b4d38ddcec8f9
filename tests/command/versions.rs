//! Edits to a command and to its files, and what scot keeps of a command.

use std::os::unix::fs::PermissionsExt;

use crate::desk::{Desk, column, run, start};

/// Counts its runs in the file that its second argument names.
fn script(result: &str) -> String {
    format!("echo >> $2; . ./config; echo scot: {result}")
}

fn desk_with_script() -> Desk {
    let desk = Desk::new();
    desk.write("train.sh", script("$base$1"));
    desk.write("config", "base=1");
    desk
}

/// The version that it ends on, and the number of trials that it ran.
fn tune(desk: &Desk, flags: &str) -> (String, usize) {
    let before = desk.read("calls").len();
    let flags = format!("--trials 8 --json {flags}");
    let done = run(desk.tune(&flags, "sh train.sh {x} calls config")).expect(0);
    assert!(!done.err.contains("warning"), "{}", done.err);
    (done.task(0)["task"].as_str().unwrap().to_owned(), desk.read("calls").len() - before)
}

#[test]
fn an_edit_is_checked_and_only_another_result_starts_a_version() {
    for jobs in ["--jobs 1", "--jobs 4"] {
        let desk = desk_with_script();
        let expect = |task: &str, runs| assert_eq!(tune(&desk, jobs), (task.to_owned(), runs));
        expect("t", 8);
        expect("t", 0);
        desk.write("train.sh", script("$base$1 # a comment"));
        expect("t", 1);
        desk.write("config", "base=7");
        expect("t@2", 8);
        expect("t@2", 0);
        assert!(desk.read("history.db.logs/s/t@2/0.log").contains("scot: 70"));
        let best = |task: &str| {
            let shown = run(desk.scot(&format!("history show --task {task} --json"))).expect(0);
            shown.task(0)["best_value"].as_f64().unwrap().floor()
        };
        assert_eq!((best("t"), best("t@1")), (70.0, 10.0));

        desk.write("config", "base=1");
        expect("t@1", 1);
        assert_eq!(best("t"), 10.0);
    }
}

#[test]
fn what_a_script_imports_or_names_is_watched_too() {
    let desk = Desk::new();
    desk.write("train.sh", "echo >> calls; . ./model.sh; echo scot: $base$(cat rows/a)$1");
    desk.write("model.sh", "base=1; ls rows");
    std::fs::create_dir(desk.path("rows")).unwrap();
    desk.write("rows/a", "1");
    desk.write("plot.sh", "");
    let expect = |task: &str, runs| assert_eq!(tune(&desk, ""), (task.to_owned(), runs));
    expect("t", 8);
    desk.write("plot.sh", "# nothing runs this");
    expect("t", 0);
    desk.write("model.sh", "base=5; ls rows");
    expect("t@2", 8);
    desk.write("rows/b", "");
    expect("t@2", 1);
}

#[test]
fn an_edit_during_a_run_starts_a_version_there() {
    let desk = desk_with_script();
    desk.write("train.sh", script("$base$1; [ $SCOT_TRIAL != 3 ] || echo base=7 > config"));
    assert_eq!(tune(&desk, ""), ("t@2".to_owned(), 12));
    assert!(desk.trials().iter().all(|trial| trial["value"].as_f64() < Some(12.0)));
}

#[test]
fn a_job_array_shares_one_task_and_one_budget() {
    let desk = Desk::new();
    let job = |number| {
        let script =
            format!("echo >> started; until [ -e go ]; do sleep 0.02; done; echo {number}{{x}}");
        desk.tune("--trials 9", &script)
    };
    let jobs = [1, 2, 3].map(|number| start(job(number)));
    desk.await_lines("started", 3);
    desk.write("go", "");
    jobs.into_iter().for_each(|job| drop(job.finish().expect(0)));
    (1..=3).for_each(|number| drop(run(job(number)).expect(0).says("already has 9")));
    assert_eq!(column(&desk.trials(), "state"), ["complete"; 9]);
}

#[test]
fn a_run_whose_check_fails_names_no_best() {
    let desk = Desk::new();
    run(desk.tune("--trials 4", "echo {x}")).expect(0);
    let broken = run(desk.tune("--trials 4 --json", "exit 1 # {x}")).expect(1);
    assert!(broken.says("exit status 1").task(0)["best_value"].is_null());
    run(desk.tune("--trials 4", "echo {x}")).expect(0).says("best value").says("Ran 0 trials");
}

#[test]
fn one_trial_can_be_deleted() {
    let desk = Desk::new();
    run(desk.tune("--trials 3", "echo {x}")).expect(0);
    run(desk.scot("history delete --study s --trial 1 --yes")).expect(2).says("--task");
    run(desk.scot("history delete --study s --task t --trial 1 --yes")).expect(0);
    assert_eq!(column(&desk.trials(), "number"), [0, 2]);
    assert!(!desk.path("history.db.logs/s/t/1.log").exists());
}

#[test]
fn no_secret_is_stored_or_shown() {
    let desk = Desk::new();
    let script = "echo no redis://:$(echo hunter)2@db >&2; exit 1 # {x} --api-key=sk-hunter2";
    let mut shown = run(desk.tune("--trials 2", script)).expect(1).says("redis://:***@db").err;
    for command in
        ["history show --study s", "history export", "report --study s --task t -o /dev/stdout"]
    {
        shown += &run(desk.scot(command)).expect(0).out;
    }
    shown += &run(desk.scot("history list postgresql://ann:hunter2@db/t")).expect(2).err;
    assert!(!shown.contains("hunter2") && !desk.read("history.db").contains("hunter2"), "{shown}");
}

#[test]
fn logs_are_as_private_as_their_history() {
    let desk = Desk::new();
    run(desk.tune("--trials 1", "echo {x}")).expect(0);
    for (trial, file, folder) in [(1, 0o600, 0o700), (2, 0o660, 0o770)] {
        std::fs::set_permissions(desk.path("history.db"), PermissionsExt::from_mode(file)).unwrap();
        run(desk.tune(&format!("--trials {}", trial + 1), "echo {x}")).expect(0);
        let mode = |name: &str| desk.path(name).metadata().unwrap().permissions().mode() & 0o777;
        let log = format!("history.db.logs/s/t/{trial}.log");
        assert_eq!((mode(&log), mode("history.db.logs")), (file, folder));
    }
}

#[test]
fn a_result_that_is_no_number_fails_its_trial() {
    for (script, cause) in [
        ("echo scot-step: 1 2.3; echo 'scot: tensor(0.93)'", "`tensor(0.93)`"),
        ("echo scot: 0.5; echo scot: 0,93", "`0,93`"),
        ("echo 'scot: acc=tensor(0.9, grad_fn=<Mean>) ms=3'", "`tensor(0.9`"),
        ("(echo scot-step: 1 2.3; exit 1) | tee", "printed no result"),
    ] {
        run(Desk::new().tune("--trials 1", script)).expect(1).says(cause);
    }
}
