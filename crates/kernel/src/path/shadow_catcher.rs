//! A floor that is unseen but for the shadows on it.
//!
//! It lies under every shape, so only rays that miss them all can reach it: those of the camera, perhaps through
//! glass. Each darkens what is behind by the share of a diffuse floor's light that is blocked. It is the last vertex of
//! its path, and draws the numbers that any other would.

use core::f32::consts::FRAC_1_PI;

use bytemuck::Zeroable;

use super::next_event::Origin;
use super::{NextEvent, Paths, ShadowKind, ShadowRays, Vertices, history};
use crate::data::Globals;
use crate::in_lanes;
use crate::layout::ShadowCatcher;
use crate::lights::{LightSample, environment, sun};
use crate::sampler::Dimension;
use crate::simd::{Column, Float, Lanes, Vector};
use crate::warp::{self, Frame};

/// Sets `vertices` to where the camera rays that missed meet it.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn find<L: Lanes>(globals: Globals<L>, paths: &Paths, vertices: &mut Vertices) {
    let (lanes, ShadowCatcher { up, height, .. }) = (globals.lanes, globals.data.shadow_catcher);
    in_lanes!(lanes, {
        let up = Vector::splat(lanes, up);
        vertices.clear();
        for at in paths.rays.packets::<L>() {
            let ray = paths.rays.load(lanes, at);
            let above = ray.origin.dot(up) - height;
            let fall = -ray.direction.dot(up);
            let lands = paths.missed(lanes, at)
                & paths.history.load(lanes, at).has(history::SEES_BACKGROUND)
                & above.gt(0.0)
                & fall.gt(1e-4);
            if lands.any() {
                let rough = ray.at(above / fall);
                vertices.add_plane(at, lands, up.scale_add(-rough.dot(up) + height, rough), up);
            }
        }
    });
}

/// Adds the ray that a diffuse floor would scatter, once the lights have been sampled.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn scatter<L: Lanes>(
    globals: Globals<L>,
    paths: &Paths,
    vertices: &Vertices,
    next_event: &mut NextEvent,
) {
    let Globals { lanes, data, .. } = globals;
    in_lanes!(lanes, {
        for packet in vertices.packets() {
            let active = packet.active(lanes);
            let local =
                warp::cosine_hemisphere(paths.samplers.load(lanes, packet.at()).get_2d(Dimension::Bsdf));
            let wi = Frame::around(Vector::splat(lanes, data.shadow_catcher.up)).to_world(local);
            let pdf = local.z * FRAC_1_PI;
            let seen =
                environment::radiance(data, wi, pdf, None, active) + sun::radiance(data.suns, wi, pdf, None);
            // It has its MIS weight already.
            let sample =
                LightSample { wi, weight: seen * pdf.recip(), pdf: pdf.like(0.0), casts_shadows: active };
            next_event.store(
                ShadowKind::Scattered,
                &Origin { globals, paths, vertices, packet },
                &sample,
                None,
            );
        }
    });
}

/// The light on it of some shadow rays, summed for each path.
#[derive(Zeroable)]
pub struct Irradiance(Column);

impl Irradiance {
    /// Adds the rays that are on.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn add<L: Lanes>(&mut self, globals: Globals<L>, shadows: &ShadowRays) {
        let (lanes, up) = (globals.lanes, globals.data.shadow_catcher.up);
        in_lanes!(lanes, {
            let ShadowRays { rays, light, pdf, .. } = shadows;
            for at in rays.packets::<L>() {
                let cosine_pdf =
                    rays.direction.load(lanes, at).dot(Vector::splat(lanes, up)).max(0.0) * FRAC_1_PI;
                let light = light.load(lanes, at).mean()
                    * cosine_pdf
                    * warp::power_heuristic(pdf.load(lanes, at), cosine_pdf);
                self.0.store(at, self.0.load(lanes, at) + light.only(rays.t_max.load(lanes, at).ge(0.0)));
            }
        });
    }
}

/// From the shadow rays before they are traced, and after.
#[derive(Zeroable)]
pub struct Shadow {
    pub unblocked: Irradiance,
    pub arriving: Irradiance,
}

impl Shadow {
    /// Of the light that is blocked. It is 0 for a path that does not meet the catcher.
    #[inline(always)]
    pub fn share<L: Lanes>(&self, lanes: L, at: usize) -> Float<L> {
        let unblocked = self.unblocked.0.load(lanes, at);
        (self.arriving.0.load(lanes, at) / unblocked).complement().only(unblocked.gt(0.0))
    }
}
