//! Point clouds: meshes with radii and no triangles, in which neighbours are stored together.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec3};
use rayon::prelude::*;

use super::{Attribute, Material, Mesh, Scene, limits};
use crate::math::Bounds;
use crate::parallel::tabulate;

/// The runs of points that a world puts in one leaf.
const CLUSTER: usize = 8;
/// The runs whose spacing is measured together, and how many of their points measure it.
const PATCH: usize = 64;
const PROBES: usize = 16;
/// A point is at most this share of the cloud's diagonal in radius, so that a few stay apart.
const LARGEST: f32 = 1.0 / 25.0;

/// Each list but the first may be empty.
#[derive(Default)]
pub struct Cloud {
    /// One that is not finite is left out, since scanners write those where they saw nothing.
    pub positions: Vec<DVec3>,
    /// Without them, the spacing gives them.
    pub radii: Vec<f32>,
    /// Linear, from 0 to 1.
    pub colors: Vec<Vec3>,
    pub normals: Vec<Vec3>,
}

/// By how much `transform` scales the radii. Points stay round, and within the bounds.
pub fn point_scale(transform: &DAffine3) -> f64 {
    let lines = (0..3).flat_map(|axis| [transform.matrix3.col(axis), transform.matrix3.row(axis)]);
    lines.map(DVec3::length).fold(f64::MAX, f64::min)
}

impl Cloud {
    /// Its bounds are empty if there are no points. Fails past the limits.
    pub fn into_mesh(self) -> Result<Mesh, String> {
        let Self { positions, radii, colors, normals } = self;
        limits::check_points(positions.len())?;
        let finite =
            || positions.par_iter().with_min_len(Mesh::SHARE).filter(|position| position.is_finite());
        let bounds =
            finite().copied().fold(|| Bounds::EMPTY, Bounds::with).reduce(|| Bounds::EMPTY, Bounds::union);
        let is_wild = |position: &DVec3| position.is_finite() && !limits::holds(*position);
        if !bounds.is_empty() && bounds.reach() > limits::COORDINATE {
            let point = positions.iter().position(is_wild).unwrap_or(0);
            return Err(Mesh::out_of_bounds(point, positions[point]));
        }
        let (origin, count) = (bounds.local_origin(), positions.len());
        let mut order = Vec::with_capacity(count);
        let kept = positions.into_iter().zip(0u32..).filter(|(position, _)| position.is_finite());
        order.extend(kept.map(|(position, index)| ((position - origin).as_vec3(), index)));
        sort(&mut order);

        fn reordered<T: bytemuck::Pod + Send + Sync>(
            values: Vec<T>,
            order: &[(Vec3, u32)],
            count: usize,
        ) -> Vec<T> {
            let order = if values.len() == count { order } else { &[] };
            tabulate(order.len(), |point| values[order[point].1 as usize])
        }
        let colors = Attribute::of_vertices(reordered(colors, &order, count));
        let normals = Attribute::of_vertices(reordered(normals, &order, count));
        let radii = reordered(radii, &order, count);
        let positions: Vec<_> = order.iter().map(|&(position, _)| position).collect();
        drop(order);
        let radii =
            if radii.is_empty() { spacings(&positions, bounds.size().length() as f32) } else { radii };
        let materials = vec![if colors.is_some() { Material::painted() } else { Material::clay() }];
        let mut mesh = Mesh { origin, positions, radii, colors, normals, materials, ..Mesh::empty() };
        mesh.fit_points();
        Ok(mesh)
    }
}

/// As the leaves of a k-d tree. Every cluster and every patch is one of its nodes.
fn sort(points: &mut [(Vec3, u32)]) {
    if points.len() <= CLUSTER {
        return;
    }
    let sample = points.iter().step_by(points.len().div_ceil(PATCH));
    let (least, most) =
        sample.fold((Vec3::MAX, Vec3::MIN), |(a, b), &(point, _)| (a.min(point), b.max(point)));
    let (axis, unit) = ((most - least).max_position(), if points.len() > PATCH { PATCH } else { CLUSTER });
    let middle = (points.len() / 2).next_multiple_of(unit);
    points.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    let (low, high) = points.split_at_mut(middle);
    if middle > Mesh::SHARE {
        rayon::join(|| sort(low), || sort(high));
    } else {
        sort(low);
        sort(high);
    }
}

/// Radii that close the gaps of a surface: about the distance to the fourth nearest neighbour.
fn spacings(positions: &[Vec3], diagonal: f32) -> Vec<f32> {
    let spacing = |patch: &[Vec3]| {
        let fourth_nearest = |probe: &Vec3| {
            let mut least = [f32::INFINITY; 4];
            for mut square in
                patch.iter().map(|other| other.distance_squared(*probe)).filter(|&own| own > 0.0)
            {
                for kept in &mut least {
                    (*kept, square) = if square < *kept { (square, *kept) } else { (*kept, square) };
                }
            }
            least[3].sqrt()
        };
        let mut distances: Vec<_> =
            patch.iter().step_by(patch.len().div_ceil(PROBES)).map(fourth_nearest).collect();
        // Those at the edge of the patch lack neighbours, so the median would be too far.
        let rank = distances.len() / 3;
        *distances.select_nth_unstable_by(rank, f32::total_cmp).1
    };
    let patches: Vec<_> = positions.par_chunks(PATCH).with_min_len(PATCH).map(spacing).collect();
    // Strays, which have only each other for neighbours, must not swell.
    let mut finite: Vec<_> = patches.iter().copied().filter(|spacing| spacing.is_finite()).collect();
    finite.sort_unstable_by(f32::total_cmp);
    let usual = finite.get(finite.len() * 9 / 10).map_or(f32::MAX, |spacing| 2.0 * spacing);
    let most = if diagonal > 1e-12 { usual.min(LARGEST * diagonal) } else { 1.0 };
    (0..positions.len()).map(|point| (0.95 * patches[point / PATCH]).min(most)).collect()
}

impl Mesh {
    pub fn is_cloud(&self) -> bool {
        !self.radii.is_empty() && !self.has_curves()
    }

    pub(super) fn fit_points(&mut self) {
        let balls = self.positions.par_iter().zip(&self.radii).with_min_len(Self::SHARE);
        let boxes = balls.map(|(&position, &radius)| {
            let (center, radius) = (self.origin + position.as_dvec3(), f64::from(radius));
            Bounds { min: center - radius, max: center + radius }
        });
        self.bounds = boxes.reduce(|| Bounds::EMPTY, Bounds::union);
    }

    /// Gives every point of a cloud this diameter.
    pub fn size_points(&mut self, size: f64) {
        if self.is_cloud() {
            self.radii.fill((size / 2.0) as f32);
            self.fit_points();
        }
    }

    /// The cloud of the points whose stored positions pass the `test`.
    pub(super) fn points_where(&self, test: impl Fn(Vec3) -> bool) -> Result<Self, String> {
        let place = |&own: &Vec3| if test(own) { self.origin + own.as_dvec3() } else { DVec3::NAN };
        let values =
            |own: &Option<Attribute<Vec3>>| own.as_ref().map_or(Vec::new(), |own| own.values.clone());
        let cloud = Cloud {
            positions: self.positions.iter().map(place).collect(),
            radii: self.radii.clone(),
            colors: values(&self.colors),
            normals: values(&self.normals),
        };
        Ok(Self { materials: self.materials.clone(), ..cloud.into_mesh()? })
    }
}

impl Scene {
    /// Gives every point this diameter in the scene, going by the first instance of its cloud.
    pub fn size_points(&mut self, size: f64) {
        let mut is_sized = vec![false; self.meshes.len()];
        for instance in &self.instances {
            let mesh = &mut self.meshes[instance.mesh as usize];
            if mesh.is_cloud() && !std::mem::replace(&mut is_sized[instance.mesh as usize], true) {
                Arc::make_mut(mesh).size_points(size / point_scale(&instance.transform));
            }
        }
    }
}
