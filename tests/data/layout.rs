//! Separators, encodings, titles and headers.

use scot::data::ReadOptions;

use crate::support::*;

fn with_header(header: &str) -> String {
    penguins(|number, line| if number == 1 { header } else { line }.to_owned())
}

fn with_line(at: usize, text: &str) -> String {
    penguins(|number, line| if number == at { text } else { line }.to_owned())
}

#[test]
fn what_stands_around_the_table_changes_nothing() {
    let clean = read(PENGUINS);
    assert_eq!(clean.warnings(), [""; 0]);
    let header = PENGUINS.lines().next().unwrap();
    let forms = [
        ("title", format!("Penguins, 2007 to 2009\n\n{PENGUINS}")),
        ("padded title", format!("Penguins,,,,,,,\n,,,,,,,\n{PENGUINS},,,,,,,\n")),
        ("details", format!("Exported,2024-01-31\nRows,344\n{PENGUINS}")),
        ("groups", format!("Place,Size,Size,Size,Size,Bird,Time,Bird\n{PENGUINS}")),
        ("units", with_header(&format!("{header}\n,mm,mm,mm,g,,AD,"))),
        ("comments", format!("# a, b\n{}", PENGUINS.replacen("\nDream", "\n# next\nDream", 1))),
        ("NumPy's header", format!("# {PENGUINS}")),
        ("Excel's hint", format!("sep=|\n{}", PENGUINS.replace(',', "|"))),
        ("fence", format!("```csv\n{PENGUINS}```\n")),
        ("totals", format!("{PENGUINS}Total,15021,5865,68713,1437000,,,\n\nSource: LTER\n")),
        ("joined", PENGUINS.replacen("\nDream", &format!("\n{header}\nDream"), 1)),
        ("last separator", penguins(|_, line| format!("{line},"))),
        ("last separator on rows", penguins(|n, line| format!("{line}{}", &","[..(n > 1).into()]))),
        ("margin", penguins(|_, line| format!(",,{line}"))),
        ("pandas' names", with_header("0,1,2,3,4,5,6,7")),
        ("years", with_header("island,2001,2002,2003,2004,sex,2005,species")),
    ];
    for (form, text) in forms {
        let data = try_read(text, &ReadOptions::new()).unwrap_or_else(|e| panic!("{form}: {e}"));
        assert_eq!(data.fingerprint(), clean.fingerprint(), "{form}: {:?}", data.warnings());
    }
}

#[test]
fn whatever_is_skipped_is_reported() {
    let data = read(format!("Penguins\n\n{PENGUINS}Source: LTER\n"));
    assert_warns(&data, &["line 1 (`Penguins`) above", "line 348 (`Source: LTER`) under"]);
}

#[test]
fn a_byte_order_mark_does_not_hide_the_first_name() {
    let text = format!("\u{feff}{}", table("kind,x", |row| format!("k{},{}.5", row % 2, row)));
    assert_eq!(try_read(text, &ReadOptions::new().target("kind")).unwrap().classes(), ["k0", "k1"]);
}

#[test]
fn a_table_of_words_alone_has_its_header_found_or_not() {
    let rows = |header| table(header, |row| format!("a{},b{},c{}", row % 2, row % 3, row % 5));
    assert_eq!((read(rows("x,y,z")).rows(), read(rows("x,y,z")).target()), (40, "z"));
    assert_eq!((read(rows("")).rows(), read(rows("")).target()), (40, "V3"));
    assert_warns(&read(rows("")), &["--no-header"]);
}

#[test]
fn tiny_tables_are_read() {
    for text in ["x,y\n1,a\n2,b\n", "x;y\n1,5;a\n2,5;b", "Title\nx,y\n1,0\n3,1\n", "x,y\np,a\nq,b"]
    {
        let data = read(text);
        assert_eq!((data.rows(), data.target()), (2, "y"), "{text}");
    }
}

#[test]
fn a_first_row_that_could_be_either_is_settled_by_a_flag() {
    let text = table("4.5,1.5,2.5,odd", |row| format!("{row}.5,1.{row},2.5,k{}", row % 2));
    assert_refused(&text, &["line 1", "--header-line 1", "--no-header"]);
    assert_eq!(try_read(&text, &ReadOptions::new().no_header()).unwrap().rows(), 41);
    assert_eq!(try_read(&text, &ReadOptions::new().header_line(1)).unwrap().rows(), 40);
    assert_eq!(try_read(&text, &ReadOptions::new().target("odd")).unwrap().rows(), 40);
    assert_refused_with(&text, &ReadOptions::new().header_line(99), &["--header-line 99"]);
}

#[test]
fn a_doubtful_decimal_mark_is_settled_by_a_flag() {
    for mark in ['.', ','] {
        let text = table("x;y", |row| format!("1{mark}{};k{}", 200 + row * row % 7, row % 2));
        assert_refused(&text, &["line 2", "column 1", "--decimal"]);
        let range = |decimal| {
            let data = try_read(&text, &ReadOptions::new().decimal(decimal)).unwrap();
            data.summaries()[0].detail().to_owned()
        };
        assert_eq!(range(mark), "1.2 to 1.204");
        assert_eq!(range(if mark == '.' { ',' } else { '.' }), "1200 to 1204");
    }
}

#[test]
fn a_broken_row_is_refused_with_its_line_whatever_the_line_ends() {
    for end in ["\n", "\r\n", "\r"] {
        let text = |row| format!("\n\n{}", with_line(300, row)).replace('\n', end);
        assert_refused(text("Dream,1,2,3"), &["line 302 has 4 cells", "line 3 has 8"]);
        assert_refused(text("Dream,1,5,2,3,4,male,2007,Adelie"), &["line 302 has 9", "quotes"]);
        assert_refused(text("Dream,1,2,3,4,male,2007,\"Adelie"), &["line 302", "quote"]);
        assert_refused(text("\"Dream,1,2,3,4,male,2007,Adelie"), &["line 302", "quote"]);
    }
}

#[test]
fn decimal_commas_between_commas_are_refused() {
    let text = table("a,b,c,y", |row| format!("{row},5,1,{row},2,5,k{}", row % 2));
    assert_refused(text, &["line 2 has 7 cells", "quotes"]);
    let text = table("a,b,c,y", |row| format!("{row},5,1,{row},2,5,3,25,k{}", row % 2));
    assert_refused(text, &["line 1 has 4 cells", "quotes"]);
}

#[test]
fn quoted_cells_may_hold_separators_and_lines() {
    let plain = read(table("x,note,y", |row| format!("{row}.5,n{},k{}", row % 3, row % 2)));
    for note in ["\"a, b; c N\"", " \"a, \"\"b\"\", N\"", "\"one\ntwo, three, four\n\nN\""] {
        let note = |row: usize| note.replace('N', &(row % 3).to_string());
        let text = table("x,note,y", |row| format!("{row}.5,{},k{}", note(row), row % 2));
        assert_same(&read(text), &plain);
    }
}

#[test]
fn other_encodings_are_named_and_never_merge_values_unseen() {
    let encode =
        |text: &str, encoding: &'static encoding_rs::Encoding| encoding.encode(text).0.into_owned();
    let latin = encode(&PENGUINS.replace("Adelie", "Adélie"), encoding_rs::WINDOWS_1252);
    assert_same(&read(&latin), &read(PENGUINS));
    assert_warns(&read(&latin), &["line 2", "--encoding"]);
    let named = try_read(&latin, &ReadOptions::new().encoding("latin1")).unwrap();
    assert_eq!(named.classes()[0], "Adélie");

    let names = ["Müller", "Möller", "Müller"];
    let alike =
        table("x,name,y", |row| format!("0.{},{},{}", row % 7, names[row % 2], names[row % 3]));
    assert_refused(encode(&alike, encoding_rs::WINDOWS_1252), &["`y`", "not UTF-8", "--encoding"]);

    let russian = PENGUINS.replace("Adelie", "да").replace("Gentoo", "ну");
    assert_refused(encode(&russian, encoding_rs::WINDOWS_1251), &["not UTF-8", "--encoding"]);
    assert_refused_with(PENGUINS, &ReadOptions::new().encoding("elvish"), &["elvish"]);
}

#[test]
fn files_that_are_no_tables_are_refused() {
    assert_refused("", &["empty"]);
    assert_refused("a,b,c\n", &["no rows"]);
    assert_refused("a\n1\n2\n", &["one column", "--separator"]);
    assert_refused((0..=255).cycle().take(4_000).collect::<Vec<u8>>(), &["not a table"]);
    assert_refused(&gzip(PENGUINS)[..900], &["cut short"]);
}
