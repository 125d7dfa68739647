//! Gives each photon a radius, and builds the BVH in which kernels find them.
//!
//! A radius follows the density of the photons around it, so that about equally many overlap everywhere. A focus is
//! then sharp, a faint glint is smooth, and every look-up costs the same.

use std::f32::consts::PI;

use bytemuck::Zeroable;
use glam::Vec3A;
use louver_kernel::data::KernelData;
use louver_kernel::layout::{Photon, PhotonRow, photon_leaf};
use louver_kernel::math::{NONE, ROUNDING_BOUND};
use louver_kernel::simd::Simd;
use rayon::prelude::*;

use super::schedule::Round;
use super::shoot::Volley;
use super::survey::Survey;
use crate::bvh::{Aabb, Bvh, Child, Node, Primitive, WIDTH};
use crate::world::Memory;
use crate::{Launch, Watch};

/// The photons under one node, whose density is taken to be even.
const CLUSTER: usize = WIDTH * WIDTH;
/// Fewer photons than this are sorted by one thread.
const PARALLEL: usize = 1 << 12;
/// The coarse map has one in this many photons, and this many overlap in it.
const COARSE_STEP: usize = 16;
const COARSE_OVERLAP: f32 = 8.0;
/// A radius is at most this share of the picture's side or, if that is more, this many pixels.
const WIDEST_SHARE: f32 = 0.02;
const WIDEST_PIXELS: f32 = 4.0;

type Leaf = [PhotonRow; photon_leaf::ROWS as usize];

#[derive(Default)]
pub struct PhotonMap {
    nodes: Vec<Node>,
    leaves: Vec<Leaf>,
    photons: Vec<Photon>,
    /// As in `Caustics`.
    pub roots: [u32; 2],
    pub volume_roots: [u32; 2],
}

#[derive(Clone, Copy)]
pub struct Point {
    pub position: [f32; 3],
    pub power: f32,
    /// Of the photon.
    pub index: u32,
    /// What the power is divided by, to be that across its beam.
    pub cosine: f32,
}

/// How far photons spread.
pub struct Spread<'a> {
    /// How many are to overlap.
    pub overlap: f32,
    /// Whether they fill space, and do not lie on surfaces.
    pub is_volume: bool,
    /// The greatest radius at a point.
    pub widest: &'a (dyn Fn(Vec3A) -> f32 + Sync),
}

impl PhotonMap {
    /// Also returns the number of rays. It runs on the current rayon pool.
    pub(super) fn of(
        simd: Simd,
        launch: &Launch,
        survey: &Survey,
        round: &Round,
        watch: Watch,
    ) -> (Self, u64) {
        let Survey { sources, beams, ceiling, view, .. } = survey;
        let seed = launch.params.seed ^ round.end.wrapping_mul(0x85eb_ca6b);
        let volley = Volley {
            simd,
            launch,
            sources,
            beams,
            ends: &beams.ends(round.photons),
            ceiling: *ceiling,
            seed,
        };
        let (chunks, rays) = volley.shoot(watch);
        let count = chunks.iter().map(Vec::len).sum();
        let mut map = Self { photons: Vec::with_capacity(count), ..Self::default() };
        let mut points = [Vec::with_capacity(count), Vec::new()];
        for (landing, index) in chunks.into_iter().flatten().zip(0..) {
            let cosine =
                Vec3A::from(landing.photon.wi).dot(landing.photon.normal.into()).max(Photon::LEAST_COSINE);
            points[usize::from(landing.is_volume)].push(Point {
                position: landing.position,
                power: landing.power,
                index,
                cosine,
            });
            map.photons.push(landing.photon);
        }

        let side = (launch.size[0] as f32 * launch.size[1] as f32).sqrt();
        let mut add_trees = |points: &mut [Point], is_volume: bool| {
            let widest = WIDEST_SHARE.max(WIDEST_PIXELS / side) * round.shrinkage.sqrt();
            let spread = Spread {
                overlap: round.overlap * round.shrinkage,
                is_volume,
                widest: &|point| widest * view.side_at(point),
            };
            let fine = map.add_tree(points, &spread);
            // They are now in order of their places, so this keeps them evenly.
            let kept = points.iter().skip((seed >> 16) as usize % COARSE_STEP).step_by(COARSE_STEP);
            let mut kept: Vec<_> =
                kept.map(|&point| Point { power: point.power * COARSE_STEP as f32, ..point }).collect();
            let widest = 2.0 * WIDEST_SHARE * round.shrinkage.sqrt();
            let spread = Spread {
                overlap: COARSE_OVERLAP * round.shrinkage,
                is_volume,
                widest: &|point| widest * view.side_at(point),
            };
            [fine, map.add_tree(&mut kept, &spread)]
        };
        (map.roots, map.volume_roots) = (add_trees(&mut points[0], false), add_trees(&mut points[1], true));
        (map, rays)
    }

    /// Of points that stand for no photon, with the index 0. Only their weights can be read, from the first root.
    pub(super) fn of_points(points: &mut [Point], spread: &Spread) -> Self {
        let mut map = Self { photons: vec![Photon::zeroed()], ..Self::default() };
        map.roots = [map.add_tree(points, spread), NONE];
        map
    }

    pub fn added_to<'a>(&'a self, data: KernelData<'a>, memory: &mut impl Memory<'a>) -> KernelData<'a> {
        KernelData {
            photon_nodes: memory.place(bytemuck::cast_slice(&self.nodes)),
            photon_leaves: memory.place(self.leaves.as_flattened()),
            photons: memory.place(&self.photons),
            ..data
        }
    }

    /// Returns its root.
    fn add_tree(&mut self, points: &mut [Point], spread: &Spread) -> u32 {
        if points.is_empty() {
            return NONE;
        }
        let clusters = cut(points, f32::MAX);
        let (first_node, first_leaf) = (self.nodes.len(), self.leaves.len());
        let leaves_of = |cluster: &Cluster| cluster.points.len().div_ceil(WIDTH);
        self.leaves.resize(first_leaf + clusters.iter().map(leaves_of).sum::<usize>(), Zeroable::zeroed());
        let (mut rest, mut next) = (&mut self.leaves[first_leaf..], first_leaf);
        let places = clusters.into_iter().filter_map(|cluster| {
            next += leaves_of(&cluster);
            Some((next - leaves_of(&cluster), rest.split_off_mut(..leaves_of(&cluster))?, cluster))
        });
        let places: Vec<_> = places.collect();
        let nodes = places.into_par_iter().with_min_len(PARALLEL / CLUSTER);
        self.nodes
            .par_extend(nodes.map(|(first, leaves, cluster)| cluster.fill(leaves, first as u32, spread)));

        let bounds = |node: &Node| node.used().fold(Aabb::EMPTY, |all, (_, bounds)| all.union(bounds));
        let clusters = self.nodes[first_node..].iter().zip(first_node as u32..);
        let mut primitives: Vec<_> =
            clusters.map(|(node, index)| Primitive::new(bounds(node), index)).collect();
        let (bvh, root) = (Bvh::build(&mut primitives, 1), self.nodes.len() as u32);
        for node in &bvh.nodes {
            let mut node = node.relocated(root, |leaf| bvh.leaves[leaf as usize][0]);
            // The leaves of this BVH are nodes of the map.
            node.children
                .iter_mut()
                .filter(|child| **child != Child::UNUSED)
                .for_each(|child| *child = Child(child.index()));
            self.nodes.push(node);
        }
        root
    }
}

struct Cluster<'a> {
    points: &'a mut [Point],
    /// Of the cell that it was cut from.
    width: f32,
}

fn bounds_of(points: &[Point]) -> Aabb {
    Aabb::around(points.iter().map(|point| Vec3A::from(point.position)))
}

/// Halves their box until each part is a cluster. Unlike a median, that parts stray photons from a crowd.
fn cut(points: &mut [Point], width: f32) -> Vec<Cluster<'_>> {
    fn add<'a>(points: &'a mut [Point], width: f32, clusters: &mut Vec<Cluster<'a>>) {
        if points.len() <= CLUSTER {
            return clusters.push(Cluster { points, width });
        }
        let (bounds, count) = (bounds_of(points), points.len());
        let axis = bounds.size().max_position();
        let (middle, width) = (bounds.center()[axis], bounds.size()[axis] / 2.0);
        let mut below = 0;
        for index in 0..count {
            points.swap(below, index);
            below += usize::from(points[below].position[axis] < middle);
        }
        let (first, second) = points.split_at_mut(if below % count == 0 { count / 2 } else { below });
        if first.len().min(second.len()) < PARALLEL {
            add(first, width, clusters);
            return add(second, width, clusters);
        }
        let ((), rest) = rayon::join(|| add(first, width, clusters), || cut(second, width));
        clusters.extend(rest);
    }
    let mut clusters = Vec::new();
    add(points, width, &mut clusters);
    clusters
}

/// Each run of `WIDTH` then lies close together.
fn sort_into_leaves(points: &mut [Point]) {
    if points.len() > WIDTH {
        let (axis, middle) =
            (bounds_of(points).size().max_position(), points.len().div_ceil(WIDTH) / 2 * WIDTH);
        points.select_nth_unstable_by(middle, |a, b| a.position[axis].total_cmp(&b.position[axis]));
        let (first, second) = points.split_at_mut(middle);
        [first, second].into_iter().for_each(sort_into_leaves);
    }
}

impl Cluster<'_> {
    /// The area of the surface that its photons lie on, or the volume that they fill.
    fn extent(&self, is_volume: bool) -> f32 {
        let mut sides = bounds_of(self.points).size().to_array();
        sides.sort_by(f32::total_cmp);
        let ([least, middle, most], count) = (sides, self.points.len() as f32);
        // The box of a few points falls short of their surface, and that of very few says nothing.
        let (own, dimensions) = match is_volume {
            true => (most * middle.max(most / 8.0) * least.max(most / 8.0) * (1.0 + 6.0 / count), 3),
            false => (most * middle.hypot(least).max(most / 8.0) * (1.0 + 4.0 / count), 2),
        };
        if count < 6.0 { own.max(self.width.powi(dimensions)) } else { own }
    }

    fn fill(self, leaves: &mut [Leaf], first_leaf: u32, spread: &Spread) -> Node {
        sort_into_leaves(self.points);
        let (extent, power) =
            (self.extent(spread.is_volume), self.points.iter().map(|point| point.power).sum::<f32>());
        let place = Vec3A::from(self.points[0].position);
        let narrowest = (4.0 * ROUNDING_BOUND * place.abs().max_element()).max(1e-15);
        let (widest, mut node) = ((spread.widest)(place), Node::EMPTY);
        for (slot, (leaf, points)) in leaves.iter_mut().zip(self.points.chunks(WIDTH)).enumerate() {
            let mut bounds = Aabb::EMPTY;
            for (lane, point) in points.iter().enumerate() {
                let share = spread.overlap / PI * extent * (point.power / power);
                let radius = if spread.is_volume { (0.75 * share).cbrt() } else { share.sqrt() }
                    .min(widest)
                    .max(narrowest);
                let ([x, y, z], inverse) = (point.position, (radius * radius).recip());
                let peak = if spread.is_volume { 15.0 / 8.0 / PI / radius } else { 2.0 / PI };
                let weight = (point.power * peak * inverse / point.cosine).min(1e30);
                let words = [x, y, z, inverse, weight, f32::from_bits(point.index)];
                leaf.iter_mut().zip(words).for_each(|(row, word)| row[lane] = word);
                bounds = bounds
                    .union(Aabb::around([-radius, radius].map(|reach| Vec3A::from(point.position) + reach)));
            }
            node.set_bounds(slot, bounds);
            node.children[slot] = Child::leaf(first_leaf + slot as u32);
        }
        node
    }
}
