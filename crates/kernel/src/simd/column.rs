//! Structure-of-arrays storage for a batch of rays.

use core::sync::atomic::{Ordering, compiler_fence};

use bytemuck::{Pod, Zeroable};

use super::{Float, Lanes, Mask, Uint, Vector};
use crate::ON_GPU;

/// The rays in a batch: enough to overlap the latencies of several packets, few enough to stay in cache. A GPU's
/// thread has one.
pub const BATCH: usize = if ON_GPU { 1 } else { 256 };

/// The most lanes that any instruction set has.
pub const MAX_WIDTH: usize = if ON_GPU { 1 } else { 16 };

/// One value for each ray of a batch.
///
/// A packet may start at any index. The spare values at the end let it overhang, which with the wrapped
/// index leaves no bounds to check.
#[derive(Clone, Zeroable)]
#[cfg_attr(not(target_arch = "nvptx64"), repr(align(64)))]
#[repr(C)]
pub struct Column<T = f32>([T; BATCH + MAX_WIDTH - 1]);

impl<T: Copy> Column<T> {
    #[inline(always)]
    pub fn get(&self, at: usize) -> T {
        self.0[at % BATCH]
    }

    #[inline(always)]
    pub fn set(&mut self, at: usize, value: T) {
        self.0[at % BATCH] = value;
    }

    #[inline(always)]
    pub fn values(&self) -> &[T] {
        &self.0[..BATCH]
    }

    /// The values from `at` on, for a packet of any width.
    #[inline(always)]
    pub fn packet(&self, at: usize) -> &[T; MAX_WIDTH] {
        self.0[at % BATCH..].first_chunk().expect("the column has room for an overhanging packet")
    }
}

/// Values for each ray of a batch, which move together when it is regrouped.
pub trait Columns {
    /// Writes the lanes of `mask` of the packet at `at` of `other`, from `to` on.
    fn append<L: Lanes>(&mut self, to: usize, other: &Self, at: usize, mask: Mask<L>);
}

/// Declares a struct of [`Columns`], so that no field can be left behind.
#[macro_export]
macro_rules! columns {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$doc:meta])* $vis:vis $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, bytemuck::Zeroable)]
        pub struct $name {
            $($(#[$doc])* $vis $field: $type,)*
        }

        impl $crate::simd::Columns for $name {
            #[inline(always)]
            fn append<L: $crate::simd::Lanes>(&mut self, to: usize, other: &Self, at: usize, mask: $crate::simd::Mask<L>) {
                $($crate::simd::Columns::append(&mut self.$field, to, &other.$field, at, mask);)*
            }
        }
    };
}

impl Columns for Column3 {
    #[inline(always)]
    fn append<L: Lanes>(&mut self, to: usize, other: &Self, at: usize, mask: Mask<L>) {
        self.0[0].append(to, &other.0[0], at, mask);
        self.0[1].append(to, &other.0[1], at, mask);
        self.0[2].append(to, &other.0[2], at, mask);
    }
}

/// The values are 32 bits wide.
impl<T: Pod> Columns for Column<T> {
    #[inline(always)]
    fn append<L: Lanes>(&mut self, to: usize, other: &Self, at: usize, mask: Mask<L>) {
        let values = Float::load(mask.lanes(), bytemuck::cast_slice(other.packet(at)));
        values.compress(mask).store(bytemuck::cast_slice_mut(&mut self.0[to % BATCH..]));
    }
}

/// Keeps the compiler from using a masked store, which takes tens of cycles on AMD's Zen 2 and 3.
#[inline(always)]
fn fence() {
    if !ON_GPU {
        compiler_fence(Ordering::SeqCst);
    }
}

impl Column<f32> {
    #[inline(always)]
    pub fn load<L: Lanes>(&self, lanes: L, at: usize) -> Float<L> {
        Float::load(lanes, self.packet(at))
    }

    #[inline(always)]
    pub fn store<L: Lanes>(&mut self, at: usize, value: Float<L>) {
        value.store(&mut self.0[at % BATCH..]);
    }

    /// Changes only the lanes of `mask`.
    #[inline(always)]
    pub fn store_where<L: Lanes>(&mut self, at: usize, mask: Mask<L>, value: Float<L>) {
        let blended = mask.select(value, self.load(value.lanes(), at));
        fence();
        self.store(at, blended);
    }
}

impl Column<u32> {
    #[inline(always)]
    pub fn load<L: Lanes>(&self, lanes: L, at: usize) -> Uint<L> {
        Uint::load(lanes, self.packet(at))
    }

    #[inline(always)]
    pub fn store<L: Lanes>(&mut self, at: usize, value: Uint<L>) {
        value.as_float().store(bytemuck::cast_slice_mut(&mut self.0[at % BATCH..]));
    }

    #[inline(always)]
    pub fn store_where<L: Lanes>(&mut self, at: usize, mask: Mask<L>, value: Uint<L>) {
        let blended = mask.select_uint(value, self.load(value.as_float().lanes(), at));
        fence();
        self.store(at, blended);
    }
}

/// One vector or colour for each ray of a batch.
#[derive(Clone, Zeroable)]
pub struct Column3(pub [Column; 3]);

impl Column3 {
    #[inline(always)]
    pub fn get(&self, at: usize) -> [f32; 3] {
        [self.0[0].get(at), self.0[1].get(at), self.0[2].get(at)]
    }

    #[inline(always)]
    pub fn set(&mut self, at: usize, [x, y, z]: [f32; 3]) {
        self.0[0].set(at, x);
        self.0[1].set(at, y);
        self.0[2].set(at, z);
    }

    #[inline(always)]
    pub fn load<L: Lanes>(&self, lanes: L, at: usize) -> Vector<L> {
        Vector::new(self.0[0].load(lanes, at), self.0[1].load(lanes, at), self.0[2].load(lanes, at))
    }

    #[inline(always)]
    pub fn store<L: Lanes>(&mut self, at: usize, value: Vector<L>) {
        self.0[0].store(at, value.x);
        self.0[1].store(at, value.y);
        self.0[2].store(at, value.z);
    }

    /// Changes only the lanes of `mask`.
    #[inline(always)]
    pub fn store_where<L: Lanes>(&mut self, at: usize, mask: Mask<L>, value: Vector<L>) {
        self.0[0].store_where(at, mask, value.x);
        self.0[1].store_where(at, mask, value.y);
        self.0[2].store_where(at, mask, value.z);
    }
}
