//! Boxes in the precision of the kernels.

use glam::{DVec3, Vec3A};
use louver_kernel::math::ROUNDING_BOUND;
use louver_scene::math::Bounds;

louver_scene::bounding_box! {
    Aabb, Vec3A
}

impl Aabb {
    #[inline(always)]
    pub fn half_area(self) -> f32 {
        let size = self.size();
        size.dot(Vec3A::new(size.y, size.z, size.x))
    }

    /// Grown by the share of box and primitive tests' error that comes from the box's own coordinates.
    #[inline(always)]
    pub fn padded(self) -> Self {
        let pad = self.min.abs().max(self.max.abs()).max_element() * ROUNDING_BOUND;
        Self { min: self.min - pad, max: self.max + pad }
    }

    pub fn narrow(bounds: Bounds, origin: DVec3) -> Self {
        Self { min: (bounds.min - origin).as_vec3a(), max: (bounds.max - origin).as_vec3a() }
    }

    pub fn widen(self) -> Bounds {
        Bounds { min: self.min.as_dvec3(), max: self.max.as_dvec3() }
    }
}
