//! LIBSVM text, kept recognisable by its first rows.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let first_rows = "1 1:1\n0 2:1\n".repeat(6);
    scot_fuzz::check(&[first_rows.as_bytes(), input].concat(), &scot::data::ReadOptions::new());
});
