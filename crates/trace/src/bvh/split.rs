//! Divides a run of primitives in two, in place.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3A, Vec3A, Vec4};
use louver_kernel::math::ROUNDER;
use rayon::prelude::*;

use super::Aabb;

/// Runs shorter than this are not worth sharing between threads.
const PARALLEL_RUN: usize = 1 << 15;
/// If no primitive is larger than this share of its run, only a sample of them is binned.
const FINE_SHARE: f32 = 0.25;
const SAMPLES_IN_A_BIN: usize = 8;
const LONGEST_STEP: usize = 31;

/// A box to be sorted into a BVH, with a number below 2²⁹.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Primitive {
    min_and_id: Vec4,
    max: Vec4,
}

const _: () = assert!(louver_kernel::shapes::object::MISS < Primitive::ID_MARK);

impl Primitive {
    /// Keeps the id's bits a normal float: arithmetic touches that lane too, and denormals are slow.
    const ID_MARK: u32 = 1 << 29;

    /// Pads `bounds`, so that rounding cannot make a ray miss the box but hit what is in it.
    #[inline]
    pub fn new(bounds: Aabb, id: u32) -> Self {
        let Aabb { min, max } = bounds.padded();
        Self { min_and_id: min.extend(f32::from_bits(id | Self::ID_MARK)), max: max.extend(1.0) }
    }

    pub(super) fn id(&self) -> u32 {
        self.min_and_id.w.to_bits() & !Self::ID_MARK
    }

    #[inline(always)]
    fn bounds(&self) -> Aabb {
        Aabb { min: Vec3A::from_vec4(self.min_and_id), max: Vec3A::from_vec4(self.max) }
    }

    /// Twice the centre, which sorts the same.
    #[inline(always)]
    fn center(&self) -> Vec3A {
        Vec3A::from_vec4(self.min_and_id + self.max)
    }
}

/// What is known of some primitives.
#[derive(Clone, Copy)]
struct Summary {
    bounds: Aabb,
    centers: Aabb,
    /// The most that any of them measures along each axis.
    largest: Vec3A,
}

impl Summary {
    const EMPTY: Self = Self { bounds: Aabb::EMPTY, centers: Aabb::EMPTY, largest: Vec3A::ZERO };

    #[inline(always)]
    fn with(self, primitive: &Primitive) -> Self {
        let (bounds, center) = (primitive.bounds(), primitive.center());
        self.union(Self { bounds, centers: Aabb { min: center, max: center }, largest: bounds.size() })
    }

    #[inline(always)]
    fn union(self, other: Self) -> Self {
        Self {
            bounds: self.bounds.union(other.bounds),
            centers: self.centers.union(other.centers),
            largest: self.largest.max(other.largest),
        }
    }
}

/// Primitives that are to become one subtree.
pub struct BuildRange<'a> {
    pub primitives: &'a mut [Primitive],
    summary: Summary,
}

impl Default for BuildRange<'_> {
    fn default() -> Self {
        Self { primitives: &mut [], summary: Summary::EMPTY }
    }
}

impl<'a> BuildRange<'a> {
    #[inline]
    pub fn new(primitives: &'a mut [Primitive]) -> Self {
        let summary =
            reduce(primitives, |part| part.iter().fold(Summary::EMPTY, Summary::with), Summary::union);
        Self { primitives, summary }
    }

    #[inline(always)]
    pub fn bounds(&self) -> Aabb {
        self.summary.bounds
    }

    pub fn exists(&self) -> bool {
        !self.primitives.is_empty()
    }

    /// Splits where the surface area heuristic is least, counting leaves of `1 << leaf_shift` primitives.
    pub fn split(self, leaf_shift: u32) -> [Self; 2] {
        match self.primitives.len() {
            ..=24 => self.split_binned::<8>(leaf_shift),
            25..=512 => self.split_binned::<16>(leaf_shift),
            _ => self.split_binned::<32>(leaf_shift),
        }
    }

    /// Splits by count alone, which always makes progress.
    pub fn halve(self) -> [Self; 2] {
        let (left, right) = self.primitives.split_at_mut(self.primitives.len() / 2);
        [Self::new(left), Self::new(right)]
    }

    /// Of a few primitives: the area that their best division saves, and a bit for each that goes right.
    pub fn best_division(&self) -> (f32, u32) {
        let area = |set: u32| {
            let members = self.primitives.iter().zip(0..).filter(|(_, i)| set >> i & 1 != 0);
            members.fold(Aabb::EMPTY, |all, (primitive, _)| all.union(primitive.bounds())).half_area()
        };
        let savings = (1..1 << (self.primitives.len() - 1))
            .map(|set| (self.bounds().half_area() - area(set) - area(!set), set));
        savings.fold((0.0, 0), |best, other| if other.0 > best.0 { other } else { best })
    }

    pub fn divide(self, right: u32) -> [Self; 2] {
        let mut count = 0;
        for i in (0..self.primitives.len()).filter(|i| right >> i & 1 == 0) {
            self.primitives.swap(i, count);
            count += 1;
        }
        let (left, right) = self.primitives.split_at_mut(count);
        [Self::new(left), Self::new(right)]
    }

    fn split_binned<const BINS: usize>(self, leaf_shift: u32) -> [Self; 2] {
        let Summary { bounds, centers, largest } = self.summary;
        let (grid, length) = (Grid::<BINS>::new(centers), self.primitives.len());
        // A sample stands for many small primitives, but would miss a few large ones.
        let is_fine = BINS > 8
            && largest.cmplt((bounds.size() + bounds.size().max_element() / 16.0) * FINE_SHARE).all();
        let step = if is_fine { (length / (SAMPLES_IN_A_BIN * BINS)).min(LONGEST_STEP) | 1 } else { 1 };
        let cut = |step: usize| {
            let bins = reduce(self.primitives, |part| Bins::count(part, step, &grid), Bins::merge);
            bins.cheapest_cut(if step > 1 { 0 } else { leaf_shift })
        };
        let Some((axis, bin)) = cut(step).or_else(|| cut(1)) else { return self.halve() };
        let (count, summaries) =
            partition(self.primitives, PARALLEL_RUN.max(length / 8), &grid.side_test(axis, bin));
        let (left, right) = self.primitives.split_at_mut(count);
        [Self { primitives: left, summary: summaries[0] }, Self { primitives: right, summary: summaries[1] }]
    }
}

#[inline(always)]
fn reduce<T: Send>(
    primitives: &[Primitive],
    measure: impl Fn(&[Primitive]) -> T + Sync + Send,
    merge: impl Fn(T, T) -> T + Sync + Send,
) -> T {
    if primitives.len() <= PARALLEL_RUN {
        return measure(primitives);
    }
    primitives.par_chunks(PARALLEL_RUN).map(measure).reduce_with(merge).expect("a long run has chunks")
}

/// Maps centres to `BINS` slices of each axis.
struct Grid<const BINS: usize> {
    start: Vec3A,
    scale: Vec3A,
}

impl<const BINS: usize> Grid<BINS> {
    fn new(centers: Aabb) -> Self {
        let size = centers.size();
        let scale = Vec3A::select(size.cmpgt(Vec3A::splat(1e-30)), (BINS as f32 - 0.01) / size, Vec3A::ZERO);
        Self { start: centers.min, scale }
    }

    /// Each plus `ROUNDER`, which is quicker than a checked cast.
    #[inline(always)]
    fn rounded(&self, center: Vec3A) -> Vec3A {
        ((center - self.start) * self.scale - 0.495) + ROUNDER
    }

    #[inline(always)]
    fn bins(&self, center: Vec3A) -> [usize; 3] {
        self.rounded(center).to_array().map(|x| x.to_bits() as usize % BINS)
    }

    /// Whether a centre is in `bin` of `axis`, or beyond it.
    #[inline(always)]
    fn side_test(&self, axis: usize, bin: usize) -> impl Fn(Vec3A) -> bool {
        let mut least = Vec3A::INFINITY;
        least[axis] = bin as f32 + ROUNDER;
        move |center| self.rounded(center).cmpge(least).any()
    }
}

struct Bins<const BINS: usize> {
    bounds: [[Aabb; 3]; BINS],
    /// By axis, and one spare.
    counts: [[u32; 4]; BINS],
}

impl<const BINS: usize> Bins<BINS> {
    #[inline(always)]
    fn count(primitives: &[Primitive], step: usize, grid: &Grid<BINS>) -> Self {
        let mut bins = Self { bounds: [[Aabb::EMPTY; 3]; BINS], counts: [[0; 4]; BINS] };
        let mut at = 0;
        while let Some(primitive) = primitives.get(at) {
            for (axis, bin) in grid.bins(primitive.center()).into_iter().enumerate() {
                bins.bounds[bin][axis] = bins.bounds[bin][axis].union(primitive.bounds());
                bins.counts[bin][axis] += 1;
            }
            at += step;
        }
        bins
    }

    fn merge(mut self, other: Self) -> Self {
        for (bin, axis) in (0..BINS).flat_map(|bin| (0..3).map(move |axis| (bin, axis))) {
            self.bounds[bin][axis] = self.bounds[bin][axis].union(other.bounds[bin][axis]);
            self.counts[bin][axis] += other.counts[bin][axis];
        }
        self
    }

    /// Adds `bin` to one side of a cut along each axis, and returns what those sides cost. An empty one costs
    /// infinity times zero, and NaN is never the cheapest.
    #[inline(always)]
    fn sweep(&self, bin: usize, (sides, counts): &mut ([Aabb; 3], [u32; 4]), leaf_shift: u32) -> Vec3A {
        *sides = std::array::from_fn(|axis| sides[axis].union(self.bounds[bin][axis]));
        *counts = std::array::from_fn(|axis| counts[axis] + self.counts[bin][axis]);
        let leaves = counts.map(|count| ((count + (1 << leaf_shift) - 1) >> leaf_shift) as i32 as f32);
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } =
            Mat3A::from_cols(sides[0].size(), sides[1].size(), sides[2].size()).transpose();
        (x * y + (x + y) * z) * Vec3A::from_vec4(leaves.into())
    }

    /// Its axis, and the first bin on its right.
    #[inline(always)]
    fn cheapest_cut(&self, leaf_shift: u32) -> Option<(usize, usize)> {
        let (empty, mut right_costs) = (([Aabb::EMPTY; 3], [0; 4]), [Vec3A::ZERO; BINS]);
        let (mut left, mut right) = (empty, empty);
        for bin in (1..BINS).rev() {
            right_costs[bin] = self.sweep(bin, &mut right, leaf_shift);
        }
        let (mut least, mut best) = (Vec3A::INFINITY, Vec3A::ZERO);
        for (bin, right_cost) in right_costs.into_iter().enumerate().skip(1) {
            let cost = self.sweep(bin - 1, &mut left, leaf_shift) + right_cost;
            let is_less = cost.cmplt(least);
            (least, best) =
                (Vec3A::select(is_less, cost, least), Vec3A::select(is_less, Vec3A::splat(bin as f32), best));
        }
        let axis = least.cmpeq(Vec3A::splat(least.min_element())).bitmask().trailing_zeros() as usize % 3;
        Some((axis, best[axis] as usize)).filter(|&(_, bin)| bin > 0)
    }
}

/// Moves the primitives that do not go right to the front. Returns their number and what each side holds.
fn partition(
    primitives: &mut [Primitive],
    chunk: usize,
    goes_right: &(impl Fn(Vec3A) -> bool + Sync),
) -> (usize, [Summary; 2]) {
    if primitives.len() <= chunk {
        let (mut start, mut end, [mut left, mut right]) = (0, primitives.len(), [Summary::EMPTY; 2]);
        // Neighbours in a mesh mostly go the same way, so these branches are cheaper than moving them all.
        loop {
            while let Some(primitive) = primitives[..end].get(start).filter(|own| !goes_right(own.center())) {
                (left, start) = (left.with(primitive), start + 1);
            }
            while let Some(primitive) = primitives[start..end].last().filter(|own| goes_right(own.center())) {
                (right, end) = (right.with(primitive), end - 1);
            }
            if start == end {
                return (start, [left, right]);
            }
            (left, right) = (left.with(&primitives[end - 1]), right.with(&primitives[start]));
            primitives.swap(start, end - 1);
            (start, end) = (start + 1, end - 1);
        }
    }
    let (front, back) = primitives.split_at_mut(primitives.len() / 2);
    let (a, b) = rayon::join(|| partition(front, chunk, goes_right), || partition(back, chunk, goes_right));
    let misplaced = (front.len() - a.0).min(b.0);
    let rights = front[a.0..][..misplaced].par_chunks_mut(PARALLEL_RUN);
    rights
        .zip(back[b.0 - misplaced..b.0].par_chunks_mut(PARALLEL_RUN))
        .for_each(|(x, y)| x.swap_with_slice(y));
    (a.0 + b.0, [a.1[0].union(b.1[0]), a.1[1].union(b.1[1])])
}
