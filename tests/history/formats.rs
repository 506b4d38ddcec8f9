//! What the release of format 2 stored opens whole, on both stores.

use scot::{Direction, History, Measurement, Origin, Task, Tuner};

use crate::support::*;

/// Two months of `acme`, whose command held a key, and a task `t` that printed `acc=`.
fn assert_whole(history: &History) {
    let tasks = history.tasks("s").unwrap();
    let counts: Vec<_> = tasks.iter().map(|task| (task.name(), task.total())).collect();
    assert_eq!(counts, [("acme@1", 3), ("acme@2", 3), ("t", 4)]);
    assert_eq!(tasks[1].neighbours()[0].task(), "acme@1");
    let best = |task| history.best("s", task).unwrap().unwrap().value().unwrap().floor();
    assert_eq!((best("acme"), best("acme@1")), (20.0, 10.0));
    let failed = history.trials("s", "t").unwrap().remove(3);
    assert_eq!(failed.failure(), Some("cannot reach postgresql://ann:***@db/x"));
    #[cfg(feature = "files")]
    {
        let mut export = Vec::new();
        scot::exchange::export(history, None, None, &mut export).unwrap();
        assert!(!String::from_utf8(export).unwrap().contains("not-a-real"));
    }

    let open = |command: &str| {
        let builder = Tuner::builder("s", tasks[2].space().unwrap().clone(), Direction::Minimize);
        builder.history(history).budget(4).command(command).build(Task::new("t")).unwrap()
    };
    assert_eq!(open("sh -c 'echo scot: acc={x}'").ask().unwrap(), None);
    let mut edited = open("sh -c 'echo scot: f1={x}'");
    let rerun = edited.ask().unwrap().unwrap();
    let same_number = Measurement::from_metrics([("f1", rerun.params().float("x").unwrap())]);
    edited.report(rerun.id(), same_number).unwrap();
    assert_eq!((rerun.origin(), edited.task().name()), (Origin::Rerun, "t@2"));
}

#[test]
fn a_file_of_format_2_keeps_its_versions_and_its_secrets() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.db");
    std::fs::write(&path, std::fs::read(fixture("format-2-versions.db")).unwrap()).unwrap();
    assert_whole(&History::open(&path).unwrap());
    let sql = "SELECT count(*) FROM tasks WHERE command LIKE '%sk-not-a-real-key%'";
    let kept = rusqlite::Connection::open(path).unwrap().query_row(sql, [], |row| row.get(0));
    assert_eq!(kept, Ok(2));
}

#[test]
fn no_upgrade_cuts_off_a_worker_of_an_earlier_release() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.db");
    std::fs::write(&path, std::fs::read(fixture("format-2-versions.db")).unwrap()).unwrap();
    let sql = "UPDATE trials SET state = 'running', owner = '0123456789abcdef.1' WHERE id = 10";
    rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    let worker =
        std::fs::File::create(folder.path().join("history.db-worker-0123456789abcdef")).unwrap();
    worker.lock().unwrap();

    let history = History::open(&path).unwrap();
    assert_refused(history.upgrade(), scot::ErrorKind::Storage, "an earlier release");
    assert_eq!(history.tasks("s").unwrap().len(), 3);
    // Another test's fork may hold a copy, so closing would not free it.
    #[cfg(unix)]
    worker.unlock().unwrap();
    drop(worker);
    assert_eq!(history.upgrade().unwrap(), Some(2));
}

#[cfg(feature = "postgres")]
#[test]
#[ignore = "needs a PostgreSQL server"]
fn a_server_of_format_2_does_too() {
    let url =
        database_on(&std::env::var("SCOT_TEST_SERVER").expect("run `source .ci/postgres` first"));
    let mut psql = std::process::Command::new("psql");
    psql.args(["-v", "ON_ERROR_STOP=1", &url, "-f"]).arg(fixture("server-2.sql"));
    assert!(psql.output().unwrap().status.success());
    assert_whole(&History::open_existing(url).unwrap());
}
