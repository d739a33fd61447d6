//! The `mvrdata` command.

fn main() -> std::process::ExitCode {
    mvr_data_cli::run(std::env::args_os(), Default::default()).into()
}
