//! A rough fibre of glass with a pigment in it (Chiang et al. 2016). Its lobes are the light that is reflected, that goes
//! through, that is reflected once inside, and all the rest.

use core::f32::consts::TAU;

use super::BsdfEval;
use crate::sampler::remap;
use crate::simd::{Float, Lanes, Vector};
use crate::warp::Frame;
use crate::{fresnel, in_lanes};

const LOBES: usize = 4;

pub struct Fibre<L: Lanes> {
    /// What a head of such hair looks like.
    pub color: Vector<L>,
    /// Along the fibre, and around it.
    pub roughness: [Float<L>; 2],
    /// Of its scales, in turns.
    pub tilt: Float<L>,
    pub ior: Float<L>,
}

#[derive(Clone, Copy)]
struct Lobe<L: Lanes> {
    attenuation: Vector<L>,
    pmf: Float<L>,
    /// Of the view's angle to the normal plane, tilted by the scales.
    sine: Float<L>,
    cosine: Float<L>,
    variance: Float<L>,
    /// Where a smooth fibre would send it, in turns from the view.
    azimuth: Float<L>,
}

#[derive(Clone, Copy)]
pub struct Hair<L: Lanes> {
    /// Along the fibre, towards the view, and across.
    frame: Frame<L>,
    lobes: [Lobe<L>; LOBES],
    /// Of the logistic distribution of azimuths, in turns.
    scale: Float<L>,
}

#[inline(always)]
fn power<L: Lanes>(value: Float<L>, exponent: f32) -> Float<L> {
    value.pow(value.like(exponent))
}

/// The highest power comes first.
#[inline(always)]
fn polynomial<L: Lanes, const N: usize>(x: Float<L>, coefficients: [f32; N]) -> Float<L> {
    let mut sum = x.like(0.0);
    for coefficient in coefficients {
        sum = sum.mul_add(x, coefficient);
    }
    sum
}

/// Bessel's I₀(x) times exp(−x) (Abramowitz and Stegun, 9.8.1 and 9.8.2).
#[inline(always)]
fn scaled_i0<L: Lanes>(x: Float<L>) -> Float<L> {
    let small = [0.004_581_3, 0.036_076_8, 0.265_973_2, 1.206_749_2, 3.089_942_4, 3.515_623, 1.0];
    let large = [
        0.003_923_77,
        -0.016_476_33,
        0.026_355_37,
        -0.020_577_06,
        0.009_162_81,
        -0.001_575_65,
        0.002_253_19,
        0.013_285_92,
        0.398_942_3,
    ];
    let (ratio, far) = (x.min(3.75) * (1.0 / 3.75), x.max(3.75));
    let near = polynomial(ratio * ratio, small) * x.decay();
    x.lt(3.75).select(near, polynomial(far.recip() * 3.75, large) * far.recip_sqrt())
}

impl<L: Lanes> Lobe<L> {
    /// Mp of d'Eon et al. (2011), arranged so that nothing overflows.
    #[inline(always)]
    fn mp(&self, sin_i: Float<L>, cos_i: Float<L>) -> Float<L> {
        let inverse = self.variance.recip();
        let (apart, together) = (cos_i - self.cosine, sin_i + self.sine);
        let falloff = (apart.mul_add(apart, together * together) * inverse * 0.5).decay();
        scaled_i0(cos_i * self.cosine * inverse) * falloff * inverse / (inverse * 2.0).decay().complement()
    }
}

impl<L: Lanes> Hair<L> {
    /// `tangent` is a unit vector.
    #[inline(always)]
    pub fn new(fibre: &Fibre<L>, wo: Vector<L>, tangent: Vector<L>, normal: Vector<L>) -> Self {
        let Fibre { color, roughness: [along, around], tilt, ior } = *fibre;
        let sin_o = wo.dot(tangent).max(-1.0).min(1.0);
        let cos_o = (sin_o * sin_o).complement().max(1e-8).sqrt();
        let across = tangent.cross(wo);
        let across =
            across.normalize().where_else(across.dot(across).gt(1e-12), Frame::around(tangent).axes[0]);
        let frame = Frame { axes: [tangent, across.cross(tangent), across] };

        // Where across the fibre the ray enters, from −1 to 1.
        let offset = (-normal.dot(across)).max(-1.0).min(1.0);
        let cos_gamma_o = (offset * offset).complement().sqrt();
        let sin_gamma_t = offset * cos_o * ior.mul_add(ior, -(sin_o * sin_o)).recip_sqrt();
        let cos_gamma_t = (sin_gamma_t * sin_gamma_t).complement().max(0.0).sqrt();
        let (gamma_o, gamma_t) = (offset.angle_over(cos_gamma_o), sin_gamma_t.angle_over(cos_gamma_t));

        // Equation 9.
        let root =
            color.max(1e-12).ln() * polynomial(around, [0.245, 5.574, -10.73, 2.532, -0.215, 5.969]).recip();
        let through = (root * root * (cos_gamma_t * 2.0 / fresnel::cos_transmitted(ior, cos_o))).decay();
        let cosine = cos_o * cos_gamma_o;
        let reflectance = fresnel::dielectric(ior, cosine, fresnel::cos_transmitted(ior, cosine)).min(0.9999);
        let (once, again) =
            (through * (reflectance.complement() * reflectance.complement()), through * reflectance);
        let attenuations = [
            Vector::grey(reflectance),
            once,
            once * again,
            once * again * again * (-again).plus(1.0).recip(),
        ];
        let total = (attenuations[0] + attenuations[1] + attenuations[2] + attenuations[3]).mean().max(1e-20);

        // Equations 7 and 8.
        let width = power(along, 20.0).mul_add(3.7, polynomial(along, [0.812, 0.726, 0.0]));
        let scale = power(around, 22.0).mul_add(5.372, polynomial(around, [1.194, 0.265, 0.0]))
            * (0.626_657_07 / TAU);
        let mut lobes = [Lobe {
            attenuation: once,
            pmf: total,
            sine: sin_o,
            cosine: cos_o,
            variance: width,
            azimuth: width,
        }; LOBES];
        for (p, (tilts, spread)) in [(-2.0, 1.0), (1.0, 0.25), (4.0, 4.0), (0.0, 4.0)].into_iter().enumerate()
        {
            let [cosine, sine] = (tilt * tilts).cos_sin();
            lobes[p] = Lobe {
                attenuation: attenuations[p],
                pmf: attenuations[p].mean() / total,
                sine: sin_o.mul_add(cosine, cos_o * sine),
                cosine: cos_o.mul_add(cosine, -(sin_o * sine)).abs(),
                variance: width * width * spread,
                azimuth: gamma_t.mul_add(2.0, 0.5).mul_add(p as f32, gamma_o * -2.0),
            };
        }
        Self { frame, lobes, scale }
    }

    /// The share of the logistic distribution that lies beyond half a turn, on one side.
    #[inline(always)]
    fn tail(&self) -> Float<L> {
        let fall = (self.scale.recip() * 0.5).decay();
        fall / (fall + 1.0)
    }

    #[cfg_attr(not(target_arch = "nvptx64"), inline(never))]
    #[cfg_attr(target_arch = "nvptx64", inline)]
    pub fn evaluate(&self, wi: &Vector<L>) -> BsdfEval<L> {
        in_lanes!(wi.lanes(), {
            let Vector { x: sin_i, y, z } = self.frame.to_local(*wi);
            let (cos_i, azimuth) = (y.mul_add(y, z * z).sqrt(), z.angle_over(y));
            let peak = (self.scale * self.tail().mul_add(-2.0, 1.0)).recip();
            let mut sum = BsdfEval { f: Vector::grey(y.like(0.0)), pdf: y.like(0.0) };
            for (p, lobe) in self.lobes.iter().enumerate() {
                let mut value = lobe.mp(sin_i, cos_i) * TAU.recip();
                if p < LOBES - 1 {
                    let apart = azimuth - lobe.azimuth;
                    let fall = ((apart - (apart + 0.5).floor()).abs() / self.scale).decay();
                    value = value * peak * fall / ((fall + 1.0) * (fall + 1.0));
                }
                sum = BsdfEval {
                    f: lobe.attenuation.scale_add(value, sum.f),
                    pdf: lobe.pmf.mul_add(value, sum.pdf),
                };
            }
            sum
        })
    }

    #[inline(always)]
    pub fn sample(&self, [u, v]: [Float<L>; 2], w: Float<L>) -> Vector<L> {
        let (mut lobe, mut start, mut cdf) = (self.lobes[0], u.like(0.0), self.lobes[0].pmf);
        let mut is_rest = u.lt(0.0);
        for other in &self.lobes[1..] {
            is_rest = u.ge(cdf) & other.pmf.gt(0.0);
            lobe.pmf = is_rest.select(other.pmf, lobe.pmf);
            lobe.sine = is_rest.select(other.sine, lobe.sine);
            lobe.cosine = is_rest.select(other.cosine, lobe.cosine);
            lobe.variance = is_rest.select(other.variance, lobe.variance);
            lobe.azimuth = is_rest.select(other.azimuth, lobe.azimuth);
            (start, cdf) = (is_rest.select(cdf, start), cdf + other.pmf);
        }
        // A spherical Gaussian around the mirror direction (d'Eon et al. 2013).
        let u = remap(u, start, lobe.pmf).complement();
        let drop = -(u.complement().mul_add((lobe.variance.recip() * 2.0).decay(), u).ln() * lobe.variance);
        let spread = (drop * (-drop + 2.0)).max(0.0).sqrt() * (w - 0.5).cos_sin()[0];
        let sin_i = spread.mul_add(lobe.cosine, -(drop.complement() * lobe.sine)).max(-1.0).min(1.0);
        let cos_i = (sin_i * sin_i).complement().sqrt();

        let share = self.tail().lerp(self.tail().complement(), v).max(1e-7).min(1.0 - 1e-7);
        let azimuth = is_rest.select(v, (share / share.complement()).ln().mul_add(self.scale, lobe.azimuth));
        let [cosine, sine] = (azimuth - (azimuth + 0.5).floor()).cos_sin();
        self.frame.to_world(Vector::new(sin_i, cos_i * cosine, cos_i * sine))
    }
}
