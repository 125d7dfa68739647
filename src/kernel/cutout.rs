//! Whether a ray passes through a triangle whose material has alpha, or that is culled.

use super::culling::Face;
use super::in_lanes;
use super::launch::{Frame, frame};
use super::mesh_surface::unpack_color;
use super::ray::Rays;
use super::sampler::{self, Dice, purpose};
use crate::math::NONE;
use crate::simd::{Column, Lanes, Uint};
use crate::world::World;
use crate::world::layout::{feature, object, texture};

/// The dice of a batch of rays, for the triangles that stop only some.
pub struct Cutouts<'a> {
    pub world: &'a World,
    pub frame: &'a Frame,
    pub keys: &'a Column<u32>,
    pub reversed: &'a Column<u32>,
    pub depth: u32,
    pub purpose: u32,
    /// Blended surfaces count as masked at one half, so that no dice are thrown.
    pub is_exact: bool,
}

impl Cutouts<'_> {
    /// By every ray.
    #[inline(always)]
    pub fn are_needed(world: &World, frame: &Frame) -> bool {
        (world.materials.features & feature::CUT_OUT != 0 || frame.open_shells != 0)
            && frame.flags & frame::PATH != 0
    }

    /// It depends on no other hit, so triangles may be asked in any order.
    #[inline(never)]
    pub fn lets_through<L: Lanes>(
        &self,
        lanes: L,
        rays: &Rays,
        ray: usize,
        [id, slot]: [u32; 2],
        [distance, u, v]: [f32; 3],
    ) -> bool {
        let World { instances, extras, triangles, textures, .. } = self.world;
        let (instance, extras) = (&instances[object::index(id)], &extras[object::index(id)]);
        let (face, frame) = (Face { world: self.world, id, slot }, self.frame);
        let culls = self.depth == 0 && self.purpose == purpose::RAY_ALPHA && frame.flags & frame::CULLS != 0;
        if (culls && face.is_culled(frame, rays.direction.get(ray).into(), distance))
            || (frame.open_shells != 0 && face.is_cut_away(frame))
        {
            return true;
        }
        let material = face.material();
        if material.features & feature::CUT_OUT == 0 {
            return false;
        }
        in_lanes!(lanes, {
            let blend = |[a, b, c]: [f32; 3]| a + (b - a) * u + (c - a) * v;
            let record = |first: u32| (first != NONE).then(|| (first + slot - instance.first_slot) as usize);
            let (quad, mut alpha) = (lanes.quad(), material.alpha);
            if let Some(map) = textures.maps.get(material.alpha_texture as usize) {
                let first =
                    if map.flags & texture::SECOND_UVS != 0 { extras.second_uvs } else { instance.uvs };
                let uvs = record(first).map_or([[0.0; 2]; 3], |record| triangles.uvs[record]);
                let uv = [0, 1].map(|axis| blend(uvs.map(|uv| uv[axis])));
                alpha *= textures.look_up(map, uv)[material.alpha_channel as usize];
            }
            if let Some(record) = record(extras.alphas) {
                alpha *= blend(unpack_color(Uint::splat(quad, triangles.alphas[record])).lane(0));
            }
            if material.features & feature::MASK != 0 {
                return alpha < material.alpha_cutoff;
            }
            if self.is_exact {
                return alpha < 0.5;
            }
            let key =
                sampler::hash(Uint::splat(quad, id.wrapping_mul(0x9e37_79b9) ^ slot)) ^ self.keys.get(ray);
            let dice = Dice { key, reversed: Uint::splat(quad, self.reversed.get(ray)) };
            alpha <= dice.pair(self.depth, self.purpose)[0].lane(0)
        })
    }
}
