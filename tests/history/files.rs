//! The history as a file: its format, and files that cannot be used.

use std::fs;
use std::path::Path;

use rusqlite::Connection;
use scot::{Direction, ErrorKind, History, Origin, Params, State, Task, Tuner, Value};

use crate::support::*;

fn execute(path: &Path, sql: &str) {
    Connection::open(path).unwrap().execute_batch(sql).unwrap();
}

fn copy_of_format_1(folder: &Path) -> std::path::PathBuf {
    let path = folder.join("history.db");
    fs::write(&path, fs::read(fixture("format-1.db")).unwrap()).unwrap();
    path
}

#[test]
fn format_1_is_read_whole() {
    let folder = tempfile::tempdir().unwrap();
    let history = History::open(copy_of_format_1(folder.path())).unwrap();
    let study = history.study("svm").unwrap();
    assert_eq!(study.direction(), Direction::Maximize);

    let [old, new] = &history.tasks("svm").unwrap()[..] else { panic!("two tasks") };
    let profile = old.task().profile().unwrap();
    assert_eq!((profile.rows(), profile.classes(), profile.dimension()), (178, 3, 2));
    assert_eq!(profile.spectrum(), [0.75, 0.25]);
    assert_eq!(old.task().features(), Some(&[1.5, -2.0][..]));
    assert_eq!((new.name(), new.space()), ("wine@2", study.space()));
    assert_eq!((new.neighbours()[0].task(), new.neighbours()[0].weight()), ("wine@1", 1.0));

    let trials = history.trials("svm", "wine@1").unwrap();
    let stored: Vec<_> = (trials.iter())
        .map(|t| {
            (
                t.state(),
                t.origin(),
                t.value(),
                t.failure(),
                t.params().get("choice").unwrap().clone(),
            )
        })
        .collect();
    assert_eq!(
        stored,
        [
            (State::Complete, Origin::WarmStart, Some(0.875), None, Value::Int(2)),
            (State::Complete, Origin::Model, Some(-1e-3), None, "2".into()),
            (State::Failed, Origin::Exploration, None, Some("out of memory"), true.into()),
            (State::Running, Origin::User, None, None, Value::Null),
        ]
    );
    let seconds = |time: Option<std::time::SystemTime>| {
        time.unwrap().duration_since(std::time::UNIX_EPOCH).unwrap().as_secs_f64()
    };
    assert_eq!(
        (seconds(trials[0].started()), seconds(trials[0].finished())),
        (1_767_225_600.0, 1_767_225_601.5)
    );

    let builder = Tuner::builder("svm", study.space().unwrap().clone(), Direction::Maximize);
    let mut tuner =
        builder.history(&history).build(Task::new("wine").with_fingerprint("may")).unwrap();
    assert_eq!(tuner.ask().unwrap().unwrap().id(), trials[3].id());
    assert_eq!(
        tuner.ask().unwrap().unwrap().params(),
        &Params::new().with("c", 4.0).with("choice", 2)
    );
}

#[test]
fn a_new_file_has_the_tables_of_an_upgraded_one() {
    let folder = tempfile::tempdir().unwrap();
    // Windows allows no `?` in a name.
    let name = if cfg!(windows) { "100% #.db" } else { "100% ?#.db" };
    let new = folder.path().join("in a/new folder").join(name);
    History::open(&new).unwrap();
    let layout = |path: &Path| -> Vec<String> {
        let connection = Connection::open(path).unwrap();
        let sql = "SELECT t.name || ' ' || c.name || ' ' || c.type FROM sqlite_schema t, pragma_table_info(t.name) c ORDER BY 1";
        let mut statement = connection.prepare(sql).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    };
    assert!(layout(&new).contains(&"trials value REAL".to_owned()));
    let old = copy_of_format_1(folder.path());
    assert_eq!(History::open(&old).unwrap().upgrade().unwrap(), Some(1));
    assert_eq!(layout(&new), layout(&old));
}

#[test]
fn a_profile_of_an_unknown_recipe_is_ignored() {
    let folder = tempfile::tempdir().unwrap();
    let path = copy_of_format_1(folder.path());
    execute(&path, "UPDATE tasks SET recipe = 99, profile = '[\"another shape\"]'");
    assert_eq!(History::open(&path).unwrap().task("svm", "wine@1").unwrap().task().profile(), None);
}

#[test]
fn a_file_that_is_not_a_usable_history_is_refused_and_untouched() {
    type Spoil = fn(&Path);
    let cases: [(Spoil, &str); 5] = [
        (|path| fs::write(path, "task,loss\nwine,0.5\n").unwrap(), "not a scot history"),
        (|path| fs::write(path, "\n").unwrap(), "not a scot history"),
        (
            |path| drop(fs::write(path, fs::read(fixture("optuna.db")).unwrap())),
            "not a scot history",
        ),
        (|path| execute(path, "PRAGMA user_version = 99"), "newer release"),
        (|path| fs::write(path, &fs::read(path).unwrap()[..1500]).unwrap(), "damaged"),
    ];
    for (spoil, words) in cases {
        let folder = tempfile::tempdir().unwrap();
        let path = copy_of_format_1(folder.path());
        spoil(&path);
        let before = fs::read(&path).unwrap();
        assert_refused(History::open(&path), ErrorKind::Storage, words);
        assert_refused(History::open_existing(&path), ErrorKind::Storage, "history.db");
        assert_eq!(fs::read(&path).unwrap(), before);
        assert_eq!(file_names(folder.path()), ["history.db"]);
    }
}

#[test]
fn a_damaged_row_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let path = copy_of_format_1(folder.path());
    execute(&path, "UPDATE trials SET params = '{' WHERE number = 1");
    assert_refused(
        History::open(&path).unwrap().trials("svm", "wine@1"),
        ErrorKind::Storage,
        "damaged",
    );
}

#[test]
fn a_read_only_history_can_be_read_and_is_untouched() {
    let folder = tempfile::tempdir().unwrap();
    let path = copy_of_format_1(folder.path());
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();

    assert_refused(History::open(&path), ErrorKind::Storage, "read-only");
    let history = History::open_existing(&path).unwrap();
    let running = history.trials("svm", "wine@1").unwrap()[3].id();
    assert_refused(history.tell(running, 0.5), ErrorKind::Storage, "read-only");
    assert_refused(history.delete("svm", None), ErrorKind::Storage, "read-only");
    assert_eq!(fs::read(&path).unwrap(), fs::read(fixture("format-1.db")).unwrap());
    assert_eq!(file_names(folder.path()), ["history.db"]);
}

#[test]
fn reading_creates_nothing() {
    let folder = tempfile::tempdir().unwrap();
    assert_refused(
        History::open_existing(folder.path().join("a/b.db")),
        ErrorKind::NotFound,
        "b.db",
    );
    assert_refused(History::open(folder.path()), ErrorKind::Storage, "folder");
    let empty = folder.path().join("empty.db");
    fs::write(&empty, "").unwrap();
    assert_eq!(History::open_existing(&empty).unwrap().studies().unwrap(), []);
    assert_eq!(
        (file_names(folder.path()), fs::read(&empty).unwrap()),
        (vec!["empty.db".into()], vec![])
    );
}

#[test]
fn an_upgrade_changes_no_trial() {
    let folder = tempfile::tempdir().unwrap();
    let history = History::open(copy_of_format_1(folder.path())).unwrap();
    let trials = || ["wine@1", "wine@2"].map(|task| history.trials("svm", task).unwrap());
    let before = trials();
    assert_eq!((history.upgrade().unwrap(), history.upgrade().unwrap()), (Some(1), None));
    assert_eq!(trials(), before);
}

#[test]
fn format_2_is_read_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("history.db");
    fs::write(&path, fs::read(fixture("format-2.db")).unwrap()).unwrap();
    let trials = History::open(&path).unwrap().trials("s", "t").unwrap();
    assert_eq!((trials[1].metrics()["latency"], trials[1].seconds()), (12.5, Some(840.0)));
    assert!(trials[2].is_last_attempt());
}

#[test]
fn a_new_study_whose_name_is_almost_a_stored_one_gets_a_warning() {
    let history = History::in_memory();
    for study in ["churn-auc", "resnet18", "a"] {
        history.add_task(study, Direction::Minimize, Task::new("t"), []).unwrap();
    }
    for (study, is_near) in [
        ("Churn_AUC", true),
        ("chrun-auc", true),
        ("churn-auc", false),
        ("churn-loss", false),
        ("resnet50", false),
        ("b", false),
    ] {
        assert_eq!(history.near_miss(study).unwrap().is_some(), is_near, "{study}");
    }
    let tuner = Tuner::builder("chrun-auc", plane(), Direction::Minimize)
        .history(&history)
        .build(Task::new("t"));
    assert!(tuner.unwrap().warnings()[0].contains("`churn-auc`"));
}
