//! ARFF, kept recognisable by its first line.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    scot_fuzz::check(&[b"@relation r\n", input].concat(), &scot::data::ReadOptions::new());
});
