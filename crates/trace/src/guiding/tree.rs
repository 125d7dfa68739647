//! The k-d tree of path guiding, whose cells hold about equally many vertices.

use louver_kernel::array::Array;
use louver_kernel::guiding::find_cells;
use louver_kernel::layout::guiding_split;
use louver_kernel::simd::{BATCH, Column, Column3, Lanes, Simd, WithLanes};

use super::record::{Chunk, Vertex};

/// In a cell, on average.
const FEWEST_VERTICES: usize = 128;
/// It is built from about this many vertices for each cell.
const POINTS_IN_A_CELL: usize = 16;
/// Splits at the mean are uneven, so it gets this many levels more than even ones would need.
const SPARE_LEVELS: u32 = 2;
/// Normals are parted first where they have more variance than this. They face different light.
const NORMAL_VARIANCE: f64 = 0.06;

/// A position and then a normal.
type Point = [f32; 6];

/// See `guiding_split`.
pub struct Tree {
    pub entries: Vec<u32>,
    /// How many. They are numbered in the order of the leaves.
    pub cells: usize,
}

impl Tree {
    pub fn new(chunks: &[Chunk]) -> Self {
        // With more vertices, cells become both smaller and better known (Müller et al. 2017).
        let vertices: usize = chunks.iter().map(|chunk| chunk.vertices.len()).sum();
        let vertices_in_a_cell = (vertices.isqrt() * 3 / 2).max(FEWEST_VERTICES);
        let step = vertices_in_a_cell.div_ceil(POINTS_IN_A_CELL);
        let vertices = chunks.iter().flat_map(|chunk| chunk.vertices.iter().step_by(step));
        let mut points: Vec<Point> =
            vertices.map(|vertex| bytemuck::cast([vertex.position, vertex.normal])).collect();
        let levels = (points.len() / POINTS_IN_A_CELL).max(1).ilog2() + SPARE_LEVELS;
        let mut tree = Self { entries: vec![0; 2 << levels], cells: 0 };
        tree.split(1, &mut points);
        tree
    }

    fn split(&mut self, entry: usize, points: &mut [Point]) {
        let is_inner = 2 * entry < self.entries.len();
        if is_inner && 2 * points.len() >= 3 * POINTS_IN_A_CELL {
            let (axis, split) = choose(points);
            let mut below = 0;
            for index in 0..points.len() {
                let is_below = points[index][axis] <= f32::from_bits(split);
                points.swap(below, index);
                below += usize::from(is_below);
            }
            if below > 0 && below < points.len() {
                self.entries[entry] = split;
                let (low, high) = points.split_at_mut(below);
                self.split(2 * entry, low);
                return self.split(2 * entry + 1, high);
            }
        }
        // Nothing is above infinity, so every point goes on to the first leaf.
        let mut entry = entry;
        while 2 * entry < self.entries.len() {
            self.entries[entry] = f32::INFINITY.to_bits();
            entry *= 2;
        }
        self.entries[entry] = self.cells as u32;
        self.cells += 1;
    }

    pub fn cells_of(&self, simd: Simd, vertices: &[Vertex]) -> Vec<u32> {
        simd.dispatch(Lookup { tree: Array::new(&self.entries), vertices })
    }
}

/// An axis of `Point`, and the entry that parts it at its mean.
fn choose(points: &[Point]) -> (usize, u32) {
    let (mut sums, mut squares, origin) = ([0.0; 6], [0.0; 6], points[0].map(f64::from));
    for point in points {
        for axis in 0..6 {
            let offset = f64::from(point[axis]) - origin[axis];
            sums[axis] += offset;
            squares[axis] += offset * offset;
        }
    }
    let means = sums.map(|sum| sum / points.len() as f64);
    let variance = |axis: usize| squares[axis] / points.len() as f64 - means[axis] * means[axis];
    let widest =
        |first: usize| (first..first + 3).fold(first, |a, b| if variance(b) > variance(a) { b } else { a });
    let axis = if variance(widest(3)) > NORMAL_VARIANCE { widest(3) } else { widest(0) };
    let flags =
        [0, guiding_split::Y, guiding_split::Z][axis % 3] | if axis >= 3 { guiding_split::NORMAL } else { 0 };
    let mut mean = origin[axis] + means[axis];
    // Walls have normals of exactly 0, which rounding must not part.
    if axis >= 3 {
        mean = if mean.abs() < 0.25 { 0.25f64.copysign(mean) } else { mean };
    }
    (axis, (mean as f32).to_bits() & !7 | flags)
}

struct Lookup<'a> {
    tree: Array<'a, u32>,
    vertices: &'a [Vertex],
}

impl WithLanes for Lookup<'_> {
    type Output = Vec<u32>;

    fn run<L: Lanes>(self, lanes: L) -> Vec<u32> {
        let (mut positions, mut normals, mut cells): (Column3, Column3, Column<u32>) =
            bytemuck::Zeroable::zeroed();
        let mut all = Vec::with_capacity(self.vertices.len());
        for batch in self.vertices.chunks(BATCH) {
            for (at, vertex) in batch.iter().enumerate() {
                positions.set(at, vertex.position);
                normals.set(at, vertex.normal);
            }
            find_cells(lanes, self.tree, [&positions, &normals], batch.len(), &mut cells);
            all.extend(&cells.values()[..batch.len()]);
        }
        all
    }
}
