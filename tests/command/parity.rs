//! The same calls through the command and the library give the same tasks, trials and bests.
//! `python/tests/test_parity.py` sets Python beside the command.

use scot::data::ReadOptions;
use scot::{Direction, History, Space, Task, Tuner};
use serde_json::json;

use crate::desk::*;

#[test]
fn the_library_and_the_command_agree_as_the_data_changes() {
    let desk = Desk::new();
    let (history, space) =
        (History::in_memory(), Space::from_file(desk.path("space.toml")).unwrap());
    for (name, rows, budget) in
        [("acme", 200, 5), ("acme", 400, 5), ("globex", 300, 4), ("acme", 200, 7), ("acme", 400, 5)]
    {
        let lines: String =
            (0..rows).map(|row| format!("{},{},{}\n", row % 17, row * row % 31, row % 3)).collect();
        desk.write("data.csv", format!("a,b,class\n{lines}"));
        let flags = format!("--task {name} --trials {budget} --data data.csv --json");
        let command = run(desk.tune(&flags, "echo scot: {x}")).expect(0).task(0);

        let (task, _) = Task::read(name, desk.path("data.csv"), &ReadOptions::new()).unwrap();
        let builder = Tuner::builder("s", space.clone(), Direction::Minimize).history(&history);
        let mut tuner = builder.budget(budget).build(task).unwrap();
        let best = tuner.optimize(99, |params| Ok(params.float("x")?)).unwrap().unwrap();
        let settings: Vec<_> =
            tuner.trials().unwrap().iter().map(|trial| json!(trial.params())).collect();
        assert_eq!(column(command["trials"].as_array().unwrap(), "params"), settings);
        assert_eq!(
            (&command["task"], &command["best_value"]),
            (&json!(tuner.task().name()), &json!(best.value()))
        );
    }
    let names: Vec<_> =
        history.tasks("s").unwrap().iter().map(|task| task.name().to_owned()).collect();
    assert_eq!(names, ["acme@1", "acme@2", "globex"]);
}
