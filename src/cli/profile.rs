//! `scot profile`.

use std::path::PathBuf;

use crate::Profile;
use crate::data::{ColumnKind, Dataset};
use console::{Alignment, measure_text_width, pad_str};
use serde_json::json;

use crate::cli::data_options::DataOptions;
use crate::cli::output::{self, Failure, Outcome};

/// Past this many, columns that were read plainly are counted and not listed.
const LISTED_COLUMNS: usize = 200;
const LISTED_COMPONENTS: usize = 20;
const BAR_WIDTH: f64 = 40.0;

/// Show how a data file is understood: its columns, its classes and its PCA spectrum
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  scot profile examples/data/penguins.csv --target species --ignore year"
)]
pub struct Args {
    /// A CSV, TSV, ARFF or LIBSVM file (gzipped or not), an xlsx workbook or a Parquet file
    data: PathBuf,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: DataOptions,
}

pub fn run(args: Args) -> Outcome {
    let data = args.reading.read(&args.data)?;
    let profile = Profile::of(&data)
        .map_err(|error| Failure::Failed(format!("{}: {error}", args.data.display())))?;
    if args.json {
        return output::print_json(&document(&data, &profile));
    }
    let summary = format!(
        "{} rows, {} classes, {} encoded columns",
        profile.rows(),
        profile.classes(),
        profile.dimension()
    );
    output::print([summary, columns(&data), classes(&data), spectrum(&profile)].join("\n\n"))
}

fn document(data: &Dataset, profile: &Profile) -> serde_json::Value {
    let columns = data.summaries().iter().map(|column| {
        json!({"name": column.name(), "kind": column.kind().to_string(), "detail": column.detail()})
    });
    let counts = class_counts(data).map(|(name, rows)| (name.clone(), json!(rows)));
    json!({
        "rows": profile.rows(),
        "classes": profile.classes(),
        "dimension": profile.dimension(),
        "rho": profile.rho(),
        "spectrum": profile.spectrum(),
        "target": data.target(),
        "class_counts": counts.collect::<serde_json::Map<_, _>>(),
        "columns": columns.collect::<Vec<_>>(),
    })
}

fn class_counts(data: &Dataset) -> impl Iterator<Item = (&String, usize)> {
    data.classes().iter().zip(data.class_counts()).filter(|&(_, rows)| rows > 0)
}

fn columns(data: &Dataset) -> String {
    let all = data.summaries();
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

fn classes(data: &Dataset) -> String {
    let digits = data.rows().to_string().len();
    let row = |(name, rows): (_, usize)| {
        let percent = 100.0 * rows as f64 / data.rows() as f64;
        (String::as_str(name), format!("{rows:digits$}  {percent:4.1}%"))
    };
    section("Classes", &class_counts(data).map(row).collect::<Vec<_>>())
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
