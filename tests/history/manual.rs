//! The Rust examples of the README and of `docs/`, word for word.

use std::process::Command;

use scot::{Direction, History, Param, Params, Space, Task, Tuner};

fn train(c: f64) -> f64 {
    c.ln().abs()
}

fn train_for(task: &str, params: &Params) -> f64 {
    train(params.float("c").unwrap() / task.len() as f64)
}

#[rustfmt::skip]
fn readme() -> scot::Result<()> {
    let space = Space::new([("c", Param::float(1e-3, 1e3).log())])?;
    let mut tuner = Tuner::builder("svm-error", space, Direction::Minimize)
        .history(&History::open("team.db")?)
        .build(Task::new("wine"))?;
    let best = tuner.optimize(30, |params| Ok(train(params.float("c")?)))?;
    assert!(best.unwrap().value() < Some(0.1));
    Ok(())
}

#[rustfmt::skip]
fn ask_and_tell() -> scot::Result<()> {
    use scot::{Direction, History, Param, Space, Task, Tuner};

    let space = Space::new([("c", Param::float(1e-3, 1e3).log())])?;
    let history = History::open("team.db")?;
    let mut tuner = Tuner::builder("svm-error", space, Direction::Minimize)
        .history(&history)
        .budget(30)
        .build(Task::new("wine"))?;
    while let Some(trial) = tuner.ask()? {
        tuner.tell(trial.id(), train(trial.params().float("c")?))?;
    }
    let best = tuner.best()?;
    assert!(best.unwrap().value() < Some(0.1));
    Ok(())
}

#[test]
#[rustfmt::skip]
fn tasks_are_described_and_tuned_together() -> scot::Result<()> {
    use scot::Profile;
    use scot::data::{Dataset, ReadOptions};

    let data = Dataset::read("examples/data/winequality-red.csv", &ReadOptions::new())?;
    let profiled = Task::new("wine").with_profile(Profile::of(&data)?);   // from the data itself
    let described = Task::new("wine").with_features([178.0, 13.0]);       // or numbers of your own
    assert!(profiled.profile().is_some() && described.profile().is_none());

    let space = Space::new([("c", Param::float(1e-3, 1e3).log())])?;
    let builder = Tuner::builder("svm-error", space, Direction::Minimize);
    let mut tuners = builder.build_all(["acme", "globex"].map(Task::new))?;
    for _ in 0..30 {
        for tuner in &mut tuners {
            let task = tuner.task().name().to_owned();
            tuner.optimize(1, |params| Ok(train_for(&task, params)))?;
        }
    }
    assert_eq!(tuners[1].trials()?.len(), 30);
    Ok(())
}

#[test]
fn the_first_examples_run() {
    // They write to the current folder, so they get a process of their own.
    const INSIDE: &str = "SCOT_IN_SCRATCH_FOLDER";
    if std::env::var_os(INSIDE).is_some() {
        ask_and_tell().unwrap();
        return readme().unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.arg("the_first_examples_run").env(INSIDE, "").current_dir(&folder);
    assert!(again.output().unwrap().status.success());
    assert!(folder.path().join("team.db").exists());
}

#[test]
fn every_example_of_the_pages_is_in_this_file() {
    let squeezed = |code: &str| code.split_whitespace().collect::<String>();
    let docs = std::fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.chain(["README.md".into()]).filter(|page| page.is_file());
    let pages: Vec<String> = pages.map(|page| std::fs::read_to_string(page).unwrap()).collect();
    for rest in pages.iter().flat_map(|page| page.split("```rust").skip(1)) {
        let example = rest.split("```").next().unwrap();
        assert!(squeezed(include_str!("manual.rs")).contains(&squeezed(example)), "{example}");
    }
}
