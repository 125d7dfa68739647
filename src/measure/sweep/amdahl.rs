//! The serial fraction: the share of one thread's time that more threads do not shorten.

use super::analysis::Row;

/// A fraction that may be off by more than this is withheld.
const MOST_DOUBT: f64 = 0.1;
const FEWEST_RUNS: usize = 3;

/// From a least-squares fit of Amdahl's law, `time = serial + parallel / threads`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SerialFraction {
    pub of_medians: f64,
    pub of_minima: f64,
    /// Two standard errors of the first.
    pub margin: f64,
}

pub const TOO_FEW_ROWS: &str = "a fit needs two thread counts that are not oversubscribed";

impl SerialFraction {
    /// Of the rows of a series that have a CPU for each thread; or why they do not support one.
    pub fn of(series: &[&Row]) -> Result<Self, &'static str> {
        let rows: Vec<_> = series.iter().filter(|row| !row.oversubscribed && row.card().is_none()).collect();
        if rows.len() < 2 {
            return Err(TOO_FEW_ROWS);
        }
        if rows[0].time.count < FEWEST_RUNS {
            return Err("a fit needs three runs of each row");
        }
        if rows.iter().any(|row| row.is_busy()) {
            return Err("the machine was busy");
        }
        let fit_to = |seconds: &dyn Fn(usize) -> f64| {
            let threads = rows.iter().filter_map(|row| row.setting.threads());
            fit(&Vec::from_iter(
                threads.enumerate().map(|(row, threads)| (1.0 / threads as f64, seconds(row))),
            ))
        };
        let (of_medians, of_minima) =
            (fit_to(&|row| rows[row].time.median), fit_to(&|row| rows[row].time.min));
        let shift_by = |moved: usize| {
            let time = rows[moved].time;
            // That of a median is √(π/2) times that of a mean.
            let error = time.stddev.unwrap_or(0.0) * (std::f64::consts::FRAC_PI_2 / time.count as f64).sqrt();
            fit_to(&|row| rows[row].time.median + if row == moved { error } else { 0.0 }) - of_medians
        };
        let margin = 2.0 * (0..rows.len()).map(shift_by).fold(0.0, f64::hypot);
        if margin <= MOST_DOUBT && (of_medians - of_minima).abs() <= MOST_DOUBT {
            Ok(Self { of_medians: of_medians.clamp(0.0, 1.0), of_minima: of_minima.clamp(0.0, 1.0), margin })
        } else {
            Err("the times vary too much; raise --runs or --spp")
        }
    }
}

/// To points of 1 over the threads, and seconds. Noise can take it below 0 or above 1.
fn fit(points: &[(f64, f64)]) -> f64 {
    // Noise grows with the time, so each point is weighted to make its relative error count.
    let sum = |term: &dyn Fn(f64, f64) -> f64| points.iter().map(|&(x, y)| term(x, y) / (y * y)).sum::<f64>();
    let (mean_x, mean_y) = (sum(&|x, _| x) / sum(&|_, _| 1.0), sum(&|_, y| y) / sum(&|_, _| 1.0));
    let parallel = sum(&|x, y| (x - mean_x) * (y - mean_y)) / sum(&|x, _| (x - mean_x).powi(2));
    let serial = mean_y - parallel * mean_x;
    // Times that rise with the threads can put the fit below zero on one thread.
    serial / (serial + parallel).max(serial.abs() * 1e-3)
}

#[cfg(test)]
mod tests {
    use louver_kernel::simd::Simd::Avx2;

    use super::*;
    use crate::measure::summary::Summary;
    use crate::measure::sweep::Sweep;
    use crate::measure::sweep::analysis::tests::made_up;

    fn by_the_law(threads: &[usize]) -> Sweep {
        made_up(&Vec::from_iter(
            threads.iter().map(|&threads| (Avx2, threads, 0.1 + 0.9 / threads.min(8) as f64, 0)),
        ))
    }

    #[test]
    fn amdahls_law_is_recovered_from_rows_with_enough_cpus() {
        let found = SerialFraction::of(&by_the_law(&[1, 2, 8, 16]).series()[0]).unwrap();
        assert!([found.of_medians, found.of_minima].iter().all(|share| (share - 0.1).abs() < 1e-12));
        assert_eq!(SerialFraction::of(&by_the_law(&[8, 16]).series()[0]), Err(TOO_FEW_ROWS));
        // With two rows it is 2 t₂ / t₁ − 1, and each median has a standard error of 2% × √(π/6).
        let margin = SerialFraction::of(&by_the_law(&[1, 2]).series()[0]).unwrap().margin;
        assert!((margin / (2.0 * 1.1 * 0.014_472 * 2f64.sqrt()) - 1.0).abs() < 0.01, "{margin}");
    }

    #[test]
    fn a_fraction_that_the_runs_cannot_support_is_withheld() {
        type Spoiler = fn(&mut Row);
        let spoilers: [(Spoiler, &str); 3] = [
            (|row| row.time = Summary::of([0.5, 1.0, 1.4, 0.6, 1.1]).unwrap(), "vary too much"),
            (|row| row.time = Summary::of([1.0]).unwrap(), "three runs"),
            (|row| row.runs.iter_mut().for_each(|run| run.wanted_seconds = 2.0), "was busy"),
        ];
        for (spoil, reason) in spoilers {
            let mut sweep = by_the_law(&[1, 2]);
            spoil(&mut sweep.rows[0]);
            let json = sweep.json();
            assert!(
                json["scaling"][0]["serial_fraction"].is_null() && sweep.text().contains(reason),
                "{reason}"
            );
            assert!(json["unavailable"]["serial_fraction"].as_str().unwrap().contains(reason));
        }
    }
}
