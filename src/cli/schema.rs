//! `louver schema`.

use clap::Args;

use super::terminal;
use crate::error::Result;
use crate::import::scene_schema;

/// Print the JSON Schema of scene files, for editors
#[derive(Args)]
pub struct Schema;

impl Schema {
    pub fn run(&self) -> Result<()> {
        terminal::print(format_args!("{:#}", scene_schema()))
    }
}
