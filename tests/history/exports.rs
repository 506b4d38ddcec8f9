//! An export reads back whole, and is safe in a spreadsheet.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scot::exchange::{Import, ImportOptions, export, export_to_file};
use scot::{Constraint, Direction, ErrorKind, History, Measurement, Params, Task, Tuner, Value};
use serde_json::Value as Json;

use crate::support::*;

const AWKWARD: [&str; 32] = [
    "=1+1",
    "+x",
    "-x",
    "@SUM(A1)",
    "\t=x",
    "a;=b",
    "a|b",
    "a,b",
    "\"",
    "'",
    "\\",
    " ",
    "x ",
    "",
    "2",
    "2.0",
    "1,5",
    "TRUE",
    "null",
    "NA",
    "inf",
    "None",
    "a\r\nb\nc",
    "#",
    "# x",
    "\u{fffd}",
    "\u{feff}",
    "\0",
    "größe",
    "total",
    "param_x",
    "x",
];

pub fn exported(history: &History) -> Vec<u8> {
    let mut bytes = Vec::new();
    export(history, None, None, &mut bytes).unwrap();
    bytes
}

fn import(bytes: &[u8], options: &ImportOptions, history: &History) -> scot::Result<usize> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("export.csv"), bytes).unwrap();
    let report = Import::read(folder.path().join("export.csv"), options)?.store(history)?;
    Ok(report.tasks().iter().map(|task| task.added()).sum())
}

/// All that the public interface shows, but for the ids.
fn contents(history: &History) -> Vec<String> {
    let mut lines = Vec::new();
    for study in history.studies().unwrap() {
        lines.push(format!("{:?}", (study.name(), study.direction(), study.space())));
        for task in history.tasks(study.name()).unwrap() {
            lines.push(format!("{:?}", (task.task(), task.space(), task.neighbours())));
            for t in history.trials(study.name(), task.name()).unwrap() {
                let times = (t.started(), t.finished(), t.seconds(), t.step(), t.metrics());
                lines.push(format!(
                    "{:?}",
                    (t.number(), t.state(), t.origin(), t.params(), t.value(), t.failure(), times)
                ));
            }
        }
    }
    lines
}

fn random_history(seed: u64) -> History {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let text = |rng: &mut ChaCha8Rng| AWKWARD[rng.random_range(0..AWKWARD.len())];
    let name =
        |rng: &mut ChaCha8Rng| format!("{}{}", text(rng), ["x", "2"][rng.random_range(0..2)]);
    let history = fresh();
    for _ in 0..rng.random_range(1..4) {
        let builder =
            Tuner::builder(name(&mut rng), plane(), Direction::Maximize).history(&history);
        let tuner = builder.build(Task::new(name(&mut rng)).with_features([rng.random()])).unwrap();
        for _ in 0..rng.random_range(0..6) {
            let params: Params = (0..rng.random_range(0..4))
                .map(|_| {
                    let value = match rng.random_range(0..8) {
                        0 => Value::Null,
                        1 => Value::Bool(rng.random()),
                        2 => Value::Int(rng.random()),
                        3 => Value::Float(f64::from(rng.random_range(-3..3))),
                        4 => Value::Float(
                            rng.random::<f64>() * 10_f64.powi(rng.random_range(-300..300)),
                        ),
                        _ => text(&mut rng).into(),
                    };
                    (text(&mut rng), value)
                })
                .collect();
            let mut result = match rng.random() {
                true => Measurement::new(rng.random::<f64>() - 0.5),
                false => Measurement::failed(text(&mut rng)),
            };
            for _ in 0..rng.random_range(0..3) {
                result = (result.with_metric(name(&mut rng), rng.random::<f64>() - 0.5))
                    .with_step(rng.random::<u64>() >> 1)
                    .with_seconds(rng.random());
            }
            tuner.adopt_measured(params, result).unwrap();
        }
    }
    history
}

#[test]
fn awkward_names_and_values_come_back_and_are_never_formulas() {
    for seed in 0..300 {
        let (history, copy) = (random_history(seed), fresh());
        let bytes = exported(&history);
        let text = str::from_utf8(&bytes).unwrap();
        import(&bytes, &ImportOptions::new(), &copy)
            .unwrap_or_else(|error| panic!("{error}\n{text}"));
        assert_eq!(contents(&copy), contents(&history), "{text}");
        assert!(!text.contains([';', '\t']), "{text}");
        for record in csv::ReaderBuilder::new().has_headers(false).from_reader(&bytes[..]).records()
        {
            for cell in &record.unwrap() {
                assert!(
                    !cell.trim_start().starts_with(['=', '+', '-', '@'])
                        || cell.parse::<f64>().is_ok(),
                    "{cell}"
                );
            }
        }
    }
}

#[test]
fn a_cut_export_is_refused_and_one_that_was_saved_again_is_not() {
    let history = fresh();
    let tuner = builder(&history)
        .constraints([Constraint::at_most("size", 100.0)])
        .build(Task::new("a"))
        .unwrap();
    for step in 0..11 {
        let result = Measurement::new(-f64::from(step)).with_metric("size", f64::from(step * 11));
        tuner.adopt_measured(point(0.5, f64::from(step) / 16.0), result).unwrap();
    }
    let new = String::from_utf8(exported(&history)).unwrap();
    let outcome = |text: &str| import(text.as_bytes(), &ImportOptions::new(), &fresh());
    // Near the end of a line, where what is left looks most like a whole file.
    for end in (0..new.len() - 1).filter(|&end| new[end.max(1) - 1..].find('\n') < Some(16)) {
        assert!(outcome(&new[..end]).is_err(), "{}", &new[..end]);
    }
    let old: String =
        new.lines().map(|line| format!("{}\n", line.rsplit_once(',').unwrap().0)).collect();
    let lines = |text: &str, count| text.split_inclusive('\n').take(count).collect::<String>();
    for cut in [
        lines(&new, 1),
        lines(&new, 11),
        lines(&old, 1),
        lines(&old, 10),
        old[..old.len() - 3].to_owned(),
    ] {
        assert_refused(outcome(&cut), ErrorKind::InvalidData, "cut short");
    }
    for whole in [&new, &old] {
        let mut rows: Vec<&str> = whole.lines().collect();
        rows[1..].reverse();
        assert_eq!(outcome(&rows.join("\r\n")).unwrap(), 11);
    }
    assert_eq!(outcome(new.trim_end()).unwrap(), 11);
}

/// Exports after each step of two runs, of which the second has an edited command.
fn exports_during_runs() -> (History, Vec<Vec<u8>>) {
    let (history, mut exports) = (fresh(), Vec::new());
    for (command, offset) in [("train --api-key=sk-1", 0.0), ("mended", 9.0)] {
        let mut tuner = builder(&history).command(command).build(Task::new("acme")).unwrap();
        for _ in 0..2 {
            let pair = [tuner.ask().unwrap().unwrap(), tuner.ask().unwrap().unwrap()];
            exports.push(exported(&history));
            for trial in pair.iter().rev() {
                tuner.tell(trial.id(), bowl(trial.params()) + offset).unwrap();
                exports.push(exported(&history));
            }
        }
    }
    (history, exports)
}

#[test]
fn exports_of_one_run_add_up_to_the_last_in_either_order() {
    let (history, exports) = exports_during_runs();
    assert_eq!(history.tasks(STUDY).unwrap().len(), 2);
    let last = exports.last().unwrap();
    let trials = |history: &History| {
        let of = |task| {
            format!(
                "{:?}",
                Vec::from_iter(history.trials(STUDY, task).unwrap().iter().map(|t| (
                    t.number(),
                    t.value(),
                    t.repeat()
                )))
            )
        };
        (["acme@1", "acme@2", "acme"].map(of), history.tasks(STUDY).unwrap().len())
    };
    for (step, earlier) in exports.iter().enumerate() {
        let restored = fresh();
        import(earlier, &ImportOptions::new(), &restored).unwrap();
        assert_eq!(str::from_utf8(&exported(&restored)), str::from_utf8(earlier));
        for order in [[earlier, last], [last, earlier]] {
            let copy = fresh();
            for bytes in order {
                import(bytes, &ImportOptions::new(), &copy).unwrap();
            }
            assert_eq!(trials(&copy), trials(&history), "step {step}");
        }
    }
}

#[test]
fn versions_come_back_with_the_newest_and_what_tells_them_apart() {
    let (history, copy) = (fresh(), fresh());
    let tune = |history: &History, trees: i64| {
        let builder = builder(history).fixed(Params::new().with("trees", trees)).command("train");
        let mut tuner = builder.build(Task::new("acme")).unwrap();
        tuner.optimize(2, |params| Ok(bowl(params) + trees as f64)).unwrap();
        tuner.task().name().to_owned()
    };
    assert_eq!([1, 2, 1].map(|trees| tune(&history, trees)), ["acme", "acme@2", "acme@1"]);
    for added in [6, 0] {
        assert_eq!(import(&exported(&history), &ImportOptions::new(), &copy).unwrap(), added);
        assert_eq!(exported(&copy), exported(&history));
        assert_eq!(copy.task(STUDY, "acme").unwrap().name(), "acme@1");
    }
    assert_eq!(tune(&copy, 2), "acme@2");
    let part = fresh();
    assert_eq!(import(&exported(&history), &ImportOptions::new().task("acme"), &part).unwrap(), 4);
}

#[test]
fn a_command_in_an_old_export_is_kept_only_as_a_digest() {
    let old = std::fs::read_to_string(fixture("export-1.csv")).unwrap();
    let old = old.replace(r#"{""fingerprint"#, r#"{""command"":""train sk-1"",""fingerprint"#);
    let mut sorted: Vec<&str> = old.lines().collect();
    sorted[1..].reverse();
    let (old, history) = (sorted.join("\n"), fresh());
    for added in [5, 0] {
        assert_eq!(import(old.as_bytes(), &ImportOptions::new(), &history).unwrap(), added);
        assert_eq!(history.task("svm", "wine").unwrap().name(), "wine@2");
    }
    let text = String::from_utf8(exported(&history)).unwrap();
    assert!(text.contains("digest") && !text.contains("sk-1"), "{text}");
}

#[test]
fn no_database_is_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let other = History::open(path("other.db")).unwrap();
    run(&mut tuner(&other, "kept"), 1);
    std::fs::copy(fixture("optuna.db"), path("optuna.csv")).unwrap();
    for name in ["other.db", "other.db-wal", "optuna.csv"] {
        let written = export_to_file(&fresh(), None, None, path(name));
        assert_refused(written, ErrorKind::InvalidArgument, "would overwrite");
    }
    assert_eq!(History::open(path("other.db")).unwrap().trials(STUDY, "kept").unwrap().len(), 1);
}

#[test]
fn everything_in_format_1_comes_back() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("h.db"), std::fs::read(fixture("format-1.db")).unwrap())
        .unwrap();
    let (history, copy) = (History::open(folder.path().join("h.db")).unwrap(), fresh());
    history.add_task("emptied", Direction::Minimize, Task::new("gone"), []).unwrap();
    history.delete("emptied", Some("gone")).unwrap();
    let bytes = exported(&history);
    assert_eq!(import(&bytes, &ImportOptions::new(), &copy).unwrap(), 5);
    assert_eq!(contents(&copy), contents(&history));
    for either in [&history, &copy] {
        assert_eq!(import(&bytes, &ImportOptions::new(), either).unwrap(), 0);
        assert_eq!(exported(either), bytes);
    }

    let part = fresh();
    assert_eq!(
        import(&bytes, &ImportOptions::new().study("svm").task("wine@2"), &part).unwrap(),
        1
    );
    assert_refused(
        import(&bytes, &ImportOptions::new().study("svn"), &part),
        ErrorKind::NotFound,
        "`svm`",
    );
    let newer = str::from_utf8(&bytes).unwrap().replace("format\"\":3", "format\"\":4");
    assert_refused(
        import(newer.as_bytes(), &ImportOptions::new(), &part),
        ErrorKind::InvalidData,
        "newer release",
    );
}

#[test]
fn the_export_of_each_format_imports_whole() {
    let read = |name| {
        let (bytes, history) = (std::fs::read(fixture(name)).unwrap(), fresh());
        import(&bytes, &ImportOptions::new(), &history).unwrap();
        (bytes, history)
    };
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(fixture("format-1.db"), folder.path().join("h.db")).unwrap();
    let source = History::open_existing(folder.path().join("h.db")).unwrap();
    assert_eq!(contents(&read("export-1.csv").1), contents(&source));

    let (bytes, history) = read("export-2.csv");
    let trial = &history.trials("s", "t").unwrap()[1];
    assert_eq!((trial.metrics()["latency"], trial.seconds()), (12.5, Some(840.0)));
    assert!(history.trials("s", "t").unwrap()[2].is_last_attempt());
    let cells = |bytes: &[u8]| -> Vec<std::collections::HashMap<String, String>> {
        csv::Reader::from_reader(bytes).into_deserialize().map(Result::unwrap).collect()
    };
    let (old, new) = (cells(&bytes), cells(&exported(&history)));
    assert_eq!(old.len(), new.len());
    let rows = old.iter().zip(&new);
    for (old, new) in rows.flat_map(|(old, new)| old.iter().map(|cell| (cell.1, &new[cell.0]))) {
        let Ok(Json::Object(details)) = serde_json::from_str(old) else {
            assert_eq!(old, new);
            continue;
        };
        let new: Json = serde_json::from_str(new).unwrap();
        for (key, value) in
            details.iter().filter(|(key, _)| !["format", "command"].contains(&key.as_str()))
        {
            assert_eq!(value, &new[key], "{key}");
        }
    }

    let (bytes, history) = read("export-3.csv");
    assert_eq!(history.task("s", "acme").unwrap().name(), "acme@2");
    assert_eq!(str::from_utf8(&exported(&history)), str::from_utf8(&bytes));
    std::fs::copy(fixture("format-3.db"), folder.path().join("3.db")).unwrap();
    let source = History::open_existing(folder.path().join("3.db")).unwrap();
    assert_eq!(contents(&history), contents(&source));
}
