//! Other tuners' files. The fixtures are unedited output of Optuna 5.1 and scikit-learn 1.9.

use std::fs;
use std::path::Path;

use scot::exchange::{Import, ImportOptions, ImportReport};
use scot::{Direction, ErrorKind, History, Param, Params, Space, State, Task, Tuner, Value};

use crate::support::*;

fn options() -> ImportOptions {
    ImportOptions::new().study("svm").task("glass").direction(Direction::Maximize)
}

fn import(history: &History, path: &Path, options: &ImportOptions) -> scot::Result<ImportReport> {
    Import::read(path, options)?.store(history)
}

fn import_text(
    history: &History,
    text: &str,
    options: &ImportOptions,
) -> scot::Result<ImportReport> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("runs.csv"), text).unwrap();
    import(history, &folder.path().join("runs.csv"), options)
}

fn results(history: &History) -> Vec<(Params, Option<f64>)> {
    let trials = history.trials("svm", "glass").unwrap();
    trials.iter().map(|trial| (trial.params().clone(), trial.value())).collect()
}

fn space_of(history: &History, study: &str) -> Space {
    history.study(study).unwrap().space().unwrap().clone()
}

#[test]
fn real_files_give_their_known_answers_once() {
    for (name, rows, complete, best) in [
        ("optuna-glass.csv", 25, 13, 0.666667),
        ("optuna-glass-two-headers.csv", 25, 13, 0.666667),
        ("optuna-glass.json", 25, 13, 0.666667),
        ("optuna-ecoli-named-metric.csv", 24, 15, 0.860119),
        ("optuna-infinite.csv", 4, 2, 0.444482),
        ("sklearn-glass.csv", 14, 13, 0.680751),
    ] {
        let history = fresh();
        let report = import(&history, &fixture(name), &options()).unwrap();
        let task = &report.tasks()[0];
        assert_eq!(task.complete(), complete, "{name}");
        assert_eq!(
            task.added() + task.skipped().map(|(_, count)| count).sum::<usize>(),
            rows,
            "{name}"
        );
        let found = history.best("svm", "glass").unwrap().unwrap().value().unwrap();
        assert!((found - best).abs() < 1e-6, "{name}: {found}");

        let (before, space) = (results(&history), space_of(&history, "svm"));
        for (params, _) in before.iter().filter(|(_, value)| value.is_some()) {
            assert_eq!(&space.check(params).unwrap(), params, "{name}");
        }
        assert_eq!(import(&history, &fixture(name), &options()).unwrap().tasks()[0].added(), 0);
        assert_eq!((results(&history), space_of(&history, "svm")), (before, space));
    }
}

#[test]
fn optunas_csv_recovers_the_types_and_nulls_of_its_json() {
    let [json, csv, two_headers] =
        ["optuna-glass.json", "optuna-glass.csv", "optuna-glass-two-headers.csv"].map(|name| {
            let history = fresh();
            import(&history, &fixture(name), &options()).unwrap();
            (results(&history), space_of(&history, "svm"))
        });
    assert_eq!((&csv, &two_headers), (&json, &json));
    assert_eq!(csv.0[1].0.get("class_weight"), Some(&Value::Null));
    assert_eq!(csv.0[1].0.get("degree"), None);
    assert_eq!(csv.1.get("degree"), Some(&Param::int(2, 5).when("kernel", ["poly"])));
}

#[test]
fn a_space_names_and_types_scikit_learns_parameters() {
    let space = Space::new([
        ("c", Param::float(0.01, 100.0).log()),
        ("kernel", Param::choice(["linear", "rbf", "poly"])),
        ("gamma", Param::choice(["scale", "0.01", "1"]).when("kernel", ["rbf"])),
    ])
    .unwrap();
    let history = fresh();
    let options = ImportOptions::new().study("svm").task("glass").space(space.clone());
    let report = import(&history, &fixture("sklearn-glass.csv"), &options).unwrap();
    assert_eq!(
        results(&history)[5].0,
        Params::new().with("c", 0.1).with("kernel", "rbf").with("gamma", "0.01")
    );
    assert!(report.notes().iter().any(|note| note.contains("left out `svc__degree`")));
    let tuner = Tuner::builder("svm", space, Direction::Maximize).history(&history);
    assert_eq!(tuner.build(Task::new("new")).unwrap().neighbours().unwrap()[0].task(), "glass");
}

#[test]
fn optunas_database_brings_its_ranges_and_direction() {
    let history = fresh();
    let database = fixture("optuna.db");
    import(&history, &database, &ImportOptions::new().study("svm")).unwrap();
    let expected = Space::new([
        ("kernel", Param::choice(["linear", "rbf"])),
        ("C", Param::float(1e-3, 1e3).log()),
        ("class_weight", Param::choice([Value::Null, "balanced".into()])),
        ("depth", Param::int(2, 10).step(2.0)),
        ("gamma", Param::float(0.1, 0.9).step(0.1).when("kernel", ["rbf"])),
    ]);
    assert_eq!(space_of(&history, "svm"), expected.unwrap());
    for (task, best) in [("glass", 0.530491), ("wine", 0.399677)] {
        assert_eq!(history.best("svm", task).unwrap().unwrap().value(), Some(best));
        let stored = history.task("svm", task).unwrap();
        assert_eq!((stored.count(State::Complete), stored.count(State::Failed)), (7, 2));
    }
    import(&history, &database, &ImportOptions::new().study("one").task("wine")).unwrap();
    assert_eq!(history.tasks("one").unwrap().len(), 1);
    assert_refused(
        Import::read(&database, &ImportOptions::new().task("wein")),
        ErrorKind::NotFound,
        "`wine`",
    );
    let minimize = ImportOptions::new().direction(Direction::Minimize);
    assert_refused(Import::read(&database, &minimize), ErrorKind::Conflict, "maximize");
    assert_refused(
        Import::read(fixture("format-1.db"), &minimize),
        ErrorKind::InvalidData,
        "export",
    );
}

#[test]
fn tasks_with_different_parameters_go_on_in_their_own_and_keep_their_bests() {
    let folder = tempfile::tempdir().unwrap();
    let (database, table) = (folder.path().join("two.db"), folder.path().join("two.csv"));
    fs::copy(fixture("optuna.db"), &database).unwrap();
    let rename = "UPDATE trial_params SET param_name = 'cost' WHERE param_name = 'C'
                  AND trial_id IN (SELECT trial_id FROM trials WHERE study_id = 2)";
    rusqlite::Connection::open(&database).unwrap().execute_batch(rename).unwrap();
    fs::write(&table, "task,C,cost,loss\nglass,0.1,,3\nglass,0.2,,2\nwine,,0.3,1\nwine,,0.4,4\n")
        .unwrap();
    for file in [database, table] {
        let history = fresh();
        import(&history, &file, &ImportOptions::new().study("svm")).unwrap();
        for task in ["glass", "wine"] {
            let best = history.best("svm", task).unwrap().unwrap();
            let space = history.task("svm", task).unwrap().space().unwrap().clone();
            assert_ne!(space.get("C").is_some(), space.get("cost").is_some());
            let builder = Tuner::builder("svm", space, history.study("svm").unwrap().direction());
            assert_eq!(
                builder.history(&history).build(Task::new(task)).unwrap().best().unwrap(),
                Some(best)
            );
        }
    }
}

#[test]
fn a_replay_table_brings_its_space_and_features() {
    let folder = tempfile::tempdir().unwrap();
    let table = folder.path().join("grid");
    fs::create_dir(&table).unwrap();
    fs::write(table.join("space.toml"), plane().to_toml()).unwrap();
    fs::write(table.join("trials.csv"), "task,x,y,loss\na,0,1,0.5\nb,1,1,0.25\na,0,1,0.5\n")
        .unwrap();
    fs::write(table.join("tasks.csv"), "task,rows,columns\nb,30,4\na,10,2\n").unwrap();
    let history = fresh();
    import(&history, &table, &ImportOptions::new()).unwrap();
    import(&history, &table.join("trials.csv"), &ImportOptions::new()).unwrap();
    assert_eq!(space_of(&history, "grid"), plane());
    assert_eq!(history.task("grid", "b").unwrap().task().features(), Some(&[30.0, 4.0][..]));
    let repeated = history.trials("grid", "a").unwrap();
    assert_eq!(
        repeated.iter().map(|trial| trial.params()).collect::<Vec<_>>(),
        [&point(0.0, 1.0); 2]
    );
}

#[test]
fn a_file_that_has_grown_adds_only_its_new_trials_and_widens_an_inferred_space() {
    let history = fresh();
    let first = "depth,weights,value\n3,even,0.5\n4,even,0.6\n";
    import_text(&history, first, &options()).unwrap();
    let report =
        import_text(&history, &format!("{first}3,even,0.5\n9,,0.7\n"), &options()).unwrap();
    assert_eq!(report.tasks()[0].added(), 2);
    let expected =
        [("depth", Param::int(3, 9)), ("weights", Param::choice(["even".into(), Value::Null]))];
    assert_eq!(space_of(&history, "svm"), Space::new(expected).unwrap());
}

#[test]
fn an_import_leaves_the_users_own_space_alone() {
    let history = fresh();
    run(&mut tuner(&history, "tuned"), 1);
    let report =
        import_text(&history, "x,y,loss\n0,1,0.5\n5,1,0.1\n", &ImportOptions::new().study(STUDY))
            .unwrap();
    assert_eq!(space_of(&history, STUDY), plane());
    assert!(report.notes()[0].starts_with("1 of the complete trials"));
}

#[test]
fn a_table_as_a_spreadsheet_saves_it_gives_the_same_trials() {
    let [clean, saved] = [
        "number,value,params_c,params_shrink,state\n0,0.5,1.5,True,COMPLETE\n1,0.25,2.0,False,COMPLETE\n",
        "\u{feff}Our runs;;;;\r\n\r\nNumber;Value;Params_c;Params_shrink;State\r\n1;0,25;2;FALSE;complete \r\n;;;;\r\n0;0,5;1,5;TRUE;Complete\r\n",
    ]
    .map(|text| {
        let history = fresh();
        import_text(&history, text, &options()).unwrap();
        results(&history)
    });
    assert_eq!(clean[1].0, Params::new().with("c", 2.0).with("shrink", false));
    assert_eq!(saved, clean);
}

#[test]
fn slips_in_a_table_are_mended_by_a_space_or_else_pointed_out() {
    let text = "task,Kernel Type,c,loss\nglass,rbf,1,0.5\nglass,RBF,about 2,0.4\nTotal,,3,0.9\n";
    let notes = import_text(&fresh(), text, &options()).unwrap().notes().join("\n");
    for words in
        ["line 4, which looks like a total", "\"about 2\" on line 3", "\"rbf\" and \"RBF\""]
    {
        assert!(notes.contains(words), "{notes}");
    }
    let space = Space::new([("kernel_type", Param::choice(["linear", "rbf"]))]).unwrap();
    let history = fresh();
    import_text(&history, text, &options().space(space)).unwrap();
    let rbf = Params::new().with("kernel_type", "rbf");
    assert_eq!(results(&history), [(rbf.clone(), Some(0.5)), (rbf, Some(0.4))]);
}

#[test]
fn one_of_several_objectives_must_be_chosen() {
    let csv =
        "number,values_0,values_1,params_x,state\n0,1,inf,0.5,COMPLETE\n1,3,4,0.75,COMPLETE\n";
    let json = r#"[{"number": 0, "values": [1, Infinity], "params": {"x": 0.5}, "note": "\" NaN", "state": "COMPLETE"},
                   {"number": 1, "values": [3, 4], "params": {"x": 0.75}, "state": "COMPLETE"}]"#;
    for text in [csv, json] {
        let history = fresh();
        assert_refused(
            import_text(&history, text, &options()),
            ErrorKind::InvalidData,
            "--value-column: values_0, values_1",
        );
        import_text(&history, text, &options().value_column("values_1")).unwrap();
        assert_eq!(
            results(&history).iter().map(|result| result.1).collect::<Vec<_>>(),
            [None, Some(4.0)]
        );
    }
}

#[test]
fn a_bad_file_is_refused_with_its_place_and_adds_nothing() {
    let history = fresh();
    for (text, words) in [
        ("x,loss\n1,0.5\n2,oops\n", "runs.csv: line 3, column `loss`"),
        ("x,y,loss\n1,2,0.5\n2,0.5\n3,4,0.5\n", "line 3"),
        ("x,accuracy\n1,0.5\n", "--value-column"),
        ("x,x,loss\n1,2,0.5\n", "two columns are named `x`"),
        ("task,x,loss\n,1,0.5\n", "line 2: the task has no name"),
        ("value,params_x,state\n1,2,COMPLEET\n", "did you mean `COMPLETE`"),
        ("value,params_x,state\n1,2,RUNNING\n", "no finished trial"),
        ("x,loss\n", "no rows"),
        ("", "empty"),
        ("[{\"state\": \"COMPLETE\", \"value\": 1,\n\"params\": ", "line 2"),
        (include_str!("fixtures/smac.json"), "scot reads tables of runs"),
        ("[{\"x\": 1, \"loss\": 2}]", "scot reads tables of runs"),
    ] {
        assert_refused(import_text(&history, text, &options()), ErrorKind::InvalidData, words);
    }
    assert_eq!(history.studies().unwrap(), []);
}

#[test]
fn a_refusal_halfway_through_storing_undoes_the_import() {
    let (source, target) = (fresh(), fresh());
    for study in ["first", "second"] {
        source
            .add_task(study, Direction::Minimize, Task::new("a"), [(point(0.0, 0.0), 1.0)])
            .unwrap();
    }
    target.add_task("second", Direction::Maximize, Task::new("a"), []).unwrap();
    let mut text = Vec::new();
    scot::exchange::export(&source, None, None, &mut text).unwrap();
    let outcome = import_text(&target, str::from_utf8(&text).unwrap(), &ImportOptions::new());
    assert_refused(outcome, ErrorKind::Conflict, "`second`");
    assert_eq!(target.studies().unwrap().len(), 1);
}
