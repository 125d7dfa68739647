//! Integrates the share of light that each kind of lobe sends on. With it the kernels put back what a single
//! scattering among microfacets loses (Turquin 2019), and dim each layer by the one above (Kelemen and
//! Szirmay-Kalos 2001).

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::layout::albedo::{ANISOTROPIC, SIDE, STEPS};
use super::layout::{SHARPEST, SMOOTHEST_SHEEN, feature};

/// The tables that materials with `features` need, then one for each of `glass_indices`.
pub fn tables(features: u32, glass_indices: &[f32]) -> Vec<[f32; 2]> {
    let (fine, coarse) = (lattice(610, 377), lattice(144, 89));
    let mut tables = Vec::new();
    let mut add = |needed: u32, entry: &(dyn Fn(f32, f32) -> [f32; 2] + Sync)| {
        tables.par_extend((0..SIDE * SIDE).into_par_iter().map(|index| {
            let [root, roughness] = [index % SIDE, index / SIDE].map(|i| i as f32 / (SIDE - 1) as f32);
            if features & needed == 0 { [0.0; 2] } else { entry((root * root).max(1e-4), roughness) }
        }));
    };
    add(feature::GLOSS | feature::GLASS | feature::COAT, &|cosine, roughness| {
        Facets::new(cosine, 1.0, Vec2::splat(roughness * roughness)).gloss(&fine)
    });
    add(feature::SHEEN, &|cosine, roughness| [sheen(cosine, roughness, &fine), 0.0]);
    for step in 0..first_glass_table(features) - ANISOTROPIC {
        let [azimuth, strength] = [step % STEPS, step / STEPS].map(|i| i as f32 / (STEPS - 1) as f32);
        add(feature::ANISOTROPIC, &|cosine, roughness| {
            let width = roughness * roughness;
            let widths = Vec2::new(width + (1.0 - width) * strength * strength, width);
            Facets::new(cosine, azimuth, widths).gloss(&coarse)
        });
    }
    for &ior in glass_indices {
        add(feature::SOLID, &|cosine, roughness| {
            let facets = Facets::new(cosine, 1.0, Vec2::splat(roughness * roughness));
            [ior, ior.recip()].map(|ratio| facets.glass(ratio, &fine))
        });
    }
    tables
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
