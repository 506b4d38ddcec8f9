//! Aligned columns of text.

use console::{Alignment, measure_text_width, pad_str};

use crate::cli::output::{printable, rounded};

/// One long name or reason must not push every row's other cells off the screen.
const WIDEST_PADDING: usize = 40;

/// Text as one line that a terminal shows and does not obey.
pub fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n").replace('\t', "\\t")
}

/// A trial's value as it is shown.
pub fn short(value: f64) -> String {
    rounded(value, 6)
}

pub fn render<const N: usize>(header: [&str; N], rows: Vec<[String; N]>) -> String {
    let rows = rows.into_iter().map(|row| row.map(|cell| one_line(&cell)));
    let rows: Vec<[String; N]> = std::iter::once(header.map(String::from)).chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        let widest = rows.iter().map(|row| measure_text_width(&row[column])).max();
        widest.unwrap_or(0).min(WIDEST_PADDING)
    });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths);
        let padded: Vec<_> =
            cells.map(|(cell, width)| pad_str(cell, width, Alignment::Left, None)).collect();
        padded.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
