//! Cuts the boxes of long, thin, tilted triangles into pieces (Ernst and Greiner 2007), but only where a first BVH
//! shows that they overlap heavily. Each piece then has a copy of its triangle.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3A};
use louver_kernel::layout::feature;
use louver_kernel::math::{NONE, ROUNDING_BOUND};
use louver_scene::math::Bounds;
use rayon::prelude::*;

use super::blas::Blas;
use crate::bvh::{Aabb, Bvh, LEAF_SIZE, Primitive};

/// Slivers are cut in a subtree where a ray would enter more leaves than this,
const MOST_OVERLAP: f32 = 16.0;
/// and so that it enters about this many.
const AIMED_OVERLAP: f32 = 4.0;
const MOST_PIECES: f32 = 128.0;
/// A sliver's box has this many times its area, on one side.
const THINNESS: f32 = 16.0;

/// The parts of a BVH that are worth building again.
pub struct Slivers(Vec<Subtree>);

struct Subtree {
    root: u32,
    depth: usize,
    /// The number of each, and the most pieces that it should have, or 0.
    triangles: Vec<(u32, f32)>,
}

/// For each node, how many leaves a ray through it enters.
fn overlaps(bvh: &Bvh) -> Vec<f32> {
    let (mut leaf_areas, mut overlaps) = (vec![0.0; bvh.nodes.len()], vec![0.0; bvh.nodes.len()]);
    // Parents come before their children.
    for (index, node) in bvh.nodes.iter().enumerate().rev() {
        let (mut area, mut all) = (0.0, Aabb::EMPTY);
        for (child, bounds) in node.used() {
            area += if child.is_leaf() { bounds.half_area() } else { leaf_areas[child.0 as usize] };
            all = all.union(bounds);
        }
        (leaf_areas[index], overlaps[index]) = (area, area / all.half_area());
    }
    overlaps
}

impl Slivers {
    pub fn find(blas: &Blas, bvh: &Bvh) -> Self {
        // Where a triangle moves, no piece of its box would hold a part of it all the while.
        if !blas.parts[0].mesh.poses.is_empty() {
            return Self(Vec::new());
        }
        let (overlaps, mut subtrees) = (overlaps(bvh), Vec::<Subtree>::new());
        // Each node has the greatest overlap above it. A subtree is finished before the next is begun.
        let mut pending = vec![(0, 0, 0.0)];
        while let Some((index, depth, above)) = pending.pop() {
            let overlap = overlaps[index as usize].max(above);
            if overlap > MOST_OVERLAP && above <= MOST_OVERLAP {
                subtrees.push(Subtree { root: index, depth, triangles: Vec::new() });
            }
            let (node, pieces) = (&bvh.nodes[index as usize], (overlap / AIMED_OVERLAP).min(MOST_PIECES));
            for &child in &node.children[..node.child_count()] {
                if !child.is_leaf() {
                    pending.push((child.0, depth + 1, overlap));
                } else if let Some(subtree) = subtrees.last_mut().filter(|_| overlap > MOST_OVERLAP) {
                    let numbers =
                        bvh.leaves[child.index() as usize].into_iter().filter(|&number| number != NONE);
                    let with_pieces = |number| (number, if is_sliver(blas, number) { pieces } else { 0.0 });
                    subtree.triangles.extend(numbers.map(with_pieces));
                }
            }
        }
        Self(subtrees)
    }

    /// About this many at most, in all.
    pub fn pieces(&self) -> f64 {
        self.0.iter().flat_map(|subtree| &subtree.triangles).map(|&(_, pieces)| f64::from(pieces)).sum()
    }

    /// `bvh` with a `share` of those pieces.
    pub fn cut(self, blas: &Blas, bvh: Bvh, share: f32) -> Bvh {
        let is_cut = |most: f32| most * share > 2.0;
        let add = |mut primitives: Vec<_>, (number, most): (u32, f32)| {
            let (part, index) = blas.locate(number);
            let (vertices, primitive) = (part.vertices(index), |bounds| Primitive::new(bounds, number));
            if is_cut(most) {
                primitives.extend(pieces(vertices, most * share).map(primitive));
            } else {
                primitives.push(primitive(Aabb::around(vertices.map(Vec3A::from))));
            }
            primitives
        };
        let rebuilt = |Subtree { root, depth, triangles }| {
            let parts: Vec<_> = triangles.into_par_iter().with_min_len(256).fold(Vec::new, add).collect();
            let mut primitives = parts.concat();
            (root, Bvh::build_subtree(&mut primitives, LEAF_SIZE, depth))
        };
        let is_worth_it = |subtree: &Subtree| {
            subtree.depth <= Bvh::DEEPEST_SUBTREE && subtree.triangles.iter().any(|&(_, most)| is_cut(most))
        };
        let subtrees: BTreeMap<_, _> = self.0.into_par_iter().filter(is_worth_it).map(rebuilt).collect();
        if subtrees.is_empty() { bvh } else { bvh.with_subtrees(subtrees) }
    }
}

/// A copy would be another light, or another chance to be hit.
fn is_sliver(blas: &Blas, number: u32) -> bool {
    let (part, index) = blas.locate(number);
    let vertices @ [a, b, c] = part.vertices(index).map(Vec3A::from);
    let area = (b - a).as_dvec3().cross((c - a).as_dvec3()).length() / 2.0;
    part.needs & (feature::EMITS | feature::ALPHA_TEST) == 0
        && f64::from(Aabb::around(vertices).half_area() / THINNESS) > area
}

/// Boxes that cover a triangle, and at most one more than `most`. They are cut at multiples of a power of two, so that
/// those of neighbours line up.
fn pieces(vertices: [Vec3; 3], most: f32) -> impl Iterator<Item = Aabb> {
    let corners = vertices.map(|vertex| vertex.as_dvec3());
    let whole = Bounds::around(corners);
    let axis = whole.size().max_position();
    let least_step = whole.size()[axis] / f64::from(most).floor();
    let step = f64::from_bits((least_step.to_bits() + (1 << 52) - 1) >> 52 << 52);
    // The triangle test rounds by the size of the whole.
    let pad = whole.min.abs().max(whole.max.abs()).max_element() * f64::from(ROUNDING_BOUND);
    let edges = [0, 1, 2].map(|edge| {
        let (a, b) = (corners[edge], corners[(edge + 1) % 3]);
        let (start, end) = if a[axis] <= b[axis] { (a, b) } else { (b, a) };
        (start, end, (end - start) / (end[axis] - start[axis]))
    });
    ((whole.min[axis] / step).floor() as i64..(whole.max[axis] / step).ceil() as i64).map(move |cell| {
        let [low, high] = [cell, cell + 1].map(|plane| plane as f64 * step);
        let mut bounds = Bounds::EMPTY;
        for &(start, end, slope) in &edges {
            if start[axis] <= high && end[axis] >= low {
                bounds = bounds
                    .with(if start[axis] < low { start + slope * (low - start[axis]) } else { start })
                    .with(if end[axis] > high { end + slope * (high - end[axis]) } else { end });
            }
        }
        let Bounds { min, max } = bounds;
        Aabb { min: (min - pad).as_vec3a(), max: (max + pad).as_vec3a() }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_their_triangle_and_fit_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut point = |size: f32| Vec3::from([(); 3].map(|()| random.f32() - 0.5)) * size;
            let (start, along) = (point(20.0), point(8.0));
            let [a, b, c] = [start, start + along, start + along + point(1e-3)];
            let most = random.u32(2..100) as f32;
            let boxes: Vec<_> = pieces([a, b, c], most).collect();
            assert!(boxes.len() as f32 <= most + 1.0);
            assert!(boxes.iter().all(|own| own.size().length() <= 2.0 * along.length() / most + 0.01));
            for [u, v] in
                (0..50).map(|_| [random.f32(), random.f32()]).chain([[0.0; 2], [1.0, 0.0], [1.0; 2]])
            {
                let within = Vec3A::from(a.lerp(b.lerp(c, v), u));
                assert!(boxes.iter().any(|own| own.min.cmple(within).all() && own.max.cmpge(within).all()));
            }
        }
    }
}
