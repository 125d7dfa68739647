//! Compares a sweep with the JSON of an earlier one.

use std::path::Path;

use louver_kernel::simd::Simd;
use louver_scene::error::{Error, Result};
use louver_scene::files;
use serde::Deserialize;
use serde_json::Value;

use super::Sweep;
use crate::measure::SCHEMA;
use crate::measure::summary::Summary;

/// Below this share, a change is never called real.
const LEAST_CHANGE: f64 = 0.01;

/// An earlier sweep, to compare with.
#[derive(Deserialize)]
pub struct Baseline {
    schema: u32,
    rows: Vec<OldRow>,
    #[serde(flatten)]
    rest: serde_json::Map<String, Value>,
}

#[derive(Deserialize)]
struct OldRow {
    device: String,
    simd: Option<String>,
    threads: Option<usize>,
    gpu: Option<String>,
    band_height: Option<u32>,
    runs: usize,
    median_s: f64,
    stddev_s: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Change {
    pub old_median: f64,
    /// Of the median, as a share of the old one; as is `noise`.
    pub change: f64,
    /// Unknown if either row has a single run.
    pub noise: Option<f64>,
}

impl Change {
    fn new(old: &OldRow, new: &Summary) -> Self {
        let noise = old.stddev_s.zip(new.stddev).map(|(before, now)| {
            // Three standard errors, but at least the spread of single runs: more runs do not average
            // away how the machine drifts between two sweeps.
            let standard_error = (before / (old.runs as f64).sqrt()).hypot(now / (new.count as f64).sqrt());
            ((3.0 * standard_error).max(before.hypot(now)) / old.median_s).max(LEAST_CHANGE)
        });
        Self { old_median: old.median_s, change: new.median / old.median_s - 1.0, noise }
    }

    pub fn verdict(&self) -> &'static str {
        match self.noise {
            None => "unknown",
            Some(noise) if self.change > noise => "slower",
            Some(noise) if self.change < -noise => "faster",
            Some(_) => "unchanged",
        }
    }
}

impl Baseline {
    /// From what [`Sweep::json`] gave.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = files::read(path)?;
        let baseline: Self = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)
            .map_err(|cause| Error::input(path, format_args!("this is not the JSON of a sweep: {cause}")))?;
        if baseline.schema != SCHEMA {
            return Err(Error::input(
                path,
                format_args!("its schema is {}, but this louver reads {SCHEMA}", baseline.schema),
            ));
        }
        match baseline.rows.iter().position(|row| row.median_s <= 0.0 || row.runs == 0) {
            Some(row) => {
                Err(Error::input(path, format_args!("`rows[{row}]` needs `runs` and `median_s` above zero")))
            }
            None => Ok(baseline),
        }
    }

    /// Gives the rows of `sweep` their changes. Returns warnings about what makes the two unlike.
    pub fn compare(&self, sweep: &mut Sweep) -> Vec<String> {
        for row in &mut sweep.rows {
            let matches = |old: &&OldRow| {
                (&old.device, old.simd.as_deref(), old.threads)
                    == (
                        &row.setting.device().to_string(),
                        row.setting.simd().map(Simd::name),
                        row.setting.threads(),
                    )
                    && old.band_height.is_none_or(|rows| rows == row.runs[0].band_height)
            };
            row.change = self.rows.iter().find(matches).map(|old| Change::new(old, &row.time));
        }
        let mut unlike: Vec<&str> = Vec::new();
        let differs = |key: &String, value: &Value| self.rest.get(key).is_some_and(|old| old != value);
        unlike.extend(
            sweep
                .workload
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(key, value)| differs(key, value))
                .map(|(key, _)| key.as_str()),
        );
        unlike.extend(
            self.rest.get("machine").is_some_and(|old| old["cpu"] != sweep.machine.cpu).then_some("machine"),
        );
        let is_another_gpu = |old: &OldRow| {
            let now = sweep.rows.iter().find(|row| row.setting.device().to_string() == old.device);
            now.is_some_and(|row| row.card().map(|card| &card.name) != old.gpu.as_ref())
        };
        unlike.extend(self.rows.iter().any(is_another_gpu).then_some("GPU"));
        let mut warnings = Vec::new();
        warnings
            .extend((!unlike.is_empty()).then(|| format!("the baseline has another {}", unlike.join(", "))));
        warnings.extend(
            sweep
                .rows
                .iter()
                .all(|row| row.change.is_none())
                .then(|| "no row of the baseline has these settings".to_owned()),
        );
        sweep.warnings.extend(warnings.iter().cloned());
        warnings
    }
}

#[cfg(test)]
mod tests {
    use louver_kernel::simd::Simd::Avx2;

    use super::*;
    use crate::measure::sweep::analysis::tests::made_up;

    #[test]
    fn only_changes_beyond_the_noise_count() {
        let old = made_up(&[(Avx2, 1, 1.0, 0), (Avx2, 2, 1.0, 0), (Avx2, 4, 1.0, 0)]).json();
        let mut new =
            made_up(&[(Avx2, 4, 0.9, 0), (Avx2, 2, 1.04, 0), (Avx2, 1, 1.06, 0), (Avx2, 8, 1.0, 0)]);
        assert!(serde_json::from_value::<Baseline>(old).unwrap().compare(&mut new).is_empty());
        // Three runs with a deviation of 2% on each side make a noise of about 5%.
        let verdicts: Vec<_> = new.rows.iter().map(|row| row.change.map(|change| change.verdict())).collect();
        assert_eq!(verdicts, [Some("faster"), Some("unchanged"), Some("slower"), None]);
    }
}
