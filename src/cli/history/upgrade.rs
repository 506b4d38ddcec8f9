//! `scot history upgrade`.

use crate::History;
use serde_json::json;

use super::Scope;
use crate::cli::output::{self, Failure, Outcome};

/// Bring the history to this release's format now, rather than at its next change
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scot history upgrade --history team.db")]
pub struct Args {
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Args, scope: &Scope) -> Outcome {
    if scope.study.is_some() || scope.task.is_some() {
        let message = "an upgrade covers the whole history; leave out --study and --task";
        return Err(Failure::Usage(message.into()));
    }
    let (earlier, format) = (scope.history.open_existing()?.upgrade()?, History::FORMAT);
    if args.json {
        let from = earlier.unwrap_or(format);
        return output::print_json(
            &json!({ "upgraded": earlier.is_some(), "from": from, "to": format }),
        );
    }
    let file = scope.history.shown()?;
    output::print(match earlier {
        Some(earlier) => format!(
            "Upgraded {file} from format {earlier} to format {format}. \
             Earlier releases of scot can no longer open it."
        ),
        None => format!("{file} already has format {format}; nothing was changed."),
    })
}
