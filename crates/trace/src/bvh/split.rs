//! Divides a run of primitives in two, in place.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3A, Vec4};
use louver_kernel::math::ROUNDER;
use rayon::prelude::*;

use super::Aabb;

/// Runs shorter than this are not worth sharing between threads.
const PARALLEL_RUN: usize = 1 << 15;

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

/// Primitives, with the box around them and the box around their centres.
pub struct BuildRange<'a> {
    pub primitives: &'a mut [Primitive],
    pub bounds: Aabb,
    centers: Aabb,
}

impl Default for BuildRange<'_> {
    fn default() -> Self {
        Self { primitives: &mut [], bounds: Aabb::EMPTY, centers: Aabb::EMPTY }
    }
}

impl<'a> BuildRange<'a> {
    pub fn new(primitives: &'a mut [Primitive]) -> Self {
        let empty = (Aabb::EMPTY, Aabb::EMPTY);
        let (bounds, centers) = reduce(
            primitives,
            |part| {
                part.iter()
                    .fold(empty, |(bounds, centers), p| (bounds.union(p.bounds()), centers.with(p.center())))
            },
            |a, b| (a.0.union(b.0), a.1.union(b.1)),
        );
        Self { primitives, bounds, centers }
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
            .map(|set| (self.bounds.half_area() - area(set) - area(!set), set));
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
        let grid = Grid::<BINS>::new(self.centers);
        let bins = reduce(self.primitives, |part| Bins::count(part, &grid), Bins::merge);
        let Some(Cut { axis, first_right_bin, bounds }) = bins.cheapest_cut(leaf_shift) else {
            return self.halve();
        };
        let chunk = PARALLEL_RUN.max(self.primitives.len() / 8);
        let (count, centers) =
            partition(self.primitives, chunk, &|center| grid.bins(center)[axis] >= first_right_bin);
        let (left, right) = self.primitives.split_at_mut(count);
        [
            Self { primitives: left, bounds: bounds[0], centers: centers[0] },
            Self { primitives: right, bounds: bounds[1], centers: centers[1] },
        ]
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

    #[inline(always)]
    fn bins(&self, center: Vec3A) -> [usize; 3] {
        // Quicker than a checked cast.
        let rounded = ((center - self.start) * self.scale - 0.495) + ROUNDER;
        rounded.to_array().map(|x| x.to_bits() as usize % BINS)
    }
}

struct Bins<const BINS: usize> {
    bounds: [[Aabb; BINS]; 3],
    counts: [[u32; BINS]; 3],
}

struct Cut {
    axis: usize,
    first_right_bin: usize,
    bounds: [Aabb; 2],
}

impl<const BINS: usize> Bins<BINS> {
    #[inline(always)]
    fn count(primitives: &[Primitive], grid: &Grid<BINS>) -> Self {
        let mut bins = Self { bounds: [[Aabb::EMPTY; BINS]; 3], counts: [[0; BINS]; 3] };
        for primitive in primitives {
            for (axis, bin) in grid.bins(primitive.center()).into_iter().enumerate() {
                bins.bounds[axis][bin] = bins.bounds[axis][bin].union(primitive.bounds());
                bins.counts[axis][bin] += 1;
            }
        }
        bins
    }

    fn merge(mut self, other: Self) -> Self {
        for (axis, bin) in (0..3).flat_map(|axis| (0..BINS).map(move |bin| (axis, bin))) {
            self.bounds[axis][bin] = self.bounds[axis][bin].union(other.bounds[axis][bin]);
            self.counts[axis][bin] += other.counts[axis][bin];
        }
        self
    }

    #[inline(always)]
    fn cheapest_cut(&self, leaf_shift: u32) -> Option<Cut> {
        // An empty side costs infinity times zero, and NaN is never the cheapest.
        let cost = |bounds: Aabb, count: u32| {
            bounds.half_area() * ((count + (1 << leaf_shift) - 1) >> leaf_shift) as f32
        };
        let (mut least, mut best) = (f32::INFINITY, None);
        for axis in 0..3 {
            let (bounds, counts) = (&self.bounds[axis], &self.counts[axis]);
            let mut right_costs = [0.0; BINS];
            let (mut side, mut count) = (Aabb::EMPTY, 0);
            for bin in (1..BINS).rev() {
                (side, count) = (side.union(bounds[bin]), count + counts[bin]);
                right_costs[bin] = cost(side, count);
            }
            (side, count) = (Aabb::EMPTY, 0);
            for bin in 1..BINS {
                (side, count) = (side.union(bounds[bin - 1]), count + counts[bin - 1]);
                let total = cost(side, count) + right_costs[bin];
                if total < least {
                    (least, best) = (total, Some((axis, bin)));
                }
            }
        }
        let (axis, first_right_bin) = best?;
        let sides = <[_; 2]>::from(self.bounds[axis].split_at(first_right_bin));
        Some(Cut {
            axis,
            first_right_bin,
            bounds: sides.map(|side| side.iter().copied().fold(Aabb::EMPTY, Aabb::union)),
        })
    }
}

/// Moves the primitives that do not go right to the front. Returns their number and each side's centres.
fn partition(
    primitives: &mut [Primitive],
    chunk: usize,
    goes_right: &(impl Fn(Vec3A) -> bool + Sync),
) -> (usize, [Aabb; 2]) {
    if primitives.len() <= chunk {
        let (mut count, mut centers) = (0, [Aabb::EMPTY; 2]);
        // Swapping every time is cheaper than a branch that is wrong half of the time.
        for i in 0..primitives.len() {
            let center = primitives[i].center();
            let side = usize::from(goes_right(center));
            centers[side] = centers[side].with(center);
            primitives.swap(i, count);
            count += 1 - side;
        }
        return (count, centers);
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
