//! From a file to a data set: a parser for each format, then the same rules for all.

mod arff;
mod arff_tokens;
mod assemble;
mod collector;
mod dates;
mod feature;
mod libsvm;
mod notation;
#[cfg(feature = "parquet")]
mod parquet;
mod parsed;
mod plan;
mod quantity;
mod spelling;
mod table;
mod target;
#[cfg(feature = "learners")]
mod unlabelled;

use std::fs::File;
use std::path::Path;

use super::gauge::Gauge;
use super::sheet::Sheet;
use super::source::{Source, read_error};
use super::{Dataset, Kind, ReadOptions};
use crate::{Error, Result};
use assemble::{Assembled, Purpose};
#[cfg(feature = "learners")]
pub(crate) use unlabelled::Unlabelled;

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
        if options.kind == Some(Kind::Regression) {
            return Err(Error::argument(
                "scot's own learners need classes, and cannot do regression; \
                 drop --kind regression, or tune a program of your own",
            ));
        }
        read(path.as_ref(), options, Purpose::Learning).map(|assembled| assembled.data)
    }

    /// Reads a file for its profile and its fingerprint.
    pub(crate) fn read_any_target(path: &Path, options: &ReadOptions) -> Result<Assembled> {
        read(path, options, Purpose::Profiling)
    }
}

fn read(path: &Path, options: &ReadOptions, purpose: Purpose) -> Result<Assembled> {
    let read =
        |options: &ReadOptions| assemble::dataset(parse(path, options)?, purpose, options.kind);
    let checked = read(options).and_then(|assembled| {
        let Some(fault) = &assembled.undecoded else { return Ok(assembled) };
        // Latin-1 has a letter for every byte, so it shows whether different values were merged.
        let bytewise = options.clone().encoding("latin1");
        let is_unmerged = path.is_file()
            && read(&bytewise)
                .is_ok_and(|bytewise| bytewise.count_levels() == assembled.count_levels());
        if is_unmerged { Ok(assembled) } else { Err(Error::data(fault)) }
    });
    checked.map_err(|error| error.at(path.display()))
}

fn parse(path: &Path, options: &ReadOptions) -> Result<parsed::Parsed> {
    let name = path.to_string_lossy().to_lowercase();
    let named_arff = name.trim_end_matches(".gz").ends_with(".arff");
    let file = File::open(path).map_err(read_error)?;
    let gauge = Gauge::watch(&file, path.to_owned(), options);
    match Source::of_file(file, path, options)? {
        Source::Text(text) if arff::starts(&text.head).unwrap_or(named_arff) => {
            arff::parse(text, gauge, options)
        }
        Source::Text(text) if libsvm::starts(&text.head) => libsvm::parse(text, options),
        #[cfg(feature = "parquet")]
        Source::Parquet(path) => parquet::parse(&super::sheet::Parquet::open(&path)?, options),
        source => table::parse(Sheet::of_data(source, options)?, gauge, options),
    }
}
