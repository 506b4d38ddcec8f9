//! The warm-start study of Horváth, Mantovani and de Carvalho (2021), leaving one data set out.
//!
//!     cargo run --release --example warm_start [-- UCI PUBLISHED]

mod curves;
mod lookup;
mod spectra;
#[path = "../common/statistics.rs"]
mod statistics;
mod supplied;
#[path = "../common/table.rs"]
mod table;

use std::error::Error;
use std::path::PathBuf;

use clap::Parser;
use lookup::Study;
use scot::learners::Learner;
use scot::report::CurvesPage;
use supplied::Supplied;
use table::Table;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Recommends a setting for each data set from the best settings of the nearest others.
#[derive(Parser)]
struct Args {
    /// The folder of the study's ARFF files, for extraction times and real cross-validation
    #[arg(requires = "published")]
    uci: Option<PathBuf>,
    /// The folder of meta-features.csv, tuned-svm.csv and tuned-j48.csv
    published: Option<PathBuf>,
    /// Where to write the plots and tables
    #[arg(long, default_value = "warm-start.html")]
    html: PathBuf,
}

fn main() -> Outcome {
    let args = Args::parse();
    let studies = [Study::new(Learner::Svm)?, Study::new(Learner::Tree)?];
    let folders = args.uci.as_deref().zip(args.published.as_deref());
    let supplied = folders.map(|(uci, published)| Supplied::read(uci, published, &studies[0]));
    let supplied = supplied.transpose()?;
    let mut page = CurvesPage::new("Warm starts from PCA spectra").note(
        "Each data set is left out in turn. Trial t tries the best setting of the t-th nearest other \
         one, and is scored by the nearest stored setting. Bands are one standard error over the sets.",
    );
    let show = |page: CurvesPage, table: Table| {
        println!("{table}");
        page.table(table.header, table.rows)
    };
    for study in &studies {
        page = curves::add(page, study);
        page = spectra::compare(study).into_iter().fold(page, show);
        if let Some(supplied) = &supplied {
            page = supplied.meta_features(study)?.into_iter().fold(page, show);
            page = show(page, supplied.published_optima(study)?);
        }
    }
    if let Some(supplied) = &supplied {
        page = show(page, supplied.extraction_times()?);
    }
    std::fs::write(&args.html, page.html()?)?;
    eprintln!("The plots are in {}", args.html.display());
    Ok(())
}
