//! What must hold for any bytes at all.

use std::io::Write;

use scot::Profile;
use scot::data::{Dataset, ReadOptions};

/// Reading gives a sound data set or an error, and no message holds a control character.
pub fn check(contents: &[u8], options: &ReadOptions) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(contents).unwrap();
    let is_plain = |message: &str| !message.contains(char::is_control);
    let data = match Dataset::read(file.path(), options) {
        Ok(data) => data,
        Err(error) => return assert!(is_plain(&error.to_string()), "{error:?}"),
    };
    assert!(data.warnings().iter().all(|warning| is_plain(warning)), "{:?}", data.warnings());
    assert_eq!(data.class_counts().iter().sum::<usize>(), data.rows());
    let every_row: Vec<usize> = (0..data.rows()).collect();
    assert_eq!(data.select_rows(&every_row).fingerprint(), data.fingerprint());
    let profile = Profile::of(&data).unwrap();
    assert!(profile.classes() >= 2);
    assert!((profile.spectrum().iter().sum::<f64>() - 1.0).abs() < 1e-9, "{profile:?}");
}
