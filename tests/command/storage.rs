//! A history whose file is moved, linked, protected or on a full disk, and files that scot writes.

use std::fs;

use crate::desk::*;

fn with_results() -> Desk {
    let desk = Desk::new();
    run(desk.tune("--trials 3", "echo scot: {x}")).expect(0);
    desk
}

/// With room for files of this many 512-byte blocks.
fn cramped(desk: &Desk, blocks: usize, line: &str) -> Run {
    let mut command = desk.program("sh");
    command.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {line}"), SCOT]);
    run(command)
}

/// Runs `deed` as the third trial.
fn third(deed: &str) -> String {
    format!("echo >> count; [ $(wc -l < count) = 3 ] && {deed}; echo scot: {{x}}")
}

#[test]
fn a_moved_file_ends_the_run_and_takes_in_the_results_that_were_in_hand() {
    let desk = Desk::new();
    let script = "[ $SCOT_TRIAL = 2 ] && mv history.db moved.db
        [ $SCOT_TRIAL = 0 ] && until [ -e moved.db ]; do sleep 0.05; done && sleep 1; echo scot: {x}";
    run(desk.tune("--trials 20 --jobs 2", script)).expect(1).says("moved, replaced or deleted");
    let trials = run(desk.scot("history show --history moved.db --json")).expect(0).trials();
    assert_eq!(column(&trials, "state"), ["complete"; 3]);

    for deed in ["rm history.db", "cp history.db copy && mv copy history.db", "rm history.db-wal"] {
        let desk = Desk::new();
        run(desk.tune("--trials 20", &third(deed))).expect(1).says("deleted");
    }
}

#[test]
fn results_outlast_a_lock_a_full_disk_and_the_end_of_their_process() {
    let desk = Desk::new();
    let ask = || run(desk.scot("ask --study s --task t --space space.toml")).expect(0).json();
    let [first, second] = [ask(), ask()].map(|trial| trial["id"].clone());
    let script = "echo >> ran; until [ -e go ]; do sleep 0.02; done
        echo scot-step: 1 9; echo scot: loss=3 size=7";
    let tune = start(desk.tune("--trials 9", script));
    desk.await_lines("ran", 1);
    let other = rusqlite::Connection::open(desk.path("history.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    desk.write("go", "");
    eventually("the result", || desk.read("history.db-pending").contains("finish"));
    tune.signal(rustix::process::Signal::INT).expect(130).says("locked").says("history.db-pending");
    run(desk.scot(&format!("step {first} 1 9"))).expect(0).says("false");
    run(desk.scot(&format!("tell {first} loss=1 size=7"))).expect(0).says("history.db-pending");
    drop(other);
    assert_eq!(column(&desk.trials(), "state"), ["complete", "running", "complete"]);

    for line in [format!("step {second} 1 9"), format!("tell {second} loss=2 size=7")] {
        cramped(&desk, 2, &line).expect(0).says("full");
    }
    for (trial, value) in desk.trials().iter().zip([1.0, 2.0, 3.0]) {
        let result = [&trial["value"], &trial["metrics"]["size"], &trial["curve"][0][1]];
        assert_eq!(result, [value, 7.0, 9.0].map(serde_json::Value::from).each_ref());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn hard_links_are_used_in_turn_and_never_at_once() {
    let desk = with_results();
    fs::hard_link(desk.path("history.db"), desk.path("link.db")).unwrap();
    let rival = format!("{SCOT} ask --study s --task t --history link.db 2> refusal");
    run(desk.tune("--trials 6", &third(&rival))).expect(0);
    assert!(desk.read("refusal").contains("in use under another name"), "{}", desk.read("refusal"));

    // What a killed worker stored under one name is there under the other.
    run(desk.tune(
        "--trials 20",
        "echo >> more; [ $(wc -l < more) = 3 ] && kill -9 $PPID; echo scot: {x}",
    ));
    run(desk.tune("--trials 10 --history link.db", "echo scot: {x}"))
        .expect(0)
        .says("going on from 8");
    assert_eq!(column(&desk.trials(), "state"), vec!["complete"; 10]);
}

#[test]
fn an_old_output_stays_until_the_new_one_is_whole() {
    let desk = Desk::new();
    let rows: String = (0..9_000)
        .map(|row| format!("{},{}\n", row * 7_919 % 9_001, f64::from(row).sin()))
        .collect();
    desk.write("runs.csv", format!("x,loss\n{rows}"));
    run(desk.scot("history import runs.csv --study s --task t")).expect(0);
    for line in ["history export", "report --study s --task t", "memory pack --study s"] {
        desk.write("old", "good");
        cramped(&desk, 8, &format!("{line} --output old")).expect(1).says("too large");
        assert_eq!(desk.read("old"), "good", "{line}");
        run(desk.scot(&format!("{line} --output old"))).expect(0);
        assert!(desk.read("old").len() > 4_096);
        run(desk.scot(&format!("{line} --output history.db"))).expect(2).says("the history itself");
    }
    let names = fs::read_dir(desk.path("")).unwrap().map(|entry| entry.unwrap().file_name());
    assert!(names.into_iter().all(|name| !name.to_string_lossy().contains("draft")));
}

#[test]
fn an_output_may_be_a_link_or_a_stream() {
    let desk = with_results();
    desk.write("real.csv", "old");
    std::os::unix::fs::symlink("real.csv", desk.path("link.csv")).unwrap();
    run(desk.scot("history export --output link.csv")).expect(0);
    assert!(desk.path("link.csv").is_symlink());
    assert_eq!(
        run(desk.scot("history export --output /dev/stdout")).expect(0).out,
        desk.read("real.csv")
    );
}

#[test]
fn a_history_is_read_on_a_full_disk_and_from_a_protected_copy_with_its_log() {
    let desk = with_results();
    assert_eq!(cramped(&desk, 0, "history show --json").expect(0).trials().len(), 3);

    run(desk.tune("--trials 6", &third("cp history.db copy.db && cp history.db-wal copy.db-wal")))
        .expect(0);
    let contents = || ["copy.db", "copy.db-wal"].map(|name| fs::read(desk.path(name)).unwrap());
    let before = contents();
    for name in ["copy.db", "copy.db-wal"] {
        let mut permissions = fs::metadata(desk.path(name)).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(desk.path(name), permissions).unwrap();
    }
    assert_eq!(run(desk.scot("history show --history copy.db --json")).expect(0).trials().len(), 6);
    assert!(contents() == before && !desk.path("copy.db-shm").exists());
}

#[test]
fn a_url_names_a_file() {
    let desk = Desk::new();
    run(desk.tune("--trials 2 --history sqlite:///team.db", "echo scot: {x}")).expect(0);
    assert!(desk.path("team.db.logs").is_dir() && !desk.path("sqlite:").exists());
    let mut show = desk.scot("history show --json");
    show.env("SCOT_HISTORY", format!("sqlite:///{}", desk.path("team.db").display()));
    assert_eq!(run(show).expect(0).trials().len(), 2);
    run(desk.scot("history list --history sqlite://team.db")).expect(2).says("sqlite:///team.db");
    let other =
        run(desk.scot("history list --history mysql://me:secret@host/db")).expect(2).says("mysql");
    assert!(!other.err.contains("secret"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_history_is_the_users_alone_and_a_lock_file_is_as_private_as_its_history() {
    let desk = Desk::new();
    let modes = "cd data/scot; stat -c %a . history.db history.db-w* > ../../modes; echo scot: {x}";
    let mut tune = desk.tune("--trials 1", modes);
    tune.env_remove("SCOT_HISTORY");
    run(tune).expect(0);
    assert_eq!(desk.read("modes"), "700\n600\n600\n600\n");
}
