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

/// The format that all of a column's dates have.
pub(super) enum ColumnFormat {
    Iso,
    Local(String),
}

impl ColumnFormat {
    /// `None` unless exactly one format fits: 01/02/2024 alone could be January or February.
    pub fn of(dates: &[&str]) -> Option<Self> {
        const DAYS: [&str; 14] = [
            "%Y/%m/%d",
            "%Y.%m.%d",
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d/%m/%y",
            "%m/%d/%y",
            "%d.%m.%Y",
            "%d-%m-%Y",
            "%m-%d-%Y",
            "%d %b %Y",
            "%d-%b-%Y",
            "%d-%b-%y",
            "%b %d, %Y",
            "%B %d, %Y",
        ];
        const TIMES: [&str; 5] = ["", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p"];
        let local =
            DAYS.iter().flat_map(|day| TIMES.map(|time| Self::Local(format!("{day}{time}"))));
        let mut fitting = std::iter::once(Self::Iso)
            .chain(local)
            .filter(|format| dates.iter().all(|date| format.parse(date).is_some()));
        let format = fitting.next()?;
        let agrees = |other: Self| dates.iter().all(|date| other.parse(date) == format.parse(date));
        fitting.all(agrees).then_some(format)
    }

    pub fn parse(&self, text: &str) -> Option<f64> {
        let Self::Local(format) = self else { return parse_iso(text) };
        // Version 1.2.3 is not a day of the year 3.
        let civil = DateTime::strptime(format, text).ok().filter(|civil| civil.year() >= 1000)?;
        Offset::UTC.to_timestamp(civil).ok().map(milliseconds)
    }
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
