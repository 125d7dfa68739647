//! Fits boxes around instances.
//!
//! The turned box of a mesh can be twice as large as it need be, and every ray that enters it pays for a transform.
//! The turned boxes from further down its BVH fit closely.

use glam::{DAffine3, DMat3};
use louver_scene::math::Bounds;
use rayon::prelude::*;

use super::arrangement::Placed;
use super::meshes::MeshPlace;
use crate::bvh::{Child, Node};

/// The most boxes that are turned for one instance, and for all of them.
const MOST_EACH: usize = 512;
const MOST_IN_ALL: usize = 1 << 22;

pub fn bounds(placed: &[Placed], places: &[MeshPlace], nodes: &[Node]) -> Vec<Bounds> {
    let most = (MOST_IN_ALL / placed.iter().map(|placed| 1 + placed.keys.len()).sum::<usize>().max(1))
        .min(MOST_EACH);
    let covers: Vec<_> = places.par_iter().map(|place| cover(nodes, place.root, most)).collect();
    let fit = |placed: &Placed| {
        let at = |placement: &DAffine3| {
            let linear = placement.matrix3;
            let spread = DMat3::from_cols(linear.x_axis.abs(), linear.y_axis.abs(), linear.z_axis.abs());
            let turned = covers[placed.blas].iter().map(|part| {
                let (center, reach) = (placement.transform_point3(part.center()), spread * part.size() / 2.0);
                Bounds { min: center - reach, max: center + reach }
            });
            turned.reduce(Bounds::union).unwrap_or(placed.bounds)
        };
        // Between its keys, each point moves in a straight line.
        placed.keys.iter().map(at).fold(at(&placed.placement), Bounds::union)
    };
    placed.par_iter().with_min_len(64).map(fit).collect()
}

/// The boxes of the deepest level of a BVH that has at most `most`, with the leaves above it.
fn cover(nodes: &[Node], root: u32, most: usize) -> Vec<Bounds> {
    let children = |node: &Node| Vec::from_iter(node.used().map(|(child, bounds)| (child, bounds.widen())));
    let (mut level, mut below) = (Vec::new(), children(&nodes[root as usize]));
    while below.len() <= most && below.len() > level.len() {
        let open = |&(child, bounds): &(Child, Bounds)| {
            if child.is_leaf() { vec![(child, bounds)] } else { children(&nodes[child.0 as usize]) }
        };
        let further = below.iter().flat_map(open).collect();
        level = std::mem::replace(&mut below, further);
    }
    level.into_iter().map(|(_, bounds)| bounds).collect()
}
