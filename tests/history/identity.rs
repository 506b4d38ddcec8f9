//! Which task is this? A name alone does not say.

use scot::{History, Profile, Task};

use crate::support::*;

fn profile(rows: usize) -> Profile {
    let stored = format!(r#"{{"rows":{rows},"classes":2,"dimension":2,"spectrum":[0.75,0.25]}}"#);
    serde_json::from_str(&stored).unwrap()
}

fn acme(rows: usize) -> Task {
    Task::new("acme").with_profile(profile(rows))
}

#[test]
fn a_profile_tells_changed_data_where_there_is_no_fingerprint() {
    let history = fresh();
    let tune = |task| {
        let mut tuner = builder(&history).budget(5).build(task).unwrap();
        run(&mut tuner, 9);
        (tuner.task().name().to_owned(), tuner.take_notes().join("\n"))
    };
    assert_eq!(tune(acme(200)), ("acme".into(), String::new()));
    let (name, note) = tune(acme(400));
    assert!(name == "acme@2" && note.contains("`acme@2`"), "{name}: {note}");
    assert_eq!(history.trials(STUDY, "acme@2").unwrap().len(), 5);
    assert_eq!(tune(acme(200).with_fingerprint("may")), ("acme@1".into(), String::new()));
    assert_eq!(tune(acme(400)).0, "acme@2");
    assert_eq!(tune(acme(200).with_fingerprint("relabelled")).0, "acme@3");

    assert_eq!(tune(Task::new("acme")), ("acme@3".into(), String::new()));
}

#[test]
fn a_memorys_namesake_counts_if_it_is_another_task() {
    let memory = fresh();
    run(&mut builder(&memory).build(acme(200)).unwrap(), 4);
    let open = |task| {
        let tuner = builder(&fresh()).memory(&memory).build(task).unwrap();
        assert_eq!(tuner.trials().unwrap(), []);
        (tuner.recall().unwrap().total(), tuner.warnings().len())
    };
    assert_eq!([acme(400), acme(200), Task::new("acme")].map(open), [(4, 0), (0, 0), (0, 1)]);
}

#[cfg(feature = "files")]
mod imports {
    use scot::exchange::{Import, ImportOptions, export};

    use super::*;

    fn exported(history: &History) -> Vec<u8> {
        let mut bytes = Vec::new();
        export(history, None, None, &mut bytes).unwrap();
        bytes
    }

    /// Each task's new name, and how many trials it got.
    fn import(bytes: &[u8], options: ImportOptions, history: &History) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("file.csv"), bytes).unwrap();
        let import = Import::read(folder.path().join("file.csv"), &options.study(STUDY)).unwrap();
        let report = import.store(history).unwrap();
        report.tasks().iter().map(|task| format!("{} +{}", task.task(), task.added())).collect()
    }

    fn tune(history: &History, task: Task, seed: u64, offset: f64) {
        let mut tuner = builder(history).seed(seed).build(task).unwrap();
        tuner.optimize(3, |params| Ok(bowl(params) + offset)).unwrap();
    }

    #[test]
    fn a_colleagues_task_with_no_data_is_kept_apart_and_found_again() {
        for seed in [0, 1] {
            let (mine, theirs) = (fresh(), fresh());
            tune(&mine, Task::new("acme"), 0, 0.0);
            let best = mine.best(STUDY, "acme").unwrap();
            for expected in ["acme@2 +3", "acme@2 +3"] {
                tune(&theirs, Task::new("acme"), seed, -1.0);
                assert_eq!(import(&exported(&theirs), ImportOptions::new(), &mine), [expected]);
            }
            assert_eq!(mine.best(STUDY, "acme").unwrap(), best);
            assert_eq!(
                import(&exported(&mine), ImportOptions::new(), &mine),
                ["acme@1 +0", "acme@2 +0"]
            );
        }
    }

    #[test]
    fn the_data_or_the_user_says_that_it_is_the_same_task() {
        let (mine, theirs) = (fresh(), fresh());
        tune(&mine, acme(400), 0, 0.0);
        for rows in [200, 400, 600] {
            tune(&theirs, acme(rows), 1, 0.5);
        }
        let placed = import(&exported(&theirs), ImportOptions::new(), &mine);
        assert_eq!(placed, ["acme@2 +3", "acme@1 +3", "acme@3 +3"]);

        let plain = fresh();
        tune(&plain, Task::new("acme"), 2, 0.25);
        assert_eq!(
            import(&exported(&plain), ImportOptions::new().task("acme"), &mine),
            ["acme@3 +3"]
        );
    }

    #[test]
    fn a_table_adds_to_its_task_unless_their_results_disagree() {
        let history = fresh();
        let add = |rows: &str| {
            import(format!("task,x,loss\n{rows}").as_bytes(), ImportOptions::new(), &history)
        };
        assert_eq!(add("acme,1,0.5\n"), ["acme +1"]);
        assert_eq!(add("acme,1,0.5\nacme,1,0.6\nacme,1,0.7\n"), ["acme +2"]);
        assert_eq!(add("acme,2,0.4\n"), ["acme +1"]);
        assert_eq!(add("acme,1,9.5\nacme,2,9.4\n"), ["acme@2 +2"]);
    }
}
