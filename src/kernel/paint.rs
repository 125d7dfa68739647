//! The materials of a packet of surfaces, with their textures applied.

use bytemuck::Zeroable;

use crate::math::NONE;
use crate::simd::{Float, Keys, Lanes, MAX_WIDTH, Mask, Uint, Vector, gather, set_bits};
use crate::world::layout::{Pbr, VALUE_COUNT, Values, texture};
use crate::world::{Footprint, World};

/// The values of each lane, where they differ from its material's.
#[derive(Zeroable)]
pub struct Palette {
    values: [Values; MAX_WIDTH],
    /// For each lane and binding that needs a look-up of its own.
    footprints: [[Footprint; VALUE_COUNT]; MAX_WIDTH],
}

impl Palette {
    /// `uvs` is by set, then axis, then lane.
    #[inline(never)]
    pub fn mix(
        &mut self,
        world: &World,
        active: u32,
        materials: &[u32; MAX_WIDTH],
        uvs: [[&[f32; MAX_WIDTH]; 2]; 2],
    ) {
        let (textures, lanes) = (&world.textures, || set_bits(active).map(|lane| lane % MAX_WIDTH));
        let material = |lane: usize| &world.materials.records[materials[lane] as usize];
        let bindings = |lane| {
            &world.materials.bindings[material(lane).first_binding as usize..]
                [..material(lane).binding_count as usize]
        };
        // All texels are asked for first, so that the waits for them overlap.
        for lane in lanes() {
            let mut last = NONE;
            for (binding, footprint) in bindings(lane).iter().zip(&mut self.footprints[lane]) {
                if std::mem::replace(&mut last, binding.texture) != binding.texture {
                    let map = &textures.maps[binding.texture as usize];
                    let [u, v] = uvs[usize::from(map.flags & texture::SECOND_UVS != 0)];
                    *footprint = Footprint::new(map, [u[lane], v[lane]]);
                    textures.fetch_ahead(map, footprint);
                }
            }
        }
        for lane in lanes() {
            self.values[lane] = material(lane).values;
            let values: &mut [f32; VALUE_COUNT] = bytemuck::cast_mut(&mut self.values[lane]);
            let (mut last, mut texel) = (NONE, [0.0; 4]);
            for (binding, footprint) in bindings(lane).iter().zip(&self.footprints[lane]) {
                if std::mem::replace(&mut last, binding.texture) != binding.texture {
                    texel = textures.blend(&textures.maps[binding.texture as usize], footprint).into();
                }
                if binding.count == 1 {
                    values[binding.value as usize] *= texel[binding.channel as usize % 4];
                } else {
                    values[binding.value as usize..][..3]
                        .iter_mut()
                        .zip(texel)
                        .for_each(|(value, by)| *value *= by);
                }
            }
        }
    }
}

pub struct Paint<'a, L: Lanes> {
    pub lanes: L,
    pub records: &'a [Pbr],
    pub materials: &'a [u32; MAX_WIDTH],
    pub keys: Keys,
    pub active: Mask<L>,
    /// Of each lane, and their union.
    pub own_features: Uint<L>,
    pub features: u32,
    /// Mixed for these lanes, if any is textured.
    pub palette: Option<&'a Palette>,
}

impl<L: Lanes> Paint<'_, L> {
    /// The lanes that have `feature`, if any does.
    #[inline(always)]
    pub fn having(&self, feature: u32) -> Option<Mask<L>> {
        if self.features & feature != 0 { Some(self.own_features.has(feature)) } else { None }
    }

    /// Some `fields` that no texture changes.
    #[inline(always)]
    pub fn fixed<const N: usize>(&self, fields: impl Fn(&Pbr) -> [f32; N]) -> [Float<L>; N] {
        self.keys.fetch(
            self.lanes,
            self.materials,
            #[inline(always)]
            |index| fields(&self.records[index as usize]),
        )
    }

    #[inline(always)]
    pub fn values<const N: usize>(&self, fields: impl Fn(&Values) -> [f32; N]) -> [Float<L>; N] {
        match self.palette {
            Some(palette) => gather(
                self.lanes,
                self.active.bits(),
                #[inline(always)]
                |lane| fields(&palette.values[lane]),
            ),
            None => self.fixed(
                #[inline(always)]
                |material| fields(&material.values),
            ),
        }
    }

    #[inline(always)]
    pub fn vector(&self, field: impl Fn(&Values) -> [f32; 3]) -> Vector<L> {
        Vector::at(&self.values(field), 0)
    }
}
