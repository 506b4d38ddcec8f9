//! `scot profile`.

use std::process::Command;

use crate::support::*;

/// The exit status, stdout and stderr.
fn profile(contents: &str, flags: &[&str]) -> (Option<i32>, String, String) {
    let file = file(contents);
    let mut command = Command::new(env!("CARGO_BIN_EXE_scot"));
    let output = command.arg("profile").arg(file.path()).args(flags).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code(), text(output.stdout), text(output.stderr))
}

#[test]
fn it_shows_columns_classes_and_the_spectrum() {
    let (status, stdout, stderr) = profile(PENGUINS, &["--ignore", "year"]);
    assert_eq!(status, Some(0));
    assert_mentions(&stderr, &["the last column, `species`"]);
    assert_mentions(
        &stdout,
        &["344 rows", "nominal   2 values", "left out  as asked", "152  44.2%"],
    );
    assert_mentions(&stdout, &["32.1 to 59.6; 2 missing", "of 9 components"]);
}

#[test]
fn its_json_has_the_documented_fields() {
    let (_, stdout, stderr) = profile(PENGUINS, &["--json", "--target", "species"]);
    let document: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!(stderr, "");
    assert_eq!([&document["rows"], &document["classes"], &document["dimension"]], [344, 3, 10]);
    assert_eq!(document["rho"], 0.6);
    assert_eq!(document["class_counts"]["Gentoo"], 124);
    let shares = document["spectrum"].as_array().unwrap().iter().filter_map(|share| share.as_f64());
    assert!((shares.sum::<f64>() - 1.0).abs() < 1e-12);
}

#[test]
fn a_file_cannot_send_commands_to_the_terminal() {
    let hostile = PENGUINS.replace("Gentoo", "\x1b[2JGentoo").replace("species", "\x1b]0;species");
    for flags in [&[][..], &["--target", "\x1b]0;specie"]] {
        let (_, stdout, stderr) = profile(&hostile, flags);
        assert_mentions(&stderr, &["species"]);
        assert!(!stdout.contains('\x1b') && !stderr.contains('\x1b'));
    }
}

#[test]
fn a_bad_file_fails_and_a_bad_flag_is_wrong_usage() {
    assert_eq!(profile("", &[]).0, Some(1));
    assert_eq!(profile(PENGUINS, &["--decimal", ";"]).0, Some(2));
}

#[test]
fn it_says_which_kind_numbers_were_taken_for() {
    let (_, stdout, stderr) = profile(PENGUINS, &["--target", "body_mass_g"]);
    assert_mentions(&stderr, &["`body_mass_g` are taken for regression", "--kind"]);
    assert_mentions(&stdout, &["Regression: 342 rows", "2700 to 6300", "Landmarks", "ridge"]);
    assert_mentions(&profile(PENGUINS, &["--target", "year"]).2, &["taken for classification"]);

    let (_, stdout, stderr) =
        profile(PENGUINS, &["--json", "--target", "year", "--kind", "regression"]);
    let document: serde_json::Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!((stderr.as_str(), document["kind"].as_str()), ("", Some("regression")));
    assert_eq!(document["classes"], 0);
    assert!(document["landmarks"]["ridge"].as_f64().unwrap() > 0.8);
}
