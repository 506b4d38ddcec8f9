//! The warm-start study of Horváth, Mantovani and de Carvalho (2021), leaving one data set out.
//!
//!     cargo run --release --example warm_start [-- FOLDER [PUBLISHED]]

mod curves;
#[path = "../common/design.rs"]
mod design;
mod groups;
mod lookup;
#[path = "../common/protocol.rs"]
mod protocol;
mod published;
mod sets;
mod spectra;
#[path = "../common/statistics.rs"]
mod statistics;
#[path = "../common/table.rs"]
mod table;
mod times;
#[path = "../common/twins.rs"]
mod twins;

use std::error::Error;
use std::path::PathBuf;

use clap::Parser;
use lookup::Study;
use scot::learners::Learner;
use scot::report::CurvesPage;
use table::Table;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Recommends a setting for each data set from the best settings of the nearest others.
#[derive(Parser)]
struct Args {
    /// A folder of data files with the class last [default: the paper's 55 sets, as stored]
    folder: Option<PathBuf>,
    /// The folder of the authors' tuned-svm.csv and tuned-j48.csv
    published: Option<PathBuf>,
    /// Where to write the plots and tables
    #[arg(long, default_value = "warm-start.html")]
    html: PathBuf,
    /// Where to write the plot of extraction times alone
    #[arg(long, requires = "folder")]
    svg: Option<PathBuf>,
}

fn main() -> Outcome {
    let args = Args::parse();
    let sources = args.folder.as_deref().map_or_else(sets::builtin, sets::in_folder)?;
    let mut page = CurvesPage::new("Warm starts from PCA spectra").note(
        "Each data set is left out in turn. Trial t tries the best setting of the t-th nearest other \
         one, and is scored by the nearest stored setting. Bands are one standard error over the sets.",
    );
    let show = |page: CurvesPage, table: Table| {
        println!("{table}");
        page.table(table.header, table.rows)
    };
    for learner in [Learner::Svm, Learner::Tree] {
        let study = Study::new(learner, &sources)?;
        let learnt = study.learnt()?;
        page = curves::add(page, &study, &learnt.0);
        page = spectra::compare(&study, &learnt)
            .into_iter()
            .chain(groups::compare(&study))
            .fold(page, show);
        if let Some(folder) = &args.published {
            page = show(page, published::compare(&study, folder)?);
        }
    }
    if let Some((with_plot, table)) = times::measure(&page, &sources) {
        page = show(with_plot, table);
    }
    if let Some(path) = &args.svg {
        std::fs::write(path, page.svg(times::PANEL)?)?;
    }
    std::fs::write(&args.html, page.html()?)?;
    eprintln!("The plots are in {}", args.html.display());
    Ok(())
}
