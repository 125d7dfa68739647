//! What a path gathers whose ray hits nothing.

use super::shadow_catcher::Shadow;
use super::{Paths, history};
use crate::data::Globals;
use crate::in_lanes;
use crate::lights::{environment, sun};
use crate::params::mode;
use crate::simd::{Column, Lanes, Mask, Vector};

impl Paths {
    /// Those that see the background also set the `alphas` of their samples, and are darkened by the `shadow` on the
    /// catcher.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn add_environment<L: Lanes>(
        &mut self,
        globals: Globals<L>,
        shadow: Option<&Shadow>,
        mut alphas: Option<&mut Column>,
    ) {
        let Globals { lanes, data, params } = globals;
        in_lanes!(lanes, {
            for at in self.rays.packets::<L>() {
                let missed = self.missed(lanes, at);
                if !missed.any() {
                    continue;
                }
                let sees_background = self.history.load(lanes, at).has(history::SEES_BACKGROUND);
                let is_hidden = sees_background & !params.has(mode::SHOWS_ENVIRONMENT);
                let (wi, pdf) = (self.rays.direction.load(lanes, at), self.bsdf_pdf.load(lanes, at));
                let ceiling = self.ceiling(lanes, at, params);
                let throughput = self.colored_throughput(data, at, Mask::splat(lanes, false));

                // One alpha cannot tint what lies behind it, so only the grey part of the throughput is transparent.
                let mut clear = self.throughput.load(lanes, at).min_component();
                let mut light = (throughput * Vector::splat(lanes, params.behind_tint))
                    + (Vector::splat(lanes, params.background) - Vector::splat(lanes, params.behind_tint))
                        * clear;
                let sees_environment = missed & !is_hidden;
                if sees_environment.any() {
                    let radiance = environment::radiance(data, wi, pdf, ceiling, sees_environment);
                    light = (radiance * throughput).where_else(sees_environment, light);
                }
                if !data.suns.is_empty() {
                    // Behind rough glass, the sun has been aimed at too.
                    let radiance = sun::radiance(data.suns, wi, pdf, ceiling);
                    light = light + (radiance * throughput).only(!is_hidden | pdf.gt(0.0));
                }
                if let Some(shadow) = shadow {
                    let lit = shadow.share(lanes, at).complement();
                    (light, clear) = (light * lit, clear * lit);
                }
                self.add_light(at, missed, light, params);
                if let Some(alphas) = &mut alphas {
                    let values = clear.complement().to_array();
                    for lane in (missed & sees_background).indices() {
                        alphas.set(self.rays.source.get(at + lane) as usize, values[lane]);
                    }
                }
            }
        });
    }
}
