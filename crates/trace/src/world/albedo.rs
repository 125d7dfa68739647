//! Integrates the share of light that each kind of lobe sends on. With it the kernels put back what a single
//! scattering among microfacets loses (Turquin 2019), and dim each layer by the one above (Kelemen and
//! Szirmay-Kalos 2001).

use std::collections::VecDeque;
use std::f32::consts::TAU;
use std::sync::Mutex;

use louver_kernel::bsdf::{Ggx, Sheen};
use louver_kernel::layout::albedo::{ANISOTROPIC, SIDE, STEPS};
use louver_kernel::layout::{MIN_ALPHA, MIN_SHEEN_ROUGHNESS, feature};
use louver_kernel::simd::{self, Float, Lanes, Uint, Vector};
use louver_kernel::{fresnel, warp};
use rayon::prelude::*;

/// A process may build thousands of worlds, so it keeps this many of the latest tables: 4 MiB.
const KEPT: usize = 512;

type Table = Vec<[f32; 2]>;

#[derive(Clone, Copy, PartialEq)]
enum Lobe {
    Gloss,
    Sheen,
    Sheet,
    Anisotropic { step: u32 },
    Glass { ior: f32 },
}

/// The tables that materials with `features` need, then one for each of `glass_indices`. New ones are made on the
/// current rayon pool.
pub fn tables(features: u32, glass_indices: &[f32]) -> Vec<[f32; 2]> {
    let if_any = |needed: u32, lobe: Lobe| {
        if features & needed != 0 { lobe.table() } else { vec![[0.0; 2]; (SIDE * SIDE) as usize] }
    };
    let common = [
        if_any(feature::GLOSS | feature::COAT, Lobe::Gloss),
        if_any(feature::SHEEN, Lobe::Sheen),
        if_any(feature::GLASS, Lobe::Sheet),
    ];
    let anisotropic = (0..first_glass_table(features) - ANISOTROPIC).map(|step| Lobe::Anisotropic { step });
    let rest = anisotropic.chain(glass_indices.iter().map(|&ior| Lobe::Glass { ior })).map(Lobe::table);
    common.into_iter().chain(rest).flatten().collect()
}

impl Lobe {
    fn table(self) -> Table {
        static MADE: Mutex<VecDeque<(Lobe, Table)>> = Mutex::new(VecDeque::new());
        let made = || MADE.lock().expect("copying a table cannot panic");
        if let Some((_, table)) = made().iter().find(|(lobe, _)| *lobe == self) {
            return table.clone();
        }
        // Not under the lock: a worker that waits for its part could take up another build that needs it.
        let table = self.integrate(simd::baseline());
        let mut made = made();
        made.push_front((self, table.clone()));
        made.truncate(KEPT);
        table
    }

    /// Each lane integrates one entry of a row.
    fn integrate<L: Lanes>(self, lanes: L) -> Table {
        let points =
            if matches!(self, Self::Anisotropic { .. }) { lattice(144, 89) } else { lattice(610, 377) };
        let mut table = vec![[0.0; 2]; (SIDE * SIDE) as usize];
        table.par_chunks_mut(L::WIDTH).enumerate().for_each(|(packet, entries)| {
            let first = (packet * L::WIDTH) as u32;
            let root = (Uint::lane_indices(lanes) + first % SIDE).signed_to_float() / (SIDE - 1) as f32;
            let roughness = (first / SIDE) as f32 / (SIDE - 1) as f32;
            let [a, b] = self.entries((root * root).max(1e-4), roughness, &points);
            entries.iter_mut().enumerate().for_each(|(lane, entry)| *entry = [a.lane(lane), b.lane(lane)]);
        });
        table
    }

    fn entries<L: Lanes>(self, cos_o: Float<L>, roughness: f32, points: &[Point]) -> [Float<L>; 2] {
        let alpha = roughness * roughness;
        let wo = |cos_phi: f32| {
            let sin_o = (cos_o * cos_o).complement().sqrt();
            Vector::new(sin_o * cos_phi, sin_o * (1.0 - cos_phi * cos_phi).sqrt(), cos_o)
        };
        let ggx = |cos_phi, alpha_x: f32| {
            Ggx::new(wo(cos_phi), cos_o.like(alpha_x.max(MIN_ALPHA)), cos_o.like(alpha))
        };
        match self {
            Self::Gloss => gloss(&ggx(1.0, alpha), points),
            Self::Sheen => [sheen(wo(1.0), roughness, points), cos_o.like(0.0)],
            Self::Sheet => sheet(&ggx(1.0, alpha), points),
            Self::Anisotropic { step } => {
                let [cos_phi, strength] = [step % STEPS, step / STEPS].map(|i| i as f32 / (STEPS - 1) as f32);
                gloss(&ggx(cos_phi, alpha + (1.0 - alpha) * strength * strength), points)
            }
            Self::Glass { ior } => {
                [ior, ior.recip()].map(|eta| glass(&ggx(1.0, alpha), cos_o.like(eta), points))
            }
        }
    }
}

pub fn first_glass_table(features: u32) -> u32 {
    ANISOTROPIC + if features & feature::ANISOTROPIC != 0 { STEPS * STEPS } else { 0 }
}

/// A point of a Fibonacci lattice.
struct Point {
    u: [f32; 2],
    weight: f32,
}

fn lattice(count: u32, step: u32) -> Vec<Point> {
    let point = |i: u32| {
        let [x, y] = [i, i * step % count].map(|i| (i as f32 + 0.5) / count as f32);
        // Denser towards 1, where GGX has the long tail that loses the light.
        Point { u: [x * (2.0 - x), (y + 0.5).fract()], weight: 2.0 * (1.0 - x) / count as f32 }
    };
    (0..count).map(point).collect()
}

/// The mean of both values of `integrand` over the unit square.
fn mean<L: Lanes>(
    lanes: L,
    points: &[Point],
    integrand: impl Fn([Float<L>; 2]) -> [Float<L>; 2],
) -> [Float<L>; 2] {
    points.iter().fold([Float::splat(lanes, 0.0); 2], |sums, point| {
        let [a, b] = integrand(point.u.map(|u| Float::splat(lanes, u)));
        [a.mul_add(point.weight, sums[0]), b.mul_add(point.weight, sums[1])]
    })
}

/// The share of what `wm` reflects that gets away.
#[inline(always)]
fn reflected<L: Lanes>(ggx: &Ggx<L>, wm: Vector<L>) -> Float<L> {
    let wi = ggx.reflect(wm);
    ggx.g2_over_g1(wi).only(wi.z.gt(0.0))
}

fn gloss<L: Lanes>(ggx: &Ggx<L>, points: &[Point]) -> [Float<L>; 2] {
    mean(ggx.wo.lanes(), points, |u| {
        let wm = ggx.sample_wm(u);
        fresnel::schlick(ggx.wo.dot(wm)).map(|weight| weight * reflected(ggx, wm))
    })
}

fn sheet<L: Lanes>(ggx: &Ggx<L>, points: &[Point]) -> [Float<L>; 2] {
    mean(ggx.wo.lanes(), points, |u| {
        let wm = ggx.sample_wm(u);
        [reflected(ggx, wm) * ggx.sheet_balance(ggx.reflect(wm).z); 2]
    })
}

fn glass<L: Lanes>(ggx: &Ggx<L>, eta: Float<L>, points: &[Point]) -> Float<L> {
    let [reflection, transmission] = mean(eta.lanes(), points, |u| {
        let wm = ggx.sample_wm(u);
        let cos_o = ggx.wo.dot(wm).saturate();
        let cos_t = fresnel::cos_transmitted(eta, cos_o);
        let reflectance = fresnel::dielectric(eta, cos_o, cos_t);
        let wi = ggx.refract(wm, eta, cos_t);
        [reflectance * reflected(ggx, wm), reflectance.complement() * ggx.g2_over_g1(wi).only(wi.z.lt(0.0))]
    });
    reflection + transmission
}

fn sheen<L: Lanes>(wo: Vector<L>, roughness: f32, points: &[Point]) -> Float<L> {
    let (lanes, one) = (wo.lanes(), wo.z.like(1.0));
    let inverse_alpha = one.like(roughness.max(MIN_SHEEN_ROUGHNESS).powi(-2));
    let sheen =
        Sheen { normal: Vector::splat(lanes, [0.0, 0.0, 1.0]), wo, inverse_alpha, weight: Vector::grey(one) };
    // The lattice has more points near the horizon.
    mean(lanes, points, |u| [sheen.evaluate(warp::uniform_cone(one, u)).f.x * TAU; 2])[0]
}
