//! Sorts the vertices of training paths into the cells of a tree.

use louver_kernel::layout::WIDTH;
use louver_kernel::simd::Simd;
use rayon::prelude::*;

use super::record::{Chunk, Vertex};
use super::tree::Tree;

/// The kinds of shadow ray that can be blocked.
pub const KINDS: usize = 3;
/// Shadow rays are counted by kind, and those to emitters also by the child of the light tree's root.
pub const COUNTS: usize = KINDS + WIDTH;

/// A scattered ray. It brings `emitted`, `direct`, and `albedo` times the indirect light of the cell `hit`.
#[derive(Clone, Copy, Default)]
pub struct Ray {
    pub origin: [f32; 3],
    pub wi: [f32; 3],
    pub pdf: f32,
    /// The cosine's pdf over its own.
    pub weight: f32,
    pub emitted: f32,
    pub direct: f32,
    pub albedo: f32,
    pub hit: u32,
}

/// Over the vertices of a cell.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub albedo: f32,
    pub direct: f32,
    pub tried: [u32; COUNTS],
    pub arrived: [u32; COUNTS],
}

pub struct Cell {
    pub rays: Vec<Ray>,
    pub sums: Sums,
}

/// A vertex that the camera sees.
pub struct Seen {
    pub cell: usize,
    pub albedo: f32,
}

/// The vertices of one chunk, in the order of their cells.
struct Sorted {
    rays: Vec<Ray>,
    /// For each cell that has a vertex: its index, the end of its rays, and its sums.
    runs: Vec<(u32, usize, Sums)>,
}

impl Ray {
    fn is_sound(&self) -> bool {
        self.weight > 0.0 && (self.weight + self.emitted + self.direct + self.albedo).is_finite()
    }
}

impl Sums {
    fn count(&mut self, vertex: &Vertex) {
        self.albedo += vertex.albedo;
        self.direct += if vertex.direct.is_finite() { vertex.direct } else { 0.0 };
        for (counts, kinds) in [(&mut self.tried, vertex.tried), (&mut self.arrived, vertex.arrived)] {
            (0..KINDS).for_each(|kind| counts[kind] += u32::from(kinds >> kind & 1));
            counts[KINDS + usize::from(vertex.branch) % WIDTH] += u32::from(kinds & 1);
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.albedo += other.albedo;
        self.direct += other.direct;
        for kind in 0..COUNTS {
            self.tried[kind] += other.tried[kind];
            self.arrived[kind] += other.arrived[kind];
        }
    }

    /// What a white surface reflects of the lights.
    pub fn mean_direct(&self) -> f32 {
        self.direct / (self.albedo + 1.0)
    }
}

impl Sorted {
    fn new(vertices: &[Vertex], cells: &[u32], cell_count: usize) -> Self {
        let mut rays = vec![Ray::default(); vertices.len()];
        // Backwards, since a ray sees through a glossy surface what the ray after it sees.
        for (index, vertex) in vertices.iter().enumerate().rev() {
            let weight = if vertex.cosine_pdf > 0.0 { vertex.cosine_pdf / vertex.pdf } else { 0.0 };
            let mut ray = Ray {
                origin: vertex.position,
                wi: vertex.wi,
                pdf: vertex.pdf,
                weight,
                emitted: vertex.emitted,
                ..Ray::default()
            };
            if let Some(next) = vertices.get(vertex.next as usize) {
                let beyond = &rays[vertex.next as usize];
                let mirrored = next.glossy * beyond.albedo;
                ray.direct = next.direct + next.glossy * (beyond.emitted + beyond.direct);
                ray.albedo = (next.albedo + mirrored).min(2.0);
                ray.hit = if mirrored > next.albedo { beyond.hit } else { cells[vertex.next as usize] };
            }
            rays[index] = ray;
        }
        let (mut sums, mut ends) = (vec![None::<Sums>; cell_count], vec![0; cell_count]);
        for ((vertex, ray), &cell) in vertices.iter().zip(&rays).zip(cells) {
            sums[cell as usize].get_or_insert_default().count(vertex);
            ends[cell as usize] += usize::from(ray.is_sound());
        }
        let mut total = 0;
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        let mut sorted = vec![Ray::default(); total];
        for (ray, &cell) in rays.iter().zip(cells).filter(|(ray, _)| ray.is_sound()) {
            sorted[ends[cell as usize]] = *ray;
            ends[cell as usize] += 1;
        }
        let runs = (0..).zip(ends).zip(sums).filter_map(|((cell, end), sums)| Some((cell, end, sums?)));
        Self { rays: sorted, runs: runs.collect() }
    }

    /// Adds its share to the `cells` from `first` on.
    fn deal(&self, first: u32, cells: &mut [Cell]) {
        let run = self.runs.partition_point(|&(cell, ..)| cell < first);
        let mut start = run.checked_sub(1).map_or(0, |before| self.runs[before].1);
        for (cell, end, sums) in &self.runs[run..] {
            let Some(cell) = cells.get_mut((cell - first) as usize) else { return };
            cell.rays.extend(&self.rays[std::mem::replace(&mut start, *end)..*end]);
            cell.sums.add(sums);
        }
    }
}

/// Nothing depends on the threads: rays keep their order.
pub fn sort(simd: Simd, tree: &Tree, chunks: Vec<Chunk>) -> (Vec<Cell>, Vec<Seen>) {
    const TOGETHER: usize = 16;
    let sort = |Chunk { vertices, first_vertices, .. }| {
        let cells = tree.cells_of(simd, &vertices);
        let seen = |&index: &u32| Seen {
            cell: cells[index as usize] as usize,
            albedo: vertices[index as usize].albedo,
        };
        (Sorted::new(&vertices, &cells, tree.cells), Vec::from_iter(first_vertices.iter().map(seen)))
    };
    let (sorted, seen): (Vec<_>, Vec<_>) = chunks.into_par_iter().map(sort).unzip();
    let mut cells = Vec::from_iter((0..tree.cells).map(|_| Cell { rays: Vec::new(), sums: Sums::default() }));
    cells.par_chunks_mut(TOGETHER).enumerate().for_each(|(group, cells)| {
        sorted.iter().for_each(|chunk| chunk.deal((group * TOGETHER) as u32, cells));
        cells.iter_mut().for_each(|cell| cell.rays.shrink_to_fit());
    });
    (cells, seen.into_iter().flatten().collect())
}
