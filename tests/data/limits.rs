//! Input past the documented limits.

use scot::data::{Columns, Dataset, ReadOptions};
use scot::{ErrorKind, Profile};

use crate::support::*;

#[track_caller]
fn assert_too_large<T>(outcome: scot::Result<T>, limit: &str) {
    let error = outcome.err().expect("it is past the limit");
    assert_mentions(&error.to_string(), &[limit]);
    assert_eq!(error.kind(), ErrorKind::TooLarge);
}

#[test]
fn a_huge_file_is_refused_by_its_size() {
    let file = file(PENGUINS);
    file.as_file().set_len((4 << 30) + 1).unwrap();
    assert_too_large(Dataset::read(file.path(), &ReadOptions::new()), "4 GiB");
}

#[test]
fn a_small_file_cannot_unpack_into_an_endless_line() {
    assert_too_large(try_read(gzip(vec![b'a'; 1 << 20]).repeat(40), &ReadOptions::new()), "16 MiB");
}

#[test]
fn too_many_rows_are_noticed_long_before_they_are_reached() {
    // Were the rows read one by one, the broken one would be the error.
    let rows = |count| "1,a\n2,b\n".repeat(count);
    let text = format!("x,y\n{}broken,row,here\n{}", rows(50_000), rows(4_950_000));
    assert_too_large(try_read(text, &ReadOptions::new()), "10000000 rows");
}

#[test]
fn sparse_files_are_refused_by_the_shape_that_they_stand_for() {
    let options = ReadOptions::new();
    assert_too_large(try_read("1 1:1\n0 4000000000:1\n", &options), "100000 encoded columns");
    assert_too_large(try_read("1 1:1\n0 90000:1\n".repeat(2_000), &options), "cells");
    let attributes: String = (0..5_000).map(|x| format!("@attribute x{x} real\n")).collect();
    let arff = format!("@relation r\n{attributes}@data\n{}", "{1 1}\n{2 1}\n".repeat(30_000));
    assert_too_large(try_read(arff, &options), "cells");
}

#[test]
fn columns_and_classes_have_limits() {
    assert_too_large(try_read("1,".repeat(100_010), &ReadOptions::new()), "encoded columns");
    let classes: String = (0..3_003).map(|row| format!("0.{row},k{}\n", row % 1_001)).collect();
    assert_too_large(try_read(classes, &ReadOptions::new().no_header()), "1000 classes");
}

#[test]
fn a_spectrum_too_large_to_compute_is_taken_from_a_sample() {
    // Each column is the same 900 groups, so the whole table has 899 equal components.
    let wide = |columns: Columns, _| columns.nominal((0..20_700).map(|row| Some(row % 900)));
    let profile = Profile::of_columns(&(0..6).fold(Columns::new(), wide), 0).unwrap();
    assert_eq!(
        (profile.rows(), profile.dimension(), profile.spectrum().len()),
        (20_700, 5_400, 1_000)
    );
    // 1,000 rows hold about 900 (1 − e^(−10/9)) = 604 of the groups.
    let components = profile.spectrum().iter().filter(|&&share| share > 1e-9).count();
    assert!((570..650).contains(&components), "{components}");
}
