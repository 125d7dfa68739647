//! From hits to the points that Whitted's integrator shades.

use bytemuck::Zeroable;

use crate::array::Array;
use crate::camera::Lens;
use crate::counting::{self, Stage};
use crate::data::KernelData;
use crate::layout::{Phong, feature};
use crate::ray::{Hits, Rays, Span};
use crate::shapes::mesh::Smooth;
use crate::shapes::{self, SurfaceInteraction, for_each_shape, object};
use crate::simd::{BATCH, Column, Column3, Float, Keys, Lanes, Mask, Vector};
use crate::{in_lanes, wireframe};

/// The surfaces that a batch of rays hit. The normals face the rays.
#[derive(Zeroable)]
pub struct Surfaces {
    pub position: Column3,
    /// See [`SurfaceInteraction::error`].
    error: Column,
    /// The shading normal.
    pub normal: Column3,
    /// The cosine between the outward normal and the ray: negative where the ray comes from outside.
    pub side: Column,
    /// These two are set only in the first packet of a patch.
    color: Column3,
    material: Column<u32>,
    /// These three are set only in `smooth` patches: the facet's normal, the way from the facet to the surface that it
    /// stands for, and the direction of the mirror ray.
    facing: Column3,
    pub lift: Column3,
    mirror: Column3,
    patches: [Patch; BATCH],
    patch_count: u32,
}

/// Neighbouring packets on one shape, with the same lanes hit; or any one packet that hit something.
/// What they share is fetched once, outside the loop over them.
#[derive(Clone, Copy, Zeroable)]
pub struct Patch {
    pub span: Span,
    /// The id of that one shape, or `object::MISS`.
    pub object: u32,
    materials: Keys,
    /// The union over its materials.
    pub lobes: u32,
    pub smooth: bool,
}

impl Patch {
    /// The lanes that hit.
    #[inline(always)]
    pub fn hit<L: Lanes>(&self, lanes: L) -> Mask<L> {
        self.materials.active(lanes)
    }
}

/// What [`Surfaces::find`] works from.
#[derive(Clone, Copy)]
pub struct Traced<'a> {
    pub data: &'a KernelData<'a>,
    pub lens: &'a Lens,
    pub rays: &'a Rays,
    pub hits: &'a Hits,
    /// What a miss sees.
    pub background: [f32; 3],
}

impl Surfaces {
    #[inline(always)]
    pub fn patches(&self) -> impl ExactSizeIterator<Item = &Patch> {
        (0..(self.patch_count as usize).min(BATCH)).map(|index| &self.patches[index % BATCH])
    }

    #[inline(always)]
    pub fn color<L: Lanes>(&self, lanes: L, patch: &Patch) -> Vector<L> {
        self.color.load(lanes, patch.span.start())
    }

    /// The step that clears the surface whatever the rounding, on the ray's side.
    #[inline(always)]
    pub fn escape<L: Lanes>(&self, lanes: L, patch: &Patch, at: usize) -> Vector<L> {
        let facing = if patch.smooth { &self.facing } else { &self.normal };
        facing.load(lanes, at) * self.error.load(lanes, at)
    }

    /// The direction in which `rays` are reflected.
    #[inline(always)]
    pub fn mirror<L: Lanes>(&self, lanes: L, rays: &Rays, patch: &Patch, at: usize) -> Vector<L> {
        if patch.smooth {
            return self.mirror.load(lanes, at);
        }
        reflect(rays.direction.load(lanes, at), self.normal.load(lanes, at), self.side.load(lanes, at))
    }

    /// Some `fields` of the material of each lane that hit.
    #[inline(always)]
    pub fn fetch<L: Lanes, const N: usize>(
        &self,
        lanes: L,
        materials: Array<Phong>,
        patch: &Patch,
        fields: impl Fn(&Phong) -> [f32; N],
    ) -> [Float<L>; N] {
        patch.materials.fetch_few(
            lanes,
            self.material.packet(patch.span.start()),
            #[inline(always)]
            |index| fields(&materials.at(index)),
        )
    }

    /// Finds the surfaces, and starts each ray's `radiance` at their emission, or at the background's for a miss.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn find<L: Lanes>(&mut self, lanes: L, traced: &Traced, radiance: &mut Column3) {
        let Traced { data, rays, hits, background, .. } = *traced;
        in_lanes!(lanes, {
            self.patch_count = 0;
            let mut next = 0;
            while next < rays.len() {
                let (start, objects) = (next, hits.object.load(lanes, next));
                next += L::WIDTH;
                let (ids, hit) = (hits.object.packet(start), objects.signed_lt(object::MISS));
                if !hit.any() {
                    radiance.store(start, Vector::splat(lanes, background));
                    continue;
                }
                let keys = Keys::new(lanes, ids, hit);
                let Some(object) = keys.only().filter(|&id| BATCH > 1 && id < object::COLLISION) else {
                    self.find_mixed(lanes, traced, start, radiance);
                    continue;
                };
                while next < rays.len() && hits.object.load(lanes, next).eq(objects).all() {
                    next += L::WIDTH;
                }
                let span = Span::new(start, next);
                for_each_shape!(data, |shapes| if object::is(object, shapes.first_id()) {
                    let shape = shapes.fetch(lanes, keys.with_only(object), ids);
                    for at in span.packets::<L>() {
                        self.record(rays, at, hit, &shape.interaction(rays, at), None);
                    }
                });
                let material = shapes::material(data, object, 0);
                let patch =
                    Patch { span, object, materials: keys.with_only(material), lobes: 0, smooth: false };
                self.add_patch(traced, patch, hit, None, radiance);
            }
        });
    }

    /// For the packet at `at`, which is on a mesh or on several shapes.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    fn find_mixed<L: Lanes>(&mut self, lanes: L, traced: &Traced, at: usize, radiance: &mut Column3) {
        in_lanes!(lanes, {
            let Traced { data, rays, hits, .. } = *traced;
            let hit = hits.object.load(lanes, at).signed_lt(object::MISS);
            let (Some(point), attributes) =
                &shapes::interaction::<L, true>(lanes, data, rays, hits, at, None)
            else {
                return;
            };
            let smooth = attributes.smooth.as_ref();
            self.record(rays, at, hit, point, smooth);
            self.material.store(at, point.material);
            let patch = Patch {
                span: Span::new(at, at + L::WIDTH),
                object: object::MISS,
                materials: Keys::new(lanes, self.material.packet(at), hit),
                lobes: 0,
                smooth: smooth.is_some(),
            };
            let mut tint = attributes.tint;
            if data.features & feature::WIREFRAME != 0 {
                let lines = wireframe::tint(data, traced.lens, hits, at, hit);
                tint = Some(if let Some(tint) = tint { tint * lines } else { lines });
            }
            self.add_patch(traced, patch, hit, tint.as_ref(), radiance);
        });
    }

    #[inline(always)]
    fn record<L: Lanes>(
        &mut self,
        rays: &Rays,
        at: usize,
        hit: Mask<L>,
        point: &SurfaceInteraction<L>,
        smooth: Option<&Smooth<L>>,
    ) {
        let lanes = hit.lanes();
        let direction = rays.direction.load(lanes, at);
        let side = point.normal.dot(direction);
        let facing = (-point.normal).flip_by(side);
        let mut normal = facing;
        if let Some(smooth) = smooth {
            let glancing = smooth.normal.scale_add(smooth.normal.dot(direction) * -2.0, direction);
            // A shading normal can send the mirror ray into the facet, which would show as a black patch.
            let rising = facing.scale_add(glancing.dot(facing).min(0.0) * -2.0, glancing);
            normal = smooth.normal.where_else(smooth.lanes, facing);
            self.facing.store(at, facing);
            self.lift.store(at, smooth.lift.only(smooth.lanes));
            self.mirror.store(at, rising.where_else(smooth.lanes, reflect(direction, facing, side)));
        }
        self.position.store(at, point.position);
        self.error.store(at, point.error);
        self.normal.store(at, normal);
        self.side.store(at, side);
        counting::step(Stage::Surfaces, at, hit);
        counting::materials(point.material, hit);
    }

    /// Gives `patch` its lobes and its colours.
    #[inline(always)]
    fn add_patch<L: Lanes>(
        &mut self,
        traced: &Traced,
        mut patch: Patch,
        hit: Mask<L>,
        tint: Option<&Vector<L>>,
        radiance: &mut Column3,
    ) {
        let (lanes, start, materials) = (hit.lanes(), patch.span.start(), traced.data.phong_materials);
        patch.lobes = patch.materials.union(self.material.packet(start), |index| materials.at(index).lobes);
        self.patches[self.patch_count as usize % BATCH] = patch;
        self.patch_count += 1;

        let colors: [_; 6] = self.fetch(lanes, materials, &patch, |m| bytemuck::cast([m.color, m.emission]));
        let mut color = Vector::at(&colors, 0);
        if let Some(&tint) = tint {
            color = color * tint;
        }
        self.color.store(start, color);
        let emitted = Vector::at(&colors, 3).where_else(hit, Vector::splat(lanes, traced.background));
        for at in patch.span.packets::<L>() {
            radiance.store(at, emitted);
        }
    }

    /// In each lane, the corners of a box around its surfaces, and how far from one a ray may start.
    #[inline(always)]
    pub fn extent<L: Lanes>(&self, lanes: L) -> ([Vector<L>; 2], Float<L>) {
        let (mut corners, mut clearance) = (Vector::empty_box(lanes), Float::splat(lanes, 0.0));
        for patch in self.patches() {
            let (mut own_corners, mut own_clearance) = (corners, clearance);
            for at in patch.span.packets::<L>() {
                own_corners = self.position.load(lanes, at).widen(own_corners);
                own_clearance = own_clearance.max(self.error.load(lanes, at));
            }
            if patch.smooth {
                let at = patch.span.start();
                let lift = self.lift.load(lanes, at).abs().max_component();
                own_clearance = own_clearance.max(lift.mul_add(2.0, self.error.load(lanes, at)));
            }
            let hit = patch.hit(lanes);
            corners =
                [own_corners[0].where_else(hit, corners[0]), own_corners[1].where_else(hit, corners[1])];
            clearance = hit.select(own_clearance, clearance);
        }
        (corners, clearance)
    }
}

#[inline(always)]
fn reflect<L: Lanes>(direction: Vector<L>, facing: Vector<L>, side: Float<L>) -> Vector<L> {
    facing.scale_add(side.abs() * 2.0, direction)
}
