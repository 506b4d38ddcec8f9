//! Every stump that the training rows allow, indexed for a quick search.
//!
//! A stump *marks* some rows with −1 and leaves the rest at +1. Each stump owns a *slot*, and slots
//! form *runs*: a stump marks the rows of its own slot and of the earlier slots of its run. A numeric
//! column is two runs, from either end towards the median. Rows at the median lie in no slot, so
//! a sparse column costs only its non-zero cells.

use std::ops::Range;

use crate::data::{Cells, Dataset, MISSING};

/// A column with more values than this is cut only at this many quantiles.
const MOST_THRESHOLDS: usize = 256;

#[derive(Debug, Clone, Copy)]
pub(super) struct Stump {
    column: usize,
    test: Test,
}

/// A missing number is neither below nor above a threshold, which puts it with the median.
#[derive(Debug, Clone, Copy)]
enum Test {
    AtMost(f64),
    Above(f64),
    Is(u32),
    IsMissing,
}

impl Stump {
    /// Multiplies each row's sign by this stump's output.
    pub fn multiply(&self, data: &Dataset, signs: &mut [f32]) {
        fn flip<T: Copy>(signs: &mut [f32], cells: &[T], marked: impl Fn(T) -> bool) {
            for (sign, &cell) in signs.iter_mut().zip(cells) {
                *sign *= if marked(cell) { -1.0 } else { 1.0 };
            }
        }
        match (&data.columns[self.column].cells, self.test) {
            (Cells::Numeric(values), Test::AtMost(limit)) => flip(signs, values, |x| x <= limit),
            (Cells::Numeric(values), Test::Above(limit)) => flip(signs, values, |x| x > limit),
            (Cells::Numeric(values), Test::IsMissing) => flip(signs, values, f64::is_nan),
            (Cells::Nominal { codes, .. }, Test::Is(code)) => flip(signs, codes, |c| c == code),
            _ => unreachable!("a model only sees rows that are coded as its training rows"),
        }
    }
}

#[derive(Default)]
pub(super) struct Stumps {
    /// By slot.
    pub stumps: Vec<Stump>,
    pub runs: Vec<Range<usize>>,
    /// By slot: the part of `rows` that its stump marks.
    marked: Vec<Range<usize>>,
    rows: Vec<u32>,
    /// The slots that each row lies in, row after row, and where each row's begin.
    slots: Vec<u32>,
    row_starts: Vec<usize>,
}

impl Stumps {
    pub fn of(data: &Dataset) -> Self {
        let mut index = Self::default();
        for (column, cells) in data.columns.iter().map(|column| &column.cells).enumerate() {
            match cells {
                Cells::Numeric(values) => index.add_numeric(column, values),
                Cells::Nominal { levels, codes } => index.add_nominal(column, levels.len(), codes),
            }
        }
        index.list_slots_by_row(data.rows());
        index
    }

    fn list_slots_by_row(&mut self, rows: usize) {
        self.row_starts = vec![0; rows + 1];
        self.rows.iter().for_each(|&row| self.row_starts[row as usize + 1] += 1);
        (0..rows).for_each(|row| self.row_starts[row + 1] += self.row_starts[row]);
        self.slots = vec![0; self.rows.len()];
        let (mut next, mut start) = (self.row_starts.clone(), 0);
        for (slot, marked) in self.marked.iter().enumerate() {
            for &row in &self.rows[start..marked.end] {
                self.slots[next[row as usize]] = slot as u32;
                next[row as usize] += 1;
            }
            start = marked.end;
        }
    }

    #[inline(always)]
    pub fn slots_of(&self, row: usize) -> &[u32] {
        &self.slots[self.row_starts[row]..self.row_starts[row + 1]]
    }

    pub fn marked_rows(&self, slot: usize) -> &[u32] {
        &self.rows[self.marked[slot].clone()]
    }

    fn add_numeric(&mut self, column: usize, values: &[f64]) {
        let value = |row: u32| values[row as usize];
        let (missing, mut known): (Vec<u32>, Vec<u32>) =
            (0..values.len() as u32).partition(|&row| value(row).is_nan());
        if known.is_empty() {
            return;
        }
        known.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
        let ties: Vec<usize> =
            known.chunk_by(|&a, &b| value(a) == value(b)).map(<[_]>::len).collect();
        let edges = bin_edges(&ties);
        let bin = |index: usize| &known[edges[index]..edges[index + 1]];
        let threshold = |edge: usize| {
            let (below, above) = (value(known[edges[edge] - 1]), value(known[edges[edge]]));
            Some(below.midpoint(above)).filter(|&middle| middle < above).unwrap_or(below)
        };
        let median = edges.partition_point(|&edge| edge <= known.len() / 2) - 1;
        self.add_run(column, (0..median).map(|i| (Test::AtMost(threshold(i + 1)), bin(i))));
        let upper = (median + 1..edges.len() - 1).rev();
        self.add_run(column, upper.map(|i| (Test::Above(threshold(i)), bin(i))));
        if !missing.is_empty() {
            self.add_run(column, [(Test::IsMissing, missing.as_slice())]);
        }
    }

    /// One value against the rest, where missing is a value too.
    fn add_nominal(&mut self, column: usize, levels: usize, codes: &[u32]) {
        let mut groups: Vec<(u32, Vec<u32>)> =
            (0..levels as u32).chain([MISSING]).map(|code| (code, Vec::new())).collect();
        for (row, &code) in codes.iter().enumerate() {
            groups[(code as usize).min(levels)].1.push(row as u32);
        }
        groups.retain(|(_, rows)| !rows.is_empty());
        groups.sort_by_key(|(_, rows)| rows.len());
        // The stumps of two values are each other's opposites, and that of one value is constant.
        if groups.len() <= 2 {
            groups.pop();
        }
        for (code, rows) in &groups {
            self.add_run(column, [(Test::Is(*code), rows.as_slice())]);
        }
    }

    fn add_run<'a>(&mut self, column: usize, bins: impl IntoIterator<Item = (Test, &'a [u32])>) {
        let (first_slot, first_row) = (self.stumps.len(), self.rows.len());
        for (test, rows) in bins {
            self.rows.extend_from_slice(rows);
            self.marked.push(first_row..self.rows.len());
            self.stumps.push(Stump { column, test });
        }
        if first_slot < self.stumps.len() {
            self.runs.push(first_slot..self.stumps.len());
        }
    }
}

/// Where the bins of a sorted column start, and where the last ends, from how often each value
/// occurs. A frequent value keeps a bin of its own, and the others share the remaining bins evenly.
fn bin_edges(ties: &[usize]) -> Vec<usize> {
    let rows: usize = ties.iter().sum();
    let rare_rows: usize = ties.iter().filter(|&&count| count * MOST_THRESHOLDS < rows).sum();
    let size = if ties.len() <= MOST_THRESHOLDS { 1 } else { rare_rows.div_ceil(MOST_THRESHOLDS) };
    let (mut edges, mut start, mut end) = (vec![0], 0, 0);
    for (index, count) in ties.iter().enumerate() {
        end += count;
        if end - start >= size || ties.get(index + 1).is_none_or(|&next| next >= size) {
            edges.push(end);
            start = end;
        }
    }
    edges
}
