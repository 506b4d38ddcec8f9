//! The public data sets, against results from NumPy, dtw-python and Weka.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use scot::Profile;
use scot::data::{Dataset, ReadOptions};

fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data").join(path)
}

fn table(path: &str) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(shared(path)).unwrap();
    text.lines().skip(1).map(|line| line.split(',').map(str::to_owned).collect()).collect()
}

fn read(folder: &str, name: &str) -> Dataset {
    Dataset::read(shared(&format!("{folder}/{name}.arff")), &ReadOptions::new()).unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn spectra_and_their_distances_match_numpy_and_dtw_python() {
    let mut expected: BTreeMap<String, Vec<f64>> = BTreeMap::new();
    for row in table("reference/spectra.csv") {
        expected.entry(row[0].clone()).or_default().push(row[2].parse().unwrap());
    }
    assert_eq!(expected.len(), 55);
    let mut profiles = BTreeMap::new();
    for (name, spectrum) in &expected {
        let profile = Profile::of(&read("uci", name)).unwrap();
        assert_eq!(profile.spectrum().len(), spectrum.len(), "{name}");
        for (ours, theirs) in profile.spectrum().iter().zip(spectrum) {
            assert!((ours - theirs).abs() < 1e-8, "{name}: {ours} against {theirs}");
        }
        profiles.insert(name, profile);
    }
    let distances = table("reference/dtw.csv");
    assert_eq!(distances.len(), 55 * 54 / 2);
    for row in distances {
        let ours = profiles[&row[0]].distance(&profiles[&row[1]]);
        assert!((ours - row[2].parse::<f64>().unwrap()).abs() < 1e-8, "{row:?}: {ours}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_weka_sets_have_the_rows_that_weka_counts() {
    let counts = table("reference/j48.csv");
    let counts: BTreeMap<_, _> = counts.iter().map(|row| (&row[0], &row[5])).collect();
    assert_eq!(counts.len(), 29);
    for (name, rows) in counts {
        let data = read("weka", name);
        assert_eq!(&data.rows().to_string(), rows, "{name}");
        let names_its_rows = name == "flags" || name == "splice";
        assert_eq!(data.warnings().len(), usize::from(names_its_rows), "{name}");
        assert_eq!(Profile::of(&data).unwrap().rows(), data.rows());
    }
}
