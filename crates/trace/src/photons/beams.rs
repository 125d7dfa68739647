//! Shares the photons out. The rays from a source to a target are a unit square, which is cut ever finer where they
//! prove useful.

use glam::Vec2;

use super::sources::Source;

/// A beam with more than this share of the photons is cut in four, if enough is known of it.
const LARGEST_SHARE: f64 = 1.0 / 64.0;
/// Below this, a float cannot tell the rays of a beam apart.
const SMALLEST_SIDE: f32 = 1.0 / 65_536.0;
/// Of a beam's photons, at least this much is spread evenly, since a pilot may miss what little of a part is useful.
const LEAST_DOUBT: f64 = 0.2;
/// With fewer samples than this in all, each is a clue to follow. With more, a beam needs `ENOUGH` to be cut.
const SCARCE: usize = 200;
const ENOUGH: usize = 16;
/// This much goes to the useful sources alike, so that a dim lamp's caustic is smooth too.
const EVEN: f64 = 0.25;

#[derive(Clone, Copy)]
pub struct Beam {
    pub source: u32,
    pub target: u32,
    pub corner: Vec2,
    pub side: f32,
    /// Of the photons.
    share: f64,
}

/// A photon of a pilot volley that has landed.
#[derive(Clone, Copy)]
pub struct Sample {
    pub beam: Beam,
    /// In the unit square.
    pub across: Vec2,
    /// For each unit of that square.
    pub density: f64,
    /// What it brings to the picture.
    pub radiance: f64,
}

pub struct Beams(pub Vec<Beam>);

/// The variance is least if the share of a beam follows this.
fn worth(samples: &[Sample], side: f32) -> f64 {
    samples.iter().map(|sample| sample.radiance * sample.radiance * sample.density).sum::<f64>().sqrt()
        * f64::from(side)
}

fn doubt(samples: usize) -> f64 {
    (8.0 / (8 + samples) as f64).max(LEAST_DOUBT)
}

impl Beams {
    /// From the `samples` of the last volley, in the order of their beams. With none, all targets get alike.
    pub fn new(sources: &[Source], samples: &mut [Sample]) -> Self {
        let (is_scarce, is_blind) = (samples.len() < SCARCE, samples.is_empty());
        let doubt = if is_blind { 1.0 } else { doubt(samples.len().max(32)) };
        let (mut roots, mut rest) = (Vec::new(), samples);
        for (source, index) in sources.iter().zip(0..) {
            for target in 0..source.targets.len() as u32 {
                let count = rest
                    .partition_point(|sample| (sample.beam.source, sample.beam.target) == (index, target));
                let own = rest.split_off_mut(..count).unwrap_or_default();
                let share = doubt / (sources.len() * source.targets.len()) as f64;
                roots.push((
                    Beam { source: index, target, corner: Vec2::ZERO, side: 1.0, share },
                    worth(own, 1.0),
                    own,
                ));
            }
        }
        let mut of_sources = vec![0.0; sources.len()];
        roots.iter().for_each(|(beam, worth, _)| of_sources[beam.source as usize] += worth);
        let (total, useful) =
            (of_sources.iter().sum::<f64>(), of_sources.iter().filter(|&&sum| sum > 0.0).count());
        let mut beams = Self(Vec::new());
        for (mut beam, worth, samples) in roots {
            if worth > 0.0 {
                let of_source = of_sources[beam.source as usize] * useful as f64;
                beam.share += (1.0 - doubt) * ((1.0 - EVEN) * worth / total + EVEN * worth / of_source);
            }
            beams.add(beam, samples, is_scarce);
        }
        beams
    }

    fn add(&mut self, beam: Beam, mut samples: &mut [Sample], is_scarce: bool) {
        // A clue says nothing of a part that is smaller than the gaps between the pilot's photons.
        let is_resolved = |sample: &Sample| sample.density * f64::from(beam.side * beam.side) > 16.0;
        let is_known = if is_scarce { samples.iter().any(is_resolved) } else { samples.len() >= ENOUGH };
        if beam.share <= LARGEST_SHARE || beam.side <= SMALLEST_SIDE || !is_known {
            return self.0.push(beam);
        }
        let (side, doubt) = (beam.side / 2.0, doubt(samples.len().max(if is_scarce { 32 } else { 0 })));
        let quarter = |sample: &Sample| sample.across.cmpge(beam.corner + side).bitmask();
        samples.sort_by_key(quarter);
        let quarters = [0, 1, 2, 3].map(|index| {
            let count = samples.partition_point(|sample| quarter(sample) == index);
            let own = samples.split_off_mut(..count).unwrap_or_default();
            (Vec2::new((index % 2) as f32, (index / 2) as f32), worth(own, side), own)
        });
        let total = quarters.iter().map(|quarter| quarter.1).sum::<f64>().max(f64::MIN_POSITIVE);
        for (step, worth, samples) in quarters {
            let share = beam.share * (doubt / 4.0 + (1.0 - doubt) * worth / total);
            self.add(Beam { corner: beam.corner + step * side, side, share, ..beam }, samples, is_scarce);
        }
    }

    /// Where the photons of each beam end, of about `photons` in all. Every beam gets one, so no light is left out.
    pub fn ends(&self, photons: u32) -> Vec<u32> {
        let counts = self.0.iter().map(|beam| ((beam.share * f64::from(photons)).ceil() as u32).max(1));
        counts.scan(0, |end, count| Some(*end + count).inspect(|&next| *end = next)).collect()
    }
}
