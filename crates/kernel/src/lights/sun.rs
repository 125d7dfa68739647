//! Lights that are infinitely far away, each in one direction or a small disk.

use core::f32::consts::TAU;

use super::{LightSample, share_below};
use crate::array::Array;
use crate::layout::{Field, Sun, light};
use crate::sampler;
use crate::simd::{Float, Lanes, Vector, splat_each};
use crate::warp::{self, Frame};

/// There must be at least one.
#[inline(always)]
pub fn sample<L: Lanes>(suns: Array<Sun>, [u, v]: [Float<L>; 2]) -> LightSample<L> {
    let mut words = splat_each(u.lanes(), suns.at(0).words());
    for index in 1..suns.len() {
        let sun = suns.at(index);
        for (word, value) in words.iter_mut().zip(sun.words()) {
            *word = u.ge(sun.cdf).select(value, *word);
        }
    }
    let sun = Sun::read(&words);
    let local = warp::uniform_cone(sun.extent, [sampler::remap(u, sun.cdf, sun.pmf), v]);
    let casts_shadows = sun.flags.has(light::SHADOWS);
    LightSample {
        wi: Frame::around(sun.towards).to_world(local),
        weight: sun.color * sun.pmf.recip(),
        pdf: (sun.pmf / (sun.extent * TAU)).only(casts_shadows & sun.extent.gt(0.0)),
        casts_shadows,
    }
}

/// What rays see that were scattered with `bsdf_pdf`, with its MIS weight against [`sample`].
#[inline(always)]
pub fn radiance<L: Lanes>(
    suns: Array<Sun>,
    wi: Vector<L>,
    bsdf_pdf: Float<L>,
    ceiling: Option<Float<L>>,
) -> Vector<L> {
    let lanes = wi.lanes();
    let mut sum = Vector::splat(lanes, [0.0; 3]);
    for index in 0..suns.len() {
        let sun = suns.at(index);
        // One that casts no shadows cannot be seen either: scattered rays would find its shadows.
        if sun.extent > 0.0 && sun.flags & light::SHADOWS != 0 {
            // Half the squared chord is 1 minus the cosine, without the cancellation.
            let chord = wi - Vector::splat(lanes, sun.towards);
            let solid_angle = TAU * sun.extent;
            let color = Vector::splat(lanes, sun.color);
            let mut weight =
                warp::power_heuristic(bsdf_pdf, bsdf_pdf.like(sun.pmf / solid_angle)) / solid_angle;
            if let Some(ceiling) = ceiling {
                weight = weight * share_below(color.mean() / solid_angle, ceiling);
            }
            sum = color.scale_add(weight.only(chord.dot(chord).le(2.0 * sun.extent)), sum);
        }
    }
    sum
}
