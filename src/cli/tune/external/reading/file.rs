//! Metrics in a file that a program writes: CSV, JSON or JSON Lines.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use serde_json::Value as Json;

use super::series::Found;
use crate::data::{Row, Sheet};

const MOST_BYTES: u64 = 64 << 20;
const PAUSE: Duration = Duration::from_millis(100);

/// A file as it is at one time.
type Stamp = (SystemTime, u64, PathBuf);

pub(super) struct MetricsFile {
    /// It may have a `*`.
    pattern: PathBuf,
    names: Vec<String>,
    stamp: Option<Stamp>,
    /// What another trial left there, to which this one may append.
    stale: Option<(Vec<u8>, Found)>,
    next_look: Instant,
    fault: Option<String>,
}

impl MetricsFile {
    /// Unless the file `is_own`, from the trial's earlier run, what it holds now does not count.
    pub fn watch(pattern: &Path, names: &[String], is_own: bool) -> Self {
        let (pattern, names, next_look) = (pattern.to_owned(), names.to_vec(), Instant::now());
        let fault = Some(format!("it did not write {}", pattern.display()));
        let mut file = Self { pattern, names, stamp: None, stale: None, next_look, fault };
        file.stamp = file.newest();
        if !is_own {
            file.stale = file.stamp.as_ref().and_then(|stamp| file.read(stamp, true).ok());
        }
        file
    }

    fn newest(&self) -> Option<Stamp> {
        let pattern = self.pattern.to_str()?.split('*').map(glob::Pattern::escape);
        let paths = glob::glob(&pattern.collect::<Vec<_>>().join("*")).ok()?.flatten();
        let stamp = |path: PathBuf| {
            let about = path.metadata().ok().filter(|about| about.is_file())?;
            Some((about.modified().ok()?, about.len(), path))
        };
        paths.filter_map(stamp).max()
    }

    /// Why it has given nothing, or no longer does.
    pub fn fault(&self) -> Option<String> {
        self.fault.clone()
    }

    /// All that the file holds, if that has changed.
    pub fn poll(&mut self, is_over: bool) -> Option<Found> {
        let began = Instant::now();
        let stamp = (is_over || began >= self.next_look).then(|| self.newest())??;
        // A file's time is coarse, so one that has been seen to change is always read at the end.
        if Some(&stamp) == self.stamp.as_ref() && !(is_over && self.fault.is_none()) {
            return None;
        }
        let read = self.read(&stamp, is_over);
        self.next_look = Instant::now() + PAUSE.max(10 * began.elapsed());
        let (bytes, mut found) = match read {
            Ok(read) => read,
            // It may be half written.
            Err(_) if !is_over => return None,
            Err(cause) => {
                self.fault = Some(format!("cannot read {}: {cause}", stamp.2.display()));
                return Some(Found::new(&self.names));
            }
        };
        (self.stamp, self.fault) = (Some(stamp), None);
        self.stale.take_if(|(old, _)| !bytes.starts_with(old) || bytes.len() == old.len());
        self.stale.iter().for_each(|(_, old)| found.skip(old));
        Some(found)
    }

    fn read(&self, (_, length, path): &Stamp, is_over: bool) -> Result<(Vec<u8>, Found), String> {
        if *length > MOST_BYTES {
            return Err("it is over 64 MiB, the limit for a metrics file; log less often".into());
        }
        let (bytes, mut found) =
            (std::fs::read(path).map_err(|own| own.to_string())?, Found::new(&self.names));
        let text = String::from_utf8_lossy(&bytes);
        let text = text.trim_start_matches('\u{feff}').trim_start();
        if text.starts_with(['{', '[']) {
            read_json(text, &mut found)?;
        } else if is_over || text.ends_with('\n') {
            read_table(path, &self.names, &mut found).map_err(|own| own.to_string())?;
        } else {
            return Err("its last line is cut".into());
        }
        Ok((bytes, found))
    }
}

fn read_json(text: &str, found: &mut Found) -> Result<(), String> {
    fn visit(json: &Json, name: &str, found: &mut Found) {
        match json {
            Json::Array(items) => items.iter().for_each(|item| visit(item, name, found)),
            Json::Object(entries) => entries.iter().for_each(|(key, entry)| {
                visit(entry, [name, key].join(".").trim_start_matches('.'), found);
            }),
            other => {
                let number = other.as_f64().or_else(|| other.as_str()?.parse().ok());
                number.into_iter().for_each(|number| found.add_named(name, number));
            }
        }
    }
    let text = crate::exchange::quote_non_finite(text);
    for document in serde_json::Deserializer::from_str(&text).into_iter::<Json>() {
        visit(&document.map_err(|cause| cause.to_string())?, "", found);
    }
    Ok(())
}

fn read_table(path: &Path, names: &[String], found: &mut Found) -> crate::Result<()> {
    let mut sheet = Sheet::open(path, &[names[0].as_str()])?;
    let (header, numbers, mut row) = (sheet.header().to_vec(), sheet.numbers(), Row::default());
    while sheet.read_row(&mut row)? {
        for (column, name) in header.iter().enumerate() {
            let number = numbers.parse(row.cell(column)).or_else(|| row.cell(column).parse().ok());
            number.into_iter().for_each(|number| found.add_named(name, number));
        }
    }
    Ok(())
}
