//! The `louver` command.

fn main() -> std::process::ExitCode {
    louver::run_command_line()
}
