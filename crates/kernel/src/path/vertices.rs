//! The points where a batch of paths scatters.

use bytemuck::Zeroable;

use super::media::MediumStack;
use super::{Paths, history};
use crate::bsdf::ShadingGeometry;
use crate::counting::{self, Stage};
use crate::data::{Globals, KernelData};
use crate::layout::feature;
use crate::lights::LightSampleContext;
use crate::material::{MaterialEval, TexturedValues};
use crate::math::NONE;
use crate::params::mode;
use crate::shapes::mesh::{self, Parameterization, lift_share};
use crate::shapes::{self, object};
use crate::simd::{BATCH, Column, Column3, Float, Keys, Lanes, MAX_WIDTH, Mask, Uint, Vector};
use crate::{guiding, in_lanes, wireframe};

/// The normals face the rays.
#[derive(Zeroable)]
pub struct Vertices {
    pub position: Column3,
    pub geometric_normal: Column3,
    /// How far along `geometric_normal` a ray must start to clear the surface, whatever the rounding.
    pub clearance: Column,
    pub(super) normal: Column3,
    /// The smooth normal, or zero where light from behind counts too.
    pub(super) context_normal: Column3,
    /// The cosine between the outward normal and the ray: negative where the ray comes from outside.
    pub side: Column,
    pub material: Column<u32>,
    /// From the facet to the smooth surface that it stands for. Set only in `smooth` packets.
    lift: Column3,
    /// Set only in `tinted` packets.
    pub(super) tint: Column3,
    /// These are set only where a material of the packet needs them.
    pub(super) uvs: [[Column; 2]; 2],
    tangent: Column3,
    handedness: Column,
    /// The medium of a solid whose face coincides with this one, or `NONE`. Set only if solids nest.
    pub contact: Column<u32>,
    /// These two are set only in packets that have a solid.
    pub(super) eta: Column,
    pub(super) beyond: MediumStack,
    /// Of the guiding tree, if there is one.
    pub(super) cell: Column<u32>,
    packets: [Packet; BATCH],
    packet_count: u32,
}

/// What a packet of vertices has in common.
#[derive(Clone, Copy, Zeroable)]
pub struct Packet {
    at: u32,
    active: u32,
    /// Those of the active lanes that have a bounce left.
    scatters: u32,
    /// Of the lanes of solids: those whose surfaces do not count, lie between two solids, and part colours.
    pub(super) absent: u32,
    pub(super) nested: u32,
    pub(super) disperses: u32,
    /// The lanes that come out from beneath their surfaces. Their normals face the way out.
    pub(super) exits: u32,
    materials: Keys,
    /// The union over its materials.
    pub features: u32,
    smooth: bool,
    pub(super) tinted: bool,
    pub(super) is_catcher: bool,
}

impl Packet {
    /// The index of its first ray.
    #[inline(always)]
    pub fn at(&self) -> usize {
        self.at as usize % BATCH
    }

    #[inline(always)]
    pub fn active<L: Lanes>(&self, lanes: L) -> Mask<L> {
        Mask::from_bits(lanes, self.active)
    }

    #[inline(always)]
    pub(super) fn scatters<L: Lanes>(&self, lanes: L) -> Mask<L> {
        Mask::from_bits(lanes, self.scatters)
    }

    #[inline(always)]
    pub(super) fn set_materials<L: Lanes>(
        &mut self,
        lanes: L,
        data: &KernelData,
        materials: &[u32; MAX_WIDTH],
    ) {
        self.materials = Keys::new(lanes, materials, self.active(lanes));
        self.features = self.materials.union(materials, |index| data.materials.at(index).features);
    }
}

impl Vertices {
    #[inline(always)]
    pub fn packets(&self) -> impl Iterator<Item = &Packet> {
        (0..self.packet_count()).map(|index| &self.packets[index % BATCH])
    }

    #[inline(always)]
    pub(super) fn packet_count(&self) -> usize {
        (self.packet_count as usize).min(BATCH)
    }

    #[inline(always)]
    pub(super) fn packet_mut(&mut self, index: usize) -> &mut Packet {
        &mut self.packets[index % BATCH]
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.packet_count = 0;
    }

    #[inline(always)]
    fn add(&mut self, packet: Packet) {
        self.packets[self.packet_count as usize % BATCH] = packet;
        self.packet_count += 1;
    }

    /// Adds a packet of points on a diffuse plane that no ray can hit.
    #[inline(always)]
    pub(super) fn add_plane<L: Lanes>(
        &mut self,
        at: usize,
        active: Mask<L>,
        position: Vector<L>,
        normal: Vector<L>,
    ) {
        self.position.store(at, position);
        self.geometric_normal.store(at, normal);
        self.normal.store(at, normal);
        self.context_normal.store(at, normal);
        self.clearance.store(at, normal.x.like(0.0));
        self.add(Packet {
            at: at as u32,
            active: active.bits(),
            scatters: active.bits(),
            is_catcher: true,
            ..Zeroable::zeroed()
        });
    }

    /// A path that has scattered `bounces` times ends at its vertex.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn find<L: Lanes>(&mut self, globals: Globals<L>, paths: &Paths, bounces: u32) {
        let Globals { lanes, data, params } = globals;
        in_lanes!(lanes, {
            let Paths { rays, hits, .. } = paths;
            self.clear();
            for at in rays.packets::<L>() {
                let time = paths.time(globals, at);
                let (Some(point), attributes) =
                    shapes::interaction::<L, false>(lanes, data, rays, hits, at, time)
                else {
                    continue;
                };
                let hit = hits.found(lanes, at);
                let scatters = hit & paths.depth(lanes, at).signed_lt(bounces);
                let mut packet = Packet {
                    at: at as u32,
                    active: hit.bits(),
                    scatters: scatters.bits(),
                    ..Zeroable::zeroed()
                };
                let side = point.normal.dot(rays.direction.load(lanes, at));
                let geometric_normal = point.normal.flip_by(-side);
                let mut normal = geometric_normal;
                if let Some(smooth) = &attributes.smooth {
                    packet.smooth = true;
                    normal = smooth.normal.where_else(smooth.lanes, geometric_normal);
                    self.lift.store(at, smooth.lift.only(smooth.lanes));
                }
                if let Some(tint) = &attributes.tint {
                    packet.tinted = true;
                    self.tint.store(at, *tint);
                }
                if data.features & feature::WIREFRAME != 0 && !params.has(mode::PHOTONS) {
                    let lines =
                        wireframe::tint(data, &params.lens, hits, at, hit & paths.depth(lanes, at).eq(0));
                    self.tint
                        .store(at, if packet.tinted { self.tint.load(lanes, at) * lines } else { lines });
                    packet.tinted = true;
                }
                self.position.store(at, point.position);
                self.geometric_normal.store(at, geometric_normal);
                self.clearance.store(at, point.error);
                self.normal.store(at, normal);
                self.side.store(at, side);
                self.material.store(at, point.material);
                if data.features & feature::NESTS != 0 {
                    self.contact.store(at, Uint::splat(lanes, NONE));
                }
                counting::step(Stage::Surfaces, at, hit);
                counting::materials(point.material, hit);

                packet.set_materials(lanes, data, self.material.packet(at));
                if packet.features & (feature::TEXTURED | feature::TANGENTS) != 0 {
                    self.parameterize(globals, paths, at);
                    if let Some(tangent) = attributes.tangent {
                        self.tangent.store_where(
                            at,
                            object::are(hits.object.load(lanes, at), object::CURVES),
                            tangent,
                        );
                    }
                }
                if packet.features & (feature::MIX | feature::MAPPED | feature::SUBSURFACE) != 0 {
                    let mut copy = packet;
                    self.settle_materials(globals, paths, &mut copy);
                    (packet, normal) = (copy, self.normal.load(lanes, at));
                }
                if packet.features & feature::TRANSMITS != 0 {
                    let transmits =
                        self.untextured(lanes, data, &packet).own_features.has(feature::TRANSMITS);
                    normal = normal.only(!transmits | Mask::from_bits(lanes, packet.exits));
                }
                self.context_normal.store(at, normal);
                self.add(packet);
            }
        });
    }

    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    fn settle_materials<L: Lanes>(&mut self, globals: Globals<L>, paths: &Paths, packet: &mut Packet) {
        let Globals { lanes, data, .. } = globals;
        in_lanes!(lanes, {
            let at = packet.at();
            // Of a mix, the walk may have started in the other material.
            let may_exit = self.untextured(lanes, data, packet).own_features.has(feature::SUBSURFACE);
            let exits = may_exit & paths.history.load(lanes, at).has(history::BENEATH);
            if packet.features & feature::MIX != 0 {
                self.choose_materials(globals, paths, packet);
            }
            if packet.features & feature::MAPPED != 0 {
                self.bump(lanes, data, packet);
            }
            if exits.any() {
                for column in [&mut self.geometric_normal, &mut self.normal, &mut self.tangent] {
                    column.store_where(at, exits, -column.load(lanes, at));
                }
                for column in [&mut self.side, &mut self.handedness] {
                    column.store_where(at, exits, -column.load(lanes, at));
                }
                self.lift.store(at, self.lift.load(lanes, at).only(!exits));
                (packet.exits, packet.features) = (exits.bits(), packet.features | feature::SUBSURFACE);
            }
        });
    }

    /// Must come before lights are sampled.
    #[inline(always)]
    pub fn find_cells<L: Lanes>(&mut self, globals: Globals<L>, paths: &Paths) {
        if globals.params.has(mode::PATH_GUIDING) {
            let points = [&self.position, &self.geometric_normal];
            guiding::find_cells(
                globals.lanes,
                globals.data.guiding_tree,
                points,
                paths.rays.len(),
                &mut self.cell,
            );
        }
    }

    /// Only triangles have texture coordinates.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    fn parameterize<L: Lanes>(&mut self, globals: Globals<L>, paths: &Paths, at: usize) {
        let Globals { lanes, data, .. } = globals;
        in_lanes!(lanes, {
            let triangles = object::are(paths.hits.object.load(lanes, at), object::INSTANCE);
            let zero = Float::splat(lanes, 0.0);
            let mut found =
                Parameterization { uvs: [[zero; 2]; 2], tangent: Vector::grey(zero), handedness: zero };
            if triangles.any() {
                found = mesh::parameterization(data, &paths.hits, at, triangles, paths.time(globals, at));
            }
            let ([first, second], [[u, v], [second_u, second_v]]) = (&mut self.uvs, found.uvs);
            first[0].store(at, u);
            first[1].store(at, v);
            second[0].store(at, second_u);
            second[1].store(at, second_v);
            // From behind, the whole frame is reversed.
            let facing = -self.side.load(lanes, at);
            self.tangent.store(at, found.tangent.flip_by(facing));
            self.handedness.store(at, found.handedness.flip_by(facing));
        });
    }

    #[inline(always)]
    pub(super) fn untextured<'a, L: Lanes>(
        &'a self,
        lanes: L,
        data: &KernelData<'a>,
        packet: &Packet,
    ) -> MaterialEval<'a, L> {
        let mut material = MaterialEval {
            lanes,
            records: data.materials,
            materials: self.material.packet(packet.at()),
            keys: packet.materials,
            active: packet.active(lanes),
            own_features: Uint::splat(lanes, packet.features),
            features: packet.features,
            textured: None,
        };
        if L::WIDTH > 1 && packet.features & !feature::DOUBLE_SIDED != 0 {
            let [own] = material.fixed(|record| [f32::from_bits(record.features)]);
            material.own_features = own.only(material.active).to_bits();
        }
        material
    }

    #[inline(always)]
    pub(super) fn are_boundaries<L: Lanes>(&self, lanes: L, data: &KernelData, packet: &Packet) -> bool {
        !(packet.active(lanes) & !self.untextured(lanes, data, packet).own_features.has(feature::BOUNDARY))
            .any()
    }

    #[inline(always)]
    pub(super) fn material<'a, L: Lanes>(
        &'a self,
        lanes: L,
        data: &KernelData<'a>,
        packet: &Packet,
        textured: &'a mut TexturedValues,
    ) -> MaterialEval<'a, L> {
        let mut material = self.untextured(lanes, data, packet);
        if packet.features & feature::TEXTURED != 0 {
            let (at, [[a, b], [c, d]]) = (packet.at(), &self.uvs);
            let uvs = [[a.packet(at), b.packet(at)], [c.packet(at), d.packet(at)]];
            textured.evaluate(data, packet.active, material.materials, uvs);
            if packet.features & feature::MAPPED != 0 {
                let point = [self.position.load(lanes, at), self.geometric_normal.load(lanes, at)];
                textured.apply_mapped(data, material.active, material.materials, &point);
            }
            material.textured = Some(textured);
        }
        material
    }

    #[inline(always)]
    pub(super) fn geometry<L: Lanes>(&self, lanes: L, paths: &Paths, at: usize) -> ShadingGeometry<L> {
        ShadingGeometry {
            wo: -paths.rays.direction.load(lanes, at),
            geometric_normal: self.geometric_normal.load(lanes, at),
            normal: self.normal.load(lanes, at),
            tangent: self.tangent.load(lanes, at),
            handedness: self.handedness.load(lanes, at),
            inside: !self.side.load(lanes, at).is_negative(),
        }
    }

    #[inline(always)]
    pub(super) fn context<L: Lanes>(&self, lanes: L, at: usize) -> LightSampleContext<Vector<L>> {
        LightSampleContext {
            position: self.position.load(lanes, at),
            normal: self.context_normal.load(lanes, at),
        }
    }

    /// The lanes where light from `wi` comes through the surface.
    #[inline(always)]
    pub(super) fn lit_from_behind<L: Lanes>(&self, at: usize, wi: Vector<L>) -> Mask<L> {
        let normal = self.context_normal.load(wi.lanes(), at);
        normal.dot(normal).lt(0.5) & self.geometric_normal.load(wi.lanes(), at).dot(wi).lt(0.0)
    }

    /// Where a ray towards `wi` starts. One that a shading normal sends into the facet meets it again.
    #[inline(always)]
    pub(super) fn spawn_origin<L: Lanes>(
        &self,
        packet: &Packet,
        wi: Vector<L>,
        transmits: Mask<L>,
    ) -> Vector<L> {
        let (lanes, at) = (wi.lanes(), packet.at());
        let clearance = self.clearance.load(lanes, at);
        let offset = transmits.select(-clearance, clearance);
        let origin = self.geometric_normal.load(lanes, at).scale_add(offset, self.position.load(lanes, at));
        if !packet.smooth {
            return origin;
        }
        let share = lift_share(self.normal.load(lanes, at).dot(wi)).only(!transmits);
        self.lift.load(lanes, at).scale_add(share, origin)
    }
}
