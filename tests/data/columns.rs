//! How columns are typed and left out, and what a target may be.

use scot::data::ColumnKind::{LeftOut, Nominal, Numeric, Target};
use scot::data::{Dataset, ReadOptions};
use scot::{Profile, Task};

use crate::support::*;

/// A table whose first column, `c`, has these cells.
fn with_column(cell: impl Fn(usize) -> String) -> String {
    table("c\tx\ty", |row| format!("{}\t0.{}\tk{}", cell(row), row * 7 % 10, row % 2))
}

fn with_target(label: impl Fn(usize) -> String) -> String {
    table("x,y", |row| format!("0.{},{}", row * 7 % 10, label(row)))
}

#[test]
fn every_usual_spelling_of_a_missing_value_means_the_same() {
    for spelling in ["", " ", "N/A", "n/a", "NaN", "nan", "NULL", "None", "?", "#N/A", "-", "."] {
        assert_same(&read(PENGUINS.replace("NA", spelling)), &read(PENGUINS));
    }
    let coded = try_read(PENGUINS.replace("NA", "-999"), &ReadOptions::new().missing("-999"));
    assert_same(&coded.unwrap(), &read(PENGUINS));
}

#[test]
fn words_that_can_mean_missing_can_also_be_categories() {
    assert_eq!(read(with_target(|row| ["+", "-"][row % 2].into())).classes(), ["+", "-"]);
    assert_eq!(read(with_target(|row| ["None", "Mild", "Bad"][row % 3].into())).rows(), 40);
    let regions = with_target(|row| ["EU", "NA", "AS", "AF"][row % 4].into());
    assert_warns(&read(&regions), &["no class", "10 of 40", "line 3"]);
    assert_eq!(try_read(&regions, &ReadOptions::new().missing("")).unwrap().classes().len(), 4);
}

#[test]
fn numbers_are_read_as_spreadsheets_show_them() {
    let value = |row: usize| (row * row) as f64 * 37.25 - 2_000.0;
    let plain = read(with_column(|row| value(row).to_string()));
    let grouped = |value: f64| {
        let mut text = format!("{:.2}", value.abs());
        if text.len() > 6 {
            text.insert(text.len() - 6, ',');
        }
        text
    };
    let shown = |positive: &str, negative: &str| {
        let form = |row| if value(row) < 0.0 { negative } else { positive };
        read(with_column(|row| form(row).replace('N', &grouped(value(row)))))
    };
    for (positive, negative) in [
        ("+N", "−N"),
        ("$N", "-$N"),
        ("N €", "(N €)"),
        ("N", "(N)"),
        ("N", "N-"),
        ("N kg", "-N kg"),
    ] {
        assert_same(&shown(positive, negative), &plain);
    }
    assert_same(&read(with_column(|row| format!("{}%", value(row) * 100.0))), &plain);
}

#[test]
fn dates_are_numbers_unless_the_month_is_in_doubt() {
    let dates = |form: &str, days: usize| {
        let date = |row: usize| {
            form.replace("DD", &format!("{:02}", 1 + row % days))
                .replace("MM", &format!("0{}", 1 + row % 3))
        };
        read(with_column(date))
    };
    assert_eq!(kinds(&dates("2024-MM-DD", 28))[0], Numeric);
    for form in ["DD/MM/2024", "MM/DD/24", "DD.MM.2024 00:00", "2024-MM-DDT01:00:00+01:00"] {
        assert_same(&dates(form, 28), &dates("2024-MM-DD", 28));
    }
    assert_warns(&dates("DD/MM/2024", 5), &["`c`", "which part is the month"]);
}

#[test]
fn a_stray_word_among_numbers_is_refused_with_its_place() {
    for modulus in [2, 40] {
        let text =
            with_column(|row| if row == 7 { "oops".into() } else { (row % modulus).to_string() });
        assert_refused(&text, &["line 9", "column 1 (`c`)", "`oops`", "--numeric", "--nominal"]);
        let numeric = try_read(&text, &ReadOptions::new().numeric("c")).unwrap();
        assert_mentions(numeric.summaries()[0].detail(), &["1 missing"]);
        assert_eq!(kinds(&try_read(&text, &ReadOptions::new().nominal("C")).unwrap())[0], Nominal);
    }
}

#[test]
fn numbers_and_words_that_are_all_common_are_categories() {
    let data = read(with_column(|row| ["2", "3", "4.0", "5more", "4"][row % 5].into()));
    assert_mentions(data.summaries()[0].detail(), &["4 values"]);
    assert_warns(&data, &["`5more`", "categories"]);
}

#[test]
fn infinite_values_are_missing_with_a_warning() {
    let with = |cell: &str| {
        read(with_column(|row| if row == 3 { cell.into() } else { format!("{row}.5") }))
    };
    assert_same(&with("-inf"), &with(""));
    assert_warns(&with("1e999"), &["line 5", "infinite"]);
}

#[test]
fn one_word_typed_in_two_ways_is_one_category() {
    let text = with_target(|row| ["Male", "female", " male", "Male", "female."][row % 5].into());
    assert_eq!(read(&text).class_counts(), [24, 16]);
    assert_warns(&read(&text), &["line 4", "`male` is read as `Male`", "--nominal"]);
    assert_eq!(try_read(&text, &ReadOptions::new().nominal("y")).unwrap().classes().len(), 4);
    let accents = with_target(|row| ["é", "e\u{301}", "red", "ｒｅｄ"][row % 4].into());
    assert_eq!(read(accents).class_counts(), [20, 20]);
    assert_eq!(read(with_target(|row| ["AA", "Aa", "aa"][row % 3].into())).classes().len(), 3);
}

#[test]
fn ids_and_free_text_are_left_out_unless_asked_for() {
    let ids = [
        with_column(|row| format!("customer {} wrote this", row.max(1))),
        with_column(|row| (1_001 + row).to_string()),
        with_column(|row| (row * 7_919 % 1_000).to_string()).replacen('c', "user_id", 1),
    ];
    for text in ids {
        let data = read(&text);
        assert_eq!(kinds(&data), [LeftOut, Numeric, Target]);
        assert_warns(&data, &["column 1", "left out", "ID"]);
        assert_eq!(Profile::of(&data).unwrap().dimension(), 1);
        assert_eq!(kinds(&try_read(&text, &ReadOptions::new().nominal("1")).unwrap())[0], Nominal);
    }
    assert_eq!(kinds(&read(with_column(|row| (row * 7_919 % 1_000).to_string())))[0], Numeric);
}

#[test]
fn flags_name_columns_and_mistakes_get_a_suggestion() {
    let options = ReadOptions::new().ignore("year,species").ignore("Bill Length MM");
    let data = try_read(PENGUINS, &options).unwrap();
    assert_eq!((data.target(), kinds(&data)[1]), ("sex", LeftOut));
    assert_refused_with(
        PENGUINS,
        &ReadOptions::new().target("speceis"),
        &["did you mean `species`"],
    );
    assert_refused_with(PENGUINS, &ReadOptions::new().ignore("9"), &["--ignore", "1 to 8"]);
    assert_refused_with(PENGUINS, &ReadOptions::new().target("sex").ignore("sex"), &["both"]);
    let twins = PENGUINS.replacen("island", "sex", 1);
    assert_refused_with(twins, &ReadOptions::new().target("sex"), &["columns 1 and 6"]);
}

#[test]
fn ratings_and_codes_are_classes() {
    let wine = Dataset::read("examples/data/winequality-red.csv", &ReadOptions::new()).unwrap();
    assert_eq!((wine.rows(), wine.classes().len(), wine.warnings().len()), (1_599, 6, 0));
    assert_eq!(read(with_target(|row| ["+1", "-1", "1.0"][row % 3].into())).classes(), ["1", "-1"]);
    let hundred: String = (0..600).map(|row| format!("0.{},{}\n", row % 7, row % 100)).collect();
    assert_eq!(read(hundred).classes().len(), 100);
}

#[test]
fn data_with_nothing_to_classify_is_refused_with_the_cause() {
    for column in ["bill_depth_mm", "body_mass_g", "flipper_length_mm"] {
        assert_refused_with(PENGUINS, &ReadOptions::new().target(column), &[column, "continuous"]);
    }
    assert_refused(with_target(|_| "same".into()), &["only one class", "`same`"]);
    assert_refused(with_target(|_| "NA".into()), &["no values"]);
    assert_refused(with_target(|row| format!("name {row}")), &["nearly every row", "--target"]);
    assert_refused(table("a,b,y", |row| format!("1,x,k{}", row % 2)), &["constant"]);
}

#[test]
fn a_task_takes_a_continuous_target_and_notices_its_changes() {
    let task = |shift| {
        let file = file(with_target(|row| format!("{}.25", row + shift)));
        Task::read("prices", file.path(), &ReadOptions::new()).unwrap().0
    };
    let profile = task(0).profile().cloned().unwrap();
    assert_eq!((profile.rows(), profile.classes(), profile.dimension()), (40, 0, 1));
    assert_eq!(task(0), task(0));
    assert_ne!(task(0), task(1));
}

#[test]
fn the_fingerprint_follows_every_cell() {
    let clean = read(PENGUINS);
    for (from, to) in [("39.1", "39.2"), (",male", ",female"), ("Adelie", "Gentoo"), ("NA", "1")] {
        assert_ne!(read(PENGUINS.replacen(from, to, 1)).fingerprint(), clean.fingerprint());
    }
    let first: String = PENGUINS.split_inclusive('\n').take(201).collect();
    assert_same(&clean.select_rows(&(0..200).collect::<Vec<_>>()), &read(first));
}

#[test]
fn numbers_that_merge_as_categories_are_named() {
    let versions = with_target(|row| ["1.1", "1.10", "2.0"][row % 3].into());
    assert_warns(&read(&versions), &["line 3", "`y`", "`1.1` and `1.10`", "--nominal"]);
    let codes = with_target(|row| ["1", "01", "001", "2"][row % 4].into());
    for text in
        [codes.clone(), codes.replace('\n', ",\n"), codes.replace(',', ";").replace('.', ",")]
    {
        assert_warns(&read(&text), &["`1`, `01` and `001`"]);
        let apart = try_read(&text, &ReadOptions::new().nominal("y")).unwrap();
        assert_eq!((apart.classes().len(), apart.warnings().len()), (4, 0));
    }
    let long = with_target(|row| (9_007_199_254_740_992 + row % 3).to_string());
    assert_warns(&read(long), &["`9007199254740992` and `9007199254740993`"]);
    let feature = with_column(|row| ["1.1", "1.10", "beta"][row % 3].into());
    assert_warns(&read(feature), &["`c`", "`1.1` and `1.10`"]);
    assert!(read(with_column(|row| ["1.1", "1.10", "2"][row % 3].into())).warnings().is_empty());
}

#[test]
fn amounts_in_several_currencies_get_a_warning() {
    let prices =
        |signs: [&str; 3]| read(with_column(|row| format!("{}{}.5", signs[row % 3], row * 7)));
    assert_warns(&prices(["$", "¥", "€"]), &["line 3", "column 1 (`c`)", "`$`, `¥` and `€`"]);
    assert!(prices(["$", "-$", ""]).warnings().is_empty());
}

#[test]
fn a_target_that_looks_like_something_else_gets_a_warning() {
    let dates = with_target(|row| format!("2024-03-{:02}", 1 + row % 30));
    assert_warns(&read(&dates), &["column 2 (`y`)", "dates", "30 classes in 40 rows", "--target"]);
    assert!(try_read(&dates, &ReadOptions::new().nominal("y")).unwrap().warnings().is_empty());
    assert_warns(&read(with_target(|row| format!("0{}/03/2024", 1 + row % 3))), &["dates"]);
    assert_warns(&read(with_target(|row| format!("{} kg", row % 15))), &["amounts"]);
    assert_warns(&read(with_target(|row| format!("name {}", row % 30))), &["seldom repeats"]);
}

/// A changed fingerprint would part a file from its stored task.
#[test]
fn fingerprints_are_those_of_the_first_release() {
    assert_eq!(read(PENGUINS).fingerprint(), "5fdc791e3ccf162e");
    let stored = |target: &str, kind| {
        let options = ReadOptions::new().target(target);
        let options = Option::into_iter(kind).fold(options, ReadOptions::kind);
        Task::read("penguins", file(PENGUINS).path(), &options).unwrap().0
    };
    for (target, fingerprint) in [("body_mass_g", "105c62150ca829f8"), ("year", "63acf7fe3316806d")]
    {
        for kind in [None, Some(scot::Kind::Classification), Some(scot::Kind::Regression)] {
            let task = stored(target, kind);
            assert_eq!(task.clone().with_fingerprint(fingerprint), task, "{target}");
        }
    }
}
