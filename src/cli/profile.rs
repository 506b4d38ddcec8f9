//! `scot profile`.

use std::path::PathBuf;

use crate::Profile;
use crate::data::{ColumnKind, Reading};
use crate::meta_features::{Group, MetaFeatures};
use console::{Alignment, measure_text_width, pad_str};
use serde_json::{Map, json};

use crate::cli::data_options::DataOptions;
use crate::cli::output::{self, Outcome};

/// Past this many, columns that were read plainly are counted and not listed.
const LISTED_COLUMNS: usize = 200;
const LISTED_COMPONENTS: usize = 20;
const BAR_WIDTH: f64 = 40.0;

/// Show how a data file is understood: its columns, target, landmarks and PCA spectrum
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  scot profile examples/data/penguins.csv --target species --ignore year"
)]
pub struct Args {
    /// A CSV, TSV, ARFF or LIBSVM file (gzipped or not), an xlsx workbook or a Parquet file
    data: PathBuf,
    /// Also measure the 86 conventional meta-features; the target must be classes
    #[arg(long)]
    meta_features: bool,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: DataOptions,
}

pub fn run(args: Args) -> Outcome {
    let (profile, reading) = args.reading.profile(&args.data)?;
    let data = args.meta_features.then(|| args.reading.read_quietly(&args.data)).transpose()?;
    let features = data.map(|data| MetaFeatures::of(&data, Group::ALL));
    if args.json {
        let mut document = document(&reading, &profile);
        if let Some(features) = &features {
            document["meta_features"] = features.iter().collect();
        }
        return output::print_json(&document);
    }
    let (rows, dimension) = (profile.rows(), profile.dimension());
    let summary = match profile.classes() {
        0 => format!("Regression: {rows} rows, {dimension} encoded columns"),
        count => {
            format!("Classification: {rows} rows, {count} classes, {dimension} encoded columns")
        }
    };
    let mut parts = vec![summary, columns(&reading)];
    parts.extend(classes(&reading, rows).into_iter().chain(landmarks(&profile)));
    parts.push(spectrum(&profile));
    parts.extend(features.map(|features| {
        let shown = |value: Option<f64>| {
            value.map_or("undefined".to_owned(), |value| output::rounded(value, 6))
        };
        section(
            "Meta-features",
            &features.iter().map(|(name, value)| (name, shown(value))).collect::<Vec<_>>(),
        )
    }));
    output::print(parts.join("\n\n"))
}

fn document(reading: &Reading, profile: &Profile) -> serde_json::Value {
    let columns = reading.summaries().iter().map(|column| {
        json!({"name": column.name(), "kind": column.kind().to_string(), "detail": column.detail()})
    });
    let counts = reading.class_counts().iter().map(|(name, rows)| (name.clone(), json!(rows)));
    let errors = profile.landmark_errors().map(|(name, error)| (name.to_owned(), json!(error)));
    json!({
        "rows": profile.rows(),
        "classes": profile.classes(),
        "dimension": profile.dimension(),
        "rho": profile.rho(),
        "spectrum": profile.spectrum(),
        "target": reading.target(),
        "kind": profile.kind(),
        "class_counts": Map::from_iter(counts),
        "landmarks": Map::from_iter(errors),
        "columns": columns.collect::<Vec<_>>(),
    })
}

fn columns(reading: &Reading) -> String {
    let all = reading.summaries();
    let listed = all.iter().enumerate().filter(|(index, column)| {
        *index < LISTED_COLUMNS || matches!(column.kind(), ColumnKind::Target | ColumnKind::LeftOut)
    });
    let rows: Vec<_> = listed
        .map(|(_, column)| (column.name(), format!("{:8}  {}", column.kind(), column.detail())))
        .collect();
    match all.len() - rows.len() {
        0 => section("Columns", &rows),
        more => format!("{}\n  and {more} more, which --json lists", section("Columns", &rows)),
    }
}

fn classes(reading: &Reading, total: usize) -> Option<String> {
    let digits = total.to_string().len();
    let rows: Vec<_> = (reading.class_counts().iter())
        .map(|(name, rows)| {
            let percent = 100.0 * *rows as f64 / total as f64;
            (name.as_str(), format!("{rows:digits$}  {percent:4.1}%"))
        })
        .collect();
    (!rows.is_empty()).then(|| section("Classes", &rows))
}

fn landmarks(profile: &Profile) -> Option<String> {
    const TITLE: &str = "Landmarks: quick learners' squared error, as a share of a constant's";
    let rows: Vec<_> =
        profile.landmark_errors().map(|(name, error)| (name, format!("{error:.3}"))).collect();
    (!rows.is_empty()).then(|| section(TITLE, &rows))
}

fn spectrum(profile: &Profile) -> String {
    let shares = profile.spectrum();
    let mut lines = vec![format!(
        "Spectrum: {:.0} of {} components explain 95% of the variance (rho {:.3})",
        profile.rho() * profile.dimension() as f64,
        profile.dimension(),
        profile.rho()
    )];
    for (number, share) in (1..=LISTED_COMPONENTS).zip(shares) {
        let bar = "#".repeat((BAR_WIDTH * share / shares[0]).round() as usize);
        lines.push(format!("  {number:2}  {share:.4}  {bar}").trim_end().to_owned());
    }
    if shares.len() > LISTED_COMPONENTS {
        lines.push(format!("  and {} more, which --json lists", shares.len() - LISTED_COMPONENTS));
    }
    lines.join("\n")
}

/// A title, then names from the file, aligned and made harmless, each with its text.
fn section(title: &str, rows: &[(&str, String)]) -> String {
    let names: Vec<String> =
        rows.iter().map(|(name, _)| name.replace(char::is_control, " ")).collect();
    let width = names.iter().map(|name| measure_text_width(name)).max().unwrap_or(0).min(40);
    let lines = names.iter().zip(rows).map(|(name, (_, text))| {
        format!("\n  {}  {text}", pad_str(name, width, Alignment::Left, None))
    });
    std::iter::once(title.to_owned()).chain(lines).collect()
}
