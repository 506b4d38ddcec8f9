//! `scot predict`.

use crate::desk::{Desk, Run, run};

/// Small things are `=cheap`, and large ones `dear`.
fn tuned(learner: &str) -> Desk {
    let desk = Desk::new();
    let row = |i: usize| {
        format!("{i},{},{}\n", ["red", "blue"][i % 2], if i < 30 { "=cheap" } else { "dear" })
    };
    let rows: String = (0..60).map(|i| row(i * 7 % 60)).collect();
    desk.write("train.csv", format!("size,colour,price\n{}", rows.replace(",red", ".5,red")));
    run(desk.scot(&format!("tune train.csv --learner {learner} --trials 3"))).expect(0);
    desk
}

fn predict(desk: &Desk, learner: &str, new: &str) -> Run {
    desk.write("new.csv", new);
    run(desk.scot(&format!("predict new.csv --train train.csv --learner {learner}")))
}

#[test]
fn columns_match_by_name_and_labels_stay_text() {
    for learner in ["svm", "tree", "adaboost"] {
        let new = "note;Colour;size\na;red;3\nb;green;55\nc;;58\n";
        let done = predict(&tuned(learner), learner, new).expect(0);
        let rows: Vec<Vec<&str>> = done.out.lines().map(|line| line.split(',').collect()).collect();
        let labels = Vec::from_iter(rows.iter().map(|row| row[0]));
        assert_eq!(labels, ["prediction", "'=cheap", "dear", "dear"], "{learner}");
        assert_eq!(rows[0].len(), if learner == "svm" { 1 } else { 3 });
        for row in rows[1..].iter().filter(|row| row.len() == 3) {
            let shares = [1, 2].map(|at| row[at].parse::<f64>().unwrap());
            let likeliest = rows[0][1 + usize::from(shares[1] > shares[0])];
            assert!((shares[0] + shares[1] - 1.0).abs() < 1e-6);
            assert!(likeliest.ends_with(row[0].trim_start_matches('\'')));
        }
    }
}

#[test]
fn what_is_missing_is_named() {
    let desk = tuned("tree");
    predict(&desk, "tree", "size\n3\n").expect(1).says("`colour`");
    predict(&desk, "svm", "size,colour\n3,red\n")
        .expect(1)
        .says("scot tune train.csv --learner svm");
    run(desk.scot("predict new.csv --train train.csv --learner tree --output train.csv")).expect(2);
}
