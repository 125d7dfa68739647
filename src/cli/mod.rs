//! The command line.

mod aov;
mod batch;
mod clashes;
mod compare;
mod devices;
mod flags;
mod given;
mod info;
mod init;
mod manuals;
mod memory;
mod merge;
mod names;
mod outputs;
pub mod parse;
mod post;
#[cfg(unix)]
mod profile;
mod progress;
mod rank;
mod render;
mod schema;
mod signals;
mod sweep;
mod terminal;

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use louver::ErrorKind;

use self::given::Given;
pub use self::memory::Allocator;

const EXIT_CODES: [(ErrorKind, u8); 4] =
    [(ErrorKind::Usage, 2), (ErrorKind::Input, 3), (ErrorKind::Device, 4), (ErrorKind::Output, 5)];

/// A fast, parallel ray tracer that shows where the time goes
#[derive(Parser)]
#[command(name = "louver", version, max_term_width = 110)]
#[command(after_help = "Examples:
  louver init && louver render scene.toml
  louver render model.glb --denoise -o model.png
  louver batch models --out-dir dataset --views 32
  louver sweep scene.toml --threads 8

Exit status:
  0 done, 1 pictures differ, 2 usage, 3 bad input, 4 device, 5 output, 6 a batch partly failed, 128+n signal n")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Render(Box<render::Render>),
    Batch(Box<batch::Batch>),
    Merge(merge::Merge),
    Post(post::Post),
    Sweep(Box<sweep::Sweep>),
    #[cfg(unix)]
    Profile(Box<profile::Profile>),
    Compare(compare::Compare),
    Info(info::Info),
    Devices(devices::Devices),
    Init(init::Init),
    Schema(schema::Schema),
    Completions(manuals::Completions),
    Man(manuals::Manual),
}

/// How the command was started.
pub struct Invocation {
    /// The program and the arguments that start it again. If there are none, that is this process's own program.
    pub launcher: Vec<OsString>,
    /// The first is its name.
    pub arguments: Vec<OsString>,
}

static INVOCATION: OnceLock<Invocation> = OnceLock::new();

/// Runs a command, once in a process.
pub fn main(invocation: Invocation) -> ExitCode {
    let invocation = INVOCATION.get_or_init(|| invocation);
    signals::install();
    let done = |()| ExitCode::SUCCESS;
    let mut louver = Arguments::command();
    let matches = louver.try_get_matches_from_mut(&invocation.arguments).unwrap_or_else(|error| error.exit());
    let given = || {
        let (name, matches) = matches.subcommand().expect("a subcommand is required");
        Given::new(louver.find_subcommand(name).expect("it was parsed"), matches)
    };
    let outcome = match Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command {
        Command::Render(command) => command.run(&given()).map(done),
        Command::Batch(command) => command.run(&given()),
        Command::Merge(command) => command.run().map(done),
        Command::Post(command) => command.run().map(done),
        Command::Sweep(command) => command.run(),
        #[cfg(unix)]
        Command::Profile(command) => command.run().map(done),
        Command::Compare(command) => command.run(),
        Command::Info(command) => command.run().map(done),
        Command::Devices(command) => command.run().map(done),
        Command::Init(command) => command.run().map(done),
        Command::Schema(command) => command.run().map(done),
        Command::Completions(command) => command.run(Arguments::command()).map(done),
        Command::Man(command) => command.run(Arguments::command()).map(done),
    };
    match outcome {
        Ok(code) => signals::exit_code().map_or(code, ExitCode::from),
        Err(error) => {
            terminal::error(&error);
            exit_code(error.kind()).into()
        }
    }
}

fn exit_code(kind: ErrorKind) -> u8 {
    EXIT_CODES.into_iter().find(|&(own, _)| own == kind).map_or(1, |(_, code)| code)
}

fn kind_of(exit_code: u8) -> ErrorKind {
    EXIT_CODES.into_iter().find(|&(_, code)| code == exit_code).map_or(ErrorKind::Device, |(kind, _)| kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commands_in_the_manual_and_the_help_can_be_parsed() {
        let (root, louver) = (std::path::Path::new(env!("CARGO_MANIFEST_DIR")), Arguments::command());
        louver.clone().debug_assert();
        let pages = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
        let pages =
            pages.chain([root.join("README.md")]).filter_map(|page| std::fs::read_to_string(page).ok());
        let helps = louver.get_subcommands().chain([&louver]).filter_map(|command| command.get_after_help());
        let mut checked = 0;
        for text in pages.chain(helps.map(ToString::to_string)) {
            let mut is_code = text.starts_with("Examples:");
            for line in text.lines() {
                is_code = if line.starts_with("```") { line == "```sh" } else { is_code };
                for command in line.split("&&").filter(|_| is_code) {
                    let words = command.split_whitespace().skip_while(|&word| word != "louver");
                    let words: Vec<_> = words.take_while(|word| !["#", "|", ">"].contains(word)).collect();
                    if !words.is_empty() && !line.starts_with('#') {
                        assert_eq!(
                            Arguments::try_parse_from(words).err().map(|error| error.to_string()),
                            None,
                            "{line}"
                        );
                        checked += 1;
                    }
                }
            }
        }
        assert!(checked > 50, "{checked}");
    }
}
