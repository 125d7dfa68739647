//! The triangles that a camera does not see: single-sided ones from behind, and those outside its clipping planes.

use crate::array::Element;
use crate::data::KernelData;
use crate::layout::{Pbr, feature};
use crate::params::{KernelParams, mode};
use crate::shapes::{self, object};
use crate::simd::{Scalar, Vector};

/// A triangle of an instance.
#[derive(Clone, Copy)]
pub struct Face<'a> {
    pub data: &'a KernelData<'a>,
    pub object: u32,
    pub primitive: u32,
}

impl<'a> Face<'a> {
    #[inline(always)]
    pub fn material(self) -> Element<'a, Pbr> {
        self.data.materials.at(shapes::triangle_material(self.data, self.object, self.primitive))
    }

    /// For a camera ray along `direction` that meets it at `t`.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn is_culled(self, params: &KernelParams, direction: [f32; 3], t: f32) -> bool {
        let depth = t * Vector::<Scalar>::of(direction).dot(Vector::of(params.lens.forward)).lane(0);
        depth < params.clip[0]
            || depth > params.clip[1]
            || (self.material().features & feature::CULLS_BACK != 0
                && !self.moves(params)
                && self.is_met_from_behind(direction))
    }

    /// If so, the way that it faces here is only that in the middle of the exposure.
    #[inline(always)]
    pub fn moves(self, params: &KernelParams) -> bool {
        params.has(mode::MOTION) && self.data.motions.at(object::index(self.object)).moves()
    }

    #[inline(always)]
    pub fn is_met_from_behind(self, direction: [f32; 3]) -> bool {
        self.normal().dot(self.to_object(Vector::of(direction))).gt(0.0).any()
    }

    /// Whether it is on the camera's side of an open shell, and so absent for every ray.
    #[inline(always)]
    pub fn is_cut_away(self, params: &KernelParams) -> bool {
        if self.material().shell & params.open_shells == 0 {
            return false;
        }
        if params.lens.orthographic != 0 {
            return self.is_met_from_behind(params.lens.forward);
        }
        let translation = self.data.instances.at(object::index(self.object)).translation;
        let eye = self.to_object(Vector::of(params.lens.position) - Vector::of(translation));
        self.normal().dot(Vector::of(self.data.triangle(self.primitive).vertices[0]) - eye).gt(0.0).any()
    }

    /// In the space of its mesh, and of any length.
    #[inline(always)]
    fn normal(self) -> Vector<Scalar> {
        let [a, b, c] = Vector::splat_rows(Scalar::default(), self.data.triangle(self.primitive).vertices);
        (b - a).cross(c - a)
    }

    #[inline(always)]
    fn to_object(self, vector: Vector<Scalar>) -> Vector<Scalar> {
        let rows = self.data.instances.at(object::index(self.object)).to_object;
        vector.by_rows(&Vector::splat_rows(Scalar::default(), rows))
    }
}
