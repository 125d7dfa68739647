//! A sweep for the terminal.

use super::Sweep;
use super::amdahl::{SerialFraction, TOO_FEW_ROWS};
use super::analysis::Row;
use crate::measure::counters::{HARDWARE, SOFTWARE};
use crate::measure::figures::{MISSING, counted, percent, rough, seconds};
use crate::measure::table::Table;

impl Sweep {
    /// The tables, for a terminal.
    pub fn text(&self) -> String {
        let mut parts =
            vec![format!("{}: {}\n{}", self.name, self.description, self.machine), self.times().to_string()];
        parts.extend(self.gpu_times());
        parts.extend(self.counters());
        parts.extend(self.changes());
        parts.push(self.findings().join("\n"));
        parts.join("\n\n")
    }

    fn cpu_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.card().is_none())
    }

    /// A table whose rows start with their setting. Those with no `cells` are left out.
    fn table<Cells: Into<Option<Vec<String>>>>(
        &self,
        title: &str,
        header: &[&str],
        cells: impl Fn(&Row) -> Cells,
    ) -> Table {
        let setting = |row: &Row| {
            vec![
                row.setting.kernels(),
                row.setting.threads().map_or(MISSING.into(), |threads| threads.to_string()),
                row.runs[0].band_height.to_string(),
            ]
        };
        let kernels = if self.cpu_rows().count() == self.rows.len() { "simd" } else { "on" };
        Table::new(
            title,
            &[&[kernels, "threads", "band"], header].concat(),
            self.rows.iter().filter_map(|row| Some([setting(row), cells(row).into()?].concat())),
        )
    }

    fn times(&self) -> Table {
        let header =
            ["median", "mean", "min", "CPU time", "Mrays/s", "speed-up", "efficiency", "imbalance", ""];
        let title = format!(
            "Render time by the wall clock, over {} of each row",
            counted(self.rows[0].time.count as u64, "run")
        );
        self.table(&title, &header, |row| {
            let flags = [
                (!row.same_picture).then(|| "DIFFERENT PICTURE".to_owned()),
                row.oversubscribed.then(|| "oversubscribed".to_owned()),
                row.is_busy().then(|| "busy".to_owned()),
                (row.time.outliers > 0).then(|| counted(row.time.outliers as u64, "outlier")),
            ];
            let flags: Vec<_> = flags.into_iter().flatten().collect();
            vec![
                seconds(row.time.median),
                row.time.with_spread(seconds),
                seconds(row.time.min),
                row.cpu_seconds().map_or(MISSING.into(), seconds),
                format!("{:.1}", row.mrays_per_second()),
                format!("{:.2}×", row.speedup),
                row.efficiency.map_or(MISSING.into(), percent),
                row.imbalance().map_or(MISSING.into(), percent),
                if flags.is_empty() { String::new() } else { format!("({})", flags.join(", ")) },
            ]
        })
    }

    fn gpu_times(&self) -> Option<String> {
        let title =
            "On the GPU: medians by CUDA events. Start-up, by the wall clock, and upload are paid once";
        let header = ["start-up", "upload", "kernel", "download", "kernel Mrays/s", "GPU"];
        let table = self.table(title, &header, |row| {
            let times @ [_, _, kernel, _] = row.gpu_seconds()?;
            let rest = [format!("{:.1}", row.runs[0].rays as f64 / kernel / 1e6), row.card()?.name.clone()];
            Some(times.map(seconds).into_iter().chain(rest).collect())
        });
        self.rows.iter().any(|row| row.card().is_some()).then(|| table.to_string())
    }

    fn counters(&self) -> Vec<String> {
        if self.cpu_rows().next().is_none() {
            return Vec::new();
        }
        let count = |row: &Row, name: &str| {
            let mark = if row.is_scaled(name) { " *" } else { "" };
            row.counter(name).map_or(MISSING.into(), |summary| summary.with_spread(rough) + mark)
        };
        let mut parts = Vec::new();
        if self.rows.iter().any(|row| HARDWARE.iter().any(|name| row.counter(name).is_ok())) {
            let title = "Hardware counters: user space, summed over all threads";
            let [cycles, instructions, branches, branch_misses, references, cache_misses] = HARDWARE;
            parts.push(self.table(title, &[cycles, instructions, "IPC"], |row| {
                let ipc = row
                    .ratio(instructions, cycles)
                    .map_or(MISSING.into(), |ipc| ipc.with_spread(|ipc| format!("{ipc:.2}")));
                row.card().is_none().then(|| vec![count(row, cycles), count(row, instructions), ipc])
            }));
            parts.push(self.table(
                "Branches and caches",
                &[branches, branch_misses, "missed", references, cache_misses, "missed"],
                |row| {
                    let pair = |all, missed| {
                        [
                            count(row, all),
                            count(row, missed),
                            row.ratio(missed, all).map_or(MISSING.into(), |share| percent(share.mean)),
                        ]
                    };
                    row.card()
                        .is_none()
                        .then(|| [pair(branches, branch_misses), pair(references, cache_misses)].concat())
                },
            ));
        }
        parts.push(self.table("Software counters", &SOFTWARE, |row| {
            let clock = row.counter(SOFTWARE[0]).map_or(MISSING.into(), |clock| {
                clock.with_spread(|milliseconds| seconds(milliseconds / 1e3))
            });
            row.card().is_none().then(|| vec![clock, count(row, SOFTWARE[1]), count(row, SOFTWARE[2])])
        }));
        parts.iter().map(Table::to_string).collect()
    }

    fn changes(&self) -> Option<String> {
        let table =
            self.table("Against the baseline", &["before", "now", "change", "noise", "verdict"], |row| {
                match row.change {
                    Some(change) => vec![
                        seconds(change.old_median),
                        seconds(row.time.median),
                        format!("{:+.1}%", 100.0 * change.change),
                        change.noise.map_or(MISSING.into(), percent),
                        change.verdict().into(),
                    ],
                    None => vec![
                        MISSING.into(),
                        seconds(row.time.median),
                        MISSING.into(),
                        MISSING.into(),
                        "new".into(),
                    ],
                }
            });
        self.rows.iter().any(|row| row.change.is_some()).then(|| table.to_string())
    }

    fn findings(&self) -> Vec<String> {
        let best = &self.rows[self.best()];
        let mut lines = vec![format!("Best: {}, at {}.", best.setting.name(), seconds(best.time.median))];
        let is_close = |row: &&Row| row.time.median - best.time.median <= best.time.stddev.unwrap_or(0.0);
        let leaner = self.cpu_rows().filter(is_close).min_by_key(|row| row.setting.threads());
        let leaner = leaner.filter(|row| row.setting.threads() < best.setting.threads());
        lines.extend(
            leaner.map(|row| format!("Within its deviation, on fewer threads: {}.", row.setting.name())),
        );
        for series in self.series() {
            let name = series[0].setting.series_name();
            match SerialFraction::of(&series) {
                Ok(fraction) => {
                    let [medians, margin, minima] =
                        [fraction.of_medians, fraction.margin, fraction.of_minima].map(percent);
                    lines.push(format!(
                        "Serial fraction of {name}: {medians} ± {margin} from the medians, {minima} from the fastest runs."
                    ));
                }
                Err(TOO_FEW_ROWS) => {}
                Err(reason) => lines.push(format!("No serial fraction of {name}: {reason}.")),
            }
        }
        let waits = self.rows.iter().filter(|row| row.is_busy()).filter_map(Row::waiting);
        lines.extend(waits.reduce(f64::max).map(percent).map(|share| {
            format!("The machine was busy: workers waited for a CPU for up to {share} of their time. Those rows are too slow.")
        }));
        if self.rows.iter().any(|row| row.oversubscribed) {
            lines.push(format!(
                "Oversubscribed rows have more threads than the {}.",
                counted(self.machine.usable_cpus as u64, "usable CPU")
            ));
        }
        if self.rows.iter().any(|row| row.time.outliers > 0) {
            lines
                .push("Outliers suggest that something else was using the machine; trust the median.".into());
        }
        if self.rows.iter().any(|row| HARDWARE.iter().any(|name| row.is_scaled(name))) {
            lines.push("* The event was multiplexed with others, and its count is scaled up.".into());
        }
        let missing: Vec<_> = HARDWARE
            .iter()
            .filter_map(|&name| Some((name, self.cpu_rows().next()?.counter(name).err()?)))
            .collect();
        for group in missing.chunk_by(|a, b| a.1 == b.1) {
            let names: Vec<_> = group.iter().map(|&(name, _)| name).collect();
            let names =
                if names.len() == HARDWARE.len() { "hardware counters".into() } else { names.join(" or ") };
            lines.push(format!("No {names}: {}.", group[0].1));
        }
        lines.push(match self.pictures_agree() {
            true => "Every run on the same instruction set or GPU gave the same picture, bit for bit.".into(),
            false => {
                "Runs on the same instruction set or GPU gave different pictures. This is a bug in louver."
                    .into()
            }
        });
        lines
    }
}
