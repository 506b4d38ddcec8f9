//! Gathers the columns of a Parquet file, whose numbers need not pass through text.

use super::collector::Collector;
use super::parsed::{Contents, Parsed};
use super::plan::Plan;
use super::table::CellReader;
use crate::Result;
use crate::data::options::Treatment;
use crate::data::sheet::Parquet;
use crate::data::{Cells, Numbers, ReadOptions};

pub(super) fn parse(file: &Parquet, options: &ReadOptions) -> Result<Parsed> {
    let names = file.names();
    let plan = Plan::new(&names, options)?;
    let is_wanted = |&index: &usize| plan.treatments[index] != Some(Treatment::Ignore);
    file.check_size((0..names.len()).filter(is_wanted))?;
    let target = plan.target.or_else(|| (0..names.len()).rfind(is_wanted));
    let numbers = Numbers::chosen(options.decimal)?.unwrap_or(Numbers::Point);
    let cells = CellReader::new(numbers, options);
    let gather = |(index, &treatment): (usize, &Option<Treatment>)| {
        let mut column = Collector::new(Some(index) == target);
        if is_wanted(&index) {
            if file.has_intervals(index) {
                return Ok(Contents::Unreadable("scot cannot read Parquet's intervals"));
            }
            if let Some(mut values) = file.numbers(index)? {
                values.iter_mut().for_each(|value| *value = cells.unless_missing(*value));
                return Ok(Contents::Declared(Cells::Numeric(values)));
            }
            file.each_text(index, |cell, line| cells.push_as(treatment, &mut column, cell, line))?;
        }
        Ok(Contents::Untyped(column))
    };
    Ok(Parsed {
        columns: plan.treatments.iter().enumerate().map(gather).collect::<Result<_>>()?,
        unnamed: names.iter().map(String::is_empty).collect(),
        names,
        plan,
        lines: (2..file.rows() + 2).collect(),
        numbers,
        usual_missing: options.missing.is_empty(),
        is_sparse: false,
        warnings: Vec::new(),
    })
}
