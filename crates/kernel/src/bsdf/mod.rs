//! How a surface scatters light: one layered model for every material. docs/path-tracer.md describes it.

mod albedo;
mod closures;
mod film;
mod ggx;
mod glass;
mod gloss;
mod hair;
mod normals;
mod rare;
mod setup;
mod sheen;

use core::f32::consts::FRAC_1_PI;

pub use self::closures::Closures;
pub use self::ggx::Ggx;
pub use self::glass::Interface;
pub use self::hair::{Fibre, Hair};
pub use self::normals::ShadingGeometry;
pub use self::setup::ClosureSetup;
pub use self::sheen::Sheen;
use crate::guiding::Mixture;
use crate::layout::{feature, tier};
use crate::material::MaterialEval;
use crate::sampler;
use crate::simd::{Float, Lanes, Mask, Uint, Vector};
use crate::warp::{self, Frame};

/// For light from one direction. Delta lobes are left out.
#[derive(Clone, Copy)]
pub struct BsdfEval<L: Lanes> {
    /// The BSDF times the cosine.
    pub f: Vector<L>,
    pub pdf: Float<L>,
}

#[derive(Clone, Copy)]
pub struct BsdfSample<L: Lanes> {
    pub wi: Vector<L>,
    /// What the path's throughput is multiplied by.
    pub weight: Vector<L>,
    pub valid: Mask<L>,
    pub delta: Mask<L>,
    /// It goes through the surface.
    pub transmits: Mask<L>,
}

/// The lobes from one tier to another.
#[derive(Clone, Copy)]
pub struct Tiers<L: Lanes> {
    pub least: Uint<L>,
    pub most: Uint<L>,
}

/// The lobe that a sample comes from.
#[derive(Clone, Copy)]
pub struct PickedLobe<L: Lanes> {
    pub tier: Uint<L>,
    pub normal: Vector<L>,
    /// That any lobe up to `tier::CLEAR` is picked.
    pub clear_pmf: Float<L>,
}

impl<L: Lanes> Tiers<L> {
    #[inline(always)]
    fn has(&self, tier: Uint<L>) -> Mask<L> {
        !(tier.signed_lt(self.least) | self.most.signed_lt(tier))
    }
}

impl<L: Lanes> PickedLobe<L> {
    #[inline(always)]
    fn offer(&mut self, picked: Mask<L>, tier: Uint<L>, normal: Vector<L>, pmf: Float<L>) {
        *self = Self {
            tier: picked.select_uint(tier, self.tier),
            normal: normal.where_else(picked, self.normal),
            clear_pmf: self.clear_pmf + pmf.only(tier.signed_lt(tier::CLEAR + 1)),
        };
    }
}

impl<L: Lanes> BsdfEval<L> {
    #[inline(always)]
    fn add(&mut self, lobe: Self, pmf: Float<L>) {
        let present = pmf.gt(0.0);
        self.f = self.f + lobe.f.only(present);
        self.pdf = self.pdf + (lobe.pdf * pmf).only(present);
    }
}

impl<L: Lanes> BsdfSample<L> {
    #[inline(always)]
    fn replace(&mut self, picked: Mask<L>, other: Self, pmf: Float<L>) {
        *self = Self {
            wi: other.wi.where_else(picked, self.wi),
            weight: (other.weight * pmf.recip()).where_else(picked, self.weight),
            valid: (other.valid & picked) | (self.valid & !picked),
            delta: (other.delta & picked) | (self.delta & !picked),
            transmits: (other.transmits & picked) | (self.transmits & !picked),
        };
    }
}

pub struct Bsdf<'a, L: Lanes> {
    /// With the normal map in it.
    normal: Vector<L>,
    diffuse: Vector<L>,
    diffuse_pmf: Float<L>,
    /// If not, `closures` means nothing.
    is_layered: bool,
    closures: &'a Closures<L>,
    /// It draws the directions of the diffuse lobe.
    mixture: Option<&'a Mixture<'a, L>>,
}

/// The smooth normal, tilted by the normal map.
#[inline(always)]
pub fn shading_normal<L: Lanes>(material: &MaterialEval<L>, geometry: &ShadingGeometry<L>) -> Vector<L> {
    let Some(mapped) = material.having(feature::NORMAL_MAP) else { return geometry.normal };
    let [scale] = material.fixed(|record| [record.normal_scale]);
    geometry.bumped(material.vector(|values| values.normal), scale, mapped)
}

impl<'a, L: Lanes> Bsdf<'a, L> {
    #[inline(always)]
    pub fn new(
        setup: ClosureSetup<L>,
        closures: &'a mut Closures<L>,
        mixture: Option<&'a Mixture<'a, L>>,
    ) -> Self {
        let ClosureSetup { normal, base_color, .. } = setup;
        if setup.material.features & feature::LAYERS == 0 {
            return Self {
                normal,
                diffuse: if setup.is_for_photons { Vector::grey(normal.x.like(0.0)) } else { base_color },
                diffuse_pmf: normal.x.like(1.0),
                is_layered: false,
                closures,
                mixture,
            };
        }
        closures.set_up(&{ setup });
        Self {
            normal,
            diffuse: closures.diffuse,
            diffuse_pmf: closures.diffuse_pmf,
            is_layered: true,
            closures,
            mixture,
        }
    }

    /// The albedo of the diffuse lobe, and the pmf of sampling it.
    #[inline(always)]
    pub fn diffuse(&self) -> (Vector<L>, Float<L>) {
        (self.diffuse, self.diffuse_pmf)
    }

    #[inline(always)]
    pub fn cosine_pdf(&self, wi: Vector<L>) -> Float<L> {
        self.normal.dot(wi).max(0.0) * FRAC_1_PI
    }

    /// Of all lobes; and of those of some `tiers`, or else of all again.
    #[inline(always)]
    pub fn evaluate(&self, wi: Vector<L>, tiers: Option<Tiers<L>>) -> [BsdfEval<L>; 2] {
        let cosine_pdf = self.cosine_pdf(wi);
        let pdf = match self.mixture {
            Some(mixture) => mixture.pdf(&{ wi }, &{ cosine_pdf }),
            None => cosine_pdf,
        };
        let diffuse = BsdfEval { f: self.diffuse * cosine_pdf, pdf: pdf * self.diffuse_pmf };
        // No tiers that are asked for leave out the only lobe.
        if !self.is_layered {
            return [diffuse; 2];
        }
        // Copies, so that the values of a diffuse surface can stay in registers.
        let (mut sum, mut part) = (diffuse, diffuse);
        if let Some(tiers) = &tiers {
            let counts = tiers.most.eq(tier::ROUGH);
            part = BsdfEval { f: diffuse.f.only(counts), pdf: diffuse.pdf.only(counts) };
        }
        self.closures.add_to(&mut sum, tiers.as_ref().map(|tiers| (&mut part, tiers)), &{ wi });
        [sum, if tiers.is_some() { part } else { sum }]
    }

    /// The lobe that [`Self::sample`] takes for `u`.
    #[inline(always)]
    pub fn pick(&self, u: Float<L>) -> PickedLobe<L> {
        let mut lobe = PickedLobe {
            tier: Uint::splat(u.lanes(), tier::ROUGH),
            normal: self.normal,
            clear_pmf: u.like(0.0),
        };
        if self.is_layered {
            self.closures.pick(&mut lobe, u);
        }
        lobe
    }

    /// The lanes where [`Self::sample`] goes beneath the surface for `u`.
    #[inline(always)]
    pub fn enters(&self, u: Float<L>) -> Mask<L> {
        self.closures.enters(u)
    }

    /// Also returns the pdf, which is 0 for a delta lobe. Only glass and hair use `u_fresnel`. Given the `tier` of the lobe
    /// that is picked, the sample stands for that tier alone.
    #[inline(always)]
    pub fn sample(
        &self,
        [u, v]: [Float<L>; 2],
        u_fresnel: Float<L>,
        tier: Option<Uint<L>>,
    ) -> (BsdfSample<L>, Float<L>) {
        let never = Mask::splat(u.lanes(), false);
        let own = [sampler::remap(u, u.like(0.0), self.diffuse_pmf), v];
        let wi = match self.mixture {
            Some(mixture) => mixture.sample(&{ self.normal }, &{ own }),
            None => Frame::around(self.normal).to_world(warp::cosine_hemisphere(own)),
        };
        let mut sample = BsdfSample {
            wi,
            weight: self.diffuse,
            valid: u.lt(self.diffuse_pmf) & self.normal.dot(wi).gt(0.0),
            delta: never,
            transmits: never,
        };
        if self.is_layered {
            let mut any = sample;
            self.closures.sample(&mut any, [u, v], u_fresnel);
            sample = any;
        }
        sample.wi = sample.wi.renormalize();
        // Every rough lobe could have drawn it, so all of them weigh in (Veach and Guibas 1995).
        let [all, BsdfEval { f, pdf }] =
            self.evaluate(sample.wi, tier.map(|tier| Tiers { least: tier, most: tier }));
        sample.weight = sample.weight.where_else(sample.delta, f * pdf.recip());
        sample.valid = sample.valid & (sample.delta | pdf.gt(1e-20));
        (sample, all.pdf.only(!sample.delta))
    }
}
