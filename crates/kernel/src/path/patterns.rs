//! What is settled at a vertex before its lobes are: which material of a mix it has, and how a solid texture tilts it.

use super::{Packet, Paths, Vertices};
use crate::data::{Globals, KernelData};
use crate::in_lanes;
use crate::layout::feature;
use crate::math::NONE;
use crate::sampler::{Dimension, remap};
use crate::simd::{Float, Lanes, Mask, Vector, gather};
use crate::warp::Frame;

impl Vertices {
    /// Replaces each mix with one of its materials.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub(super) fn choose_materials<L: Lanes>(
        &mut self,
        globals: Globals<L>,
        paths: &Paths,
        packet: &mut Packet,
    ) {
        let Globals { lanes, data, .. } = globals;
        in_lanes!(lanes, {
            let at = packet.at();
            let mut u = paths.samplers.load(lanes, at).get_1d(Dimension::Mix);
            while packet.features & feature::MIX != 0 {
                let mut mixes = self.untextured(lanes, data, packet).own_features.has(feature::MIX);
                let materials = self.material.load(lanes, at);
                while let Some((index, alike)) = materials.take_alike(&mut mixes) {
                    let mix = data.materials.at(index);
                    let mut amount = u.like(mix.mix_amount);
                    if mix.mix_texture != NONE {
                        let position = self.position.load(lanes, at);
                        amount = amount
                            * self.look_up(data, at, [mix.mix_texture, mix.mix_channel], position, alike);
                    }
                    let (amount, is_second) = (amount.saturate(), u.lt(amount));
                    let left =
                        remap(u, amount.only(!is_second), is_second.select(amount, amount.complement()));
                    u = alike.select(left, u);
                    self.material.store_where(at, alike, is_second.select_uint(mix.choices + 1, mix.choices));
                }
                packet.set_materials(lanes, data, self.material.packet(at));
            }
        });
    }

    /// Tilts the normals against the slopes of the heights that have mappings (Mikkelsen 2010).
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub(super) fn bump<L: Lanes>(&mut self, lanes: L, data: &KernelData, packet: &Packet) {
        in_lanes!(lanes, {
            let (at, mut left) = (packet.at(), packet.active(lanes));
            while let Some((index, alike)) = self.material.load(lanes, at).take_alike(&mut left) {
                let material = data.materials.at(index);
                if material.height_texture == NONE {
                    continue;
                }
                let step = data.mappings.at(data.textures.at(material.height_texture).mapping).step;
                let (position, normal) = (self.position.load(lanes, at), self.normal.load(lanes, at));
                let step = (position.abs().max_component() * 1e-5).max(step);
                let ([x, y, _], zero) = (Frame::around(normal).axes, step.like(0.0));
                let (mut middle, mut slope) = (zero, Vector::grey(zero));
                for index in 0..3 {
                    let way = if index == 0 {
                        Vector::grey(zero)
                    } else if index == 1 {
                        x
                    } else {
                        y
                    };
                    let height = self.look_up(
                        data,
                        at,
                        [material.height_texture, 0],
                        way.scale_add(step, position),
                        alike,
                    );
                    middle = if index == 0 { height } else { middle };
                    slope = way.scale_add(height - middle, slope);
                }
                // Heights rise along the outward normal.
                let scale = (step.recip() * material.normal_scale).flip_by(self.side.load(lanes, at));
                self.normal.store_where(at, alike, slope.scale_add(scale, normal).normalize());
            }
        });
    }

    /// One channel of a texture. Without a mapping it takes the first set of coordinates.
    #[inline(always)]
    fn look_up<L: Lanes>(
        &self,
        data: &KernelData,
        at: usize,
        [texture, channel]: [u32; 2],
        position: Vector<L>,
        active: Mask<L>,
    ) -> Float<L> {
        let (lanes, image) = (active.lanes(), data.image(texture));
        let [u, v] = match image.map.mapping {
            NONE => [self.uvs[0][0].load(lanes, at), self.uvs[0][1].load(lanes, at)],
            mapping => {
                data.mappings.at(mapping).coordinates(&position, &self.geometric_normal.load(lanes, at))
            }
        };
        let (us, vs) = (u.to_array(), v.to_array());
        gather(lanes, active.bits(), |lane| [image.look_up([us[lane], vs[lane]]).channel(channel)])[0]
    }
}
