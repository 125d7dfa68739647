//! The lobes besides the diffuse one, stacked from the top: coat, sheen, gloss, glass, and the rare ones.
//!
//! Each layer passes down what its albedo leaves of the view's light, so no energy is made or lost. A lane gets the
//! same bits whether or not the packet pays for a lobe that it lacks: there the lobe weighs exactly nothing.

use super::glass::Glass;
use super::gloss::Gloss;
use super::rare::RareLobes;
use super::sheen::Sheen;
use super::{BsdfEval, BsdfSample, ClosureSetup, PickedLobe, Tiers};
use crate::in_lanes;
use crate::layout::{feature, tier};
use crate::sampler::remap;
use crate::simd::{Float, Lanes, Mask, Uint, Vector};
use crate::warp::Frame;

/// A lobe, and the pmf of sampling it.
type Weighted<Lobe, L> = Option<(Lobe, Float<L>)>;

pub struct Closures<L: Lanes> {
    /// The gloss, then the coat.
    glosses: [Weighted<Gloss<L>, L>; 2],
    glass: Weighted<Glass<L>, L>,
    sheen: Weighted<Sheen<L>, L>,
    /// They are sampled right after the diffuse lobe.
    rare: Weighted<RareLobes<L>, L>,
    /// What is left for the diffuse lobe.
    pub diffuse: Vector<L>,
    pub diffuse_pmf: Float<L>,
}

impl<L: Lanes> Closures<L> {
    /// A place for them to be set up in, since they are too large to move.
    #[inline(always)]
    pub fn empty(lanes: L) -> Self {
        let zero = Float::splat(lanes, 0.0);
        Self {
            glosses: [None; 2],
            glass: None,
            sheen: None,
            rare: None,
            diffuse: Vector::grey(zero),
            diffuse_pmf: zero,
        }
    }

    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn set_up(&mut self, setup: &ClosureSetup<L>) {
        let material = setup.material;
        in_lanes!(material.lanes, {
            let [metallic, roughness, transmission] =
                material.values(|values| [values.metallic, values.roughness, values.transmission]);
            let frame = Frame::around(setup.geometry.safe(setup.normal));
            let mut light = metallic.like(1.0);
            (self.glosses[0], self.glosses[1], self.glass, self.sheen) = (None, None, None, None);
            if let Some(mask) = material.having(feature::COAT) {
                let (coat, albedo) = setup.coat(mask);
                self.glosses[1] = Some((coat, albedo));
                light = albedo.complement();
            }
            if let Some(mask) = material.having(feature::SHEEN) {
                let (sheen, albedo) = setup.sheen(frame.normal(), light, mask);
                self.sheen = Some((sheen, albedo.mean()));
                light = light - albedo.max_component();
            }
            let light = light.max(0.0);
            let is_solid = material.own_features.has(feature::SOLID);
            let non_metal = light * metallic.complement();
            // A solid does its own reflecting.
            let mut solid = non_metal * transmission.only(is_solid);
            let mut under = non_metal - solid;
            if let Some(mask) = material.having(feature::GLOSS) {
                let filmed = solid * setup.iridescence();
                let (gloss, albedo, reflected) =
                    setup.gloss(frame, roughness, [light * metallic, under + filmed], mask);
                self.glosses[0] = Some((gloss, albedo.mean()));
                (under, solid) = (under * reflected.complement(), solid - filmed * reflected);
            }
            let sheet = under * transmission.only(!is_solid);
            if let Some(mask) = material.having(feature::GLASS) {
                self.glass = Some(setup.glass(frame, roughness, solid + sheet, mask));
            }
            let mut base = under - sheet;
            self.rare = None;
            if material.features & feature::RARE_LOBES != 0 {
                let mut left = base;
                RareLobes::set_up(&mut self.rare, setup, &mut left);
                base = left;
            }
            self.diffuse = setup.base_color * base;
            self.diffuse_pmf = self.diffuse.mean();
            if setup.interface.is_exit.any() {
                self.whiten(setup.interface.is_exit);
            }
            if setup.interface.is_absent.any() || setup.is_for_photons {
                self.drop_lobes(setup);
            }
            self.normalize_pmfs();
        });
    }

    /// Light from beneath a surface leaves it as from a white diffuse one. The walk there has coloured it.
    #[inline(always)]
    fn whiten(&mut self, is_exit: Mask<L>) {
        self.for_each_pmf(
            #[inline(always)]
            |pmf| *pmf = pmf.only(!is_exit),
        );
        self.diffuse_pmf = is_exit.select(1.0, self.diffuse_pmf);
        self.diffuse = Vector::grey(self.diffuse_pmf).where_else(is_exit, self.diffuse);
    }

    /// The lanes where `u` picks the way beneath the surface.
    #[inline(always)]
    pub fn enters(&self, u: Float<L>) -> Mask<L> {
        let Some((rare, pmf)) = &self.rare else { return Mask::splat(u.lanes(), false) };
        u.ge(self.diffuse_pmf) & u.lt(self.diffuse_pmf + *pmf) & rare.enters(remap(u, self.diffuse_pmf, *pmf))
    }

    /// Leaves only the glass of an absent surface, and only sharp lobes for a photon.
    #[inline(always)]
    fn drop_lobes(&mut self, setup: &ClosureSetup<L>) {
        let is_present = !setup.interface.is_absent;
        let keeps_rough = is_present & !setup.is_for_photons;
        let too_rough = tier::ROUGH + u32::from(!setup.is_for_photons);
        for (gloss, pmf) in self.glosses.iter_mut().flatten() {
            *pmf = pmf.only(is_present & gloss.ggx.tier().signed_lt(too_rough));
        }
        if let Some((_, pmf)) = &mut self.sheen {
            *pmf = pmf.only(keeps_rough);
        }
        if let Some((_, pmf)) = &mut self.rare {
            *pmf = pmf.only(keeps_rough);
        }
        if let Some((glass, pmf)) = &mut self.glass {
            *pmf = pmf.only(glass.ggx.tier().signed_lt(too_rough));
        }
        (self.diffuse, self.diffuse_pmf) =
            (self.diffuse.only(keeps_rough), self.diffuse_pmf.only(keeps_rough));
        // A photon that goes straight through a pane makes no caustic yet, so more take its faint reflection.
        if setup.is_for_photons {
            self.for_each_pmf(
                #[inline(always)]
                |pmf| *pmf = pmf.max(0.0).sqrt(),
            );
        }
    }

    /// The share of a shadow ray's light that the surface lets through. It must have glass in some lane.
    #[inline(always)]
    pub fn transmittance(&self, ignores_bending: bool) -> Vector<L> {
        match &self.glass {
            Some((glass, pmf)) if ignores_bending => glass.bent_or_straight().only(pmf.gt(0.0)),
            Some((glass, pmf)) => glass.straight().only(pmf.gt(0.0)),
            None => Vector::grey(self.diffuse_pmf.like(0.0)),
        }
    }

    #[inline(always)]
    fn normalize_pmfs(&mut self) {
        let mut total = self.diffuse_pmf.like(0.0);
        self.for_each_pmf(
            #[inline(always)]
            |pmf| total = total + *pmf,
        );
        self.for_each_pmf(
            #[inline(always)]
            |pmf| *pmf = *pmf / total.max(f32::MIN_POSITIVE),
        );
    }

    #[inline(always)]
    fn for_each_pmf(&mut self, mut visit: impl FnMut(&mut Float<L>)) {
        if let Some((_, pmf)) = &mut self.glosses[0] {
            visit(pmf);
        }
        if let Some((_, pmf)) = &mut self.glosses[1] {
            visit(pmf);
        }
        if let Some((_, pmf)) = &mut self.sheen {
            visit(pmf);
        }
        if let Some((_, pmf)) = &mut self.glass {
            visit(pmf);
        }
        if let Some((_, pmf)) = &mut self.rare {
            visit(pmf);
        }
        visit(&mut self.diffuse_pmf);
    }

    /// Adds these lobes to the diffuse one's `sum`, and those of some tiers to its `part`.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn add_to(
        &self,
        sum: &mut BsdfEval<L>,
        mut part: Option<(&mut BsdfEval<L>, &Tiers<L>)>,
        wi: &Vector<L>,
    ) {
        in_lanes!(wi.lanes(), {
            if let Some((sheen, pmf)) = &self.sheen {
                let lobe = sheen.evaluate(*wi);
                sum.add(lobe, *pmf);
                if let Some((part, tiers)) = &mut part {
                    part.add(lobe, pmf.only(tiers.has(Uint::splat(wi.lanes(), tier::ROUGH))));
                }
            }
            if let Some((rare, pmf)) = &self.rare {
                let lobe = rare.evaluate(*wi);
                sum.add(lobe, *pmf);
                if let Some((part, tiers)) = &mut part {
                    part.add(lobe, pmf.only(tiers.has(Uint::splat(wi.lanes(), tier::ROUGH))));
                }
            }
            for (gloss, pmf) in self.glosses.iter().flatten() {
                let lobe = gloss.evaluate(*wi);
                sum.add(lobe, *pmf);
                if let Some((part, tiers)) = &mut part {
                    part.add(lobe, pmf.only(tiers.has(gloss.ggx.tier())));
                }
            }
            if let Some((glass, pmf)) = &self.glass {
                let lobe = glass.evaluate(*wi);
                sum.add(lobe, *pmf);
                if let Some((part, tiers)) = &mut part {
                    part.add(lobe, pmf.only(tiers.has(glass.ggx.tier())));
                }
            }
        });
    }

    /// Replaces the diffuse `lobe` with the one that [`Self::sample`] takes for `u`.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn pick(&self, lobe: &mut PickedLobe<L>, u: Float<L>) {
        in_lanes!(u.lanes(), {
            let mut cdf = self.diffuse_pmf;
            if let Some((_, pmf)) = &self.rare {
                cdf = cdf + *pmf;
            }
            for (gloss, pmf) in self.glosses.iter().flatten() {
                lobe.offer(u.ge(cdf) & u.lt(cdf + *pmf), gloss.ggx.tier(), gloss.frame.normal(), *pmf);
                cdf = cdf + *pmf;
            }
            if let Some((_, pmf)) = &self.sheen {
                cdf = cdf + *pmf;
            }
            if let Some((glass, pmf)) = &self.glass {
                lobe.offer(u.ge(cdf) & pmf.gt(0.0), glass.ggx.tier(), glass.frame.normal(), *pmf);
            }
        });
    }

    /// Replaces the diffuse lobe's `sample` in the lanes where `u` picks another lobe.
    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn sample(&self, sample: &mut BsdfSample<L>, [u, v]: [Float<L>; 2], u_fresnel: Float<L>) {
        in_lanes!(u.lanes(), {
            let mut cdf = self.diffuse_pmf;
            if let Some((rare, pmf)) = &self.rare {
                let picked = u.ge(cdf) & u.lt(cdf + *pmf);
                if picked.any() {
                    sample.replace(picked, rare.sample([remap(u, cdf, *pmf), v], u_fresnel), *pmf);
                }
                cdf = cdf + *pmf;
            }
            for (gloss, pmf) in self.glosses.iter().flatten() {
                let picked = u.ge(cdf) & u.lt(cdf + *pmf);
                if picked.any() {
                    sample.replace(picked, gloss.sample([remap(u, cdf, *pmf), v]), *pmf);
                }
                cdf = cdf + *pmf;
            }
            if let Some((sheen, pmf)) = &self.sheen {
                let picked = u.ge(cdf) & u.lt(cdf + *pmf);
                if picked.any() {
                    sample.replace(picked, sheen.sample([remap(u, cdf, *pmf), v]), *pmf);
                }
                cdf = cdf + *pmf;
            }
            if let Some((glass, pmf)) = &self.glass {
                let picked = u.ge(cdf) & pmf.gt(0.0);
                if picked.any() {
                    sample.replace(picked, glass.sample([remap(u, cdf, *pmf), v], u_fresnel), *pmf);
                }
            }
        });
    }
}
