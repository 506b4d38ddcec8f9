//! Which columns hold parameters, in a table that does not say.
//!
//! No list of names is complete, so a name that looks like a result only raises a doubt, and any
//! doubt is the user's to settle. A tracker's log always mixes results with parameters. There, only
//! numbers that look chosen are beyond doubt.

use std::collections::HashSet;

use super::sample::{Sample, folded, has_word};

/// What W&B, MLflow and Ax write beside the columns that scot has a use for.
const TRACKERS_OWN: &str = "notes user tags sweep source_type source_name trial_index arm_name \
                            generation_method generation_node";
const RESULT_WORDS: &str = "loss acc accuracy auc f1 rmse mse mae error score precision recall r2 \
                            perplexity reward latency best final mean std";
const RECORD_WORDS: &str = "id index number no trial run seed fold time date seconds second sec ms \
                            runtime duration dir path host hostname";

/// What a column seems to hold.
#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Param,
    LikelyParam,
    LikelyOther,
    Other,
}

/// The likeliest parameters among the `free` columns, and the columns that are in doubt. `used` are
/// those whose names give them another role, and `is_label` is true of those that identify or date
/// a run.
pub(super) fn params(
    table: &Sample,
    value: usize,
    free: &[usize],
    used: &[usize],
    is_label: impl Fn(usize) -> bool,
) -> (Vec<usize>, Vec<usize>) {
    let is_own = |column: usize| {
        let name = &table.names[column];
        name.starts_with('_') || TRACKERS_OWN.split(' ').any(|own| own == folded(name))
    };
    let is_record = |column: &usize| used.contains(column) || is_own(*column);
    let named = free.iter().copied().filter(|&column| !table.is_index(column));
    let (mut records, mut others): (Vec<usize>, Vec<usize>) = named.partition(is_record);
    let is_blank = |column: usize| table.cells(column).is_empty();
    records.retain(|&column| !is_blank(column));
    // Below the sample, a parameter of another branch may begin.
    others.retain(|&column| !is_blank(column) || table.is_partial());
    let is_log = records.len() > 1 && records.iter().any(|&own| is_label(own) || is_own(own));
    // Alone, `name`, `epoch` or `user` may as well be a parameter.
    let mut doubtful = records;
    doubtful.retain(|&own| !is_log && (is_label(own) || is_own(own)));

    let results = results_start(table, &others, value).filter(|_| is_log).unwrap_or(usize::MAX);
    let mut params: Vec<usize> = Vec::new();
    for &column in &others {
        let is_past_value = column > value && params.first().is_some_and(|&first| first < value);
        let verdict = match table.numbers(column) {
            _ if others.len() == 1 && !is_log => Verdict::Param,
            _ if is_blank(column) && !is_log => Verdict::Param,
            _ if !is_blank(column) && table.are_times(column) => Verdict::Other,
            _ if column >= results
                || has_word(&table.names[column], RECORD_WORDS)
                || table.are_blank_together(column, value)
                || (is_log && table.rows.len() > 1 && table.is_constant(column)) =>
            {
                Verdict::LikelyOther
            }
            Some(numbers) if column == others[0] && counts_rows(&numbers) => Verdict::LikelyOther,
            Some(numbers) => of_numbers(table, column, &numbers, value, is_log, is_past_value),
            None => of_text(&table.cells(column), is_log || is_past_value),
        };
        if matches!(verdict, Verdict::Param | Verdict::LikelyParam) {
            params.push(column);
        }
        if matches!(verdict, Verdict::LikelyParam | Verdict::LikelyOther) {
            doubtful.push(column);
        }
    }
    doubtful.sort_unstable();
    (if params.is_empty() { doubtful.clone() } else { params }, doubtful)
}

/// W&B and MLflow list the parameters in the alphabet's order, then the results, and then any tags.
fn results_start(table: &Sample, others: &[usize], value: usize) -> Option<usize> {
    let mut columns = [others, &[value]].concat();
    columns.sort_unstable();
    let lists = Vec::from_iter(columns.chunk_by(|&a, &b| table.names[a] < table.names[b]));
    // A few names may be in order by chance.
    (lists.len() <= 3 && columns.len() >= 8 && lists.get(1)?.contains(&value)).then(|| lists[1][0])
}

/// Whether a name is a result's: `accuracy`, or `val_wrong` beside the value `val_loss`.
pub(super) fn is_result(name: &str, value: &str) -> bool {
    let split = |name: &str| folded(name).split_once('_').map(|(first, _)| first.to_owned());
    has_word(name, RESULT_WORDS) || split(name).is_some_and(|first| Some(first) == split(value))
}

fn of_numbers(
    table: &Sample,
    column: usize,
    numbers: &[f64],
    value: usize,
    is_log: bool,
    is_past_value: bool,
) -> Verdict {
    let is_chosen = numbers.iter().all(|&number| is_round(number));
    let repeats = 2 * distinct(&table.cells(column)) <= numbers.len();
    let is_named = is_result(&table.names[column], &table.names[value]);
    match () {
        () if is_named && is_chosen && repeats => Verdict::LikelyParam,
        () if is_named || (!is_chosen && is_past_value) => Verdict::LikelyOther,
        () if !is_chosen && !repeats && follows(&table.pairs(column, value)) => {
            Verdict::LikelyOther
        }
        () if is_past_value || (is_log && !is_chosen) => Verdict::LikelyParam,
        () => Verdict::Param,
    }
}

fn of_text(cells: &[&str], is_suspect: bool) -> Verdict {
    // `relu`, `tanh` and `gelu` may each be tried once, but hardly eight such words.
    let is_coded = |cell: &&str| cell.contains(|letter: char| letter.is_numeric() || letter == '/');
    let least = if cells.iter().all(is_coded) { 4 } else { 8 };
    let is_remark = |cell: &&str| cell.contains(' ') && !cell.starts_with(['(', '[']);
    let are_names = cells.len() >= least
        && distinct(cells) == cells.len()
        && !cells.iter().any(|cell| cell.starts_with(['(', '[']) || cell.parse::<f64>().is_ok());
    match () {
        () if are_names || cells.iter().all(|cell| is_path(cell)) => Verdict::LikelyOther,
        () if is_suspect && cells.iter().any(is_remark) => Verdict::LikelyOther,
        () if is_suspect => Verdict::LikelyParam,
        () => Verdict::Param,
    }
}

pub(super) fn is_path(cell: &str) -> bool {
    cell.starts_with(['/', '~']) || ["./", "://", ":\\"].iter().any(|mark| cell.contains(mark))
}

fn distinct(cells: &[&str]) -> usize {
    cells.iter().collect::<HashSet<_>>().len()
}

/// Whether a person would pick this number: 0.003, 250 or 64, but not 0.71.
fn is_round(number: f64) -> bool {
    let written = format!("{:e}", number.abs());
    matches!(written.as_bytes(), [_, b'e', ..] | [_, b'.', b'5', b'e', ..])
        || (number > 1.0 && number.log2().fract() == 0.0)
}

/// Whether these are 0, 1, 2 and on, or the same from 1, in any order.
fn counts_rows(numbers: &[f64]) -> bool {
    let mut sorted = numbers.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.len() > 3
        && [0.0, 1.0].contains(&sorted[0])
        && sorted.windows(2).all(|pair| pair[1] == pair[0] + 1.0)
}

/// Whether a column ranks the runs almost as the value does, or in reverse, by Kendall's tau.
fn follows(pairs: &[(f64, f64)]) -> bool {
    let signs = pairs.iter().flat_map(|a| pairs.iter().map(move |b| (a.0 - b.0) * (a.1 - b.1)));
    let agreement: f64 = signs.filter(|sign| *sign != 0.0).map(f64::signum).sum();
    pairs.len() >= 8 && agreement.abs() > 0.8 * (pairs.len() * (pairs.len() - 1)) as f64
}
