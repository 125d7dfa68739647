//! The materials of a packet of surfaces, with their textures applied.

use bytemuck::Zeroable;

use crate::array::Array;
use crate::data::KernelData;
use crate::layout::{Binding, Pbr, VALUE_COUNT, Values, texture};
use crate::math::NONE;
use crate::simd::{Float, Keys, Lanes, MAX_WIDTH, Mask, Uint, Vector, gather, set_bits};
use crate::texture::{Footprint, Image, Texel};
use crate::{ON_GPU, in_lanes};

/// A GPU hides the wait for texels behind its other warps.
const PREFETCHED: usize = if ON_GPU { 0 } else { VALUE_COUNT };

/// The values of each lane, where they differ from its material's.
#[derive(Zeroable)]
pub struct TexturedValues {
    values: [Values; MAX_WIDTH],
    /// For each lane and binding that needs a look-up of its own.
    footprints: [[Footprint; PREFETCHED]; MAX_WIDTH],
}

/// By set, then axis, then lane.
pub type Uvs<'a> = [[&'a [f32; MAX_WIDTH]; 2]; 2];

#[inline(always)]
fn footprint(image: &Image, [first, second]: Uvs, lane: usize) -> Footprint {
    let (first, second) = ([first[0][lane], first[1][lane]], [second[0][lane], second[1][lane]]);
    let is_second = image.map.flags & texture::SECOND_UVS != 0;
    let axis = |axis: usize| if is_second { second[axis] } else { first[axis] };
    Footprint::new(&image.map, [axis(0), axis(1)])
}

#[inline(always)]
fn bindings<'a>(data: &KernelData<'a>, material: u32) -> Array<'a, Binding> {
    let material = data.materials.at(material);
    data.bindings.slice(material.first_binding, material.binding_count)
}

impl TexturedValues {
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn evaluate(&mut self, data: &KernelData, active: u32, materials: &[u32; MAX_WIDTH], uvs: Uvs) {
        let lanes = || set_bits(active & ((1 << MAX_WIDTH) - 1)).map(|lane| lane % MAX_WIDTH);
        // All texels are asked for first, so that the waits for them overlap.
        for lane in lanes() {
            let (bindings, mut last) = (bindings(data, materials[lane]), NONE);
            for (stored, index) in self.footprints[lane].iter_mut().zip(0..bindings.len()) {
                let texture = bindings.at(index).texture;
                if core::mem::replace(&mut last, texture) != texture {
                    let image = data.image(texture);
                    *stored = footprint(&image, uvs, lane);
                    image.prefetch(stored);
                }
            }
        }
        for lane in lanes() {
            self.values[lane] = data.materials.at(materials[lane]).values;
            let (bindings, mut last, mut texel) = (bindings(data, materials[lane]), NONE, Texel::default());
            for index in 0..bindings.len() {
                let binding = *bindings.at(index);
                if core::mem::replace(&mut last, binding.texture) != binding.texture {
                    let image = data.image(binding.texture);
                    let stored = self.footprints[lane].get(index as usize).copied();
                    texel = image.blend(&stored.unwrap_or_else(|| footprint(&image, uvs, lane)));
                }
                binding.apply(&mut self.values[lane], texel);
            }
        }
    }

    /// Then applies the textures that have mappings.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn apply_mapped<L: Lanes>(
        &mut self,
        data: &KernelData,
        mut active: Mask<L>,
        materials: &[u32; MAX_WIDTH],
        [position, normal]: &[Vector<L>; 2],
    ) {
        in_lanes!(active.lanes(), {
            while let Some((index, alike)) = Uint::load(active.lanes(), materials).take_alike(&mut active) {
                let material = data.materials.at(index);
                for index in 0..material.mapped_count {
                    let binding = *data.bindings.at(material.first_binding + material.binding_count + index);
                    let image = data.image(binding.texture);
                    let [u, v] = data.mappings.at(image.map.mapping).coordinates(position, normal);
                    for lane in alike.indices() {
                        binding.apply(&mut self.values[lane], image.look_up([u.lane(lane), v.lane(lane)]));
                    }
                }
            }
        });
    }
}

impl Binding {
    #[inline(always)]
    fn apply(self, values: &mut Values, texel: Texel) {
        let values: &mut [f32; VALUE_COUNT] = bytemuck::cast_mut(values);
        if self.count == 1 {
            values[self.value as usize] *= texel.channel(self.channel);
        } else {
            for (value, factor) in values[self.value as usize..][..3].iter_mut().zip(texel.rgb()) {
                *value *= factor;
            }
        }
    }
}

pub struct MaterialEval<'a, L: Lanes> {
    pub lanes: L,
    pub records: Array<'a, Pbr>,
    pub materials: &'a [u32; MAX_WIDTH],
    pub keys: Keys,
    pub active: Mask<L>,
    /// Of each lane, and their union.
    pub own_features: Uint<L>,
    pub features: u32,
    /// Evaluated for these lanes, if any is textured.
    pub textured: Option<&'a TexturedValues>,
}

impl<L: Lanes> MaterialEval<'_, L> {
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
            |index| fields(&self.records.at(index)),
        )
    }

    #[inline(always)]
    pub fn values<const N: usize>(&self, fields: impl Fn(&Values) -> [f32; N]) -> [Float<L>; N] {
        match self.textured {
            Some(textured) => gather(
                self.lanes,
                self.active.bits(),
                #[inline(always)]
                |lane| fields(&textured.values[lane]),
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
