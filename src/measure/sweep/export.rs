//! A sweep as JSON and as CSV.

use louver_kernel::simd::Simd;
use serde_json::{Map, Value, json};

use super::amdahl::SerialFraction;
use super::analysis::Row;
use super::{ON_THE_GPU, Sweep};
use crate::measure::SCHEMA;
use crate::measure::counters::{HARDWARE, SOFTWARE};
use crate::measure::summary::Summary;

const ON_THE_CPU: &str = "the CPU traces the rays";
const ONE_RUN: &str = "a deviation needs at least two runs";

impl Sweep {
    /// Every figure.
    pub fn json(&self) -> Value {
        let mut unavailable = Map::new();
        let rows: Vec<_> = self.rows.iter().map(|row| row_json(row, &mut unavailable)).collect();
        let scaling = |series: Vec<&Row>| {
            let (setting, fraction) = (series[0].setting, SerialFraction::of(&series));
            let figures = fraction.map(|own| [own.of_medians, own.of_minima, own.margin]);
            let band_height = setting.band_height.map_or("auto".into(), Value::from);
            let mut json = json!({ "device": "cpu", "simd": setting.simd().map(Simd::name), "band_height": band_height });
            let keys = ["serial_fraction", "serial_fraction_of_minima", "serial_fraction_margin"];
            for (index, key) in keys.into_iter().enumerate() {
                json[key] = figures.ok().map(|figures| figures[index]).into();
                unavailable.extend(figures.err().map(|reason| (key.into(), reason.into())));
            }
            json
        };
        let scaling: Vec<_> =
            self.series().into_iter().filter(|series| series[0].card().is_none()).map(scaling).collect();
        let mut report = json!({ "schema": SCHEMA, "file": self.name });
        let rest = json!({
            "machine": self.machine,
            "rows": rows,
            "best_row": self.best(),
            "scaling": scaling,
            "busy": self.rows.iter().any(Row::is_busy),
            "same_pictures": self.pictures_agree(),
            "warnings": self.warnings,
            "unavailable": unavailable,
        });
        for (key, value) in [&self.workload, &rest].into_iter().filter_map(Value::as_object).flatten() {
            report[key] = value.clone();
        }
        report
    }

    /// The rows of the JSON, with a column for each counter's mean and deviation.
    pub fn csv(&self) -> String {
        let mut writer = csv::Writer::from_writer(Vec::new());
        for (index, row) in self.rows.iter().enumerate() {
            let json = row_json(row, &mut Map::new());
            let mut cells = vec![("file".to_owned(), as_text(&self.name))];
            let mut add = |name: String, value: &Value| {
                cells.push((
                    name,
                    if value.is_null() {
                        String::new()
                    } else {
                        value.as_str().map_or_else(|| value.to_string(), as_text)
                    },
                ));
            };
            let nested = ["times_s", "counters", "ipc", "baseline"];
            json.as_object()
                .into_iter()
                .flatten()
                .filter(|(key, _)| !nested.contains(&key.as_str()))
                .for_each(|(key, value)| add(key.clone(), value));
            let spreads = HARDWARE
                .iter()
                .chain(&SOFTWARE)
                .map(|&name| (name, &json["counters"][name]))
                .chain([("ipc", &json["ipc"])]);
            for (name, spread) in spreads {
                add(name.into(), &spread["mean"]);
                add(format!("{name}_stddev"), &spread["stddev"]);
            }
            ["median_s", "change", "noise", "verdict"]
                .iter()
                .for_each(|key| add(format!("baseline_{key}"), &json["baseline"][key]));

            let (names, values): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
            (index == 0)
                .then_some(names)
                .iter()
                .chain([&values])
                .try_for_each(|record| writer.write_record(record))
                .expect("memory accepts any row");
        }
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }
}

/// A spreadsheet would run a cell that starts like a formula; after an apostrophe it is text.
fn as_text(cell: &str) -> String {
    if cell.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{cell}") } else { cell.into() }
}

fn row_json(row: &Row, unavailable: &mut Map<String, Value>) -> Value {
    let mut missing = |key: &str, reason: &str| {
        unavailable.insert(key.into(), reason.into());
        Value::Null
    };
    let spread = |summary: Summary| json!({ "mean": summary.mean, "stddev": summary.stddev });
    let counters: Map<_, _> = (HARDWARE.iter().chain(&SOFTWARE))
        .map(|&name| (name.into(), row.counter(name).map_or_else(|reason| missing(name, reason), spread)))
        .collect();
    if row.time.stddev.is_none() {
        missing("stddev", ONE_RUN);
        missing("stddev_s", ONE_RUN);
    }
    let no_clock = if row.card().is_some() { ON_THE_GPU } else { "this system does not report it" };
    let mut json = json!({
        "device": row.setting.device().to_string(),
        "gpu": row.card().map_or_else(|| missing("gpu", ON_THE_CPU), |card| card.name.as_str().into()),
        "simd": row.setting.simd().map_or_else(|| missing("simd", ON_THE_GPU), |simd| simd.name().into()),
        "threads": row.setting.threads().map_or_else(|| missing("threads", ON_THE_GPU), Value::from),
        "band_height": row.runs[0].band_height,
        "runs": row.time.count,
        "median_s": row.time.median,
        "mean_s": row.time.mean,
        "stddev_s": row.time.stddev,
        "min_s": row.time.min,
        "max_s": row.time.max,
        "cpu_s": row.cpu_seconds().map_or_else(|| missing("cpu_s", no_clock), Value::from),
        "rays": row.runs[0].rays,
        "mrays_s": row.mrays_per_second(),
        "speedup": row.speedup,
        "efficiency": row.efficiency.map_or_else(|| missing("efficiency", ON_THE_GPU), Value::from),
        "imbalance": row.imbalance().map_or_else(|| missing("imbalance", ON_THE_GPU), Value::from),
        "outliers": row.time.outliers,
        "oversubscribed": row.oversubscribed,
        "waiting": row.waiting().map_or_else(|| missing("waiting", no_clock), Value::from),
        "busy": row.is_busy(),
        "same_picture": row.same_picture,
        "multiplexed": HARDWARE.iter().any(|name| row.is_scaled(name)),
        "times_s": row.runs.iter().map(|run| run.seconds).collect::<Vec<_>>(),
        "counters": counters,
        "ipc": row.ratio("instructions", "cycles").map_or_else(|| missing("ipc", "it needs cycles and instructions"), spread),
    });
    for (part, key) in ["startup_s", "upload_s", "kernel_s", "download_s"].into_iter().enumerate() {
        json[key] =
            row.gpu_seconds().map_or_else(|| missing(key, ON_THE_CPU), |seconds| seconds[part].into());
    }
    if let Some(change) = row.change {
        let noise = change.noise.map_or_else(|| missing("noise", ONE_RUN), Value::from);
        json["baseline"] = json!({ "median_s": change.old_median, "change": change.change, "noise": noise, "verdict": change.verdict() });
    }
    json
}
