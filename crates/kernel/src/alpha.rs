//! The alpha test: whether a ray passes through a triangle whose material has alpha, or that is culled.

use crate::culling::Face;
use crate::data::KernelData;
use crate::layout::{feature, texture};
use crate::math::NONE;
use crate::params::{KernelParams, mode};
use crate::path::Samplers;
use crate::ray::{Hit, Rays};
use crate::sampler::{self, Dimension, GOLDEN};
use crate::shapes::mesh::unpack_color;
use crate::shapes::object;
use crate::simd::{Scalar, Uint};
use crate::texture::{interpolate, interpolate_uvs};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RayType {
    /// From the camera, or scattered.
    Path,
    Shadow,
    /// It meets only the fronts of solids that nest.
    Contact,
    /// A step beneath a surface, which every triangle stops.
    Subsurface,
}

/// For a batch of rays, and the triangles that stop only some.
#[derive(Clone, Copy)]
pub struct AlphaTest<'a> {
    pub data: &'a KernelData<'a>,
    pub params: &'a KernelParams,
    pub samplers: &'a Samplers,
    pub ray_type: RayType,
}

impl AlphaTest<'_> {
    /// By every ray. Otherwise only camera rays that cull need it.
    #[inline(always)]
    pub fn is_needed(data: &KernelData, params: &KernelParams) -> bool {
        (data.features & feature::ALPHA_TEST != 0 || params.open_shells != 0 || params.has(mode::MOTION))
            && params.has(mode::PATH)
    }

    /// Traversal asks for it here, since the test has the rays' samplers. It is absent if nothing moves.
    #[inline(always)]
    pub fn time(&self, ray: usize) -> Option<f32> {
        if self.params.has(mode::MOTION) {
            Some(self.samplers.time(Scalar::default(), ray).lane(0))
        } else {
            None
        }
    }

    #[inline(always)]
    pub fn culls(&self, ray: usize) -> bool {
        self.ray_type == RayType::Path && self.params.has(mode::CULLS) && self.samplers.depth.get(ray) == 0
    }

    /// Whether it stops every shadow ray, wherever that meets it.
    #[inline]
    pub fn is_opaque(&self, object: u32, primitive: u32) -> bool {
        let face = Face { data: self.data, object, primitive };
        face.material().features & feature::ALPHA_TEST == 0
            && !face.moves(self.params)
            && (self.params.open_shells == 0 || !face.is_cut_away(self.params))
    }

    /// It depends on no other hit, so triangles may be asked in any order.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn lets_through(&self, rays: &Rays, ray: usize, hit: Hit) -> bool {
        let Self { data, params, .. } = *self;
        let face = Face { data, object: hit.object, primitive: hit.primitive };
        if self.ray_type == RayType::Subsurface {
            return false;
        }
        if self.ray_type == RayType::Contact {
            return face.material().features & feature::NESTS == 0
                || face.is_met_from_behind(rays.direction.get(ray));
        }
        if (self.culls(ray) && face.is_culled(params, rays.direction.get(ray), hit.t))
            || (params.open_shells != 0 && face.is_cut_away(params))
        {
            return true;
        }
        let material = face.material();
        if material.features & feature::ALPHA_TEST == 0 {
            return false;
        }
        let alpha = alpha_at(face, [hit.u, hit.v]);
        if material.features & feature::MASK != 0 {
            return alpha < material.alpha_cutoff;
        }
        if params.has(mode::CENTRED) {
            return alpha < 0.5;
        }
        let one = Scalar::default();
        let mut sampler = self.samplers.load(one, ray);
        let triangle = Uint::splat(one, hit.object.wrapping_mul(GOLDEN) ^ data.slot(hit.primitive));
        sampler.key = sampler.key ^ sampler::hash(triangle);
        let dimension =
            if self.ray_type == RayType::Path { Dimension::RayAlpha } else { Dimension::ShadowAlpha };
        alpha <= sampler.get_1d(dimension).lane(0)
    }
}

#[inline(always)]
fn alpha_at(face: Face, barycentrics: [f32; 2]) -> f32 {
    let (data, material, index) = (face.data, face.material(), object::index(face.object));
    let (instance, extras) = (data.instances.at(index), data.extras.at(index));
    let within_mesh = data.slot(face.primitive) - instance.first_slot;
    let mut alpha = material.alpha;
    if material.alpha_texture != NONE {
        let image = data.image(material.alpha_texture);
        let first = if image.map.flags & texture::SECOND_UVS != 0 { extras.second_uvs } else { instance.uvs };
        let uv = if first == NONE {
            [0.0; 2]
        } else {
            interpolate_uvs(*data.uvs.at(first + within_mesh), barycentrics)
        };
        alpha *= image.look_up(uv).channel(material.alpha_channel);
    }
    if extras.alphas != NONE {
        let packed = Uint::splat(Scalar::default(), *data.alphas.at(extras.alphas + within_mesh));
        alpha *= interpolate(unpack_color(packed).lane(0), barycentrics);
    }
    alpha
}
