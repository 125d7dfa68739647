//! Exact counts of a thread's work. Unless `Lanes::COUNTING`, every function here compiles to nothing.

use std::cell::RefCell;

use super::ray::Rays;
use crate::bvh::{Node, WIDTH};
use crate::simd::{BATCH, Column3, Lanes, Mask, Uint, set_bits};
use crate::stats::{LaneUse, RayKind, Shape, Stage, Work};

struct Tally {
    work: Work,
    register_width: usize,
    /// Of the rays that are being worked on.
    sources: [u32; BATCH],
    lone_ray: usize,
    /// Of each camera ray in the batch, with all its descendants.
    costs: [f32; BATCH],
}

thread_local! {
    // Boxed, so that threads that never count carry only a pointer.
    static TALLY: RefCell<Box<Tally>> = RefCell::new(Box::new(Tally {
        work: Work::default(),
        register_width: 1,
        sources: [0; BATCH],
        lone_ray: 0,
        costs: [0.0; BATCH],
    }));
}

impl Tally {
    /// One run of a stage costs a step for each register that it fills, shared by the `rays` that needed it.
    #[inline(never)]
    fn add(&mut self, stage: Stage, lanes: usize, useful: usize, at: usize, rays: u32) {
        self.work.stages[stage as usize].add(LaneUse {
            calls: 1,
            lanes: lanes as u64,
            useful: useful as u64,
        });
        let share = lanes.div_ceil(self.register_width) as f32 / rays.count_ones() as f32;
        set_bits(rays).for_each(|lane| self.costs[self.sources[at + lane] as usize] += share);
    }
}

#[inline(always)]
fn count<L: Lanes>(change: impl FnOnce(&mut Tally)) {
    if L::COUNTING {
        TALLY.with_borrow_mut(|tally| change(tally));
    }
}

/// This thread's counts, which start again from zero.
pub fn take() -> Work {
    TALLY.with_borrow_mut(|tally| std::mem::take(&mut tally.work))
}

#[inline(always)]
pub fn start_batch<L: Lanes>(camera_rays: &mut Rays) {
    count::<L>(|tally| {
        tally.register_width = L::WIDTH;
        (0..BATCH).for_each(|at| camera_rays.source.set(at, at as u32));
    });
    follow::<L>(camera_rays);
}

/// Overwrites the camera rays' colours with their costs.
#[inline(always)]
pub fn move_costs<L: Lanes>(radiance: &mut Column3) {
    count::<L>(|tally| (0..BATCH).for_each(|at| radiance.0[0].set(at, std::mem::take(&mut tally.costs[at]))));
}

/// The steps that follow are on behalf of these `rays`.
#[inline(always)]
pub fn follow<L: Lanes>(rays: &Rays) {
    count::<L>(|tally| tally.sources.copy_from_slice(rays.source.values()));
}

#[inline(always)]
pub fn rays<L: Lanes>(kind: RayKind, depth: usize, number: usize) {
    count::<L>(|tally| {
        let depths = &mut tally.work.rays;
        depths.resize(depths.len().max(depth + 1), Default::default());
        depths[depth][kind as usize] += number as u64;
    });
}

/// A stage ran on the packet at `at`, with a ray in each lane.
#[inline(always)]
pub fn step<L: Lanes>(stage: Stage, at: usize, useful: Mask<L>) {
    let rays = useful.bits();
    count::<L>(|tally| tally.add(stage, L::WIDTH, rays.count_ones() as usize, at, rays));
}

/// The packet at `at` visited `node`, with a child in each lane.
#[inline(always)]
pub fn packet_node<L: Lanes>(node: &Node, at: usize, rays: Mask<L>) {
    let rays = rays.bits();
    count::<L>(|tally| tally.add(Stage::PacketNodes, WIDTH, node.child_count(), at, rays));
}

/// The lone steps that follow are on behalf of the ray at `at`.
#[inline(always)]
pub fn go_alone<L: Lanes>(at: usize) {
    count::<L>(|tally| tally.lone_ray = at);
}

#[inline(always)]
pub fn lone_step<L: Lanes>(stage: Stage, lanes: usize, useful: impl FnOnce() -> usize) {
    count::<L>(|tally| tally.add(stage, lanes, useful(), tally.lone_ray, 1));
}

#[inline(always)]
pub fn hits<L: Lanes>(shape: Shape, number: usize) {
    count::<L>(|tally| tally.work.hits[shape as usize] += number as u64);
}

/// Passes on whether a batch may hit a shape.
#[inline(always)]
pub fn cull<L: Lanes>(may_hit: bool) -> bool {
    count::<L>(|tally| {
        tally.work.batch_tests += 1;
        tally.work.batch_culls += u64::from(!may_hit);
    });
    may_hit
}

#[inline(always)]
pub fn materials<L: Lanes>(materials: Uint<L>, hit: Mask<L>) {
    let (materials, lanes) = (materials.to_array(), hit.bits());
    count::<L>(|tally| {
        for material in set_bits(lanes).map(|lane| materials[lane] as usize) {
            let counts = &mut tally.work.materials;
            counts.resize(counts.len().max(material + 1), 0);
            counts[material] += 1;
        }
    });
}
