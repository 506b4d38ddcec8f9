//! The `scot` command.

fn main() -> std::process::ExitCode {
    scot::cli::main()
}
