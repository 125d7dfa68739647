//! The flags that say how the machine is used.

use clap::Args;

use crate::cli::parse;
use crate::error::Result;
use crate::render::{Options, Renderer};
use crate::simd::Simd;

#[derive(Args)]
pub struct MachineFlags {
    /// Worker threads [default: one for each usable CPU]
    #[arg(long, value_name = "N", help_heading = "Machine")]
    threads: Option<usize>,
    /// The rows that a thread takes at a time [default: up to 8]
    #[arg(long, value_name = "N", help_heading = "Machine")]
    band_height: Option<u32>,
    /// The instruction set
    #[arg(long, value_name = "SET", value_parser = parse::simd(), default_value = "auto", help_heading = "Machine")]
    simd: Simd,
    /// What traces the rays
    #[arg(long, value_parser = ["cpu"], default_value = "cpu", help_heading = "Machine")]
    device: String,
}

impl MachineFlags {
    pub fn renderer(&self) -> Result<Renderer> {
        Renderer::new(&Options {
            threads: self.threads,
            simd: Some(self.simd),
            band_height: self.band_height,
        })
    }
}
