use scot::report::CurvesPage;

fn falling(start: f64) -> impl Iterator<Item = (f64, f64)> {
    (1..=30).map(move |trial| (start / f64::from(trial), 0.1 * start / f64::from(trial)))
}

#[test]
fn every_curve_has_a_line_and_a_band_in_the_same_colour_on_all_panels() {
    let page = CurvesPage::new("Comparison")
        .curve("Regret", "scot", falling(10.0))
        .curve("Regret", "random", falling(40.0))
        .curve("Mean rank", "random", falling(2.0));
    let (regret, rank) = (page.svg("Regret").unwrap(), page.svg("Mean rank").unwrap());
    assert_eq!(regret.matches("<polygon opacity=\"0.15\"").count(), 2);
    assert_eq!(regret.matches("stroke-width=\"2\"").count(), 2);
    assert!(rank.contains("stroke=\"#D55E00\"") && !rank.contains("#0072B2"));
    assert_eq!(page.html().unwrap().matches("<svg").count(), 2);
}

#[test]
fn names_stay_text() {
    let page = CurvesPage::new("<script>")
        .note("<script>")
        .curve("<script>", "<script>", falling(1.0))
        .table(["<script>"], [["<script>"]]);
    assert!(!page.html().unwrap().contains("<script"));
    assert!(page.svg("<script>").unwrap().contains("&lt;script&gt;"));
}

#[test]
fn degenerate_curves_are_drawn() {
    let page = CurvesPage::new("Odd")
        .curve("Empty", "a", [])
        .curve("One run", "a", [(1.0, f64::NAN)])
        .curve("Zero", "a", [(0.0, 0.0), (0.0, 0.0)])
        .log_scale("Zero");
    let html = page.html().unwrap();
    assert_eq!(html.matches("<svg").count(), 3);
    assert!(!html.contains("NaN"));
}

#[test]
fn a_misspelt_panel_is_named() {
    let page = CurvesPage::new("One").curve("Regret", "a", falling(1.0));
    assert!(page.svg("Regrets").unwrap_err().to_string().contains("did you mean `Regret`"));
}
