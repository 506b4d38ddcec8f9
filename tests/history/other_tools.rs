//! Runs from older Optuna, W&B, MLflow, Ray and tables written by hand.

use std::fs;
use std::path::Path;

use scot::exchange::{Import, ImportOptions};
use scot::{Direction, History, Objective, Param, Space, State, Trial, Value};

use crate::support::*;

struct Imported {
    history: History,
    trials: Vec<Trial>,
}

impl Imported {
    fn file(path: &Path, options: ImportOptions) -> scot::Result<Self> {
        let history = fresh();
        Import::read(path, &options.study("s").task("t"))?.store(&history)?;
        Ok(Self { trials: history.trials("s", "t")?, history })
    }

    /// A fixture by its name, or else a table's text.
    fn of(table: &str, options: ImportOptions) -> scot::Result<Self> {
        let folder = tempfile::tempdir().unwrap();
        let path =
            if table.contains('\n') { folder.path().join("runs.csv") } else { fixture(table) };
        if !path.exists() {
            fs::write(&path, table).unwrap();
        }
        Self::file(&path, options)
    }

    fn text(text: &str, options: ImportOptions) -> Self {
        Self::of(text, options).unwrap()
    }

    /// How many trials are complete, failed and stopped.
    fn states(&self) -> [usize; 3] {
        [State::Complete, State::Failed, State::Stopped]
            .map(|state| self.trials.iter().filter(|trial| trial.state() == state).count())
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
fn a_table_with_nothing_in_doubt_is_imported_as_it_is() {
    for (table, value, names, states, best) in [
        ("lr,depth,loss\n0.0137,3,0.5\n0.271,11,0.4\n", "loss", "depth lr", [2, 0, 0], 0.4),
        ("text-parameters.csv", "accuracy", "kernel scaler", [4, 0, 0], 0.84),
        ("x,outcome,loss\n1,ok,0.5\n2,crashed,0.1\n", "loss", "x", [1, 1, 0], 0.5),
        ("wandb.csv", "val_loss", "depth rate", [2, 1, 0], 0.45),
        ("wandb-one-name.csv", "val_loss", "batch_size lr", [4, 0, 0], 0.2),
        ("wandb-api.csv", "val_loss", "batch_size lr", [2, 0, 0], 0.2),
        ("mlflow-negatives.csv", "test_score", "learning_rate max_depth", [3, 0, 0], -0.6),
        ("mlflow-parent.csv", "rmse", "lr max_depth", [2, 1, 0], 0.5),
        ("ray.csv", "loss", "depth rate", [3, 0, 0], 0.4),
        ("ray-rungs.csv", "loss", "layers lr", [1, 0, 3], 0.5),
        ("halving.csv", "score", "depth", [2, 0, 1], 0.8),
        ("params-in-one-cell.csv", "loss", "depth rate", [3, 0, 0], 0.4),
        // The shorter name is the one that was asked for.
        ("metrics.train_loss,metrics.loss,params.x\n0.1,0.5,1\n", "loss", "x", [1, 0, 0], 0.5),
        // One parameter explains every length.
        ("step,config/epochs,loss\n199,2,0.2\n499,5,0.3\n", "loss", "epochs", [2, 0, 0], 0.2),
        // A row for each step, and one name for all three runs.
        (
            "name,epoch,hp/x,loss\na,1,1,0.1\na,2,1,0.5\na,1,2,0.9\na,2,2,0.4\na,1,2,0.8\na,2,2,0.3\n",
            "loss",
            "x",
            [3, 0, 0],
            0.3,
        ),
        (
            r#"summary,config
"{'loss': 0.5, 'std': nan, '_wandb': {'runtime': 3}}","{'adam': {'lr': 0.1}, 'out': './a', 'note': ""it's, so""}"
"{'loss': 'NaN'}","{'adam': {'lr': np.float64(0.2)}, 'out': './b', 'note': <Net at 0x1>}""#,
            "loss",
            "adam.lr note",
            [1, 1, 0],
            0.5,
        ),
    ] {
        let runs = Imported::text(table, by(value));
        let found = (runs.names().join(" "), runs.states(), runs.best());
        assert_eq!(found, (names.to_owned(), states, Some(best)), "{table}");
    }
}

#[test]
fn a_table_in_doubt_is_refused_with_a_guess_that_imports_it() {
    let rows = |row: fn(f64) -> String| (1..10).map(|x| row(f64::from(x))).collect::<String>();
    let follower =
        format!("c,dice,loss\n{}", rows(|x| format!("{},{},{x}\n", x * 7.0 % 5.0, 1.0 / x)));
    let in_order = "Name,Runtime,alpha,beta,decay,width,bytes,fill,loss,size\n\
                    a,1,0.11,1,2,3,51,0.1,0.5,1\nb,2,0.27,2,1,4,37,0.2,0.4,2\n";
    for (table, value, guess, best) in [
        ("wandb-speeds-and-folders.csv", "eval/accuracy", "noise", 0.76),
        ("ax.csv", "error_rate", "rate depth", 0.33),
        ("numbered.csv", "value", "rate depth", 0.4),
        ("ended-by-patience.csv", "val_loss", "rate", 0.11),
        ("c,accuracy,loss\n1,0.71,0.5\n2,0.83,0.4\n", "loss", "c", 0.4),
        ("c,loss,dice\n1,0.5,0.71\n2,0.4,0.83\n", "loss", "c", 0.4),
        ("n,c,loss\n2,1,0.5\n0,2,0.4\n1,2,0.6\n3,5,0.7\n", "loss", "c", 0.4),
        ("name,c,loss\nvgg,1,0.5\nvit,2,0.4\n", "loss", "c", 0.4),
        ("c,param_count,kept,loss\n1,,./a,\n2,1370,./b,0.4\n", "loss", "c", 0.4),
        (&follower, "loss", "c", 1.0),
        (in_order, "loss", "alpha beta decay width", 0.4),
    ] {
        let error = Imported::of(table, by(value)).err().expect(table).to_string();
        let guess: Vec<&str> = guess.split(' ').collect();
        assert!(error.contains(&format!("param_columns={}", serde_json::json!(guess))), "{error}");
        let mut options = guess.iter().copied().fold(by(value), ImportOptions::param_column);
        if error.contains("short_runs_are_complete") {
            options = options.short_runs_are_complete();
        }
        let runs = Imported::text(table, options);
        assert_eq!((runs.names().len(), runs.best()), (guess.len(), Some(best)), "{table}");
    }
}

#[cfg(all(unix, feature = "cli"))]
#[test]
fn the_commands_guess_can_be_pasted_into_a_shell() {
    let folder = tempfile::tempdir().unwrap();
    let table = "name,\"it's $a, b\",-c,epoch,val loss\na,0.11,1,5,0.5\nb,0.27,2,3,0.4\n";
    fs::write(folder.path().join("my runs.csv"), table).unwrap();
    let run = |line: &str| {
        let script = format!("scot() {{ \"$0\" \"$@\"; }}; {line}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_scot")]).current_dir(&folder);
        String::from_utf8(shell.output().unwrap().stderr).unwrap()
    };
    let refusal =
        run("scot history import 'my runs.csv' --history h.db --study s --value-column 'val loss'");
    assert_eq!(file_names(folder.path()), ["my runs.csv"]);
    run(refusal.lines().last().unwrap());
    let best = History::open(folder.path().join("h.db")).unwrap().best("s", "my runs").unwrap();
    assert_eq!(best.unwrap().params(), &scot::Params::new().with("it's $a, b", 0.27).with("-c", 2));
}

#[test]
fn a_parameter_that_starts_far_down_is_kept() {
    let table = format!("kernel,degree,loss\n{}poly,3,0.1\n", "rbf,,0.5\n".repeat(300));
    assert_eq!(
        Imported::text(&table, by("loss")).trials[300].params().get("degree"),
        Some(&Value::Int(3))
    );
}

#[test]
fn a_space_settles_which_columns_are_parameters() {
    let space = Space::new([("rate", Param::float(0.0, 1.0))]).unwrap();
    let given = Imported::text("ax.csv", by("error_rate").space(space));
    assert_eq!(given.names(), ["rate"]);
    let options = ImportOptions::new().study("s").history(&given.history);
    Import::read(fixture("numbered.csv"), &options).unwrap().store(&given.history).unwrap();
    assert_eq!(given.history.trials("s", "numbered").unwrap()[0].params().iter().count(), 1);
}

#[test]
fn short_runs_that_nothing_explains_are_the_users_to_judge() {
    let table = "loss,epoch,config/rate\n0.5,9,0.1\n0.2,1,0.2\n";
    for table in [table, "number,value,params_x\n0,0.5,1\n"] {
        let error = Imported::of(table, ImportOptions::new()).err().unwrap().to_string();
        assert!(error.contains("short_runs_are_complete=True"), "{error}");
    }
    let diverged = table.replace("0.5", "nan");
    assert_eq!(Imported::text(&diverged, by("loss").short_runs_are_stopped()).best(), None);
    assert_eq!(Imported::text(table, by("loss").short_runs_are_stopped()).best(), Some(0.5));
    assert_eq!(Imported::text(table, by("loss").short_runs_are_complete()).best(), Some(0.2));
    assert_eq!(
        Imported::text("ray-rungs.csv", by("loss").short_runs_are_complete()).states()[0],
        4
    );
}

#[test]
fn values_keep_their_types() {
    let typed = "param_x,params,mean_test_score\n1.0,{'x': 1},0.5\n1.0,{'x': 1.0},0.4\n";
    for (table, value, name, first) in [
        ("mlflow-negatives.csv", "test_score", "max_depth", Value::Int(-1)),
        ("mlflow-parent.csv", "rmse", "max_depth", Value::Null),
        (typed, "score", "x", Value::Int(1)),
        (
            &typed.replace("1.0,{'x': 1}", "2.0,{'x': 2.0}").replace("1.0,{'x': 1.0}", ",{}"),
            "score",
            "x",
            Value::Float(2.0),
        ),
        // pandas adds a point to whole numbers where there is a gap.
        ("x,y,loss\n2.0,,0.5\n,3.0,0.4\n", "loss", "x", Value::Int(2)),
        ("x,y,loss\n2.0,,0.5\n,3,0.4\n", "loss", "x", Value::Float(2.0)),
        ("x,y,loss\n1.0,,0.5\n,3.0,0.4\n", "loss", "x", Value::Float(1.0)),
    ] {
        assert_eq!(
            Imported::text(table, by(value)).trials[0].params().get(name),
            Some(&first),
            "{table}"
        );
    }
}

#[test]
fn an_accuracy_is_maximized_unless_the_user_says_otherwise() {
    let table = "x,val_acc\n1,0.5\n2,0.9\n";
    assert_eq!(Imported::text(table, by("val_acc")).best(), Some(0.9));
    assert_eq!(
        Imported::text(table, by("val_acc").direction(Direction::Minimize)).best(),
        Some(0.5)
    );
}

#[test]
fn the_hint_lists_the_header_and_grouped_digits_stay_whole() {
    let error = Imported::of("text-parameters.csv", ImportOptions::new()).err().unwrap();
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
