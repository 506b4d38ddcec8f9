//! From a file to a data set: a parser for each format, then the same rules for all.

mod arff;
mod arff_tokens;
mod assemble;
mod collector;
mod dates;
mod feature;
mod libsvm;
mod plan;
mod spelling;
mod table;
mod target;

use std::path::Path;

use super::sheet::Sheet;
use super::source::Source;
use super::{Dataset, ReadOptions};
use crate::Result;

impl Dataset {
    /// Reads CSV, TSV, ARFF or LIBSVM text, which may be gzipped, an xlsx workbook or Parquet.
    /// The format is told from the contents.
    ///
    /// ```
    /// use scot::data::{Dataset, ReadOptions};
    ///
    /// let options = ReadOptions::new().target("species");
    /// let penguins = Dataset::read("examples/data/penguins.csv", &options)?;
    /// assert_eq!(penguins.classes(), ["Adelie", "Gentoo", "Chinstrap"]);
    /// # Ok::<(), scot::Error>(())
    /// ```
    pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        parse(path, options).and_then(assemble::dataset).map_err(|error| error.at(path.display()))
    }
}

fn parse(path: &Path, options: &ReadOptions) -> Result<assemble::Parsed> {
    let is_named = |format: &str| {
        let name = path.to_string_lossy().to_lowercase();
        name.trim_end_matches(".gz").ends_with(format)
    };
    match Source::open(path, options)? {
        Source::Text(text) if arff::starts(&text.head).unwrap_or_else(|| is_named(".arff")) => {
            arff::parse(text, options)
        }
        Source::Text(text) if libsvm::starts(&text.head) => libsvm::parse(text, options),
        source => table::parse(Sheet::of_data(source, options)?, options),
    }
}
