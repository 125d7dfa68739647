//! How a surface scatters light: one layered model for every material. docs/path-tracer.md describes it.

mod albedo;
mod facets;
mod glass;
mod gloss;
pub mod layers;
mod normals;
mod sheen;

use std::f32::consts::FRAC_1_PI;

use self::layers::{Layers, Recipe};
pub use self::normals::Meeting;
use super::paint::Paint;
use super::sampler;
use super::warp::{self, Basis};
use crate::simd::{Float, Lanes, Mask, Vector};
use crate::world::layout::feature;

/// For light from one direction. Perfect mirrors and perfectly clear glass are left out.
#[derive(Clone, Copy)]
pub struct Scattering<L: Lanes> {
    /// The BSDF times the cosine.
    pub value: Vector<L>,
    /// Of drawing that direction.
    pub density: Float<L>,
}

/// A direction that has been drawn.
#[derive(Clone, Copy)]
pub struct Bounce<L: Lanes> {
    pub direction: Vector<L>,
    /// What the path's throughput is multiplied by.
    pub weight: Vector<L>,
    pub valid: Mask<L>,
    /// It was the only one that its lobe could give.
    pub sharp: Mask<L>,
    /// It goes through the surface.
    pub crosses: Mask<L>,
}

impl<L: Lanes> Scattering<L> {
    #[inline(always)]
    fn add(&mut self, lobe: Self, chance: Float<L>) {
        let present = chance.gt(0.0);
        self.value = self.value + lobe.value.only(present);
        self.density = self.density + (lobe.density * chance).only(present);
    }
}

impl<L: Lanes> Bounce<L> {
    #[inline(always)]
    fn replace(&mut self, picked: Mask<L>, other: Self, chance: Float<L>) {
        *self = Self {
            direction: other.direction.where_else(picked, self.direction),
            weight: (other.weight * chance.recip()).where_else(picked, self.weight),
            valid: (other.valid & picked) | (self.valid & !picked),
            sharp: (other.sharp & picked) | (self.sharp & !picked),
            crosses: (other.crosses & picked) | (self.crosses & !picked),
        };
    }
}

pub struct Bsdf<'a, L: Lanes> {
    /// With the normal map in it.
    normal: Vector<L>,
    diffuse: Vector<L>,
    matte_chance: Float<L>,
    layers: Option<&'a Layers<L>>,
}

/// Where a [`Bsdf`] keeps its layers, which are too large to move.
pub type Room<L> = Option<Layers<L>>;

/// The smooth normal, tilted by the normal map.
#[inline(always)]
pub fn shading_normal<L: Lanes>(paint: &Paint<L>, meeting: &Meeting<L>) -> Vector<L> {
    let Some(mapped) = paint.having(feature::NORMAL_MAP) else { return meeting.normal };
    let [scale] = paint.fixed(|material| [material.normal_scale]);
    meeting.bumped(paint.vector(|values| values.normal), scale, mapped)
}

impl<'a, L: Lanes> Bsdf<'a, L> {
    /// `color` is the base colour, and `normal` the [`shading_normal`].
    #[inline(always)]
    pub fn new(
        paint: &Paint<L>,
        meeting: &Meeting<L>,
        [color, normal]: [Vector<L>; 2],
        albedos: &[[f32; 2]],
        room: &'a mut Room<L>,
    ) -> Self {
        if paint.features & feature::LAYERS == 0 {
            return Self { normal, diffuse: color, matte_chance: color.x.like(1.0), layers: None };
        }
        let layers = room.insert(Layers::new(&Recipe { paint, meeting, albedos, color, normal }));
        Self { normal, diffuse: layers.diffuse, matte_chance: layers.matte_chance, layers: Some(layers) }
    }

    #[inline(always)]
    pub fn evaluate(&self, direction: Vector<L>) -> Scattering<L> {
        let cosine = self.normal.dot(direction).max(0.0) * FRAC_1_PI;
        let matte = Scattering { value: self.diffuse * cosine, density: cosine * self.matte_chance };
        let Some(layers) = self.layers else { return matte };
        let mut sum = matte;
        layers.add_to(&mut sum, &{ direction });
        sum
    }

    /// Also returns the density of the direction, which is 0 if it is sharp. Only glass uses `choice`.
    #[inline(always)]
    pub fn sample(&self, [u, v]: [Float<L>; 2], choice: Float<L>) -> (Bounce<L>, Float<L>) {
        let (zero, never) = (u.like(0.0), Mask::splat(u.lanes(), false));
        let local = warp::cosine([sampler::stretch(u, zero, self.matte_chance), v]);
        let (direction, valid) = (Basis::around(self.normal).world(local), u.lt(self.matte_chance));
        let mut bounce = Bounce { direction, weight: self.diffuse, valid, sharp: never, crosses: never };
        if let Some(layers) = self.layers {
            let mut any = bounce;
            layers.sample(&mut any, [u, v], choice);
            bounce = any;
        }
        bounce.direction = bounce.direction.renormalize();
        // Every rough lobe could have drawn it, so all of them weigh in (Veach and Guibas 1995).
        let Scattering { value, density } = self.evaluate(bounce.direction);
        bounce.weight = bounce.weight.where_else(bounce.sharp, value * density.recip());
        bounce.valid = bounce.valid & (bounce.sharp | density.gt(1e-20));
        (bounce, density.only(!bounce.sharp))
    }
}
