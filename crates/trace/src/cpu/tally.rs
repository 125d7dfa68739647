//! Exact counts of a thread's work. Unless `Lanes::COUNTING`, every function here compiles to nothing.

use std::cell::RefCell;

use bytemuck::Zeroable;
use louver_kernel::counting::Counter;
pub use louver_kernel::counting::step;
use louver_kernel::ray::Rays;
use louver_kernel::simd::{BATCH, Column, Lanes, Mask, set_bits};

use crate::bvh::{Node, WIDTH};
use crate::stats::{LaneUse, RayKind, Shape, Stage, Work};

/// The counter of the lanes that count.
#[derive(Clone, Copy, Default)]
pub struct ThreadTally;

impl Counter for ThreadTally {
    const COUNTS: bool = true;

    #[inline(never)]
    fn step(stage: Stage, width: usize, at: usize, useful: u32) {
        with(|tally| tally.add(stage, width, useful.count_ones() as usize, at, useful));
    }

    #[inline(never)]
    fn shaded(material: u32) {
        with(|tally| {
            let counts = &mut tally.work.materials;
            counts.resize(counts.len().max(material as usize + 1), 0);
            counts[material as usize] += 1;
        });
    }
}

struct Tally {
    work: Work,
    register_width: usize,
    /// Of the rays that are being worked on.
    sources: [u32; BATCH],
    single_ray: usize,
    /// Of each camera ray in the batch, with all its descendants.
    costs: Column,
}

thread_local! {
    // Boxed, so that threads that never count carry only a pointer.
    static TALLY: RefCell<Box<Tally>> = RefCell::new(Box::new(Tally {
        work: Work::default(),
        register_width: 1,
        sources: [0; BATCH],
        single_ray: 0,
        costs: Column::zeroed(),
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
        for source in set_bits(rays).map(|lane| self.sources[at + lane] as usize) {
            self.costs.set(source, self.costs.get(source) + share);
        }
    }
}

fn with<R>(change: impl FnOnce(&mut Tally) -> R) -> R {
    TALLY.with_borrow_mut(|tally| change(tally))
}

/// This thread's counts, which start again from zero.
pub fn take() -> Work {
    with(|tally| std::mem::take(&mut tally.work))
}

/// Before camera rays are made.
#[inline(always)]
pub fn start_batch<L: Lanes>(camera_rays: &mut Rays) {
    if L::COUNTING {
        (0..BATCH).for_each(|at| camera_rays.source.set(at, at as u32));
        with(|tally| tally.register_width = L::WIDTH);
    }
    follow::<L>(camera_rays);
}

/// Of the camera rays of the last batch. They start again from zero.
pub fn take_costs() -> Column {
    with(|tally| std::mem::replace(&mut tally.costs, Column::zeroed()))
}

/// The steps that follow are on behalf of these `rays`.
#[inline(always)]
pub fn follow<L: Lanes>(rays: &Rays) {
    if L::COUNTING {
        counted::follow(rays);
    }
}

#[inline(always)]
pub fn rays<L: Lanes>(kind: RayKind, depth: usize, number: usize) {
    if L::COUNTING {
        counted::rays(kind, depth, number);
    }
}

/// The packet at `at` visited `node`, with a child in each lane.
#[inline(always)]
pub fn packet_node<L: Lanes>(node: &Node, at: usize, rays: Mask<L>) {
    if L::COUNTING {
        counted::packet_node(node, at, rays.bits());
    }
}

/// The single steps that follow are on behalf of the ray at `at`.
#[inline(always)]
pub fn go_alone<L: Lanes>(at: usize) {
    if L::COUNTING {
        counted::go_alone(at);
    }
}

#[inline(always)]
pub fn single_step<L: Lanes>(stage: Stage, lanes: usize, useful: impl FnOnce() -> usize) {
    if L::COUNTING {
        counted::single_step(stage, lanes, useful());
    }
}

#[inline(always)]
pub fn hits<L: Lanes>(shape: Shape, number: usize) {
    if L::COUNTING {
        counted::hits(shape, number);
    }
}

/// Passes on whether a batch may hit a shape.
#[inline(always)]
pub fn cull<L: Lanes>(may_hit: bool) -> bool {
    if L::COUNTING {
        counted::cull(may_hit);
    }
    may_hit
}

/// Out of line and not generic, so that they are compiled once.
mod counted {
    use super::{Node, RayKind, Rays, Shape, Stage, WIDTH, with};

    #[inline(never)]
    pub fn follow(rays: &Rays) {
        with(|tally| tally.sources.copy_from_slice(rays.source.values()));
    }

    #[inline(never)]
    pub fn rays(kind: RayKind, depth: usize, number: usize) {
        with(|tally| {
            let depths = &mut tally.work.rays;
            depths.resize(depths.len().max(depth + 1), Default::default());
            depths[depth][kind as usize] += number as u64;
        });
    }

    #[inline(never)]
    pub fn packet_node(node: &Node, at: usize, rays: u32) {
        with(|tally| tally.add(Stage::PacketNodes, WIDTH, node.child_count(), at, rays));
    }

    #[inline(never)]
    pub fn go_alone(at: usize) {
        with(|tally| tally.single_ray = at);
    }

    #[inline(never)]
    pub fn single_step(stage: Stage, lanes: usize, useful: usize) {
        with(|tally| tally.add(stage, lanes, useful, tally.single_ray, 1));
    }

    #[inline(never)]
    pub fn hits(shape: Shape, number: usize) {
        with(|tally| tally.work.hits[shape as usize] += number as u64);
    }

    #[inline(never)]
    pub fn cull(may_hit: bool) {
        with(|tally| {
            tally.work.batch_tests += 1;
            tally.work.batch_culls += u64::from(!may_hit);
        });
    }
}
