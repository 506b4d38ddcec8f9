//! The default strategy's floor on the public tables, with one set of constants for all.

use scot::Strategy;
use scot::replay::{Replay, Score, Table};

const MOST_AREA: [(&str, f64); 3] = [("adaboost", 3.25), ("svm", 3.25), ("xgboost", 2.1)];

fn table(name: &str) -> Table {
    Table::read(format!("{}/../shared/data/tables/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn score(replay: Replay) -> Score {
    replay.seeds(10).run(|| ()).unwrap().scores().remove(0)
}

#[test]
#[ignore = "needs ../shared"]
fn the_area_is_low_even_with_four_trials_pending() {
    for (name, most) in MOST_AREA {
        let table = table(name);
        let sequential = score(Replay::new(&table)).area();
        let parallel = score(Replay::new(&table).pending(4)).area();
        assert!(
            sequential <= most && parallel <= 1.25 * sequential,
            "{name}: {sequential}, {parallel}"
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_reversed_history_is_no_worse_than_random_search() {
    for (name, _) in MOST_AREA {
        let table = table(name);
        let misled = score(Replay::new(&table).reversed(true)).regret()[29].0;
        let random = Replay::new(&table).strategies([Strategy::Random]).history_size(0);
        let random = score(random).regret()[29].0;
        assert!(misled <= 1.1 * random, "{name}: {misled} against {random}");
    }
}
