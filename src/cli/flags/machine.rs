//! The flags that say how the machine is used.

use clap::Args;
use louver::{Device, Error, Options, Renderer, Result, Simd};

use crate::cli::{parse, signals, terminal};

#[derive(Args)]
pub struct ProcessorFlags {
    /// Worker threads [default: one for each usable CPU]
    #[arg(long, value_name = "N", help_heading = "Machine")]
    threads: Option<usize>,
    /// The instruction set
    #[arg(long, value_name = "SET", value_parser = parse::simd(), default_value = "auto", help_heading = "Machine")]
    simd: Simd,
}

impl ProcessorFlags {
    /// For a command that traces nothing.
    pub fn start(&self) -> Result<Renderer> {
        Renderer::new(&self.options())
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        (options.threads, options.simd) = (self.threads, Some(self.simd));
        options
    }
}

#[derive(Args)]
pub struct MachineFlags {
    #[command(flatten)]
    processor: ProcessorFlags,
    /// The rows that a thread or the GPU takes at a time [default: up to 8, or enough to fill the GPU]
    #[arg(long, value_name = "N", help_heading = "Machine")]
    band_height: Option<u32>,
    /// What traces the rays: cpu, cuda, cuda:N, or auto for a GPU if there is one
    #[arg(long, default_value = "cpu", help_heading = "Machine")]
    device: Device,
}

impl MachineFlags {
    pub fn renderer(&self) -> Result<Renderer> {
        self.renderer_on(self.device)
    }

    /// For work that traces nothing.
    pub fn processor(&self) -> &ProcessorFlags {
        &self.processor
    }

    /// For what only the CPU can do.
    pub fn cpu_renderer(&self, task: &str) -> Result<Renderer> {
        match self.device {
            Device::Cuda(_) => {
                Err(Error::usage(format_args!("{task} needs --device cpu; `sweep` times a GPU")))
            }
            _ => self.renderer_on(Device::Cpu),
        }
    }

    fn renderer_on(&self, device: Device) -> Result<Renderer> {
        let mut options = self.processor.options();
        (options.device, options.band_height) = (device, self.band_height);
        options.cancel = Some(signals::cancel_flag());
        Self::start(&options)
    }

    /// Says so if `auto` falls back to the CPU.
    pub fn start(options: &Options) -> Result<Renderer> {
        let renderer = Renderer::new(options)?;
        if let Some(reason) = renderer.fallback_reason() {
            terminal::note(format_args!("rendering on the CPU, because {reason}"));
        }
        Ok(renderer)
    }
}
