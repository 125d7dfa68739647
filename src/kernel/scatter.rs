//! The mirror and refracted rays of Phong surfaces.

use super::ray::{Ray, Rays};
use super::surface::{Shaded, Surfaces};
use crate::simd::{Float, Lanes, Vector};
use crate::world::layout::{Material, lobe};

/// A new ray, and the share of its colour that the surface passes on.
pub struct Scattered<L: Lanes> {
    pub ray: Ray<L>,
    pub share: Vector<L>,
}

#[inline(always)]
pub fn mirror<L: Lanes>(
    lanes: L,
    materials: &[Material],
    surfaces: &Surfaces,
    rays: &Rays,
    packet: &Shaded,
) -> Scattered<L> {
    let at = packet.at;
    let mut share = Vector::at(&surfaces.fetch(lanes, materials, packet, |m| m.reflect), 0);
    if packet.lobes & lobe::GLASS != 0 {
        let boundary = Boundary::new(lanes, materials, surfaces, rays, packet);
        share = share * boundary.transmit.max_component().gt(0.0).select(boundary.reflectance, 1.0);
    }
    let origin = surfaces.position.load(lanes, at) + surfaces.escape.load(lanes, at);
    Scattered { ray: Ray { origin, direction: renormalize(surfaces.mirror.load(lanes, at)) }, share }
}

#[inline(always)]
pub fn refracted<L: Lanes>(
    lanes: L,
    materials: &[Material],
    surfaces: &Surfaces,
    rays: &Rays,
    packet: &Shaded,
) -> Scattered<L> {
    let at = packet.at;
    let Boundary { transmit, ratio, cos_in, cos_out, reflectance } =
        Boundary::new(lanes, materials, surfaces, rays, packet);
    let direction = surfaces
        .normal
        .load(lanes, at)
        .scale_add(ratio * cos_in - cos_out, rays.direction.load(lanes, at) * ratio);
    let origin = surfaces.position.load(lanes, at) - surfaces.escape.load(lanes, at);
    Scattered {
        ray: Ray { origin, direction: direction.normalize() },
        share: transmit * (-reflectance + 1.0),
    }
}

/// One Newton step, which stops a unit vector drifting over many bounces.
#[inline(always)]
fn renormalize<L: Lanes>(vector: Vector<L>) -> Vector<L> {
    vector * vector.dot(vector).mul_add(-0.5, 1.5)
}

/// A ray meeting glass, from outside if it hit the front of the shape.
struct Boundary<L: Lanes> {
    transmit: Vector<L>,
    /// The index of refraction on the ray's side, over that on the other.
    ratio: Float<L>,
    /// Negative where a shading normal faces away from the ray.
    cos_in: Float<L>,
    cos_out: Float<L>,
    /// Fresnel's, for unpolarised light; 1 under total internal reflection.
    reflectance: Float<L>,
}

impl<L: Lanes> Boundary<L> {
    #[inline(always)]
    fn new(lanes: L, materials: &[Material], surfaces: &Surfaces, rays: &Rays, packet: &Shaded) -> Self {
        let at = packet.at;
        let [r, g, b, ior] = surfaces
            .fetch(lanes, materials, packet, |m| [m.transmit[0], m.transmit[1], m.transmit[2], m.ior]);
        let ratio = surfaces.side.load(lanes, at).is_negative().select(ior.recip(), ior);
        let cos_in = -surfaces.normal.load(lanes, at).dot(rays.direction.load(lanes, at));
        // In this order it is exact for a ratio of 1, which makes a plain see-through surface.
        let cos_out_squared = (ratio * cos_in).mul_add(ratio * cos_in, (-ratio).mul_add(ratio, 1.0));
        let (cos, cos_out) = (cos_in.abs(), cos_out_squared.max(0.0).sqrt());
        let across = (ratio * cos - cos_out) / (ratio * cos + cos_out);
        let along = (cos - ratio * cos_out) / (cos + ratio * cos_out);
        let reflectance = cos_out_squared.gt(0.0).select(across.mul_add(across, along * along) * 0.5, 1.0);
        Self { transmit: Vector::new(r, g, b), ratio, cos_in, cos_out, reflectance }
    }
}
