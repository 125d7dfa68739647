//! Cuts the boxes of long, thin, tilted triangles into pieces (Ernst and Greiner 2007), but only where a first BVH
//! shows that they overlap heavily. Each piece then has a copy of its triangle.

use glam::{DVec3, Vec3, Vec3A};
use louver_kernel::layout::feature;
use louver_kernel::math::{NONE, ROUNDING_BOUND};
use louver_scene::math::Bounds;
use rayon::prelude::*;

use super::blas::Blas;
use crate::bvh::{Aabb, Bvh, Child, Primitive, WIDTH};

/// Slivers are cut in a subtree where a ray would enter more leaves than this,
const MOST_OVERLAP: f32 = 16.0;
/// and so that it enters about this many.
const AIMED_OVERLAP: f32 = 4.0;
const MOST_PIECES: f32 = 128.0;
/// A sliver's box has this many times its area, on one side.
const THINNESS: f32 = 16.0;

/// The triangles of a BLAS that are worth cutting, in order, each with the pieces that it should have.
pub struct Slivers(Vec<(u32, f32)>);

impl Slivers {
    pub fn find(blas: &Blas, bvh: &Bvh) -> Self {
        let children = |index: usize| {
            let node = &bvh.nodes[index];
            let slots = (0..WIDTH).filter(|&slot| node.children[slot] != Child::UNUSED);
            slots.map(|slot| (node.children[slot], node.bounds(slot)))
        };
        // Parents come before their children.
        let (mut leaf_areas, mut overlaps) = (vec![0.0; bvh.nodes.len()], vec![0.0; bvh.nodes.len()]);
        for index in (0..bvh.nodes.len()).rev() {
            let (mut area, mut all) = (0.0, Aabb::EMPTY);
            for (child, bounds) in children(index) {
                area += if child.is_leaf() { bounds.half_area() } else { leaf_areas[child.0 as usize] };
                all = all.union(bounds);
            }
            (leaf_areas[index], overlaps[index]) = (area, area / all.half_area());
        }

        let mut slivers = Vec::new();
        for index in 0..bvh.nodes.len() {
            let overlap: f32 = overlaps[index];
            for (child, _) in (overlap > MOST_OVERLAP).then(|| children(index)).into_iter().flatten() {
                if child.is_leaf() {
                    let numbers = bvh.leaves[child.index() as usize].into_iter();
                    let numbers = numbers.filter(|&number| number != NONE && is_sliver(blas, number));
                    slivers
                        .extend(numbers.map(|number| (number, (overlap / AIMED_OVERLAP).min(MOST_PIECES))));
                } else {
                    overlaps[child.0 as usize] = overlap.max(overlaps[child.0 as usize]);
                }
            }
        }
        slivers.sort_unstable_by_key(|&(number, _)| number);
        Self(slivers)
    }

    /// At most this many, in all.
    pub fn pieces(&self) -> f64 {
        self.0.iter().map(|&(_, pieces)| f64::from(pieces)).sum()
    }

    /// Keeps a `share` of the pieces. Returns whether any sliver is still to be cut.
    pub fn ration(&mut self, share: f32) -> bool {
        self.0.iter_mut().for_each(|(_, pieces)| *pieces *= share);
        self.0.retain(|&(_, pieces)| pieces > 2.0);
        !self.0.is_empty()
    }

    pub fn has(&self, number: u32) -> bool {
        self.0.binary_search_by_key(&number, |&(number, _)| number).is_ok()
    }

    pub fn cut(&self, blas: &Blas) -> Vec<Primitive> {
        let cut = |&(number, most): &(u32, f32)| {
            let (part, index) = blas.locate(number);
            pieces(part.vertices(index), most).map(move |bounds| Primitive::new(bounds, number))
        };
        self.0.par_iter().with_min_len(256).flat_map_iter(cut).collect()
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
    ((whole.min[axis] / step).floor() as i64..(whole.max[axis] / step).ceil() as i64).map(move |cell| {
        let [low, high] = [cell, cell + 1].map(|plane| plane as f64 * step);
        let clipped = |(a, b): (DVec3, DVec3)| {
            let meets = a[axis].min(b[axis]) <= high && a[axis].max(b[axis]) >= low;
            let end = |own: DVec3, other: DVec3| match own[axis].clamp(low, high) - own[axis] {
                0.0 => own,
                shift => own + (other - own) * (shift / (other[axis] - own[axis])),
            };
            meets.then(|| [end(a, b), end(b, a)])
        };
        let edges = (0..3).map(|edge| (corners[edge], corners[(edge + 1) % 3]));
        let Bounds { min, max } = Bounds::around(edges.filter_map(clipped).flatten());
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
