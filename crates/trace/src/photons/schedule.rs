//! Cuts the samples into rounds, each with photons of its own. It depends on the frame and the survey, and not on
//! how many samples there will be.

use super::survey::Survey;

/// About the most photons in a map, which then takes some 90 MB while it is built.
const MOST_LANDINGS: f64 = (1 << 19) as f64;
const MOST_PHOTONS: f64 = (1 << 22) as f64;
const FEWEST_PHOTONS: f64 = 4096.0;
/// After this many samples, each brings fewer photons, so that shards repeat an ever smaller share of the work.
const THINNING_FROM: f64 = 128.0;
/// After this many, the radii shrink.
const SHRINKING_FROM: f64 = 32.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Round {
    /// The sample after its last.
    pub end: u32,
    pub photons: u32,
    /// How many photons would overlap, but for the shrinkage. A short round needs few, since many follow.
    pub overlap: f32,
    /// Of their areas. It tends to 0 more slowly than photons add up, so both blur and noise vanish.
    pub shrinkage: f32,
}

impl Round {
    /// The one that `sample` is in.
    pub fn with(sample: u32, survey: &Survey, size: [u32; 2]) -> Self {
        let for_a_sample = f64::from(size[0]) * f64::from(size[1]) * survey.photons_for_a_sample();
        let most = MOST_PHOTONS.min(MOST_LANDINGS / survey.landings_of_a_photon);
        // Long rounds are quicker to trace, but a render of few samples would waste their photons.
        let shortest = (2.0 / survey.effort()).min(16.0);
        let mut round = Self::from(0, for_a_sample, shortest, most);
        while round.end <= sample {
            round = Self::from(round.end, for_a_sample, shortest, most);
        }
        round
    }

    fn from(start: u32, for_a_sample: f64, shortest: f64, most: f64) -> Self {
        let since = |first: f64| (first / f64::from(start)).min(1.0);
        let for_a_sample = for_a_sample * since(THINNING_FROM).sqrt();
        let wanted = f64::from(start / 4).max(shortest).min(most / for_a_sample);
        // Samples are traced together in powers of two.
        let length = 1 << (wanted as u32).max(1).ilog2().min(start.trailing_zeros());
        Self {
            end: start + length,
            photons: (for_a_sample * f64::from(length)).max(FEWEST_PHOTONS).min(most) as u32,
            overlap: (5.0 * (length as f32).sqrt()).min(20.0),
            shrinkage: since(SHRINKING_FROM).sqrt().sqrt() as f32,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_render_has_bounded_maps_ever_fewer_photons_and_shrinking_radii() {
        for pixels in [1.0, 1e3, 65_536.0, 2e6, 4e9] {
            let next = |round: &Round| {
                Some(Round::from(round.end, pixels, 2.0, MOST_LANDINGS)).filter(|_| round.end < 65_536)
            };
            let rounds: Vec<_> =
                std::iter::successors(Some(Round::from(0, pixels, 2.0, MOST_LANDINGS)), next).collect();
            assert!(rounds.iter().all(|round| f64::from(round.photons) <= MOST_LANDINGS));
            assert!(rounds.last().unwrap().shrinkage < 0.2);
            let photons: f64 = rounds.iter().map(|round| f64::from(round.photons)).sum();
            assert!(pixels < 1e3 || photons < 0.1 * pixels * 65_536.0, "{photons} for {pixels} pixels");
        }
    }
}
