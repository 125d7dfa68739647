//! What the runs of a sweep add up to.

use std::time::Duration;

use louver_trace::cuda::Card;
use louver_trace::stats::GpuStats;
use serde_json::{Value, json};

use super::baseline::Change;
use super::{Run, Setting};
use crate::measure::figures::counted;
use crate::measure::machine::Machine;
use crate::measure::summary::Summary;
use crate::render::RenderJob;

/// A machine is busy if workers that have a CPU each wait for this share of their time.
const MOST_WAITING: f64 = 0.1;

/// The rows that a [`Plan`](super::Plan) has timed.
pub struct Sweep {
    pub(super) name: String,
    pub(super) description: String,
    /// What must be equal for two sweeps to be comparable.
    pub(super) workload: Value,
    pub(super) warnings: Vec<String>,
    pub(super) machine: Machine,
    pub(super) rows: Vec<Row>,
}

pub(super) struct Row {
    pub setting: Setting,
    pub runs: Vec<Run>,
    pub time: Summary,
    /// Against the first row.
    pub speedup: f64,
    /// Against the row of its series with the fewest threads. A GPU has none.
    pub efficiency: Option<f64>,
    pub oversubscribed: bool,
    /// Whether every run gave the bits of the first run on this instruction set or GPU.
    pub same_picture: bool,
    pub change: Option<Change>,
}

impl Setting {
    /// Rows of one series differ only in their threads.
    pub(super) fn same_series(self, other: Self) -> bool {
        self.same_kernels(other) && self.band_height == other.band_height
    }

    fn same_kernels(self, other: Self) -> bool {
        (self.device(), self.simd()) == (other.device(), other.simd())
    }

    /// The instruction set, or the GPU.
    pub(super) fn kernels(self) -> String {
        self.simd().map_or_else(|| self.device().to_string(), |simd| simd.to_string())
    }

    pub(super) fn series_name(self) -> String {
        match self.band_height {
            Some(rows) => format!("{}, bands of {rows}", self.kernels()),
            None => self.kernels(),
        }
    }

    pub(super) fn name(self) -> String {
        let threads = self.threads().map(|threads| format!(", {}", counted(threads as u64, "thread")));
        self.series_name() + &threads.unwrap_or_default()
    }
}

impl Sweep {
    /// Every setting must have a run.
    pub(super) fn new(
        job: &RenderJob,
        machine: Machine,
        measured: impl Iterator<Item = (Setting, Vec<Run>)>,
    ) -> Self {
        let settings = job.settings();
        let window = settings.window();
        Self {
            name: job.scene.name(),
            description: crate::measure::describe(job, job.settings().spp),
            workload: json!({
                "size": settings.size,
                "region": [window.x, window.y, window.width, window.height],
                "spp": settings.spp,
                "bounces": settings.bounces,
                "scene": job.scene.census(),
            }),
            warnings: job.scene.warnings().to_vec(),
            rows: analyse(&measured.collect::<Vec<_>>(), machine.usable_cpus),
            machine,
        }
    }

    /// Whether rows that must give the same bits did.
    pub fn pictures_agree(&self) -> bool {
        self.rows.iter().all(|row| row.same_picture)
    }

    /// The index of the row with the lowest median.
    pub(super) fn best(&self) -> usize {
        (0..self.rows.len())
            .min_by(|&a, &b| self.rows[a].time.median.total_cmp(&self.rows[b].time.median))
            .unwrap_or(0)
    }

    /// Each series, with its rows by rising threads.
    pub(super) fn series(&self) -> Vec<Vec<&Row>> {
        let mut series: Vec<Vec<&Row>> = Vec::new();
        for row in &self.rows {
            match series.iter_mut().find(|rows| rows[0].setting.same_series(row.setting)) {
                Some(rows) => rows.push(row),
                None => series.push(vec![row]),
            }
        }
        series.iter_mut().for_each(|rows| rows.sort_by_key(|row| row.setting.threads()));
        series
    }
}

fn analyse(measured: &[(Setting, Vec<Run>)], usable_cpus: usize) -> Vec<Row> {
    let time =
        |runs: &[Run]| Summary::of(runs.iter().map(|run| run.seconds)).expect("every setting has a run");
    let thread_seconds =
        |(setting, runs): &(Setting, Vec<Run>)| Some(setting.threads()? as f64 * time(runs).median);
    let row = |own @ (setting, runs): &(Setting, Vec<Run>)| {
        let series = measured.iter().filter(|(other, _)| other.same_series(*setting));
        let fewest_threads = series.min_by_key(|(other, _)| other.threads()).unwrap_or(own);
        let (_, reference) = measured.iter().find(|(other, _)| other.same_kernels(*setting)).unwrap_or(own);
        Row {
            setting: *setting,
            time: time(runs),
            speedup: time(&measured[0].1).median / time(runs).median,
            efficiency: thread_seconds(fewest_threads)
                .zip(thread_seconds(own))
                .map(|(fewest, own)| fewest / own),
            oversubscribed: setting.threads() > Some(usable_cpus),
            same_picture: runs.iter().all(|run| run.picture_hash == reference[0].picture_hash),
            change: None,
            runs: runs.clone(),
        }
    };
    measured.iter().map(row).collect()
}

impl Row {
    pub fn mrays_per_second(&self) -> f64 {
        self.runs[0].rays as f64 / self.time.median / 1e6
    }

    pub fn imbalance(&self) -> Option<f64> {
        Summary::of(self.runs.iter().filter_map(|run| run.imbalance)).map(|summary| summary.median)
    }

    pub fn card(&self) -> Option<&Card> {
        self.runs[0].gpu.as_ref().map(|(card, _)| card)
    }

    /// The medians of a GPU's start-up, upload, kernel and download.
    pub fn gpu_seconds(&self) -> Option<[f64; 4]> {
        let median = |part: fn(&GpuStats) -> Duration| {
            let times = self.runs.iter().filter_map(|run| Some(part(&run.gpu.as_ref()?.1).as_secs_f64()));
            Summary::of(times).map(|summary| summary.median)
        };
        Some([
            median(|gpu| gpu.startup)?,
            median(|gpu| gpu.upload)?,
            median(|gpu| gpu.kernel)?,
            median(|gpu| gpu.download)?,
        ])
    }

    pub fn cpu_seconds(&self) -> Option<f64> {
        self.counter("task-clock").ok().map(|milliseconds| milliseconds.median / 1e3)
    }

    /// The share of the time for which workers had bands to trace, and no CPU.
    pub fn waiting(&self) -> Option<f64> {
        let got = self.counter("task-clock").ok()?.mean / 1e3;
        let wanted = Summary::of(self.runs.iter().map(|run| run.wanted_seconds))?.mean;
        Some((1.0 - got / wanted).max(0.0))
    }

    /// Whether something else took its CPUs.
    pub fn is_busy(&self) -> bool {
        !self.oversubscribed && self.waiting() > Some(MOST_WAITING)
    }

    /// Over the runs that counted the event; or why none did.
    pub fn counter(&self, name: &str) -> Result<Summary, &str> {
        let reason = || {
            self.runs[0]
                .counts
                .iter()
                .find(|(event, _)| *event == name)
                .and_then(|(_, count)| count.as_ref().err())
        };
        Summary::of(self.runs.iter().filter_map(|run| run.count(name)))
            .ok_or_else(|| reason().map_or("it was not counted", String::as_str))
    }

    /// The ratio of two events, run by run.
    pub fn ratio(&self, numerator: &str, denominator: &str) -> Option<Summary> {
        Summary::of(self.runs.iter().filter_map(|run| {
            Some(run.count(numerator)? / run.count(denominator).filter(|&count| count > 0.0)?)
        }))
    }

    pub fn is_scaled(&self, name: &str) -> bool {
        self.runs
            .iter()
            .flat_map(|run| &run.counts)
            .any(|(event, count)| *event == name && count.as_ref().is_ok_and(|count| count.scaled))
    }
}

impl Run {
    fn count(&self, name: &str) -> Option<f64> {
        self.counts.iter().find(|(event, _)| *event == name)?.1.as_ref().ok().map(|count| count.value)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use louver_kernel::simd::Simd;

    use super::*;
    use crate::measure::counters::{Count, HARDWARE, SOFTWARE};
    use crate::measure::sweep::Engine;

    /// Rows of an instruction set, threads, seconds and a picture, on eight CPUs with every counter.
    pub fn made_up(rows: &[(Simd, usize, f64, u64)]) -> Sweep {
        let measure = |&(simd, threads, seconds, picture_hash): &(Simd, usize, f64, u64)| {
            let run = |factor: f64| {
                let values = [2e9, 5e9, 4e8, 2e6, 1e7, 1e6, 900.0, 3.0, 40.0]
                    .map(|value| Ok(Count { value: value * factor, scaled: value == 1e7 }));
                let counts = HARDWARE.into_iter().chain(SOFTWARE).zip(values).collect();
                Run {
                    seconds: seconds * factor,
                    rays: 1_000_000,
                    band_height: 4,
                    imbalance: Some(0.0),
                    wanted_seconds: 0.9 * factor,
                    gpu: None,
                    counts,
                    picture_hash,
                }
            };
            (
                Setting { engine: Engine::Cpu { threads, simd }, band_height: None },
                [0.98, 1.0, 1.02].map(run).into(),
            )
        };
        let rows = analyse(&rows.iter().map(measure).collect::<Vec<_>>(), 8);
        let (name, description) = ("scene".into(), String::new());
        Sweep { name, description, workload: json!({}), warnings: Vec::new(), machine: Machine::this(), rows }
    }

    #[test]
    fn rows_with_more_threads_than_cpus_are_marked_and_may_wait() {
        let mut sweep =
            made_up(&[(Simd::Avx2, 1, 1.0, 0), (Simd::Avx2, 8, 0.2, 0), (Simd::Avx2, 16, 5.0, 0)]);
        assert_eq!(Vec::from_iter(sweep.rows.iter().map(|row| row.oversubscribed)), [false, false, true]);
        assert_eq!(sweep.best(), 1);
        sweep.rows[2].runs.iter_mut().for_each(|run| run.wanted_seconds = 2.0);
        assert!(!sweep.text().contains("busy") && sweep.json()["busy"] == false);
        sweep.rows[1].runs.iter_mut().for_each(|run| run.wanted_seconds = 1.2);
        assert!(sweep.text().contains("busy: workers waited for a CPU for up to 25.0%"));
        assert_eq!([&sweep.json()["busy"], &sweep.json()["rows"][0]["busy"]], [true, false]);
    }

    #[test]
    fn speedup_is_against_the_first_row_and_efficiency_within_a_series() {
        let sweep = made_up(&[(Simd::Scalar, 1, 8.0, 0), (Simd::Avx2, 2, 1.0, 1), (Simd::Avx2, 8, 0.5, 1)]);
        assert_eq!(
            sweep.rows.iter().map(|row| [row.speedup, row.efficiency.unwrap()]).collect::<Vec<_>>(),
            [[1.0, 1.0], [8.0, 1.0], [16.0, 0.5]]
        );
        assert!(sweep.pictures_agree());
    }

    #[test]
    fn a_different_picture_on_one_instruction_set_is_caught() {
        let sweep = made_up(&[(Simd::Avx2, 1, 1.0, 1), (Simd::Avx2, 2, 1.0, 2)]);
        assert!(!sweep.pictures_agree() && sweep.text().contains("DIFFERENT PICTURE"));
        assert_eq!(sweep.json()["rows"][1]["same_picture"], false);
    }

    #[test]
    fn hardware_counters_reach_every_report() {
        let sweep = made_up(&[(Simd::Avx2, 1, 1.0, 0)]);
        let (text, row) = (sweep.text(), &sweep.json()["rows"][0]);
        for figure in ["2.00 G ±  2.0%", "2.50 ±  0.0%", "10.0 M ±  2.0% *", "0.5%", "multiplexed"] {
            assert!(text.contains(figure), "no {figure} in:\n{text}");
        }
        assert_eq!(
            [&row["counters"]["cycles"]["mean"], &row["counters"]["cycles"]["stddev"], &row["ipc"]["mean"]],
            [2e9, 4e7, 2.5]
        );
        assert!(sweep.csv().contains(",2000000000.0,40000000.0,"));
    }
}
