//! The normals and tangents that lobes lie around.

use crate::simd::{Float, Lanes, Mask, Vector};
use crate::warp::Frame;

/// A surface as a ray meets it. All vectors but the tangent are unit vectors on the ray's side.
#[derive(Clone, Copy)]
pub struct ShadingGeometry<L: Lanes> {
    /// Back along the ray.
    pub wo: Vector<L>,
    pub geometric_normal: Vector<L>,
    /// The smooth one.
    pub normal: Vector<L>,
    /// At any length; zero if there is none. The bitangent is `handedness · normal × tangent`.
    pub tangent: Vector<L>,
    pub handedness: Float<L>,
    /// The lanes that meet the back.
    pub inside: Mask<L>,
}

/// The part of `vector` that is perpendicular to `normal`, as a unit vector; and the lanes that have one.
#[inline(always)]
fn perpendicular<L: Lanes>(vector: Vector<L>, normal: Vector<L>) -> (Vector<L>, Mask<L>) {
    let flat = normal.scale_add(-vector.dot(normal), vector);
    let squared = flat.dot(flat);
    (flat * squared.recip_sqrt(), squared.gt(vector.dot(vector).mul_add(1e-6, 1e-30)))
}

impl<L: Lanes> ShadingGeometry<L> {
    /// `local` from tangent space to the world; and the lanes that have a tangent space.
    #[inline(always)]
    fn to_world(self, local: Vector<L>) -> (Vector<L>, Mask<L>) {
        let (tangent, exists) = perpendicular(self.tangent, self.normal);
        let bitangent = self.normal.cross(tangent).flip_by(self.handedness);
        (local.by_columns(&[tangent, bitangent, self.normal]), exists)
    }

    /// The normal, tilted by `texel` in the lanes that are `mapped`.
    #[inline(always)]
    pub fn bumped(&self, texel: Vector<L>, scale: Float<L>, mapped: Mask<L>) -> Vector<L> {
        let signed = texel.scale_add(scale.like(2.0), Vector::grey(scale.like(-1.0)));
        let (tilted, exists) =
            self.to_world(Vector::new(signed.x * scale, signed.y * scale, signed.z.max(1e-3)));
        tilted.normalize().where_else(mapped & exists, self.normal)
    }

    /// `normal`, bent just enough that its mirror ray clears the facet, which would show as a black patch.
    #[inline(always)]
    pub fn safe(&self, normal: Vector<L>) -> Vector<L> {
        let mirror = normal.scale_add(normal.dot(self.wo) * 2.0, -self.wo);
        let lack = (self.wo.dot(self.geometric_normal) * 0.5).min(0.02) - mirror.dot(self.geometric_normal);
        let too_low = lack.gt(0.0) | normal.dot(self.wo).le(0.0);
        if !too_low.any() {
            return normal;
        }
        let halfway = self.geometric_normal.scale_add(lack.max(0.0), mirror).normalize() + self.wo;
        let bent = halfway.normalize().where_else(halfway.dot(halfway).gt(1e-8), self.geometric_normal);
        bent.where_else(too_low, normal)
    }

    /// `frame`, turned in the lanes of `mask` so that its first axis is along `direction` of tangent space.
    #[inline(always)]
    pub fn aligned(&self, frame: Frame<L>, direction: Vector<L>, mask: Mask<L>) -> Frame<L> {
        let ([x, y, normal], (wanted, exists)) = (frame.axes, self.to_world(direction));
        let (along, usable) = perpendicular(wanted, normal);
        let turned = mask & exists & usable;
        Frame { axes: [along.where_else(turned, x), normal.cross(along).where_else(turned, y), normal] }
    }

    #[inline(always)]
    pub fn wo_in(&self, frame: &Frame<L>) -> Vector<L> {
        let wo = frame.to_local(self.wo);
        Vector { z: wo.z.max(1e-4), ..wo }
    }
}
