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

/// Columns two spaces apart. The first is aligned to the left, and the others as `rest` says.
pub fn render(
    header: &[impl AsRef<str>],
    rows: &[impl AsRef<[String]>],
    rest: Alignment,
) -> String {
    let mut lines = vec![header.iter().map(|cell| one_line(cell.as_ref())).collect::<Vec<_>>()];
    lines.extend(rows.iter().map(|row| row.as_ref().iter().map(|cell| one_line(cell)).collect()));
    let width = |column: usize| {
        let widest = lines.iter().map(|line| measure_text_width(&line[column])).max();
        widest.unwrap_or(0).min(WIDEST_PADDING)
    };
    let widths: Vec<usize> = (0..header.len()).map(width).collect();
    let pad = |line: &Vec<String>| {
        let alignments = std::iter::once(Alignment::Left).chain(std::iter::repeat(rest));
        let padded: Vec<_> = (line.iter().zip(&widths).zip(alignments))
            .map(|((cell, &width), alignment)| pad_str(cell, width, alignment, None))
            .collect();
        padded.join("  ").trim_end().to_owned()
    };
    lines.iter().map(pad).collect::<Vec<_>>().join("\n")
}
