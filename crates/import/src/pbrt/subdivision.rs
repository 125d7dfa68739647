//! Loop's subdivision surfaces, with the weights that pbrt uses.

use glam::{DVec3, Vec3};
use rayon::prelude::*;

/// The surface after `levels` steps, moved onto its limit, and its normals.
pub fn subdivide(
    mut positions: Vec<DVec3>,
    mut triangles: Vec<[u32; 3]>,
    levels: u32,
) -> (Vec<DVec3>, Vec<[u32; 3]>, Vec<Vec3>) {
    let inner_weight = |valence: f64| if valence == 3.0 { 3.0 / 16.0 } else { 3.0 / (8.0 * valence) };
    for _ in 0..levels {
        let sides = sorted_sides(&triangles);
        let mut finer = relax(&positions, &sides, inner_weight, 1.0 / 8.0);
        let mut middles = vec![[0; 3]; triangles.len()];
        for edge in sides.chunk_by(|a, b| a.ends == b.ends) {
            let ends: DVec3 = edge[0].ends.iter().map(|&end| positions[end as usize]).sum();
            let facing = |side: &Side| positions[triangles[side.index / 3][(side.index + 2) % 3] as usize];
            edge.iter().for_each(|side| middles.as_flattened_mut()[side.index] = finer.len() as u32);
            finer.push(match edge {
                [left, right] => (3.0 * ends + facing(left) + facing(right)) / 8.0,
                _ => ends / 2.0,
            });
        }
        let split = |(&[a, b, c], [ab, bc, ca]): (&[u32; 3], [u32; 3])| {
            [[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]]
        };
        (positions, triangles) = (finer, triangles.iter().zip(middles).flat_map(split).collect());
    }

    let limit_weight = |valence: f64| 1.0 / (valence + 3.0 / (8.0 * inner_weight(valence)));
    let positions = relax(&positions, &sorted_sides(&triangles), limit_weight, 1.0 / 5.0);
    let mut normals = vec![DVec3::ZERO; positions.len()];
    for triangle in &triangles {
        let [a, b, c] = triangle.map(|i| positions[i as usize]);
        triangle.iter().for_each(|&i| normals[i as usize] += (b - a).cross(c - a));
    }
    (positions, triangles, normals.iter().map(|normal| normal.normalize_or_zero().as_vec3()).collect())
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Side {
    /// The lower first.
    ends: [u32; 2],
    /// That of the corner at which it starts, among all corners.
    index: usize,
}

/// The sides that make up one edge come together.
fn sorted_sides(triangles: &[[u32; 3]]) -> Vec<Side> {
    let side = |index: usize| {
        let [from, to] = [index, index + 1].map(|corner| triangles[index / 3][corner % 3]);
        Side { ends: [from.min(to), from.max(to)], index }
    };
    let mut sides: Vec<_> = (0..3 * triangles.len()).map(side).collect();
    sides.par_sort_unstable();
    sides
}

/// Moves each vertex towards each neighbour by a weight. On a border, only the two neighbours along it count.
fn relax(
    positions: &[DVec3],
    sides: &[Side],
    inner_weight: impl Fn(f64) -> f64,
    border_weight: f64,
) -> Vec<DVec3> {
    // For inner edges and for those on a border: the sum of the ways to the neighbours, and their number.
    let mut pulls = vec![[(DVec3::ZERO, 0.0); 2]; positions.len()];
    for edge in sides.chunk_by(|a, b| a.ends == b.ends) {
        let [a, b] = edge[0].ends.map(|end| end as usize);
        for (from, to) in [(a, b), (b, a)] {
            let (sum, count) = &mut pulls[from][usize::from(edge.len() != 2)];
            *sum += positions[to] - positions[from];
            *count += 1.0;
        }
    }
    let moved = |(&position, pulls): (&DVec3, [(DVec3, f64); 2])| match pulls {
        [(sum, valence @ 1.0..), (_, 0.0)] => position + sum * inner_weight(valence),
        [_, (sum, 2.0)] => position + sum * border_weight,
        _ => position,
    };
    positions.iter().zip(pulls).map(moved).collect()
}
