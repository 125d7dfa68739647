//! Powers from series, so that they run in lanes and need no maths library.

use core::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::{Float, Lanes};
use crate::math::ROUNDER;

const MANTISSA_BITS: u32 = 23;

impl<L: Lanes> Float<L> {
    /// `max(self, 0)` to the power `exponent`, for `self <= 1` and `exponent >= 0`. 0⁰ is 1.
    #[inline(always)]
    pub fn pow(self, exponent: Self) -> Self {
        // Smaller results would turn denormal, and slow, in later products.
        const SMALLEST_LOG: f32 = -60.0;
        let log = self.gt(0.0).select(self.log2(), -1e25) * exponent;
        log.gt(SMALLEST_LOG).select(log.max(SMALLEST_LOG).exp2(), 0.0)
    }

    /// e to the power `-self`, for `self >= 0`.
    #[inline(always)]
    pub fn decay(self) -> Self {
        (self * -LOG2_E).max(-60.0).exp2()
    }

    /// Of a positive, normal number.
    #[inline(always)]
    pub fn ln(self) -> Self {
        self.log2() * LN_2
    }

    /// Likewise.
    #[inline(always)]
    pub fn log2(self) -> Self {
        // A mantissa in [√½, √2) keeps the relative error small near 1, where high powers need it.
        let exponent = (self.to_bits() - FRAC_1_SQRT_2.to_bits()).shr_signed(MANTISSA_BITS);
        let mantissa = (self.to_bits() - (exponent << MANTISSA_BITS)).as_float();
        // ln m = 2 artanh z
        let z = (mantissa - 1.0) / (mantissa + 1.0);
        let z2 = z * z;
        let c = 2.0 / LN_2;
        let series = z2.mul_add(c / 7.0, c / 5.0).mul_add(z2, c / 3.0).mul_add(z2, c);
        z.mul_add(series, exponent.signed_to_float())
    }

    #[inline(always)]
    fn exp2(self) -> Self {
        let shifted = self + ROUNDER;
        let x = (self - (shifted - ROUNDER)) * LN_2;
        let series = x.mul_add(1.0 / 120.0, 1.0 / 24.0).mul_add(x, 1.0 / 6.0).mul_add(x, 0.5).mul_add(x, 1.0);
        (series.mul_add(x, 1.0).to_bits() + (shifted.to_bits() << MANTISSA_BITS)).as_float()
    }
}

#[cfg(test)]
mod tests {
    use crate::simd::{Float, Lanes, WithLanes, on_every_lane_type};

    #[test]
    fn powers_match_the_maths_library() {
        #[derive(Clone, Copy)]
        struct Check;
        impl WithLanes for Check {
            type Output = ();
            fn run<L: Lanes>(self, lanes: L) {
                for exponent in [0.0, 0.01, 1.0, 3.08, 30.0, 1000.0, 100_000.0] {
                    let near_one = (0..200).map(|i| 1.0 - i as f32 * 1e-6);
                    for base in (-10..=1000).map(|i| i as f32 / 1000.0).chain(near_one) {
                        let ours = Float::splat(lanes, base).pow(Float::splat(lanes, exponent)).lane(0);
                        let exact = f64::from(base.max(0.0)).powf(exponent.into());
                        let error = (f64::from(ours) - exact).abs();
                        assert!(error <= 2e-5 * exact + 1e-17, "{base}^{exponent}: {ours}, not {exact}");
                    }
                }
            }
        }
        on_every_lane_type(Check);
    }
}
