//! Weka's ARFF, with dense or sparse rows.

use std::collections::HashMap;

use super::arff_tokens::{Token, Tokens};
use super::collector::Collector;
use super::dates::{self, DateFormat};
use super::parsed::{Contents, Parsed};
use super::plan::Plan;
use super::table::CellReader;
use crate::data::gauge::Gauge;
use crate::data::names::{quoted, suggestion};
use crate::data::source::Text;
use crate::data::{Cells, MISSING, Numbers, ReadOptions, limits};
use crate::{Error, Result};

/// Whether a file that starts so is ARFF; `None` if only comments have been seen.
pub(super) fn starts(head: &str) -> Option<bool> {
    let mut lines =
        head.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('%'));
    let declares = |line: &str| {
        let keyword = line.split_whitespace().next().unwrap_or_default().to_lowercase();
        keyword == "@relation" || keyword == "@attribute"
    };
    let first = lines.next()?;
    Some(declares(first) || lines.take(3).any(declares))
}

pub(super) fn parse(text: Text, gauge: Gauge, options: &ReadOptions) -> Result<Parsed> {
    let mut file = Arff {
        attributes: Vec::new(),
        in_data: false,
        gauge,
        lines: Vec::new(),
        first_weighted: None,
        cells: CellReader::new(Numbers::Point, options),
        missing: &options.missing,
    };
    text.each_line(|line, number| {
        if file.in_data { file.read_row(Tokens(line), number) } else { file.declare(Tokens(line)) }
    })?;
    if !file.in_data {
        return Err(Error::data("there is no @data line, so there are no rows"));
    }
    let names: Vec<String> = file.attributes.iter().map(|column| column.name.clone()).collect();
    let weighted = |line| format!("rows have weights, first on line {line}; every row counts once");
    Ok(Parsed {
        plan: Plan::new(&names, options)?,
        unnamed: vec![false; names.len()],
        names,
        columns: file.attributes.into_iter().map(Attribute::into_contents).collect(),
        lines: file.lines,
        numbers: Numbers::Point,
        usual_missing: false,
        is_sparse: false,
        warnings: file.first_weighted.map(weighted).into_iter().collect(),
    })
}

struct Arff<'a> {
    attributes: Vec<Attribute>,
    in_data: bool,
    gauge: Gauge,
    lines: Vec<usize>,
    first_weighted: Option<usize>,
    cells: CellReader<'a>,
    missing: &'a [String],
}

struct Attribute {
    name: String,
    values: Values,
}

enum Values {
    Numeric(Vec<f64>),
    /// With no format, dates are ISO 8601.
    Date(Option<DateFormat>, Vec<f64>),
    Nominal {
        levels: Vec<String>,
        known: HashMap<String, u32>,
        codes: Vec<u32>,
    },
    String(Collector),
}

impl Arff<'_> {
    fn declare(&mut self, mut tokens: Tokens<'_>) -> Result<()> {
        let keyword = match tokens.next()? {
            None => return Ok(()),
            Some(Token::Text(keyword)) => keyword.to_lowercase(),
            Some(_) => String::new(),
        };
        match keyword.as_str() {
            "@relation" => {}
            "@attribute" => {
                limits::COLUMNS.check(self.attributes.len())?;
                let name = tokens.text("the attribute's name")?.trim().to_owned();
                let values = Values::declared(&mut tokens)
                    .map_err(|error| error.at(format_args!("attribute {}", quoted(&name))))?;
                self.attributes.push(Attribute { name, values });
            }
            "@data" if !self.attributes.is_empty() => self.in_data = true,
            _ => {
                return Err(Error::data(
                    "expected @relation, then @attribute lines, then @data; a comment starts with %",
                ));
            }
        }
        Ok(())
    }

    fn read_row(&mut self, mut tokens: Tokens<'_>, line: usize) -> Result<()> {
        let Some(first) = tokens.next()? else { return Ok(()) };
        self.gauge.check(self.lines.len() + 1, self.attributes.len() - 1, line)?;
        self.lines.push(line);
        if first == Token::Open {
            self.read_sparse(&mut tokens, line)?;
        } else {
            self.push(0, Some(first), line)?;
            for column in 1..self.attributes.len() {
                self.push(column, tokens.next()?, line)?;
            }
        }
        match (tokens.next()?, tokens.next()?, tokens.next()?) {
            (None, ..) => Ok(()),
            (Some(Token::Open), Some(Token::Text(weight)), Some(Token::Close)) => {
                if weight.parse() != Ok(1.0) {
                    self.first_weighted.get_or_insert(line);
                }
                Ok(())
            }
            _ => Err(Error::data(format!(
                "the row has more than {} values; put quotes around any with a space or a comma",
                self.attributes.len()
            ))),
        }
    }

    /// `{1 x, 4 y}`: every other attribute is 0, which for a nominal one is its first value.
    fn read_sparse(&mut self, tokens: &mut Tokens<'_>, line: usize) -> Result<()> {
        let count = self.attributes.len();
        let mut next = 0;
        loop {
            let column = match tokens.next()? {
                Some(Token::Close) => Some(count),
                Some(Token::Text(index)) => {
                    index.parse().ok().filter(|index| (next..count).contains(index))
                }
                _ => None,
            };
            let column = column.ok_or_else(|| {
                Error::data(format!(
                    "a sparse row is {{index value, …}}, its indices rising from 0 to {}",
                    count - 1
                ))
            })?;
            self.attributes[next..column].iter_mut().for_each(|skipped| skipped.values.push_zero());
            if column == count {
                return Ok(());
            }
            self.push(column, tokens.next()?, line)?;
            next = column + 1;
        }
    }

    fn push(&mut self, column: usize, token: Option<Token<'_>>, line: usize) -> Result<()> {
        let Attribute { name, values } = &mut self.attributes[column];
        let pushed = match token {
            Some(Token::Text(text)) if !self.missing.iter().any(|missing| *missing == text) => {
                values.push(&text, line, &self.cells)
            }
            Some(Token::Text(_) | Token::Missing) => {
                values.push_missing();
                Ok(())
            }
            _ => Err(Error::data("the row has no value for it; write ? for a missing one")),
        };
        pushed.map_err(|error| error.at(format_args!("column {} ({})", column + 1, quoted(name))))
    }
}

impl Values {
    fn declared(tokens: &mut Tokens<'_>) -> Result<Self> {
        const TYPES: &str = "numeric, string, date or {a, b, …}";
        let kind = match tokens.next()? {
            Some(Token::Open) => return Self::nominal(tokens),
            Some(Token::Text(kind)) => kind.to_lowercase(),
            _ => return Err(Error::data(format!("expected its type: {TYPES}"))),
        };
        match kind.as_str() {
            "numeric" | "real" | "integer" => Ok(Self::Numeric(Vec::new())),
            "string" => Ok(Self::String(Collector::default())),
            "date" => {
                let Some(Token::Text(pattern)) = tokens.next()? else {
                    return Ok(Self::Date(None, Vec::new()));
                };
                let format = DateFormat::from_java(&pattern).map_err(|letter| {
                    Error::data(format!(
                        "scot cannot read `{letter}` in a date format; declare it a string"
                    ))
                })?;
                Ok(Self::Date(Some(format), Vec::new()))
            }
            "relational" => Err(Error::data(
                "a relational attribute has several rows in one; flatten it in Weka first",
            )),
            _ => Err(Error::data(format!(
                "{} is not a type; use {TYPES}, and quotes around a name with spaces",
                quoted(&kind)
            ))),
        }
    }

    fn nominal(tokens: &mut Tokens<'_>) -> Result<Self> {
        let (mut levels, mut known) = (Vec::new(), HashMap::new());
        loop {
            let level = match tokens.next()? {
                Some(Token::Close) => {
                    return Ok(Self::Nominal { levels, known, codes: Vec::new() });
                }
                Some(Token::Text(level)) => level.into_owned(),
                Some(Token::Missing) => "?".to_owned(),
                _ => return Err(Error::data("its values need a closing } on the same line")),
            };
            known.entry(level).or_insert_with_key(|level| {
                levels.push(level.clone());
                levels.len() as u32 - 1
            });
        }
    }

    fn push(&mut self, text: &str, line: usize, cells: &CellReader<'_>) -> Result<()> {
        let refuse = |problem: &str| Error::data(format!("{} is not {problem}", quoted(text)));
        match self {
            Self::Numeric(values) => {
                let value = fast_float2::parse(text.trim())
                    .map_err(|_| refuse("a number; correct it, or write ? for a missing value"))?;
                values.push(cells.unless_missing(value));
            }
            Self::Date(format, values) => {
                let value =
                    format.as_ref().map_or_else(|| dates::parse_iso(text), |f| f.parse(text));
                values.push(value.ok_or_else(|| refuse("a date in the declared format"))?);
            }
            Self::Nominal { levels, known, codes } => {
                let code = known.get(text).or_else(|| known.get(text.trim())).ok_or_else(|| {
                    let hint = suggestion(text, levels.iter().map(String::as_str));
                    refuse(&format!("a declared value; {hint}"))
                })?;
                codes.push(*code);
            }
            Self::String(column) => column.push_word(text, line),
        }
        Ok(())
    }

    fn push_missing(&mut self) {
        match self {
            Self::Numeric(values) | Self::Date(_, values) => values.push(f64::NAN),
            Self::Nominal { codes, .. } => codes.push(MISSING),
            Self::String(column) => column.push_missing(),
        }
    }

    fn push_zero(&mut self) {
        match self {
            Self::Numeric(values) | Self::Date(_, values) => values.push(0.0),
            Self::Nominal { levels, codes, .. } if !levels.is_empty() => codes.push(0),
            _ => self.push_missing(),
        }
    }
}

impl Attribute {
    fn into_contents(self) -> Contents {
        Contents::Declared(match self.values {
            Values::Numeric(values) | Values::Date(_, values) => Cells::Numeric(values),
            Values::Nominal { levels, codes, .. } => Cells::Nominal { levels, codes },
            Values::String(column) => column.into_nominal_as_spelt(),
        })
    }
}
