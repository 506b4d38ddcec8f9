//! Dates as numbers: milliseconds since 1970, as in Weka.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

/// An ISO 8601 date, with or without a time and an offset.
pub(super) fn parse_iso(text: &str) -> Option<f64> {
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let civil = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse::<Timestamp>().ok().or_else(civil).map(milliseconds)
}

/// Whether text looks like 31/12/2024 or 12.31.24, where the order of day and month is a guess.
pub(super) fn is_local_date(text: &str) -> bool {
    let date = text.split(' ').next().unwrap_or_default();
    ['/', '.', '-'].into_iter().any(|mark| {
        let digits =
            |part: &str| part.bytes().all(|digit| digit.is_ascii_digit()).then_some(part.len());
        let lengths: Vec<_> = date.split(mark).take(4).map(digits).collect();
        match lengths[..] {
            [Some(1 | 2), Some(1 | 2), Some(4)] | [Some(4), Some(1 | 2), Some(1 | 2)] => true,
            [Some(1 | 2), Some(1 | 2), Some(2)] => mark == '/',
            _ => false,
        }
    })
}

/// The format of an ARFF date attribute.
pub(super) struct DateFormat(String);

impl DateFormat {
    /// Translates a pattern of Java's `SimpleDateFormat`, or returns the letter that it cannot.
    pub fn from_java(pattern: &str) -> Result<Self, char> {
        let mut format = String::new();
        let mut literal = false;
        let characters: Vec<char> = pattern.chars().collect();
        for run in characters.chunk_by(|a, b| a == b) {
            match (run[0], run.len()) {
                ('\'', quotes) => {
                    format.push_str(&"'".repeat(quotes / 2));
                    literal ^= quotes % 2 == 1;
                }
                ('%', count) => format.push_str(&"%%".repeat(count)),
                (other, _) if literal || !other.is_ascii_alphabetic() => format.extend(run),
                (letter, count) => format.push_str(directive(letter, count).ok_or(letter)?),
            }
        }
        Ok(Self(format))
    }

    /// Fields that the format lacks are those of 1970-01-01 00:00 UTC.
    pub fn parse(&self, text: &str) -> Option<f64> {
        let (time, _) = BrokenDownTime::parse_prefix(&self.0, text).ok()?;
        let first = || {
            let (month, day) = (time.month().unwrap_or(1), time.day().unwrap_or(1));
            jiff::civil::Date::new(time.year().unwrap_or(1970), month, day)
        };
        let date = time.to_date().or_else(|_| first()).ok()?;
        let civil = date.to_datetime(time.to_time().ok()?);
        time.offset().unwrap_or(Offset::UTC).to_timestamp(civil).ok().map(milliseconds)
    }
}

fn directive(letter: char, count: usize) -> Option<&'static str> {
    Some(match (letter, count) {
        ('y', 2) => "%y",
        ('y', _) => "%Y",
        ('M', 1 | 2) => "%m",
        ('M', 3) => "%b",
        ('M', _) => "%B",
        ('d', _) => "%d",
        ('D', _) => "%j",
        ('E', 1..=3) => "%a",
        ('E', _) => "%A",
        ('H', _) => "%H",
        ('h', _) => "%I",
        ('a', _) => "%p",
        ('m', _) => "%M",
        ('s', _) => "%S",
        ('S', _) => "%f",
        ('Z', _) | ('X', 1 | 2) => "%z",
        ('X', _) => "%:z",
        _ => return None,
    })
}

fn milliseconds(time: Timestamp) -> f64 {
    time.as_millisecond() as f64
}
