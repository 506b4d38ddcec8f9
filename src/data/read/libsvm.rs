//! LIBSVM text: a label, then `index:value` for each feature that is not 0.

use super::collector::Collector;
use super::parsed::{Contents, Parsed};
use super::plan::Plan;
use super::table::CellReader;
use crate::data::names::quoted;
use crate::data::source::Text;
use crate::data::{Cells, Numbers, ReadOptions, limits};
use crate::{Error, ErrorKind, Result};

/// Whether most of a file's first lines are a label and then pairs.
pub(super) fn starts(head: &str) -> bool {
    let is_row = |line: &str| {
        let first: Vec<&str> =
            tokens(line).filter(|token| !token.starts_with("qid:")).take(3).collect();
        let (label, pairs) = first.split_first().filter(|(_, pairs)| !pairs.is_empty())?;
        // `3,2024-01-31 10:30` is a row of CSV, and `3,5 10:30` has several labels.
        let is_label = !label.contains([',', ';', '|'])
            || label.bytes().all(|byte| byte.is_ascii_digit() || byte == b',');
        Some(is_label && pairs.iter().all(|token| pair(token).is_some()))
    };
    let verdicts: Vec<bool> = head.lines().filter_map(is_row).take(20).collect();
    verdicts.iter().filter(|&&is_row| is_row).count() * 2 > verdicts.len()
}

pub(super) fn parse(text: Text, options: &ReadOptions) -> Result<Parsed> {
    let cells = CellReader::new(Numbers::Point, options);
    let mut labels = Collector::default();
    let mut lines = Vec::new();
    // The rows stay sparse until the whole shape is known to be within the limits.
    let mut entries: Vec<Vec<(u32, f64)>> = Vec::new();
    text.each_line(|line, number| {
        let mut tokens = tokens(line);
        let Some(label) = tokens.next() else { return Ok(()) };
        if label.contains([',', ':']) {
            return Err(Error::data(format!(
                "{} is not one label; a row starts with its class",
                quoted(label)
            )));
        }
        let row = lines.len() as u32;
        cells.push(&mut labels, label, number);
        lines.push(number);
        for token in tokens.filter(|token| !token.starts_with("qid:")) {
            let (index, value) = pair(token).ok_or_else(|| {
                Error::data(format!("{} is not index:value, such as 3:0.5", quoted(token)))
            })?;
            if index >= entries.len() {
                limits::COLUMNS.check(index)?;
                entries.resize_with(index + 1, Vec::new);
            }
            if entries[index].last().is_some_and(|&(last, _)| last == row) {
                return Err(Error::data(format!("index {index} is given twice; keep one")));
            }
            entries[index].push((row, cells.unless_missing(value)));
        }
        limits::check_shape(lines.len(), entries.len().saturating_sub(1))
    })?;

    check_indices(&entries, &lines)?;
    limits::check_room(lines.len() * entries.len() * size_of::<f64>())?;
    // LIBSVM counts from 1 and scikit-learn from 0.
    let first = usize::from(entries.first().is_some_and(Vec::is_empty));
    let indices = (first..entries.len()).map(|index| index.to_string());
    let names: Vec<String> = indices.chain(["label".to_owned()]).collect();
    let plan = Plan::new(&names, options)?;
    let dense = |entries: Vec<(u32, f64)>| {
        let mut values = vec![0.0; lines.len()];
        entries.into_iter().for_each(|(row, value)| values[row as usize] = value);
        Contents::Declared(Cells::Numeric(values))
    };
    let features = entries.into_iter().skip(first).map(dense);
    Ok(Parsed {
        columns: features.chain([Contents::Untyped(labels)]).collect(),
        unnamed: vec![false; names.len()],
        names,
        plan,
        lines,
        numbers: Numbers::Point,
        usual_missing: false,
        is_sparse: true,
        warnings: Vec::new(),
    })
}

/// One stray index must not turn a small file into a large table of zeros.
fn check_indices(entries: &[Vec<(u32, f64)>], lines: &[usize]) -> Result<()> {
    const MOST_EMPTY_CELLS: usize = 10_000_000;
    let used = entries.iter().filter(|column| !column.is_empty()).count();
    let is_hollow =
        entries.len() > 100 * used && (entries.len() - used) * lines.len() > MOST_EMPTY_CELLS;
    let Some(&(row, _)) = entries.last().and_then(|last| last.first()).filter(|_| is_hollow) else {
        return Ok(());
    };
    let (line, index) = (lines[row as usize], entries.len() - 1);
    let message = format!(
        "line {line}: too large: index {index} makes as many columns, of which {used} are used; \
         correct it, or number the features without gaps"
    );
    Err(Error::new(ErrorKind::TooLarge, message))
}

fn tokens(line: &str) -> impl Iterator<Item = &str> {
    line.split_once('#').map_or(line, |(row, _comment)| row).split_ascii_whitespace()
}

fn pair(token: &str) -> Option<(usize, f64)> {
    let (index, value) = token.split_once(':')?;
    Some((index.parse().ok()?, fast_float2::parse(value).ok()?))
}
