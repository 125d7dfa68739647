//! Traces training paths, and lists their vertices.

use bytemuck::Zeroable;
use louver_kernel::math::NONE;
use louver_kernel::path::{Bounces, NextEvent, Paths, ShadowRays, Vertices};
use louver_kernel::simd::{BATCH, Scalar, Simd};
use louver_kernel::tile::Tile;
use rayon::prelude::*;

use crate::cpu::{Observer, Surveyor};
use crate::stats::RayCounts;
use crate::world::brightness;
use crate::{Launch, Watch};

const STRIP_HEIGHT: u32 = 4;
/// The most pieces that the work is cut into.
const MOST_CHUNKS: usize = 256;

/// Light is grey here, and does not include the throughput of the path so far.
#[derive(Clone, Copy, Zeroable)]
pub struct Vertex {
    pub position: [f32; 3],
    pub normal: [f32; 3],
    pub wi: [f32; 3],
    pub pdf: f32,
    /// These three are as in `Bounces`. The pdf is zero if the ray tells nothing.
    pub cosine_pdf: f32,
    pub albedo: f32,
    pub glossy: f32,
    /// What its shadow rays brought.
    pub direct: f32,
    /// What its ray found on an emitter or in the environment.
    pub emitted: f32,
    /// In the same chunk, and after this one; or `NONE`.
    pub next: u32,
    /// A bit for each kind of shadow ray that was traced, and for each that arrived.
    pub tried: u8,
    pub arrived: u8,
    /// The child of the light tree's root that its emitter is under.
    pub branch: u8,
}

/// The paths of some tiles.
#[derive(Default)]
pub struct Chunk {
    pub vertices: Vec<Vertex>,
    /// Those that the camera sees.
    pub first_vertices: Vec<u32>,
    pub rays: RayCounts,
}

/// One for each pixel of the launch's frame, whose height is a multiple of four. It runs on the current rayon pool.
pub fn trace(simd: Simd, launch: &Launch, watch: Watch) -> Vec<Chunk> {
    let ([width, height], step) = (launch.size, BATCH as u32 / STRIP_HEIGHT);
    let tile = |x: u32, y| Tile {
        x,
        y,
        width: step.min(width - x),
        height: STRIP_HEIGHT,
        first_sample: 0,
        samples: 1,
    };
    let rows = (0..height).step_by(STRIP_HEIGHT as usize);
    let tiles = Vec::from_iter(rows.flat_map(|y| (0..width).step_by(step as usize).map(move |x| tile(x, y))));
    let trace = |surveyor: &mut Surveyor, tiles: &[Tile]| {
        let mut recorder = Recorder::new(launch.params.bounces);
        recorder.chunk.vertices.reserve(2 * BATCH * tiles.len());
        for &tile in tiles.iter().take_while(|_| !watch.is_cancelled()) {
            recorder.trace(surveyor, tile);
        }
        recorder.chunk.vertices.shrink_to_fit();
        recorder.chunk
    };
    let length = tiles.len().div_ceil(MOST_CHUNKS).max(2);
    tiles.par_chunks(length).map_init(|| Surveyor::new(simd, launch), trace).collect()
}

/// How far one path has come.
#[derive(Clone, Copy)]
struct Progress {
    last: u32,
    throughput: f32,
    radiance: f32,
}

struct Recorder {
    chunk: Chunk,
    most_bounces: u32,
    bounces: Bounces,
    /// By sample.
    progress: [Progress; BATCH],
    /// By ray: its sample, and the vertex that it is at, or `NONE` if it has no bounce left.
    rays: Vec<(usize, u32)>,
    /// Those with which the rays came.
    throughputs: [f32; BATCH],
}

impl Progress {
    const START: Self = Self { last: NONE, throughput: 1.0, radiance: 0.0 };

    /// Credits its last ray with what it has gathered since.
    fn settle(&mut self, radiance: f32, vertices: &mut [Vertex]) {
        if let Some(last) = vertices.get_mut(self.last as usize) {
            last.emitted += (radiance - self.radiance).max(0.0) / self.throughput;
        }
        self.radiance = radiance;
    }
}

impl Recorder {
    fn new(most_bounces: u32) -> Self {
        Self {
            chunk: Chunk::default(),
            most_bounces,
            bounces: Zeroable::zeroed(),
            progress: [Progress::START; BATCH],
            rays: Vec::new(),
            throughputs: [1.0; BATCH],
        }
    }

    fn trace(&mut self, surveyor: &mut Surveyor, tile: Tile) {
        self.progress = [Progress::START; BATCH];
        let (colors, rays) = surveyor.sample(tile, self);
        self.chunk.rays += rays;
        let paths = &mut self.progress[..tile.ray_count() as usize];
        for (sample, path) in paths.iter_mut().enumerate() {
            path.settle(brightness(colors.get(sample)), &mut self.chunk.vertices);
        }
    }
}

impl Observer for Recorder {
    fn on_vertices(&mut self, paths: &Paths, vertices: &Vertices) {
        self.rays.clear();
        for ray in 0..paths.rays.len() {
            let scatters = paths.depth(Scalar::default(), ray).lane(0) < self.most_bounces;
            let index = if scatters { self.chunk.vertices.len() as u32 } else { NONE };
            self.rays.push((paths.rays.source.get(ray) as usize, index));
            self.throughputs[ray] = brightness(paths.throughput.get(ray)).max(f32::MIN_POSITIVE);
            if scatters {
                let (position, normal) = (vertices.position.get(ray), vertices.geometric_normal.get(ray));
                self.chunk.vertices.push(Vertex { position, normal, next: NONE, ..Zeroable::zeroed() });
            }
        }
    }

    fn bounces(&mut self) -> Option<&mut Bounces> {
        Some(&mut self.bounces)
    }

    fn on_shaded(&mut self, paths: &Paths, next_event: &NextEvent) {
        for (ray, &(sample, index)) in self.rays.iter().enumerate() {
            let vertices = &mut self.chunk.vertices;
            let path = &mut self.progress[sample];
            path.settle(brightness(paths.radiance.get(ray)), vertices);
            if let Some(last) = vertices.get_mut(path.last as usize) {
                last.next = index;
            } else if index != NONE {
                self.chunk.first_vertices.push(index);
            }
            path.last = index;
            let Some(vertex) = self.chunk.vertices.get_mut(index as usize) else { continue };
            path.throughput = brightness(paths.throughput.get(ray)).max(f32::MIN_POSITIVE);
            // The last ray of a path sees only emitters.
            let sees_all = paths.depth(Scalar::default(), ray).lane(0) < self.most_bounces;
            vertex.wi = paths.rays.direction.get(ray);
            vertex.branch = next_event.branch.get(ray) as u8;
            vertex.pdf = paths.bsdf_pdf.get(ray);
            vertex.cosine_pdf = if sees_all { self.bounces.cosine_pdf.get(ray) } else { 0.0 };
            vertex.albedo = self.bounces.albedo.get(ray);
            vertex.glossy = self.bounces.glossy.get(ray);
        }
    }

    fn on_shadows(&mut self, kind: usize, shadows: &ShadowRays, are_traced: bool) {
        for (ray, &(sample, index)) in self.rays.iter().enumerate() {
            if index == NONE || shadows.rays.t_max.get(ray) < 0.0 {
                continue;
            }
            let (vertex, path) = (&mut self.chunk.vertices[index as usize], &mut self.progress[sample]);
            if !are_traced {
                vertex.tried |= 1 << kind;
                continue;
            }
            let light = brightness(shadows.light.get(ray));
            vertex.arrived |= 1 << kind;
            vertex.direct += light / self.throughputs[ray];
            path.radiance += light;
        }
    }
}
