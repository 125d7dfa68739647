//! `louver profile`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use louver::measure::{profile, timed};
use louver::{Resolver, Result, Sources, limits};

use super::clashes::{self, Content};
use super::flags::{MachineFlags, Purpose, SceneFile, SceneFlags};
use super::outputs::write_json;
use super::progress::Progress;
use super::{parse, terminal};

/// Show where the time goes: flamegraph, hot lines, exact counts, heat map and timeline
#[derive(Args)]
#[command(after_help = "Examples:
  louver profile scenes/classic.toml -o out/report.html
  louver profile scenes/gems.toml -o out/gems.svg -o out/gems.pb --heatmap out/heat.png --trace out/trace.json")]
pub struct Profile {
    #[command(flatten)]
    file: SceneFile,
    /// A flamegraph (.svg), a whole report (.html), folded stacks (.folded) or a pprof profile (.pb); may be
    /// repeated [default: out/<scene>.svg]
    #[arg(short, long, value_name = "FILE", value_parser = parse::path_ending_in(&["svg", "html", "folded", "pb"]))]
    output: Vec<PathBuf>,
    /// Write the cost of each pixel: in colours, or to .exr and .pfm as numbers
    #[arg(long, value_name = "FILE", value_parser = parse::picture_path())]
    heatmap: Option<PathBuf>,
    /// Write which thread ran which band, for Perfetto
    #[arg(long, value_name = "FILE.json")]
    trace: Option<PathBuf>,
    /// Write the stats of a render, with the counts and the flat profile, as JSON
    #[arg(long, value_name = "FILE.json")]
    stats: Option<PathBuf>,
    /// Render again until there are this many samples of the call stack
    #[arg(long, value_name = "N", default_value = "1000", value_parser = clap::value_parser!(u64).range(1..=limits::STACK_SAMPLES))]
    samples: u64,

    #[command(flatten)]
    flags: SceneFlags,
    #[command(flatten)]
    machine: MachineFlags,
}

impl Profile {
    pub fn run(&self) -> Result<()> {
        self.flags.progress.adopt();
        let (start, renderer) = (Instant::now(), self.machine.cpu_renderer("a profile")?);
        let outputs =
            if self.output.is_empty() { vec![self.file.default_output(".svg")] } else { self.output.clone() };
        let others = [("--heatmap", &self.heatmap), ("--trace", &self.trace), ("--stats", &self.stats)];
        let others = others.into_iter().filter_map(|(flag, path)| Some(Content::Of(flag).at(path.as_ref()?)));
        let listed = outputs.iter().map(|path| Content::Of("--output").at(path)).chain(others);
        let check = |sources: &Sources| clashes::prepare(sources.files(), listed);
        let job = self.flags.prepare(
            &self.file.scene,
            Purpose::default(),
            &renderer,
            &Resolver::default(),
            check,
        )?;
        let profile = profile::Profile::run(&job, &renderer, self.samples, |verb, length| {
            let progress = Progress::new(self.flags.progress, verb, length);
            move |amount| progress.advance(amount)
        })?;

        let printed = terminal::print(profile.text());
        let (written, write) = timed(|| {
            type Writer<'a> = fn(&profile::Profile<'a>, &Path) -> Result<()>;
            let reports = outputs.iter().map(|path| (path, profile::Profile::write as Writer));
            let others = [
                (&self.heatmap, profile::Profile::write_heatmap as Writer),
                (&self.trace, profile::Profile::write_trace),
            ];
            let others = others.into_iter().filter_map(|(path, write)| Some((path.as_ref()?, write)));
            terminal::write_each(reports.chain(others), |path, write| write(&profile, path))
        });
        self.write_stats(&profile, write, start.elapsed()).and(written).and(printed)
    }

    fn write_stats(&self, profile: &profile::Profile, write: Duration, total: Duration) -> Result<()> {
        let Some(path) = &self.stats else { return Ok(()) };
        let mut report = profile.report();
        (report.write, report.total) = (write, total);
        let mut json = report.json();
        json["profile"] = profile.json();
        write_json(path, &json)
    }
}
