//! `louver schema`.

use clap::Args;
use louver::{Result, scene_schema};

use super::terminal;

/// Print the JSON Schema of scene files, for editors
#[derive(Args)]
#[command(after_help = "Examples:
  louver schema > louver.schema.json")]
pub struct Schema;

impl Schema {
    pub fn run(&self) -> Result<()> {
        terminal::print(format_args!("{:#}", scene_schema()))
    }
}
