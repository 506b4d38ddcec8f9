//! What a task's page and a study's overview say.

use scot::report::Report;
use scot::{Direction, History, Param, Params, Space, Strategy, Task};

use crate::studies::{HOSTILE, builder, hostile, loss, page, section, three_numbers, tune};

/// The pieces of text in a plot or a table, in order.
fn texts(html: &str) -> Vec<&str> {
    let after_tags = html.split('<').filter_map(|piece| Some(piece.split_once('>')?.1.trim()));
    after_tags.filter(|text| !text.is_empty()).collect()
}

fn attribute(element: &str, name: &str) -> f64 {
    let rest = element.split_once(&format!(" {name}=\"")).unwrap().1;
    rest.split('"').next().unwrap().parse().unwrap()
}

#[test]
fn the_best_setting_is_there_in_full_and_every_trial_has_a_row() {
    let history = History::in_memory();
    tune(&history, "old", Strategy::Random, 20, 1.0);
    tune(&history, "new", Strategy::Scot, 12, 1.0);
    let page = page(&history, "new");
    let best = history.best("study", "new").unwrap().unwrap();
    assert!(section(&page, "best").contains(&best.params().float("rate").unwrap().to_string()));
    let legend = texts(section(&page, "best"));
    assert!(legend.contains(&"warm start") && legend.contains(&"model"));
    assert_eq!(section(&page, "trials").matches("<tr class=").count(), 12);
    assert!(page.contains(&format!("<tr class=\"best\"><td>{}</td>", best.number())));
}

#[test]
fn the_parameters_that_matter_come_first_and_the_surface_is_darkest_at_the_optimum() {
    let history = History::in_memory();
    tune(&history, "task", Strategy::Random, 80, 1.0);
    let page = page(&history, "task");
    let is_name = |text: &&str| ["idle", "slight", "rate"].contains(text);
    let names = |html| texts(html).into_iter().filter(is_name).collect::<Vec<_>>();
    assert_eq!(names(section(&page, "parameters")), ["rate", "slight", "idle"]);
    assert!(texts(section(&page, "parameters")).contains(&"0.001"), "a log axis");

    let surface = section(&page, "model").split_once("surface").unwrap().1;
    assert_eq!(names(surface), ["slight", "rate"]);
    let darkest =
        surface.lines().filter(|line| line.starts_with("<rect") && line.contains("#1070B4"));
    let corners: Vec<_> =
        darkest.map(|cell| (attribute(cell, "x"), attribute(cell, "y"))).collect();
    let (x, y) = corners.iter().fold((0.0, 0.0), |sum, at| (sum.0 + at.0, sum.1 + at.1));
    let centre = (x / corners.len() as f64, y / corners.len() as f64);
    assert!(centre.0 < 225.0 && centre.1 > 165.0, "{centre:?} is not in the lower left");
}

#[test]
fn agreement_tells_good_advice_from_bad_and_later_tasks_lent_nothing() {
    let history = History::in_memory();
    tune(&history, "alike", Strategy::Random, 40, 1.0);
    tune(&history, "reversed", Strategy::Random, 40, -1.0);
    tune(&history, "task", Strategy::Scot, 15, 1.0);
    tune(&history, "later", Strategy::Random, 5, 1.0);
    let task_page = page(&history, "task");
    let borrowed = section(&task_page, "borrowed");
    let row = |name| texts(borrowed.lines().find(|line| line.contains(name)).unwrap());
    assert_eq!((row("alike")[3], row("reversed")[3]), ("strong", "opposed"));
    assert!(!borrowed.contains("later"));
    assert!(section(&page(&history, "later"), "borrowed").contains("Nothing"));
}

#[test]
fn a_task_with_no_result_says_why() {
    let history = History::in_memory();
    let mut tuner = builder(&history, three_numbers()).build(Task::new("task")).unwrap();
    assert!(page(&history, "task").contains("Waiting for the first result"));
    tuner.optimize(4, |_| Err("out of memory".into())).unwrap();
    let _running = tuner.ask().unwrap();
    let page = page(&history, "task");
    assert!(section(&page, "best").contains("out of memory") && !page.contains("<svg"));
    assert_eq!(section(&page, "trials").matches(">out of memory<").count(), 4);
    assert!(section(&page, "trials").contains("<td>running</td>"));
}

#[test]
fn odd_values_and_spaces_are_drawn() {
    let constant =
        Space::new([("x", Param::float(0.0, 1.0)), ("fixed", Param::int(3, 3))]).unwrap();
    let cases: [&[f64]; 5] =
        [&[0.5], &[0.5; 6], &[0.1, 0.2, 1e308], &[-1e308, 1e308], &[1e-300, 1e-9, 1.0, f64::NAN]];
    for space in [constant, three_numbers()] {
        for values in cases {
            let history = History::in_memory();
            let mut tuner = builder(&history, space.clone()).build(Task::new("task")).unwrap();
            let mut next = values.iter();
            tuner.optimize(values.len(), |_| Ok(*next.next().unwrap())).unwrap();
            let page = page(&history, "task");
            let plots = [section(&page, "best"), section(&page, "parameters")].concat();
            assert!(plots.matches("<svg").count() >= 2 && !plots.contains("NaN"), "{values:?}");
            assert_eq!(
                page.contains("far beyond the axis"),
                values.len() == 3 || values.len() == 4
            );
        }
    }
}

#[test]
fn a_study_with_no_space_still_has_its_trials() {
    let history = History::in_memory();
    let results = [1, 2].map(|depth| (Params::new().with("depth", depth), f64::from(depth)));
    history.add_task("study", Direction::Maximize, Task::new("task"), results).unwrap();
    let page = page(&history, "task");
    assert!(
        section(&page, "trials").contains("<th>depth</th>") && page.contains("higher is better")
    );
}

#[test]
fn two_thousand_trials_make_a_small_page() {
    let history = History::in_memory();
    let builder = builder(&history, three_numbers()).strategy(Strategy::Random);
    builder.build(Task::new("task")).unwrap().optimize(2_000, |params| Ok(loss(params))).unwrap();
    let page = page(&history, "task");
    assert!(page.len() < 2_000_000);
    assert_eq!(section(&page, "trials").matches("<tr class=").count(), 2_000);
}

#[test]
fn the_overview_has_each_task_newest_first() {
    let history = History::in_memory();
    tune(&history, "first", Strategy::Random, 5, 1.0);
    tune(&history, "second", Strategy::Scot, 5, 1.0);
    tune(&history, "empty", Strategy::Scot, 0, 1.0);
    let page = Report::new(&history, "study").html().unwrap();
    let rows: Vec<_> = section(&page, "tasks")
        .lines()
        .filter(|line| line.starts_with("<tr class"))
        .map(texts)
        .collect();

    assert_eq!(rows[0], ["empty", "0"]);
    assert_eq!((rows[1][0], rows[1].last(), rows[2][0]), ("second", Some(&"first"), "first"));
    assert_eq!(section(&page, "progress").matches("<svg").count(), 2);
}

#[test]
fn markup_in_names_stays_text() {
    let overview = Report::new(&hostile(), HOSTILE);
    for report in [overview.clone().task(HOSTILE).best_as(HOSTILE, HOSTILE), overview] {
        let page = report.html().unwrap();
        // The page's own script, and its table's data.
        assert_eq!(page.matches("<script").count(), 2);
        assert!(page.contains("alert(1)") && !page.contains(HOSTILE));
    }
}
