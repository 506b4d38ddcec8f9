//! `scot history export`.

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use crate::exchange::{export, export_to_file};

use super::Scope;
use crate::cli::output::{self, Failure, Outcome, counted};

/// Write the history, a study or a task as CSV that `import` reads back whole
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot history export > everything.csv
  scot history export --study churn --output churn.csv")]
pub struct Args {
    /// The file to write [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub(super) fn run(args: &Args, scope: &Scope) -> Outcome {
    let history = scope.history.open_existing()?;
    let (study, task) = (scope.study.as_deref(), scope.task.as_deref());
    let Some(path) = &args.output else {
        let mut stdout = Pipe { stdout: io::stdout().lock(), closed: false };
        let written = export(&history, study, task, &mut stdout);
        return if stdout.closed { Ok(()) } else { Ok(written.map(drop)?) };
    };
    history.check_output(path).map_err(Failure::usage)?;
    let trials = export_to_file(&history, study, task, path)?;
    output::note(format_args!("Wrote {} to {}.", counted(trials, "trial"), path.display()));
    Ok(())
}

/// Notes whether the reader went away, which ends the export but is not an error.
struct Pipe {
    stdout: io::StdoutLock<'static>,
    closed: bool,
}

impl Pipe {
    fn watch<T>(&mut self, outcome: io::Result<T>) -> io::Result<T> {
        outcome.inspect_err(|cause| self.closed |= cause.kind() == ErrorKind::BrokenPipe)
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let outcome = self.stdout.write(bytes);
        self.watch(outcome)
    }

    fn flush(&mut self) -> io::Result<()> {
        let outcome = self.stdout.flush();
        self.watch(outcome)
    }
}
