//! The statistics of repeated measurements.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    pub count: usize,
    pub median: f64,
    pub mean: f64,
    /// Of a sample, so it needs two values.
    pub stddev: Option<f64>,
    pub min: f64,
    pub max: f64,
    pub outliers: usize,
}

impl Summary {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<f64> = values.into_iter().collect();
        let (count, median) = (values.len(), median(&mut values)?);
        let mean = values.iter().sum::<f64>() / count as f64;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();

        // A modified z-score above 3.5 (Iglewicz and Hoaglin 1993). Very steady runs would flag
        // harmless jitter, so an outlier must also be 10% off.
        let mut deviations: Vec<f64> = values.iter().map(|value| (value - median).abs()).collect();
        let bound = (3.5 / 0.6745 * self::median(&mut deviations)?).max(0.1 * median);
        Some(Self {
            count,
            median,
            mean,
            stddev: (count > 1).then(|| (squares / (count - 1) as f64).sqrt()),
            min: values[0],
            max: values[count - 1],
            outliers: deviations.iter().filter(|&&deviation| deviation > bound).count(),
        })
    }

    /// `value ± 1.2%`, with the mean written by `write`.
    pub fn with_spread(&self, write: impl Fn(f64) -> String) -> String {
        match self.stddev {
            Some(stddev) if self.mean > 0.0 => {
                format!("{} ± {:>5}", write(self.mean), super::figures::percent(stddev / self.mean))
            }
            _ => write(self.mean),
        }
    }
}

/// Also sorts `values`.
fn median(values: &mut [f64]) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_match_a_hand_calculation() {
        let summary = Summary::of([9.0, 2.0, 4.0, 5.0]).unwrap();
        assert_eq!([summary.median, summary.mean, summary.min, summary.max], [4.5, 5.0, 2.0, 9.0]);
        assert_eq!(summary.stddev, Some((26.0f64 / 3.0).sqrt()));
        assert_eq!(Summary::of([3.0]).unwrap().stddev, None);
        assert_eq!(Summary::of([]), None);
    }

    #[test]
    fn an_outlier_is_far_off_both_in_spread_and_in_share() {
        let outliers = |values: [f64; 5]| Summary::of(values).unwrap().outliers;
        assert_eq!(outliers([100.0, 101.0, 99.0, 100.5, 150.0]), 1);
        assert_eq!(outliers([100.0, 100.0, 100.0, 100.0, 103.0]), 0);
        assert_eq!(outliers([60.0, 80.0, 100.0, 120.0, 150.0]), 0);
    }
}
