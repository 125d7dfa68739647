//! Lights that are infinitely far away, each in one direction or a small disk.

use std::f32::consts::TAU;

use super::Arrival;
use crate::kernel::sampler;
use crate::kernel::warp::{self, Basis};
use crate::simd::{Float, Lanes, Vector};
use crate::world::layout::{Sun, light};

/// A sun that casts no shadows cannot be seen either: scattered rays would find its shadows.
fn can_be_hit(sun: &Sun) -> bool {
    sun.extent > 0.0 && sun.flags & light::SHADOWS != 0
}

/// There must be at least one.
#[inline(always)]
pub fn sample<L: Lanes>(suns: &[Sun], [u, v]: [Float<L>; 2]) -> Arrival<L> {
    let mut chosen = [u; 11];
    for sun in suns {
        let density = if can_be_hit(sun) { sun.chance / (TAU * sun.extent) } else { 0.0 };
        let ([x, y, z], [r, g, b], flags) = (sun.towards, sun.color, f32::from_bits(sun.flags));
        for (field, value) in
            chosen.iter_mut().zip([x, y, z, r, g, b, sun.extent, sun.before, sun.chance, density, flags])
        {
            *field = u.ge(sun.before).select(value, *field);
        }
    }
    let [.., extent, before, chance, density, flags] = chosen;
    let local = warp::cone(extent, [sampler::stretch(u, before, chance), v]);
    Arrival {
        direction: Basis::around(Vector::at(&chosen, 0)).world(local),
        light: Vector::at(&chosen, 3) * chance.recip(),
        density,
        casts_shadows: flags.to_bits().has(light::SHADOWS),
    }
}

/// What rays see that were scattered with `density`, weighed against [`sample`].
#[inline(always)]
pub fn radiance<L: Lanes>(suns: &[Sun], direction: Vector<L>, density: Float<L>) -> Vector<L> {
    let (lanes, mut sum) = (density.lanes(), Vector::grey(density.like(0.0)));
    for sun in suns.iter().filter(|sun| can_be_hit(sun)) {
        // Half the squared chord is 1 minus the cosine, without the cancellation.
        let (chord, angle) = (direction - Vector::splat(lanes, sun.towards), TAU * sun.extent);
        let weight = warp::power_heuristic(density, density.like(sun.chance / angle)) / angle;
        sum = Vector::splat(lanes, sun.color)
            .scale_add(weight.only(chord.dot(chord).le(2.0 * sun.extent)), sum);
    }
    sum
}
