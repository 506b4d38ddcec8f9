//! The `scot` command.

fn main() -> std::process::ExitCode {
    scot::cli::run(Vec::new(), std::env::args_os().skip(1).collect()).into()
}
