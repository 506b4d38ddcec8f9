//! The flags that say how to read a data file.

use std::path::Path;

use crate::data::{Dataset, ReadOptions, Reading};
use crate::{Kind, Profile, Task};
use serde::{Deserialize, Serialize};

use crate::cli::output::{self, Outcome};

const HEADING: &str = "Reading data";

#[derive(clap::Args, Clone, Debug, Default, Serialize, Deserialize)]
pub struct DataOptions {
    /// The column to predict, by name or by position from 1 [default: the last]
    #[arg(long, value_name = "COLUMN", help_heading = HEADING)]
    target: Option<String>,
    /// classification or regression [default: classes if text, or at most 30 whole numbers]
    #[arg(long, value_name = "KIND", help_heading = HEADING)]
    pub kind: Option<Kind>,
    /// Leave these columns out
    #[arg(long, value_name = "COLUMN,...", help_heading = HEADING)]
    ignore: Vec<String>,
    /// Keep these columns as numbers; any word in them is a missing value
    #[arg(long, value_name = "COLUMN,...", help_heading = HEADING)]
    numeric: Vec<String>,
    /// Keep these columns as categories, exactly as they are spelt
    #[arg(long, value_name = "COLUMN,...", help_heading = HEADING)]
    nominal: Vec<String>,
    /// How a missing value is written, in place of NA and the like; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = HEADING)]
    missing: Vec<String>,
    /// The character between cells, or `tab` or `space` [default: detected]
    #[arg(long, value_name = "CHARACTER", value_parser = separator, help_heading = HEADING)]
    separator: Option<char>,
    /// The decimal mark, `.` or `,` [default: detected]
    #[arg(long, value_name = "MARK", value_parser = decimal_mark, help_heading = HEADING)]
    decimal: Option<char>,
    /// The line with the columns' names, from 1 [default: detected]
    #[arg(long, value_name = "LINE", help_heading = HEADING)]
    header_line: Option<usize>,
    /// The file has no header; its columns are V1, V2 and so on
    #[arg(long, conflicts_with = "header_line", help_heading = HEADING)]
    no_header: bool,
    /// The encoding of text with no byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    encoding: Option<String>,
    /// The sheet of a workbook [default: the largest]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    sheet: Option<String>,
}

impl DataOptions {
    /// Reads a data set, and prints its warnings and the target that was assumed.
    pub fn read(&self, path: &Path) -> Outcome<Dataset> {
        let data = self.read_quietly(path)?;
        self.report(path, data.reading());
        Ok(data)
    }

    pub fn read_quietly(&self, path: &Path) -> Outcome<Dataset> {
        Ok(Dataset::read(path, &self.options())?)
    }

    /// A task with the profile and the fingerprint of a file whose target may be continuous.
    pub fn describe(&self, name: &str, path: &Path) -> Outcome<Task> {
        let (task, reading) = Task::read(name, path, &self.options())?;
        self.report(path, &reading);
        Ok(task)
    }

    /// The profile of a file whose target is classes or a quantity.
    pub fn profile(&self, path: &Path) -> Outcome<(Profile, Reading)> {
        let (profile, reading) = Profile::read(path, &self.options())?;
        self.report(path, &reading);
        Ok((profile, reading))
    }

    fn report(&self, path: &Path, reading: &Reading) {
        let (file, target) = (path.display(), reading.target().replace(char::is_control, " "));
        for warning in reading.warnings() {
            output::warn(format_args!("{file}: {warning}"));
        }
        if self.target.is_none() {
            output::note(format_args!(
                "{file}: the target is the last column, `{target}`; --target names another"
            ));
        }
        if let Some(kind) = reading.assumed_kind() {
            output::note(format_args!(
                "{file}: the numbers in `{target}` are taken for {kind}; --kind settles that"
            ));
        }
    }

    pub fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::new();
        options = self.target.iter().fold(options, ReadOptions::target);
        options = self.kind.into_iter().fold(options, ReadOptions::kind);
        options = self.ignore.iter().fold(options, ReadOptions::ignore);
        options = self.numeric.iter().fold(options, ReadOptions::numeric);
        options = self.nominal.iter().fold(options, ReadOptions::nominal);
        options = self.missing.iter().fold(options, ReadOptions::missing);
        options = self.separator.into_iter().fold(options, ReadOptions::separator);
        options = self.decimal.into_iter().fold(options, ReadOptions::decimal);
        options = self.header_line.into_iter().fold(options, ReadOptions::header_line);
        options = self.encoding.iter().fold(options, ReadOptions::encoding);
        options = self.sheet.iter().fold(options, ReadOptions::sheet);
        if self.no_header { options.no_header() } else { options }
    }
}

fn separator(text: &str) -> Result<char, &'static str> {
    match text {
        "tab" | "\\t" => Ok('\t'),
        "space" => Ok(' '),
        _ => text.parse().map_err(|_| "give one character, `tab` or `space`"),
    }
}

fn decimal_mark(text: &str) -> Result<char, &'static str> {
    match text {
        "." | "point" => Ok('.'),
        "," | "comma" => Ok(','),
        _ => Err("give `.` or `,`"),
    }
}
