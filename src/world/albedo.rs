//! Integrates the share of light that each kind of lobe sends on. With it the kernels put back what a single
//! scattering among microfacets loses (Turquin 2019), and dim each layer by the one above (Kelemen and
//! Szirmay-Kalos 2001).

use std::collections::VecDeque;
use std::f32::consts::{PI, TAU};
use std::sync::Mutex;

use glam::{Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::layout::albedo::{ANISOTROPIC, SIDE, STEPS};
use super::layout::{SHARPEST, SMOOTHEST_SHEEN, feature};

/// A process may build thousands of worlds, so it keeps this many of the latest tables: 4 MiB.
const KEPT: usize = 512;

type Table = Vec<[f32; 2]>;

#[derive(Clone, Copy, PartialEq)]
enum Lobe {
    Gloss,
    Sheen,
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
        if_any(feature::GLOSS | feature::GLASS | feature::COAT, Lobe::Gloss),
        if_any(feature::SHEEN, Lobe::Sheen),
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
        let table = self.integrate();
        let mut made = made();
        made.push_front((self, table.clone()));
        made.truncate(KEPT);
        table
    }

    fn integrate(self) -> Table {
        let points =
            if matches!(self, Self::Anisotropic { .. }) { lattice(144, 89) } else { lattice(610, 377) };
        let entry = |index: u32| {
            let [root, roughness] = [index % SIDE, index / SIDE].map(|i| i as f32 / (SIDE - 1) as f32);
            let (cosine, width) = ((root * root).max(1e-4), roughness * roughness);
            let round = || Facets::new(cosine, 1.0, Vec2::splat(width));
            match self {
                Self::Gloss => round().gloss(&points),
                Self::Sheen => [sheen(cosine, roughness, &points), 0.0],
                Self::Anisotropic { step } => {
                    let [azimuth, strength] =
                        [step % STEPS, step / STEPS].map(|i| i as f32 / (STEPS - 1) as f32);
                    let widths = Vec2::new(width + (1.0 - width) * strength * strength, width);
                    Facets::new(cosine, azimuth, widths).gloss(&points)
                }
                Self::Glass { ior } => [ior, ior.recip()].map(|ratio| round().glass(ratio, &points)),
            }
        };
        (0..SIDE * SIDE).into_par_iter().map(entry).collect()
    }
}

pub fn first_glass_table(features: u32) -> u32 {
    ANISOTROPIC + if features & feature::ANISOTROPIC != 0 { STEPS * STEPS } else { 0 }
}

/// A point of a Fibonacci lattice: a number from 0 to 1, a direction in the plane, and its weight.
struct Point {
    height: f32,
    around: Vec2,
    weight: f32,
}

fn lattice(count: u32, step: u32) -> Vec<Point> {
    let point = |i: u32| {
        let [x, y] = [i, i * step % count].map(|i| (i as f32 + 0.5) / count as f32);
        // Denser towards 1, where GGX has the long tail that loses the light.
        let (height, weight) = (x * (2.0 - x), 2.0 * (1.0 - x) / count as f32);
        Point { height, around: Vec2::from_angle(TAU * y), weight }
    };
    (0..count).map(point).collect()
}

/// GGX microfacets around +Z, seen from one direction.
struct Facets {
    view: Vec3,
    widths: Vec3,
}

impl Facets {
    fn new(cosine: f32, azimuth_cosine: f32, widths: Vec2) -> Self {
        let around = Vec2::new(azimuth_cosine, (1.0 - azimuth_cosine * azimuth_cosine).sqrt());
        let view = (around * (1.0 - cosine * cosine).sqrt()).extend(cosine);
        Self { view, widths: widths.max(Vec2::splat(SHARPEST)).extend(1.0) }
    }

    /// The visible normals, each with its cosine to the view and its weight.
    fn normals<'a>(&'a self, points: &'a [Point]) -> impl Iterator<Item = (Vec3, f32, f32)> + 'a {
        let stretched = (self.view * self.widths).normalize();
        points.iter().map(move |point| {
            let z = 1.0 - point.height * (1.0 + stretched.z);
            let on_cap = (point.around * (1.0 - z * z).max(0.0).sqrt()).extend(z);
            let normal = ((on_cap + stretched) * self.widths).normalize();
            (normal, normal.dot(self.view).min(1.0), point.weight)
        })
    }

    /// The chance that a visible facet also sees `direction`, which is `height` from the surface.
    fn unshadowed(&self, direction: Vec3, height: f32) -> f32 {
        let [from, to] = [self.view, direction].map(|vector| (vector * self.widths).length());
        if height > 0.0 { height * (self.view.z + from) / (height * from + self.view.z * to) } else { 0.0 }
    }

    fn reflected(&self, normal: Vec3, cosine: f32) -> f32 {
        let direction = 2.0 * cosine * normal - self.view;
        self.unshadowed(direction, direction.z)
    }

    fn gloss(&self, points: &[Point]) -> [f32; 2] {
        let parts = self.normals(points).map(|(normal, cosine, weight)| {
            let grazing = (1.0 - cosine).powi(5);
            Vec2::new(1.0 - grazing, grazing) * self.reflected(normal, cosine) * weight
        });
        parts.sum::<Vec2>().into()
    }

    /// `ratio` is the index beyond the surface over that on the view's side.
    fn glass(&self, ratio: f32, points: &[Point]) -> f32 {
        let parts = self.normals(points).map(|(normal, cosine, weight)| {
            let beyond = (1.0 - (1.0 - cosine * cosine) / (ratio * ratio)).max(0.0).sqrt();
            let [a, b] = [Vec2::new(cosine, ratio * beyond), Vec2::new(ratio * cosine, beyond)];
            let fresnel = [a, b].map(|terms| ((terms.x - terms.y) / terms.element_sum().max(1e-20)).powi(2));
            let fresnel = (fresnel[0] + fresnel[1]) / 2.0;
            let direction = (cosine / ratio - beyond) * normal - self.view / ratio;
            let refracted = self.unshadowed(direction, -direction.z);
            (fresnel * self.reflected(normal, cosine) + (1.0 - fresnel) * refracted) * weight
        });
        parts.sum()
    }
}

/// Of the Charlie distribution (Conty and Kulla 2017) with the visibility of Neubelt and Pettineo (2013).
fn sheen(cosine: f32, roughness: f32, points: &[Point]) -> f32 {
    let exponent = roughness.max(SMOOTHEST_SHEEN).powi(-2);
    let view = Vec3::new((1.0 - cosine * cosine).sqrt(), 0.0, cosine);
    let parts = points.iter().map(|point| {
        // Over the directions of the light, with more of them near the horizon.
        let height = 1.0 - point.height;
        let light = (point.around * (1.0 - height * height).sqrt()).extend(height);
        let sine = (view + light).normalize().xy().length();
        let density = (2.0 + exponent) * sine.powf(exponent) / (2.0 * PI);
        density * height / (4.0 * (height + cosine - height * cosine)) * TAU * point.weight
    });
    parts.sum()
}
