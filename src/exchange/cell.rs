//! Values and times as the cells of a table.

use std::time::SystemTime;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::data::{Numbers, is_missing};
use crate::error::{Error, Result};
use crate::space::Value;

/// A switch, a number or else text, whichever the cell looks like.
pub(super) fn guess_value(cell: &str, numbers: Numbers) -> Value {
    if let Ok(whole) = cell.parse() {
        Value::Int(whole)
    } else if cell.eq_ignore_ascii_case("true") || cell.eq_ignore_ascii_case("false") {
        Value::Bool(cell.eq_ignore_ascii_case("true"))
    } else {
        // pandas keeps the point in a column that also has text, whatever mark it is told to write.
        let pointed = || cell.parse().ok().filter(|_| numbers == Numbers::Comma);
        // Only its thousands marks keep `1.391` or `1 391` from being read as whole.
        let is_grouped = |number: f64| {
            let digits = cell.chars().filter(|letter| letter.is_ascii_digit() || *letter == '-');
            number.abs() >= 1e3 && digits.collect::<String>().parse::<i64>() == Ok(number as i64)
        };
        match numbers.parse(cell).or_else(pointed).filter(|number| number.is_finite()) {
            Some(number) if is_grouped(number) => Value::Int(number as i64),
            Some(number) => Value::Float(number),
            None => Value::from(cell).respelt(),
        }
    }
}

/// JSON that stays in its cell whichever separator a spreadsheet or a reader assumes.
pub(super) fn write_json(value: &(impl Serialize + ?Sized)) -> String {
    // What an export holds has text keys only, and so always serialises.
    let json = serde_json::to_string(value).unwrap_or_default();
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if character.is_control() || matches!(character, ';' | '|' | char::REPLACEMENT_CHARACTER) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Plain words as they are. Anything that a spreadsheet might run or convert, or that would read
/// back as another type, becomes a JSON string.
pub(super) fn write_text(text: &str) -> String {
    let plain = text.starts_with(char::is_alphabetic)
        && !text.ends_with(' ')
        && text
            .chars()
            .all(|character| character.is_alphanumeric() || " _-./@:".contains(character))
        && !is_missing(text)
        && text.parse::<f64>().is_err()
        && matches!(guess_value(text, Numbers::Point), Value::Text(_));
    if plain { text.to_owned() } else { write_json(text) }
}

pub(super) fn read_text(cell: &str) -> Result<String> {
    if !cell.starts_with('"') {
        return Ok(cell.to_owned());
    }
    serde_json::from_str(cell)
        .map_err(|cause| Error::data(format!("quoted text is damaged ({cause}); export it again")))
}

pub(super) fn write_value(value: &Value) -> String {
    match value {
        Value::Text(text) => write_text(text),
        Value::List(items) => write_json(items),
        other => other.to_string(),
    }
}

pub(super) fn read_value(cell: &str, numbers: Numbers) -> Result<Option<Value>> {
    Ok(match cell {
        _ if cell.eq_ignore_ascii_case("null") => Some(Value::Null),
        _ if cell.starts_with('"') => Some(Value::Text(read_text(cell)?)),
        _ if is_missing(cell) => None,
        _ if cell.starts_with('[') => {
            Some(serde_json::from_str(cell).unwrap_or_else(|_| guess_value(cell, numbers)))
        }
        _ => Some(guess_value(cell, numbers)),
    })
}

pub(super) fn write_time(time: Option<SystemTime>) -> String {
    time.and_then(|time| Timestamp::try_from(time).ok())
        .map(|time| time.to_string())
        .unwrap_or_default()
}

/// Whether a cell starts with a date such as 2026-01-31.
pub(super) fn is_time(cell: &str) -> bool {
    cell.get(..10).is_some_and(|date| {
        date.matches('-').count() == 2 && date.parse::<jiff::civil::Date>().is_ok()
    })
}

/// Reads ISO 8601 times, and counts the cells that are neither that nor blank.
pub(super) struct Clock {
    /// For times that have no offset.
    zone: TimeZone,
    unread: usize,
}

impl Clock {
    pub fn new(zone: TimeZone) -> Self {
        Self { zone, unread: 0 }
    }

    pub fn read(&mut self, cell: &str) -> Option<SystemTime> {
        if is_missing(cell) {
            return None;
        }
        let has_offset = cell.get(10..).is_some_and(|time| time.contains(['Z', 'z', '+', '-']));
        let time = match has_offset {
            true => cell.parse().ok(),
            false => cell.parse().ok().and_then(|civil| self.zone.to_timestamp(civil).ok()),
        };
        self.unread += usize::from(time.is_none());
        time.and_then(|time: Timestamp| time.try_into().ok())
    }

    pub fn note(&self) -> Option<String> {
        (self.unread > 0).then(|| {
            format!("left out {} times that are not written like 2026-01-31 14:30:00", self.unread)
        })
    }
}
