//! A floor that is unseen but for the shadows on it, and perhaps the reflections.
//!
//! It lies under every shape, so only rays that miss them all can reach it: those of the camera, perhaps through
//! glass. Each darkens what is behind by the share of a diffuse floor's light that is blocked. It is the last vertex of
//! its path, and draws the numbers that any other would.
//!
//! On a glossy one, a ray may first be mirrored. If that hits a shape, the path goes on from there, and if not, it is as
//! if it had never been mirrored. So the floor shows the shapes, and never the sky.

use core::f32::consts::FRAC_1_PI;

use bytemuck::Zeroable;

use super::next_event::Origin;
use super::{NextEvent, Paths, ShadowKind, ShadowRays, Vertices, history};
use crate::data::Globals;
use crate::layout::ShadowCatcher;
use crate::lights::{LightSample, environment, sun};
use crate::ray::{OFF, Ray};
use crate::sampler::Dimension;
use crate::shapes::object;
use crate::simd::{Column, Float, Lanes, Mask, Vector};
use crate::warp::{self, Frame};
use crate::{fresnel, in_lanes};

/// Of a glossy one, seen from above and at a grazing angle.
const REFLECTANCES: [f32; 2] = [0.55, 0.8];
/// 1 less the cosine of the angle over which its reflections spread, which is 1.4°.
const BLUR: f32 = 3e-4;

/// Where the camera rays that missed meet it, and which do.
#[inline(always)]
fn landing<L: Lanes>(globals: Globals<L>, paths: &Paths, at: usize) -> (Vector<L>, Mask<L>) {
    let (lanes, ShadowCatcher { up, height, .. }) = (globals.lanes, globals.data.shadow_catcher);
    let (up, ray) = (Vector::splat(lanes, up), paths.rays.load(lanes, at));
    let above = ray.origin.dot(up) - height;
    let fall = -ray.direction.dot(up);
    let lands = paths.missed(lanes, at)
        & paths.history.load(lanes, at).has(history::SEES_BACKGROUND)
        & above.gt(0.0)
        & fall.gt(1e-4);
    let rough = ray.at(above / fall);
    (up.scale_add(-rough.dot(up) + height, rough), lands)
}

/// Sets `vertices` to those points.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn find<L: Lanes>(globals: Globals<L>, paths: &Paths, vertices: &mut Vertices) {
    let lanes = globals.lanes;
    in_lanes!(lanes, {
        vertices.clear();
        for at in paths.rays.packets::<L>() {
            let (position, lands) = landing(globals, paths, at);
            if lands.any() {
                vertices.add_plane(at, lands, position, Vector::splat(lanes, globals.data.shadow_catcher.up));
            }
        }
    });
}

/// Gives `mirrored` the rays that it reflects, with their samplers, and says whether there are any.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn reflect<L: Lanes>(globals: Globals<L>, paths: &Paths, mirrored: &mut Paths) -> bool {
    let (lanes, ShadowCatcher { up, fade_height, .. }) = (globals.lanes, globals.data.shadow_catcher);
    in_lanes!(lanes, {
        let (up, mut any) = (Vector::splat(lanes, up), false);
        mirrored.rays.switch_off(lanes, paths.rays.len());
        mirrored.samplers.clone_from(&paths.samplers);
        for at in paths.rays.packets::<L>() {
            let (origin, lands) = landing(globals, paths, at);
            if !lands.any() {
                continue;
            }
            let (sampler, wo) = (paths.samplers.load(lanes, at), -paths.rays.direction.load(lanes, at));
            let [f0, f90] = fresnel::schlick(wo.dot(up));
            // What is higher up is reflected with less chance: the number that chooses also says how far to look.
            let u = sampler.get_1d(Dimension::Fresnel) / f0.mul_add(REFLECTANCES[0], f90 * REFLECTANCES[1]);
            let spread = warp::uniform_cone(u.like(BLUR), sampler.get_2d(Dimension::Floor));
            let direction = Frame::around(up.scale_add(wo.dot(up) * 2.0, -wo)).to_world(spread);
            let rise = direction.dot(up);
            let reflects = lands & u.lt(1.0) & rise.gt(1e-4);
            let t_max = u.sqrt().complement() * fade_height / rise;
            mirrored.rays.store(at, Ray { origin, direction }, reflects.select(t_max, OFF));
            mirrored.samplers.depth.store(at, paths.samplers.depth.load(lanes, at) + 1);
            any |= reflects.any();
        }
        any
    })
}

/// Once those have been traced, the paths take over the ones that hit. That counts as no bounce.
#[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
#[cfg_attr(target_arch = "nvptx64", inline)]
pub fn take_reflections(paths: &mut Paths, mirrored: &Paths) {
    for ray in (0..paths.rays.len()).filter(|&ray| mirrored.rays.t_max.get(ray) >= 0.0) {
        let hit = mirrored.hit(ray);
        if hit.object == object::MISS {
            continue;
        }
        paths.rays.origin.set(ray, mirrored.rays.origin.get(ray));
        paths.rays.direction.set(ray, mirrored.rays.direction.get(ray));
        paths.rays.t_max.set(ray, hit.t);
        paths.hits.object.set(ray, hit.object);
        paths.hits.primitive.set(ray, hit.primitive);
        paths.hits.u.set(ray, hit.u);
        paths.hits.v.set(ray, hit.v);
        paths.bsdf_pdf.set(ray, 0.0);
        paths.samplers.depth.set(ray, mirrored.samplers.depth.get(ray));
        paths.history.set(ray, (paths.history.get(ray) & !history::UNTOUCHED) + (1 << history::PASSES_SHIFT));
    }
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
