//! CSV and its kin. The last byte chooses a reading flag.
#![no_main]

use scot::data::ReadOptions;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((flag, contents)) = input.split_last() else { return };
    let options = ReadOptions::new();
    let options = match flag {
        b'a' => options.no_header(),
        b'b' => options.header_line(2),
        b'c' => options.decimal(','),
        b'd' => options.separator(' '),
        b'e' => options.target("1"),
        b'f' => options.nominal("1").numeric("2"),
        b'g' => options.ignore("2").missing("0"),
        _ => options,
    };
    scot_fuzz::check(contents, &options);
});
