//! What each camera ray of a tile brings back, for every AOV of the film.

use bytemuck::Zeroable;
use louver_kernel::data::Globals;
use louver_kernel::in_lanes;
use louver_kernel::path::aov::{self, Guides};
use louver_kernel::path::shadow_catcher::Shadow;
use louver_kernel::path::{Paths, Vertices};
use louver_kernel::simd::{Column, Column3, Float, Lanes, Vector};
use louver_scene::film::{Aov, Aovs};

#[derive(Zeroable)]
pub struct Samples {
    pub color: Column3,
    pub alpha: Column,
    moment: Column,
    albedo: Column3,
    normal: Column3,
    guide_albedo: Column3,
    guide_normal: Column3,
    depth: Column,
    distance: Column,
    id: Column,
    mask: Column,
    position: Column3,
}

impl Guides for Samples {
    #[inline(always)]
    fn set_first_hit(&mut self, source: u32, albedo: [f32; 3], normal: [f32; 3]) {
        self.albedo.set(source as usize, albedo);
        self.normal.set(source as usize, normal);
    }

    #[inline(always)]
    fn set_guides(&mut self, source: u32, albedo: [f32; 3], normal: [f32; 3]) {
        self.guide_albedo.set(source as usize, albedo);
        self.guide_normal.set(source as usize, normal);
    }
}

impl Samples {
    pub fn aov(&self, aov: Aov) -> &[Column] {
        std::slice::from_ref(match aov {
            Aov::Color => return &self.color.0,
            Aov::Albedo => return &self.albedo.0,
            Aov::Normal => return &self.normal.0,
            Aov::GuideAlbedo => return &self.guide_albedo.0,
            Aov::GuideNormal => return &self.guide_normal.0,
            Aov::Position => return &self.position.0,
            Aov::Alpha => &self.alpha,
            Aov::Moment => &self.moment,
            Aov::Depth => &self.depth,
            Aov::Distance => &self.distance,
            Aov::Id => &self.id,
            Aov::Mask => &self.mask,
            Aov::Flow | Aov::Samples | Aov::HalfSum => return &[],
        })
    }

    /// For camera rays that have just been made.
    #[inline(never)]
    pub fn start<L: Lanes>(&mut self, lanes: L, paths: &Paths) {
        in_lanes!(lanes, {
            for at in paths.rays.packets::<L>() {
                self.alpha.store(at, Float::splat(lanes, 1.0));
                for column in
                    [&mut self.albedo, &mut self.normal, &mut self.guide_albedo, &mut self.guide_normal]
                {
                    column.store(at, Vector::splat(lanes, [0.0; 3]));
                }
            }
        });
    }

    /// For the first `count`. Any colours that `whitted` found replace the paths', and are darkened by the `shadow`.
    #[inline(never)]
    pub fn finish<L: Lanes>(
        &mut self,
        lanes: L,
        count: usize,
        aovs: Aovs,
        whitted: Option<&Column3>,
        shadow: Option<&Shadow>,
    ) {
        in_lanes!(lanes, {
            for at in (0..count).step_by(L::WIDTH) {
                if let Some(colors) = whitted {
                    self.color.store(at, colors.load(lanes, at));
                    if let Some(shadow) = shadow {
                        self.color.store(at, colors.load(lanes, at) * shadow.share(lanes, at).complement());
                    }
                }
                if aovs.has(Aov::Moment) {
                    self.moment.store(at, aov::moment(self.color.load(lanes, at)));
                }
            }
        });
    }

    /// From traced rays through the pixels' centres.
    pub fn record_centres(&mut self, globals: &Globals<()>, paths: &Paths, vertices: &Vertices) {
        for ray in 0..paths.rays.len() {
            let aov::Geometric { depth, distance, id, mask, position } =
                aov::geometric(globals, paths, vertices, ray);
            self.depth.set(ray, depth);
            self.distance.set(ray, distance);
            self.id.set(ray, id);
            self.mask.set(ray, mask);
            self.position.set(ray, position);
        }
    }
}
