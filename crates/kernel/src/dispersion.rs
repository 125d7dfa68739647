//! Dispersion. Each path has one wavelength, from blue at 0 to red at 1, which colours it once glass has bent it.

use crate::simd::{Float, Lanes, Vector};

/// In nanometres.
const SHORTEST: f32 = 420.0;
const RANGE: f32 = 240.0;

/// What the index at `wavelength` has over that at 588 nm, for each unit of `Pbr::dispersion`. It is the two-term
/// Cauchy formula of KHR_materials_dispersion.
#[inline(always)]
pub fn shift<L: Lanes>(wavelength: Float<L>) -> Float<L> {
    let nanometres = wavelength.mul_add(RANGE, SHORTEST);
    (nanometres * nanometres).recip().mul_add(523_655.0, -1.5168)
}

/// Over all wavelengths, each channel's mean is 1. So white light stays white.
#[inline(always)]
pub fn color<L: Lanes>(wavelength: Float<L>) -> Vector<L> {
    let red = wavelength.mul_add(3.0, -1.5).saturate() * 3.0;
    let blue = wavelength.mul_add(-3.0, 1.5).saturate() * 3.0;
    Vector::new(red, -(red + blue) + 3.0, blue)
}
