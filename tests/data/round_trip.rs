//! Writes random tables in every form, and expects each to be read back as the plain CSV is.

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use scot::Profile;
use scot::data::{Dataset, ReadOptions};

use crate::support::*;

#[derive(Clone, PartialEq)]
pub enum Cell {
    Number(f64),
    Word(&'static str),
    Missing,
}

/// The last column is the target.
pub struct Table {
    pub names: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
    /// For each column, whether it has numbers.
    pub numeric: Vec<bool>,
}

const WORDS: [&str; 6] = ["dark red", "a,b", "é;ü", "it's", "5\" nail", "東京"];

fn pick<T: Copy>(random: &mut ChaCha8Rng, options: &[T]) -> T {
    options[random.random_range(0..options.len())]
}

impl Table {
    pub fn random(seed: u64, only_numbers: bool) -> Self {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let features = random.random_range(1..7);
        let is_numeric =
            |column| column < features && (only_numbers || column == 0 || random.random());
        let numeric: Vec<bool> = (0..=features).map(is_numeric).collect();
        let divisors: Vec<f64> =
            (0..features).map(|_| pick(random, &[1.0, 4.0, 1e3, 7e9])).collect();
        let mut cell = |row: usize, column: usize| match numeric[column] {
            _ if column == features => Cell::Word(WORDS[(row + seed as usize) % 3]),
            _ if !only_numbers && random.random_bool(0.08) => Cell::Missing,
            true if random.random_bool(0.2) => Cell::Number(0.0),
            true => Cell::Number(f64::from(random.random_range(-9_999..9_999)) / divisors[column]),
            false => Cell::Word(pick(random, &WORDS[column % 4..][..3])),
        };
        let rows = (0..30 + seed as usize % 30)
            .map(|row| (0..=features).map(|column| cell(row, column)).collect());
        let names = (0..=features).map(|column| format!("field {column}")).collect();
        Self { names, rows: rows.collect(), numeric }
    }

    fn csv(&self, style: &Style) -> String {
        let word = |text: &str| {
            let quote = style.quote_words || text.contains([style.separator, '"']);
            if quote { format!("\"{}\"", text.replace('"', "\"\"")) } else { text.to_owned() }
        };
        let cell = |cell: &Cell| match cell {
            Cell::Number(number) => match number.to_string().replace('.', style.decimal) {
                text if text.contains(style.separator) => format!("\"{text}\""),
                text => text,
            },
            Cell::Word(text) => word(text),
            Cell::Missing => style.missing.to_owned(),
        };
        let join = |first: Option<String>, cells: Vec<String>| {
            let cells: Vec<String> = first.into_iter().chain(cells).collect();
            cells.join(&format!("{}{}", style.separator, style.padding))
        };
        let mut lines: Vec<String> = style.title.iter().map(|&line| line.to_owned()).collect();
        if style.header != Header::Absent {
            let unnamed = (style.header == Header::PandasIndex).then(String::new);
            lines.push(join(unnamed, self.names.iter().map(|name| word(name)).collect()));
        }
        for (number, row) in self.rows.iter().enumerate() {
            let indexed = matches!(style.header, Header::PandasIndex | Header::RowNames);
            lines.push(join(
                indexed.then(|| (3 * number).to_string()),
                row.iter().map(cell).collect(),
            ));
            lines.extend((style.blank_rows && number % 9 == 0).then(String::new));
        }
        lines.join(style.line_end)
    }

    fn arff(&self, sparse: bool) -> String {
        let word = |text: &str| format!("'{}'", text.replace('\'', "\\'"));
        let mut text = "% made up\n@relation test\n".to_owned();
        let levels = format!("{{{}}}", WORDS.map(word).join(", "));
        for (name, &numeric) in self.names.iter().zip(&self.numeric) {
            text +=
                &format!("@attribute {} {}\n", word(name), if numeric { "real" } else { &levels });
        }
        let value = |cell: &Cell| match cell {
            Cell::Number(number) => format!("{number:e}"),
            Cell::Word(text) => word(text),
            Cell::Missing => "?".to_owned(),
        };
        let line = |row: &Vec<Cell>| {
            if !sparse {
                return row.iter().map(value).collect::<Vec<_>>().join(",") + "\n";
            }
            let stated = row
                .iter()
                .enumerate()
                .filter(|(_, cell)| ![Cell::Number(0.0), Cell::Word(WORDS[0])].contains(cell));
            let pairs: Vec<_> =
                stated.map(|(index, cell)| format!("{index} {}", value(cell))).collect();
            format!("{{{}}}\n", pairs.join(", "))
        };
        text + "@data\n" + &self.rows.iter().map(line).collect::<String>()
    }

    fn libsvm(&self) -> String {
        let line = |row: &Vec<Cell>| {
            let class = WORDS.iter().position(|&word| row.last() == Some(&Cell::Word(word)));
            let pairs = (1..).zip(row).filter_map(|(index, cell)| match cell {
                Cell::Number(number) if *number != 0.0 => Some(format!(" {index}:{number}")),
                _ => None,
            });
            format!("{}{}\n", class.unwrap(), pairs.collect::<String>())
        };
        self.rows.iter().map(line).collect()
    }

    #[track_caller]
    pub fn assert_read_as(&self, data: &Dataset) {
        let plain = read(self.csv(&PLAIN));
        assert_eq!(plain.rows(), self.rows.len());
        assert_same(data, &plain);
        assert_eq!(Profile::of(data).unwrap(), Profile::of(&plain).unwrap());
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Header {
    Plain,
    Absent,
    PandasIndex,
    RowNames,
}

#[derive(Debug)]
struct Style {
    separator: char,
    padding: &'static str,
    decimal: &'static str,
    missing: &'static str,
    quote_words: bool,
    title: &'static [&'static str],
    header: Header,
    blank_rows: bool,
    line_end: &'static str,
}

const PLAIN: Style = Style {
    separator: ',',
    padding: "",
    decimal: ".",
    missing: "",
    quote_words: false,
    title: &[],
    header: Header::Plain,
    blank_rows: false,
    line_end: "\n",
};

impl Style {
    fn random(random: &mut ChaCha8Rng) -> Self {
        let separator = pick(random, &[',', ';', '\t', '|', ' ']);
        // Between spaces, an empty cell cannot be written.
        let spaces = usize::from(separator == ' ');
        Self {
            separator,
            padding: pick(random, &["", " "]),
            decimal: pick(random, &[".", ","]),
            missing: pick(random, &["", "NA", "?", "NaN", "null"][spaces..]),
            quote_words: random.random(),
            title: pick(random, &[&[][..], &["Report"], &["Survey", ""]]),
            header: pick(
                random,
                &[Header::PandasIndex, Header::Plain, Header::Absent, Header::RowNames][spaces..],
            ),
            blank_rows: random.random(),
            line_end: pick(random, &["\n", "\r\n", "\r"]),
        }
    }
}

fn encode(text: &str, random: &mut ChaCha8Rng) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    let bytes = match random.random_range(0..4) {
        0 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        1 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        2 => marked.into_bytes(),
        _ => text.into(),
    };
    if random.random_bool(0.2) { gzip(bytes) } else { bytes }
}

#[test]
fn delimited_text_is_read_back_in_any_style() {
    for seed in 0..1_500 {
        let random = &mut ChaCha8Rng::seed_from_u64(!seed);
        let (table, style) = (Table::random(seed, false), Style::random(random));
        let text = table.csv(&style);
        let bytes = encode(&text, random);
        let data = try_read(&bytes, &ReadOptions::new()).or_else(|error| {
            // Nothing but numbers such as 1,234 really is ambiguous.
            assert!(error.to_string().contains("could be"), "{error}\n{style:?}\n{text}");
            try_read(&bytes, &ReadOptions::new().decimal(style.decimal.parse().unwrap()))
        });
        let data = data.unwrap();
        assert_eq!(data.fingerprint(), read(table.csv(&PLAIN)).fingerprint(), "{style:?}\n{text}");
        table.assert_read_as(&data);
    }
}

#[test]
fn arff_is_read_back_dense_or_sparse() {
    for seed in 0..200 {
        let table = Table::random(seed, false);
        let random = &mut ChaCha8Rng::seed_from_u64(!seed);
        table.assert_read_as(&read(encode(&table.arff(seed % 2 == 0), random)));
    }
}

#[test]
fn libsvm_is_read_back() {
    for seed in 0..200 {
        let table = Table::random(seed, true);
        table.assert_read_as(&read(encode(&table.libsvm(), &mut ChaCha8Rng::seed_from_u64(!seed))));
    }
}
