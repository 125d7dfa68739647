//! The command line.

mod aov;
mod compare;
mod devices;
mod flags;
mod info;
mod outputs;
mod parse;
mod post;
#[cfg(unix)]
mod profile;
mod progress;
mod render;
mod report;
mod schema;
mod sweep;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::error::ErrorKind;

/// A parallel ray tracer.
#[derive(Parser)]
#[command(name = "louver", version, max_term_width = 110)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Render(Box<render::Render>),
    Sweep(Box<sweep::Sweep>),
    #[cfg(unix)]
    Profile(Box<profile::Profile>),
    Post(post::Post),
    Info(info::Info),
    Compare(compare::Compare),
    Devices(devices::Devices),
    Schema(schema::Schema),
}

/// Runs the command that the process's arguments give.
pub fn main() -> ExitCode {
    let outcome = match Arguments::parse().command {
        Command::Render(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Sweep(command) => command.run(),
        #[cfg(unix)]
        Command::Profile(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Post(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Info(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Compare(command) => command.run(),
        Command::Devices(command) => command.run().map(|()| ExitCode::SUCCESS),
        Command::Schema(command) => command.run().map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        terminal::say(format_args!("error: {error}"));
        ExitCode::from(match error.kind() {
            ErrorKind::Usage => 2,
            ErrorKind::Input => 3,
            ErrorKind::Device => 4,
            ErrorKind::Output => 5,
        })
    })
}
