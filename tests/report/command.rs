//! `scot report`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::studies::section;

/// The exit status and stderr.
fn scot(folder: &Path, arguments: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_scot"));
    command.current_dir(folder).env("SCOT_HISTORY", "history.db").args(arguments.split(' '));
    let output = command.output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_report_shows_spectra_and_leaves_the_history_alone() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let report = |rest| scot(folder, &format!("report --study tree-balanced-accuracy {rest}"));
    assert_eq!(report("--output page.html").0, 1);
    assert_eq!(fs::read_dir(folder).unwrap().count(), 0);

    let penguins = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/data/penguins.csv");
    fs::copy(penguins, folder.join("penguins.csv")).unwrap();
    for task in ["island", "species"] {
        let tune =
            format!("tune penguins.csv --learner tree --trials 8 --target {task} --task {task}");
        assert_eq!(scot(folder, &tune).0, 0);
    }
    let before = fs::read(folder.join("history.db")).unwrap();
    assert_eq!(report("--task species --output page.html").0, 0);
    let page = fs::read_to_string(folder.join("page.html")).unwrap();
    assert!(section(&page, "best").contains("J48"));
    assert!(section(&page, "borrowed").contains("Principal component"));
    let mut remembered = page.lines().filter(|line| line.contains("\">builtin/"));
    assert!(remembered.any(|row| row.contains("<td>+0.")), "the memory's agreement is worked out");

    assert!(report("--task spices --output page.html").1.contains("did you mean `species`"));
    assert!(report("--output absent/page.html").1.contains("cannot write absent/page.html"));
    assert_eq!(report("--output ./history.db").0, 2);
    assert_eq!(fs::read(folder.join("history.db")).unwrap(), before);
}
