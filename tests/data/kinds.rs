//! Targets that are classes or a quantity, and their way into a profile.

use scot::Kind::{Classification, Regression};
use scot::data::{Columns, ReadOptions};
use scot::{Kind, Profile, Task};

use crate::support::*;

const ROWS: usize = 300;

fn size(row: usize) -> f64 {
    (row * 37 % 101) as f64 / 4.0
}

fn colour(row: usize) -> &'static str {
    ["red", "green", "blue"][row * row % 7 % 3]
}

fn csv(target: impl Fn(usize) -> String) -> String {
    let rows = (0..ROWS).map(|row| format!("{},{},{}\n", size(row), colour(row), target(row)));
    "size,colour,y\n".to_owned() + &rows.collect::<String>()
}

fn profile(text: &str, kind: Option<Kind>) -> scot::Result<Profile> {
    let options = kind.into_iter().fold(ReadOptions::new(), ReadOptions::kind);
    Profile::read(file(text).path(), &options).map(|(profile, _)| profile)
}

#[test]
fn a_file_and_the_same_columns_have_one_profile() {
    let features =
        Columns::new().numeric((0..ROWS).map(size)).nominal((0..ROWS).map(colour).map(Some));
    type Target = fn(usize) -> f64;
    let targets: [(Target, Kind); 4] = [
        (|row| 3.0 * size(row) + (row % 5) as f64, Regression),
        (|row| (size(row) / 6.0).floor(), Classification),
        (|row| (size(row) / 6.0).floor() / 2.0, Regression),
        (|row| (size(row) * 2.0).floor(), Regression),
    ];
    for ((target, usual), gaps) in targets.into_iter().flat_map(|target| [(target, 0), (target, 9)])
    {
        let target = |row| if row < gaps { f64::NAN } else { target(row) };
        let (text, column) =
            (csv(|row| target(row).to_string()), Columns::new().numeric((0..ROWS).map(target)));
        for kind in [None, Some(Classification), Some(Regression)] {
            let read = profile(&text, kind).unwrap();
            assert_eq!(read, Profile::of_labelled(&features, &column, kind).unwrap());
            assert_eq!((read.kind(), read.rows()), (Some(kind.unwrap_or(usual)), ROWS - gaps));
            assert!(read.landmark_errors().any(|(_, error)| error < 0.99 || read.classes() > 30));
        }
        let (task, reading) = Task::read("t", file(&text).path(), &ReadOptions::new()).unwrap();
        assert_eq!(task.profile(), Some(&profile(&text, None).unwrap()));
        assert_eq!(reading.assumed_kind(), Some(usual));
    }
    let label = |row| if size(row) > 9.0 { "large" } else { "small" };
    let (text, column) =
        (csv(|row| label(row).into()), Columns::new().nominal((0..ROWS).map(label).map(Some)));
    let in_memory = Profile::of_labelled(&features, &column, None).unwrap();
    assert_eq!(profile(&text, None).unwrap(), in_memory);
    assert_eq!(Profile::of(&read(&text)).unwrap(), in_memory);
}

#[test]
fn regression_takes_amounts_and_refuses_words() {
    let bare = profile(&csv(|row| size(row).to_string()), None).unwrap();
    assert_eq!(profile(&csv(|row| format!("{} kg", size(row))), Some(Regression)).unwrap(), bare);
    let words = profile(PENGUINS, Some(Regression)).unwrap_err().to_string();
    assert_mentions(&words, &["`species`", "needs numbers"]);
}

#[test]
fn a_data_set_is_always_classes() {
    let prices = csv(|row| size(row).to_string());
    let classes = try_read(&prices, &ReadOptions::new().kind(Classification)).unwrap();
    assert_eq!(classes.classes().len(), 101);
    assert_refused_with(&prices, &ReadOptions::new().kind(Regression), &["learners need classes"]);
}

#[test]
fn a_task_does_without_a_useless_target_and_says_so() {
    let names = csv(|row| format!("name {row}"));
    assert_mentions(&profile(&names, None).unwrap_err().to_string(), &["nearly every row"]);
    let (task, reading) = Task::read("t", file(&names).path(), &ReadOptions::new()).unwrap();
    assert_eq!(task.profile().unwrap().kind(), None);
    assert_mentions(&reading.warnings().join("\n"), &["nearly every row"]);
}
