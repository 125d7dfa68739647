//! `louver sweep`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;
use louver::measure::sweep::{Baseline, Engine, Plan, Setting};
use louver::{Device, Error, Options, Renderer, Resolver, Result, Simd, devices, files, limits};

use super::clashes::{self, Content};
use super::flags::{MachineFlags, Purpose, SceneFile, SceneFlags};
use super::progress::Progress;
use super::{parse, terminal};

const RUNS: u32 = 7;
const LEAST_TIME: Duration = Duration::from_millis(500);

/// Time a scene over a grid of devices, threads, instruction sets and band heights
#[derive(Args)]
#[command(after_help = "Examples:
  louver sweep scenes/classic.toml --threads 8 --plot out/threads.svg
  louver sweep scenes/gems.toml --threads 1,2 --simd sse2,avx2 --band-height 1,8,64 --json out/old.json
  louver sweep scenes/gems.toml --device cpu,cuda
  louver sweep scenes/classic.toml --ladder --baseline out/old.json")]
pub struct Sweep {
    #[command(flatten)]
    file: SceneFile,

    /// A list such as 1,2,6 or 1,2,4,...,64; one number N alone means 1,2,4,...,N [default: the usable CPUs]
    #[arg(long, value_name = "LIST", value_parser = parse::thread_counts, help_heading = "Grid")]
    threads: Option<parse::Counts>,
    /// Instruction sets
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse::simd(), default_value = "auto", help_heading = "Grid")]
    simd: Vec<Simd>,
    /// Rows in a band, or auto
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = parse::band_height, default_value = "auto", help_heading = "Grid")]
    band_height: Vec<parse::BandHeight>,
    /// Devices: cpu, cuda, cuda:N or auto. A GPU has a row for each band height
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "cpu", help_heading = "Grid")]
    device: Vec<Device>,
    /// In place of a grid: every instruction set on one thread, then the widest on more
    #[arg(long, conflicts_with_all = ["simd", "band_height"], help_heading = "Grid")]
    ladder: bool,

    /// Timed renders for each row [default: 7, or as many as take half a second]
    #[arg(long, value_name = "N", help_heading = "Timing")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=limits::SWEEP_RUNS))]
    runs: Option<u32>,
    /// Untimed renders for each row, before those
    #[arg(long, value_name = "N", default_value = "1", help_heading = "Timing")]
    #[arg(value_parser = clap::value_parser!(u32).range(0..=limits::SWEEP_RUNS))]
    warmup: u32,
    /// Leave the hardware counters off; in a virtual machine they can slow thread switches
    #[arg(long, help_heading = "Timing")]
    no_counters: bool,

    /// Write every figure as JSON
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    json: Option<PathBuf>,
    /// Write the rows as CSV
    #[arg(long, value_name = "FILE", help_heading = "Reports")]
    csv: Option<PathBuf>,
    /// Plot the speed-up against ideal scaling
    #[arg(long, value_name = "FILE.svg", value_parser = parse::path_ending_in(&["svg"]), help_heading = "Reports")]
    plot: Option<PathBuf>,
    /// Say which rows changed since the sweep that wrote this JSON
    #[arg(long, value_name = "OLD.json", help_heading = "Reports")]
    baseline: Option<PathBuf>,

    #[command(flatten)]
    flags: SceneFlags,
}

impl Sweep {
    pub fn run(&self) -> Result<ExitCode> {
        self.flags.progress.adopt();
        let plan = Plan {
            settings: self.settings()?,
            warmup: self.warmup,
            runs: self.runs.unwrap_or(RUNS),
            least_time: if self.runs.is_some() { Duration::ZERO } else { LEAST_TIME },
            hardware_counters: !self.no_counters,
        };
        let baseline = self.baseline.as_deref().map(Baseline::read).transpose()?;
        let outputs = [&self.json, &self.csv, &self.plot];
        let listed = ["--json", "--csv", "--plot"].into_iter().zip(outputs);
        let listed = listed.filter_map(|(flag, path)| Some(Content::Of(flag).at(path.as_ref()?)));
        // A baseline may be renewed in place.
        let listed = listed.chain(self.baseline.iter().map(|path| Content::Of("--json").at(path)));
        let job = self.flags.prepare(
            &self.file.scene,
            Purpose::default(),
            &Renderer::new(&Options::default())?,
            &Resolver::default(),
            |sources| {
                clashes::check(sources.files(), listed)?;
                outputs.into_iter().flatten().try_for_each(|path| files::check_writable(path))
            },
        )?;

        let progress = Progress::new(self.flags.progress, "sweeping", plan.renders());
        let mut sweep = plan.run(&job, || progress.advance(1))?;
        progress.finish();
        terminal::warn(baseline.map(|baseline| baseline.compare(&mut sweep)).unwrap_or_default());

        let printed = terminal::print(sweep.text());
        let contents = [format!("{:#}\n", sweep.json()), sweep.csv(), sweep.plot()];
        let wanted =
            outputs.into_iter().zip(contents).filter_map(|(path, content)| Some((path.as_ref()?, content)));
        terminal::write_each(wanted, |path, content| {
            files::write(path, |out| out.write_all(content.as_bytes()))
        })?;
        printed.map(|()| ExitCode::from(u8::from(!sweep.pictures_agree())))
    }

    fn settings(&self) -> Result<Vec<Setting>> {
        let threads = self.threads.clone().unwrap_or_else(|| parse::doubling_up_to(devices::usable_cpus())).0;
        let rows_on = |device: &Device| {
            if matches!(device, Device::Cuda(_)) { 1 } else { self.simd.len() * threads.len() }
        };
        let rows = self.device.iter().map(rows_on).sum::<usize>().saturating_mul(self.band_height.len());
        if rows > limits::SWEEP_ROWS {
            return Err(Error::usage(format_args!(
                "{rows} rows is past the limit of {}",
                limits::SWEEP_ROWS
            )));
        }
        self.simd.iter().try_for_each(|&simd| devices::check_simd(simd))?;
        let mut settings = Vec::new();
        let mut add = |engine, band_height| {
            let setting = Setting { engine, band_height };
            settings.extend((!settings.contains(&setting)).then_some(setting));
        };
        let band_heights = || self.band_height.iter().map(|&parse::BandHeight(rows)| rows);
        for &device in &self.device {
            if let Device::Cuda(index) = resolve(device)? {
                band_heights().for_each(|rows| add(Engine::Cuda(index), rows));
                continue;
            }
            if self.ladder {
                Simd::available().for_each(|simd| add(Engine::Cpu { threads: 1, simd }, None));
            }
            for (&simd, rows) in
                self.simd.iter().flat_map(|simd| band_heights().map(move |rows| (simd, rows)))
            {
                threads.iter().for_each(|&threads| add(Engine::Cpu { threads, simd }, rows));
            }
        }
        Ok(settings)
    }
}

/// What `auto` stands for. A GPU that is missing is reported here, before the scene is loaded.
fn resolve(device: Device) -> Result<Device> {
    match device {
        Device::Cuda(index) => devices::card(index).map(|_| device),
        Device::Auto => {
            let mut options = Options::default();
            options.device = device;
            Ok(MachineFlags::start(&options)?.device())
        }
        _ => Ok(device),
    }
}
