//! ARFF and LIBSVM text.

use scot::data::ColumnKind::{Nominal, Numeric, Target};

use crate::support::*;

const HEADER: &str = "@relation r\n@attribute x numeric\n@attribute y {a, b}\n@data\n1,a\n2,b\n";

#[test]
fn quotes_comments_and_gaps_are_read_as_in_weka() {
    let data = read(
        r#"% a comment
        @RELATION 'my data'
        @Attribute 'the size' REAL [0, 9] % with a range
        @attribute note string
        @attribute "it\'s"{ 'a b', unused , 'c,d',"50%", '?' }
        @DATA
        1.5 , 'x y', 'c,d'
        % between rows

        ?	"x y"	'a b' % after a row
        2,?,"50%", {1}
        3,z,'?'
        4,z,?
        "#,
    );
    assert_eq!(data.target(), "it's");
    assert_eq!(data.classes(), ["a b", "unused", "c,d", "50%", "?"]);
    assert_eq!(data.class_counts(), [1, 0, 1, 1, 1]);
    assert_eq!(kinds(&data), [Numeric, Nominal, Target]);
    assert_same(&data, &read("s,n,y\n1.5,p,A\n,p,B\n2,,C\n3,q,D\n"));
}

#[test]
fn a_sparse_row_leaves_zeros_and_first_values_out() {
    let header = "@relation r\n@attribute x real\n@attribute c {p,q}\n@attribute y {a,b}\n@data\n";
    let sparse = read(format!("{header}{{}}\n{{0 2.5, 2 b}}\n{{0 ?,1 q}}, {{2}}\n1,q,b\n"));
    assert_same(&sparse, &read(format!("{header}0,p,a\n2.5,p,b\n?,q,a\n1,q,b\n")));
    assert_warns(&sparse, &["weights", "line 8"]);
}

#[test]
fn dates_are_milliseconds_in_any_declared_format() {
    let dates = |format: &str, first: &str, second: &str| {
        read(format!(
            "@relation r\n@attribute t {format}\n@attribute y {{a,b}}\n@data\n{first},a\n{second},b"
        ))
    };
    let expected = dates("numeric", "986299920000", "1009843200000");
    assert_same(&dates("date", "2001-04-03T12:12:00", "2002-01-01T00:00:00"), &expected);
    assert_same(
        &dates("DATE \"yyyy-MM-dd'T'HH:mm\"", "2001-04-03T12:12", "2002-01-01T00:00"),
        &expected,
    );
    assert_same(
        &dates("date 'd MMM yy h:mm a'", "'3 Apr 01 12:12 PM'", "'1 Jan 02 12:00 AM'"),
        &expected,
    );
    assert_same(&dates("date yyyyMMddHHmm", "200104031212", "200201010000"), &expected);
    assert_same(&dates("date yyyy", "1970", "1971"), &dates("real", "0", "31536000000"));
    assert_same(&dates("date HH:mm", "00:01", "01:00"), &dates("real", "60000", "3600000"));
}

#[test]
fn a_malformed_arff_file_is_refused_with_its_line() {
    for (row, cause) in [
        ("3,c", "`c` is not a declared value"),
        ("three,a", "column 1 (`x`): `three` is not a number"),
        ("3", "no value"),
        ("3,a,4", "more than 2 values"),
        ("3,'a", "quote"),
        ("{1 a, 0 3}", "rising"),
        ("{2 a}", "rising"),
        ("{0 3", "sparse"),
    ] {
        assert_refused(format!("{HEADER}{row}\n"), &["line 7", cause]);
    }
    assert_refused(HEADER.replace("numeric", "relational"), &["line 2", "`x`", "relational"]);
    assert_refused(HEADER.replace("x numeric", "my x numeric"), &["line 2", "quotes"]);
    assert_refused(HEADER.replace("b}", "b"), &["line 3", "}"]);
    assert_refused(HEADER.replace("@data\n", ""), &["line 4", "@data"]);
}

#[test]
fn libsvm_rows_count_from_zero_or_one_and_may_be_empty() {
    let dense = read("a,b,c,y\n1.5,0,2,p\n0,0,0,n\n0,-3,0,p\n");
    assert_same(&read("+1 1:1.5 3:2\n-1\n1 2:-3 # a comment\n"), &dense);
    assert_same(&read("# zero-based\n1 qid:1 0:1.5 2:2\n0 qid:1\n1 qid:2 1:-3e0\n"), &dense);
}

#[test]
fn a_malformed_libsvm_file_is_refused_with_its_line() {
    for (row, cause) in
        [("1 2:x", "`2:x`"), ("1 2:1 2:3", "twice"), ("1,2 1:1", "one label"), ("1:1 2:1", "label")]
    {
        assert_refused(format!("1 1:1\n0 1:2\n{row}\n"), &["line 3", cause]);
    }
}

#[test]
fn times_of_day_do_not_make_csv_look_like_libsvm() {
    let text = table("", |row| format!("k{},2024-01-31 10:{}", row % 2, 10 + row));
    let data = try_read(text, &scot::data::ReadOptions::new().target("1")).unwrap();
    assert_eq!(kinds(&data), [Target, Numeric]);
}
