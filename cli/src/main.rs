//! The `tightwire` command.

fn main() -> std::process::ExitCode {
    tightwire_cli::run(std::env::args_os()).into()
}
