//! Shadow rays that go straight through thin glass, through boundaries that bend nothing, and through media.
//!
//! Each becomes a path of its own, called a walk, which is traced from hit to hit. So it meets surfaces in order,
//! and is dimmed by the very lobe that a scattered ray would take. Rays to the shadow catcher go straight through all
//! glass, since an alpha cannot hold a caustic.

use super::boundary::transmittance;
use super::{MOST_PASSES, Paths, Shader, ShadowRays};
use crate::bsdf::{self, ClosureSetup, Closures};
use crate::data::Globals;
use crate::in_lanes;
use crate::layout::feature;
use crate::material::TexturedValues;
use crate::math::NONE;
use crate::params::mode;
use crate::ray::{ENDLESS, OFF, Ray};
use crate::shapes::{self, object};
use crate::simd::{Lanes, Uint, Vector, gather};

/// The surface that shadow rays light.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lit {
    Shape,
    ShadowCatcher,
}

impl Lit {
    /// The features of the materials that its rays may get through.
    #[inline(always)]
    fn passable(self) -> u32 {
        if self == Self::Shape { feature::SHEET | feature::NESTS } else { feature::GLASS }
    }
}

impl ShadowRays {
    /// If not, any hit blocks a ray, and nothing else dims it.
    #[inline(always)]
    pub fn need_walks<L: Lanes>(&self, globals: Globals<L>, lit: Lit) -> bool {
        let Globals { lanes, data, params } = globals;
        if globals.has_volumes() {
            return true;
        }
        if data.features & feature::GLASS == 0 || !params.has(mode::PATH) {
            return false;
        }
        lit == Lit::ShadowCatcher
            || data.features & feature::SHEET != 0
            || (data.features & (feature::NESTS | feature::ABSORBS) != 0 && self.start_in_solids(lanes))
    }

    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    fn start_in_solids<L: Lanes>(&self, lanes: L) -> bool {
        in_lanes!(lanes, {
            let mut bits = 0;
            for at in self.rays.packets::<L>() {
                bits |= (self.rays.t_max.load(lanes, at).gt(0.0) & !self.media.current(lanes, at).eq(NONE))
                    .bits();
            }
            bits != 0
        })
    }

    /// These are the rays of `paths`.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn start_walks<L: Lanes>(&self, globals: Globals<L>, paths: &Paths, walks: &mut Paths) {
        let Globals { lanes, data, .. } = globals;
        in_lanes!(lanes, {
            walks.rays.set_len(self.rays.len());
            walks.samplers.clone_from(&paths.samplers);
            for at in self.rays.packets::<L>() {
                let t_max = self.rays.t_max.load(lanes, at);
                walks.rays.store(at, self.rays.load(lanes, at), t_max.gt(0.0).select(t_max, OFF));
                walks.throughput.store(at, Vector::splat(lanes, [1.0; 3]));
                walks.history.store(at, Uint::splat(lanes, 0));
                if data.features & feature::SOLID != 0 {
                    walks.media.store(at, self.media.load(lanes, at));
                }
            }
        });
    }

    /// Ends the `walks` that have been traced to their light, or to something that blocks it. Says whether any are
    /// left. `passes` counts the steps before this one.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn settle<L: Lanes>(
        &mut self,
        globals: Globals<L>,
        walks: &mut Paths,
        lit: Lit,
        passes: u32,
    ) -> bool {
        let Globals { lanes, data, .. } = globals;
        in_lanes!(lanes, {
            let mut any = false;
            for at in self.rays.packets::<L>() {
                let (arrives, t) = (walks.missed(lanes, at), walks.rays.t_max.load(lanes, at));
                let hit = t.ge(0.0) & !arrives;
                let [features] = gather(
                    lanes,
                    hit.bits(),
                    #[inline(always)]
                    |lane| {
                        let hit = walks.hit(at + lane);
                        [f32::from_bits(
                            data.materials.at(shapes::material(data, hit.object, hit.primitive)).features,
                        )]
                    },
                );
                let goes_on = features.to_bits().has(lit.passable()) & (passes < MOST_PASSES);
                if globals.has_volumes() && (arrives | goes_on).any() {
                    walks.attenuate(globals, at, arrives | goes_on, passes);
                }
                let mut left = walks.throughput.load(lanes, at);
                let goes_on = goes_on & left.max_component().gt(0.0);
                if data.features & feature::ABSORBS != 0 {
                    left = left
                        * transmittance(data, walks.media.current(lanes, at), t, arrives & t.lt(ENDLESS));
                }
                let light = self.light.load(lanes, at);
                self.light.store(at, (light * left).where_else(arrives, light));
                self.rays.t_max.store(at, (hit & !goes_on).select(OFF, self.rays.t_max.load(lanes, at)));
                walks.rays.t_max.store(at, goes_on.select(t, OFF));
                walks
                    .hits
                    .object
                    .store(at, goes_on.select_uint(walks.hits.object.load(lanes, at), object::MISS));
                any |= goes_on.any();
            }
            any
        })
    }
}

impl<L: Lanes> Shader<'_, L> {
    /// Takes `walks` through their vertices, or switches their `shadows` off.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn pass_through(
        &self,
        walks: &mut Paths,
        textured: &mut TexturedValues,
        shadows: &mut ShadowRays,
        lit: Lit,
    ) {
        let Self { globals: Globals { lanes, data, .. }, vertices } = *self;
        in_lanes!(lanes, {
            let mut closures = Closures::empty(lanes);
            for packet in vertices.packets() {
                let (at, active) = (packet.at(), packet.active(lanes));
                let material = vertices.material(lanes, data, packet, textured);
                let geometry = vertices.geometry(lanes, walks, at);
                closures.set_up(&ClosureSetup {
                    material: &material,
                    geometry: &geometry,
                    albedos: data.albedos,
                    base_color: self.base_color(packet, &material),
                    normal: bsdf::shading_normal(&material, &geometry),
                    interface: vertices.interface(lanes, data, packet),
                    is_for_photons: false,
                });
                let left =
                    walks.throughput.load(lanes, at) * closures.transmittance(lit == Lit::ShadowCatcher);
                let goes_on = active & left.max_component().gt(1e-12);
                walks.throughput.store(at, left);
                if packet.features & feature::SOLID != 0 {
                    walks.media.store(at, vertices.beyond.load(lanes, at));
                }

                // It starts a little aside, and must still end where it was to.
                let (first, t_max) = (shadows.rays.load(lanes, at), shadows.rays.t_max.load(lanes, at));
                let origin = vertices.spawn_origin(packet, first.direction, active);
                let span = first.at(t_max) - origin;
                let length = span.dot(span).sqrt().only(span.dot(first.direction).gt(0.0));
                let has_end = t_max.lt(ENDLESS);
                let direction = (span * length.recip()).where_else(has_end & length.gt(0.0), first.direction);
                walks.rays.store(
                    at,
                    Ray { origin, direction },
                    goes_on.select(has_end.select(length, ENDLESS), OFF),
                );
                shadows.rays.t_max.store(at, (active & !goes_on).select(OFF, t_max));
            }
        });
    }
}
