//! Khronos PBR Neutral, from its specification in KhronosGroup/ToneMapping.

use louver_kernel::simd::{Lanes, Vector};

/// What a common dielectric reflects head on. Taking it away gives back the base colour.
const FRESNEL: f32 = 0.04;
const KNEE: f32 = 0.8 - FRESNEL;
const DESATURATION: f32 = 0.15;

#[inline(always)]
pub fn map<L: Lanes>(color: Vector<L>) -> Vector<L> {
    let least = color.x.min(color.y).min(color.z).min(2.0 * FRESNEL);
    shoulder(color - Vector::grey(least - least * least * (0.25 / FRESNEL)))
}

/// Without the toe, which expects every surface to mirror a white room, and crushes shadows where none does.
#[inline(always)]
pub fn shoulder<L: Lanes>(color: Vector<L>) -> Vector<L> {
    let peak = color.max_component().max(KNEE);
    let new_peak = (peak.like((1.0 - KNEE) * (1.0 - KNEE)) / (peak + (1.0 - 2.0 * KNEE))).complement();
    let kept = (peak - new_peak).mul_add(DESATURATION, 1.0).recip();
    let compressed = color.scale_add(new_peak / peak * kept, Vector::grey(new_peak * kept.complement()));
    compressed.where_else(peak.gt(KNEE), color)
}
