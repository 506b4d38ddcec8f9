//! `scot completions`.

use crate::cli::output::{self, Outcome};

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  scot completions bash > ~/.local/share/bash-completion/completions/scot
  scot completions fish > ~/.config/fish/completions/scot.fish")]
pub struct Args {
    /// The shell to write the script for
    shell: clap_complete::Shell,
}

pub fn run(args: Args, mut commands: clap::Command) -> Outcome {
    // Through a buffer, because the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut commands, "scot", &mut script);
    output::print(String::from_utf8_lossy(&script).trim_end())
}
