//! Runs from older Optuna, W&B, MLflow, Ray and tables written by hand.

use std::fs;
use std::path::Path;

use scot::exchange::{Import, ImportOptions};
use scot::{History, Objective, State, Trial, Value};

use crate::support::*;

struct Imported {
    history: History,
    trials: Vec<Trial>,
    notes: String,
}

impl Imported {
    fn file(path: &Path, options: ImportOptions) -> scot::Result<Self> {
        let history = fresh();
        let report = Import::read(path, &options.study("s").task("t"))?.store(&history)?;
        Ok(Self { trials: history.trials("s", "t")?, notes: report.notes().join("\n"), history })
    }

    fn text(text: &str, options: ImportOptions) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("runs.csv"), text).unwrap();
        Self::file(&folder.path().join("runs.csv"), options).unwrap()
    }

    fn names(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.trials[0].params().iter().map(|(name, _)| name).collect();
        names.sort_unstable();
        names
    }

    fn best(&self) -> Option<f64> {
        self.history.best("s", "t").unwrap()?.value()
    }
}

fn by(column: &str) -> ImportOptions {
    ImportOptions::new().value_column(column)
}

#[test]
fn optuna_2_and_journals_are_read() {
    let folder = tempfile::tempdir().unwrap();
    let (path, sql) = (folder.path().join("old.db"), fs::read_to_string(fixture("optuna-2.sql")));
    let dump = format!("PRAGMA foreign_keys = OFF; {}", sql.unwrap());
    rusqlite::Connection::open(&path).unwrap().execute_batch(&dump).unwrap();
    for (path, count) in [(path, 4), (fixture("optuna-journal.log"), 3)] {
        assert_eq!(Imported::file(&path, ImportOptions::new()).unwrap().trials.len(), count);
    }
}

#[test]
fn bookkeeping_is_no_parameter_and_a_partial_result_no_best() {
    for (file, column, best) in [
        ("wandb.csv", "val_loss", 0.45),
        ("ray.csv", "loss", 0.4),
        ("params-in-one-cell.csv", "loss", 0.4),
    ] {
        let runs = Imported::file(&fixture(file), by(column)).unwrap();
        assert_eq!((runs.names(), runs.best()), (vec!["depth", "rate"], Some(best)), "{file}");
    }
    let mlflow = "run_id,status,start_time,metrics.loss,metrics.size,params.rate,tags.mlflow.user
        a1,FINISHED,2024-01-02 10:00:01,0.5,7,0.1,ann
        b2,KILLED,2024-01-02 10:05:01,0.1,8,0.2,ann
        c3,FINISHED,2024-01-02 10:09:01,0.4,9,0.3,ann";
    let runs = Imported::text(mlflow, by("metrics.loss"));
    assert_eq!((runs.names(), runs.best()), (vec!["rate"], Some(0.4)));
}

#[test]
fn a_run_that_a_scheduler_cut_short_is_stopped_unless_the_user_says_otherwise() {
    let table = "loss,done,training_iteration,config/rate\n0.5,True,9,0.1\n0.2,True,1,0.2\n";
    let runs = Imported::text(table, by("loss"));
    assert_eq!((runs.trials[1].state(), runs.best()), (State::Stopped, Some(0.5)));
    assert_eq!(Imported::text(table, by("loss").short_runs_are_complete()).best(), Some(0.2));
}

#[test]
fn columns_that_are_left_out_are_named_and_can_be_kept() {
    let runs = Imported::file(&fixture("wandb.csv"), by("val_loss")).unwrap();
    assert!(runs.notes.contains("`Name`"), "{}", runs.notes);
    let options = by("val_loss").param_column("Name").ignore_column("depth");
    assert_eq!(Imported::file(&fixture("wandb.csv"), options).unwrap().names(), ["Name", "rate"]);
}

#[test]
fn the_hint_lists_the_header_and_grouped_digits_stay_whole() {
    let error =
        Imported::file(&fixture("text-parameters.csv"), ImportOptions::new()).err().unwrap();
    assert!(error.to_string().contains("kernel, scaler, accuracy"), "{error}");
    for trees in ["1.391", "1 391"] {
        let runs = Imported::text(&format!("trees;loss\n{trees};0,5\n20;0,25\n"), by("loss"));
        assert_eq!(runs.trials[0].params().get("trees"), Some(&Value::Int(1391)));
    }
}

#[test]
fn a_table_may_have_several_objectives() {
    let options = ImportOptions::new().objective(Objective::minimize("loss"));
    let options = options.objective(Objective::maximize("speed"));
    let runs = Imported::text("x,loss,speed\n1,0.1,1\n2,0.2,5\n3,0.3,4\n", options);
    assert_eq!((runs.names(), runs.history.front("s", "t").unwrap().len()), (vec!["x"], 2));
}
