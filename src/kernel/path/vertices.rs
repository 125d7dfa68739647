//! The points where a batch of paths scatters.

use bytemuck::Zeroable;

use super::state::Paths;
use crate::kernel::bsdf::Meeting;
use crate::kernel::lights::tree::Receiver;
use crate::kernel::mesh_surface::{self, lift_share};
use crate::kernel::paint::{Paint, Palette};
use crate::kernel::point::HitPacket;
use crate::kernel::traverse::Geometry;
use crate::kernel::{in_lanes, tally};
use crate::simd::{BATCH, Column, Column3, Keys, Lanes, Mask, Uint, Vector};
use crate::stats::Stage;
use crate::world::World;
use crate::world::layout::{feature, object};

/// The normals face the rays.
#[derive(Zeroable)]
pub struct Vertices {
    pub position: Column3,
    facet: Column3,
    /// How far along `facet` a ray must start to clear the surface, whatever the rounding.
    clearance: Column,
    normal: Column3,
    /// The smooth normal, or zero where light from behind counts too.
    pub receiver: Column3,
    /// The cosine between the outward normal and the ray: negative where the ray comes from outside.
    pub side: Column,
    pub material: Column<u32>,
    /// From the facet to the smooth surface that it stands for. Set only in `smooth` packets.
    lift: Column3,
    /// Set only in `tinted` packets.
    pub tint: Column3,
    /// These are set only where a material of the packet needs them.
    uvs: [[Column; 2]; 2],
    tangent: Column3,
    handedness: Column,
    packets: [Group; BATCH],
    packet_count: usize,
}

/// What a packet of vertices has in common.
#[derive(Clone, Copy, Zeroable)]
pub struct Group {
    pub at: usize,
    active: u32,
    materials: Keys,
    /// The union over its materials.
    pub features: u32,
    smooth: bool,
    pub tinted: bool,
}

impl Group {
    #[inline(always)]
    pub fn active<L: Lanes>(&self, lanes: L) -> Mask<L> {
        Mask::from_bits(lanes, self.active)
    }
}

impl Vertices {
    #[inline(always)]
    pub fn packets(&self) -> &[Group] {
        &self.packets[..self.packet_count]
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.packet_count = 0;
    }

    #[inline(always)]
    fn add(&mut self, group: Group) {
        self.packets[self.packet_count % BATCH] = group;
        self.packet_count += 1;
    }

    /// Adds a packet of points on a matte plane that no ray can hit.
    #[inline(always)]
    pub fn add_plane<L: Lanes>(
        &mut self,
        at: usize,
        active: Mask<L>,
        position: Vector<L>,
        normal: Vector<L>,
    ) {
        self.position.store(at, position);
        for column in [&mut self.facet, &mut self.normal, &mut self.receiver] {
            column.store(at, normal);
        }
        self.clearance.store(at, normal.x.like(0.0));
        self.add(Group { at, active: active.bits(), ..Zeroable::zeroed() });
    }

    #[inline(never)]
    pub fn find<L: Lanes>(&mut self, lanes: L, geometry: &Geometry, paths: &Paths) {
        in_lanes!(lanes, {
            let (Paths { rays, hits, .. }, records) = (paths, &geometry.world.materials.records[..]);
            self.clear();
            for at in rays.packets::<L>() {
                let (Some(point), details) = HitPacket { lanes, geometry, rays, hits, at }.on_any::<false>()
                else {
                    continue;
                };
                let objects = hits.object.load(lanes, at);
                let (hit, side) =
                    (objects.signed_lt(object::MISS), point.normal.dot(rays.direction.load(lanes, at)));
                let facet = point.normal.flip_by(-side);
                let (mut normal, mut group) = (facet, Group { at, active: hit.bits(), ..Zeroable::zeroed() });
                if let Some(smooth) = details.as_ref().and_then(|details| details.smooth.as_ref()) {
                    (normal, group.smooth) = (smooth.normal.where_else(smooth.lanes, facet), true);
                    self.lift.store(at, smooth.lift.only(smooth.lanes));
                }
                if let Some(tint) = details.as_ref().and_then(|details| details.tint.as_ref()) {
                    group.tinted = true;
                    self.tint.store(at, *tint);
                }
                self.position.store(at, point.position);
                self.facet.store(at, facet);
                self.clearance.store(at, point.error);
                self.normal.store(at, normal);
                self.side.store(at, side);
                self.material.store(at, point.material);
                tally::step(Stage::Surfaces, at, hit);
                tally::materials(point.material, hit);

                group.materials = Keys::new(lanes, self.material.packet(at), hit);
                group.features =
                    group.materials.union(self.material.packet(at), |index| records[index as usize].features);
                if group.features & feature::GLASS != 0 {
                    normal = normal
                        .only(!self.paint(lanes, geometry.world, &group).own_features.has(feature::GLASS));
                }
                self.receiver.store(at, normal);
                if group.features & (feature::TEXTURED | feature::TANGENTS) != 0 {
                    self.find_charts(lanes, geometry, paths, at, hit & !objects.signed_lt(object::INSTANCE));
                }
                self.add(group);
            }
        });
    }

    /// A material that needs a chart is only ever on triangles.
    #[inline(never)]
    fn find_charts<L: Lanes>(
        &mut self,
        lanes: L,
        geometry: &Geometry,
        paths: &Paths,
        at: usize,
        triangles: Mask<L>,
    ) {
        in_lanes!(lanes, {
            let chart = mesh_surface::chart(lanes, geometry, &paths.hits, at, triangles);
            for (columns, [u, v]) in self.uvs.iter_mut().zip(chart.uvs) {
                columns[0].store(at, u);
                columns[1].store(at, v);
            }
            // From behind, the whole frame is reversed.
            let facing = -self.side.load(lanes, at);
            self.tangent.store(at, chart.tangent.flip_by(facing));
            self.handedness.store(at, chart.handedness.flip_by(facing));
        });
    }

    /// Without textures.
    #[inline(always)]
    fn paint<'a, L: Lanes>(&'a self, lanes: L, world: &'a World, group: &Group) -> Paint<'a, L> {
        let (records, materials, active) =
            (&world.materials.records[..], self.material.packet(group.at), group.active(lanes));
        let (keys, features, own_features) = (group.materials, group.features, Uint::splat(lanes, 0));
        let mut paint =
            Paint { lanes, records, materials, keys, active, own_features, features, palette: None };
        if features & !feature::DOUBLE_SIDED != 0 {
            let [own] = paint.fixed(|material| [f32::from_bits(material.features)]);
            paint.own_features = own.only(active).to_bits();
        }
        paint
    }

    #[inline(always)]
    pub fn painted<'a, L: Lanes>(
        &'a self,
        lanes: L,
        world: &'a World,
        group: &Group,
        palette: &'a mut Palette,
    ) -> Paint<'a, L> {
        let mut paint = self.paint(lanes, world, group);
        if group.features & feature::TEXTURED != 0 {
            let uvs = self.uvs.each_ref().map(|set| set.each_ref().map(|column| column.packet(group.at)));
            palette.mix(world, group.active, paint.materials, uvs);
            paint.palette = Some(palette);
        }
        paint
    }

    #[inline(always)]
    pub fn meeting<L: Lanes>(&self, lanes: L, paths: &Paths, at: usize) -> Meeting<L> {
        Meeting {
            view: -paths.rays.direction.load(lanes, at),
            facet: self.facet.load(lanes, at),
            normal: self.normal.load(lanes, at),
            tangent: self.tangent.load(lanes, at),
            handedness: self.handedness.load(lanes, at),
            inside: !self.side.load(lanes, at).is_negative(),
        }
    }

    #[inline(always)]
    pub fn receivers<L: Lanes>(&self, lanes: L, at: usize) -> Receiver<Vector<L>> {
        Receiver { position: self.position.load(lanes, at), normal: self.receiver.load(lanes, at) }
    }

    /// The lanes where light from `direction` comes through the surface.
    #[inline(always)]
    pub fn lit_from_behind<L: Lanes>(&self, at: usize, direction: Vector<L>) -> Mask<L> {
        let (lanes, receiver) = (direction.lanes(), self.receiver.load(direction.lanes(), at));
        receiver.dot(receiver).lt(0.5) & self.facet.load(lanes, at).dot(direction).lt(0.0)
    }

    /// Where a ray towards `direction` starts. One that a shading normal sends into the facet meets it again.
    #[inline(always)]
    pub fn origin<L: Lanes>(&self, group: &Group, direction: Vector<L>, crosses: Mask<L>) -> Vector<L> {
        let (lanes, at) = (direction.lanes(), group.at);
        let clearance = self.clearance.load(lanes, at);
        let origin = self
            .facet
            .load(lanes, at)
            .scale_add(crosses.select(-clearance, clearance), self.position.load(lanes, at));
        if !group.smooth {
            return origin;
        }
        let share = lift_share(self.normal.load(lanes, at).dot(direction)).only(!crosses);
        self.lift.load(lanes, at).scale_add(share, origin)
    }
}
