//! Small studies with known answers.

use scot::report::Report;
use scot::{Direction, History, Param, Params, Space, Strategy, Task, Tuner, TunerBuilder, Value};

pub const HOSTILE: &str = "<script>alert(1)</script>";

pub fn builder(history: &History, space: Space) -> TunerBuilder {
    Tuner::builder("study", space, Direction::Minimize).history(history)
}

pub fn page(history: &History, task: &str) -> String {
    Report::new(history, "study").task(task).html().unwrap()
}

/// One section's HTML, or nothing if the page has none of that id.
pub fn section<'a>(page: &'a str, id: &str) -> &'a str {
    let rest = page.split_once(&format!("<section id=\"{id}\"")).map_or("", |(_, rest)| rest);
    rest.split("</section>").next().unwrap()
}

pub fn three_numbers() -> Space {
    let unit = || Param::float(0.0, 1.0);
    Space::new([("idle", unit()), ("slight", unit()), ("rate", Param::float(1e-4, 1.0).log())])
        .unwrap()
}

/// `rate` matters most, `slight` a little and `idle` not at all.
pub fn loss(params: &Params) -> f64 {
    (params.float("rate").unwrap().log10() + 3.0).abs() + params.float("slight").unwrap()
}

pub fn tune(history: &History, task: &str, strategy: Strategy, trials: usize, sign: f64) {
    let builder = builder(history, three_numbers()).strategy(strategy);
    builder.build(Task::new(task)).unwrap().optimize(trials, |p| Ok(sign * loss(p))).unwrap();
}

/// Markup as the name of a study, tasks, a parameter and a choice, and as a reason for failure.
pub fn hostile() -> History {
    let history = History::in_memory();
    let choices = [HOSTILE.into(), "plain".into(), Value::Null];
    let space = Space::new([
        (HOSTILE, Param::choice(choices)),
        ("gamma", Param::float(1e-3, 1.0).log().when(HOSTILE, [HOSTILE])),
    ]);
    let builder = Tuner::builder(HOSTILE, space.unwrap(), Direction::Maximize).history(&history);
    for task in [&format!("old {HOSTILE}"), HOSTILE] {
        let mut tuner = builder.clone().build(Task::new(task)).unwrap();
        let objective = |params: &Params| match params.get(HOSTILE) {
            Some(Value::Null) => Err(HOSTILE.into()),
            _ => Ok(params.float("gamma").unwrap_or(0.0)),
        };
        tuner.optimize(12, objective).unwrap();
    }
    history
}
