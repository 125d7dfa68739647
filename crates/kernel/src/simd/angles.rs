//! Sines, cosines and their inverse from series. Angles are in turns.

use core::f32::consts::{PI, SQRT_2, TAU};

use super::{Float, Lanes};

impl<L: Lanes> Float<L> {
    /// The cosine and sine of an angle from −½ to ½.
    #[inline(always)]
    pub fn cos_sin(self) -> [Self; 2] {
        let half = self * PI;
        let square = half * half;
        let (mut cosine, mut sine) = (self.like(1.0), self.like(1.0));
        for term in [11.0, 9.0, 7.0, 5.0, 3.0, 1.0f32] {
            cosine = (square * (-1.0 / (term * (term + 1.0)))).mul_add(cosine, 1.0);
            sine = (square * (-1.0 / ((term + 1.0) * (term + 2.0)))).mul_add(sine, 1.0);
        }
        let sine = sine * half;
        [(cosine - sine) * (cosine + sine), sine * cosine * 2.0]
    }

    /// The angle of the point (`x`, `self`), from −½ to ½.
    #[inline(always)]
    pub fn angle_over(self, x: Self) -> Self {
        let (small, large) = (self.abs().min(x.abs()), self.abs().max(x.abs()).max(f32::MIN_POSITIVE));
        // Measured from the nearest axis or diagonal, the series is short.
        let diagonal = small.gt(large * (SQRT_2 - 1.0));
        let slope = diagonal.select(small - large, small) / diagonal.select(small + large, large);
        let mut series = self.like(1.0 / (13.0 * TAU));
        for term in [-11.0, 9.0, -7.0, 5.0, -3.0, 1.0] {
            series = series.mul_add(slope * slope, 1.0 / (term * TAU));
        }
        let angle = slope.mul_add(series, diagonal.select(0.125, 0.0));
        let angle = self.abs().gt(x.abs()).select(-angle + 0.25, angle);
        x.is_negative().select(-angle + 0.5, angle).flip_by(self)
    }
}

#[cfg(test)]
mod tests {
    use crate::simd::{Float, Lanes, WithLanes, on_every_lane_type};

    #[test]
    fn angles_match_the_maths_library() {
        #[derive(Clone, Copy)]
        struct Check;
        impl WithLanes for Check {
            type Output = ();
            fn run<L: Lanes>(self, lanes: L) {
                for turns in (-999..=999).map(|i| i as f32 / 2000.0) {
                    let (sine, cosine) = (f64::from(turns) * std::f64::consts::TAU).sin_cos();
                    let [x, y] = Float::splat(lanes, turns).cos_sin();
                    assert!(
                        (f64::from(x.lane(0)) - cosine).hypot(f64::from(y.lane(0)) - sine) < 1e-6,
                        "{turns}"
                    );
                    assert!(((y * 3.0).angle_over(x * 3.0).lane(0) - turns).abs() < 3e-7, "{turns}");
                }
            }
        }
        on_every_lane_type(Check);
    }
}
