//! How a data set numbers its classes and nominal values.

use crate::data::{Cells, Column, Dataset, MISSING};

/// Whether a model that was trained on one can read the other.
pub(super) fn is_shared(a: &Dataset, b: &Dataset) -> bool {
    let same_column = |(a, b): (&Column, &Column)| {
        a.name == b.name
            && match (&a.cells, &b.cells) {
                (Cells::Numeric(_), Cells::Numeric(_)) => true,
                (Cells::Nominal { levels: a, .. }, Cells::Nominal { levels: b, .. }) => a == b,
                _ => false,
            }
    };
    a.classes == b.classes
        && a.columns.len() == b.columns.len()
        && a.columns.iter().zip(&b.columns).all(same_column)
}

/// Numbers the classes and values of `data` in the order of their first rows in `guide`, which
/// shares its coding. Learners break ties by these numbers, and so a table scores the same whether
/// its file declares an order, as ARFF does, or not.
pub(super) fn in_order_of(guide: &Dataset, data: &Dataset) -> Dataset {
    let mut data = data.clone();
    renumber(&guide.labels, &mut data.classes, &mut data.labels);
    for (guide, column) in guide.columns.iter().zip(&mut data.columns) {
        if let (Cells::Nominal { codes: guide, .. }, Cells::Nominal { levels, codes }) =
            (&guide.cells, &mut column.cells)
        {
            renumber(guide, levels, codes);
        }
    }
    data
}

fn renumber(guide: &[u32], names: &mut Vec<String>, codes: &mut [u32]) {
    let (mut new_codes, mut new_names) = (vec![MISSING; names.len()], Vec::new());
    for code in guide.iter().copied().chain(0..names.len() as u32) {
        if code != MISSING && new_codes[code as usize] == MISSING {
            new_codes[code as usize] = new_names.len() as u32;
            new_names.push(std::mem::take(&mut names[code as usize]));
        }
    }
    *names = new_names;
    for code in codes.iter_mut().filter(|code| **code != MISSING) {
        *code = new_codes[*code as usize];
    }
}
