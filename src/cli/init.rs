//! `louver init`.

use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use louver::{Error, Result, files};

use super::{parse, terminal};

const STARTER: &str = include_str!("../../scenes/starter.toml");

/// Write a small scene file to start from
#[derive(Args)]
#[command(after_help = "Examples:
  louver init && louver render scene.toml --watch")]
pub struct Init {
    /// It must not exist yet
    #[arg(default_value = "scene.toml", value_parser = parse::path_ending_in(&["toml"]))]
    file: PathBuf,
}

impl Init {
    pub fn run(&self) -> Result<()> {
        if self.file.symlink_metadata().is_ok() {
            return Err(Error::output(&self.file, "it exists already"));
        }
        files::write(&self.file, |out| out.write_all(STARTER.as_bytes()))
            .map(|()| terminal::wrote(&self.file))
    }
}
