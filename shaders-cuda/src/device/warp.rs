//! A thread's place, its memory, and how it talks to the rest of its warp.

use core::arch::asm;
use core::arch::nvptx::{_block_idx_x, _grid_dim_x, _thread_idx_x};

use crate::layout::{BLOCK_SIZE, Buffer, Part, WARP_SIZE};

/// In its block.
#[inline(always)]
pub fn thread() -> u32 {
    // SAFETY: it reads a register.
    unsafe { _thread_idx_x() as u32 }
}

#[inline(always)]
pub fn lane() -> u32 {
    thread() % WARP_SIZE
}

/// In the launch.
#[inline(always)]
pub fn global_thread() -> u32 {
    // SAFETY: it reads a register.
    unsafe { _block_idx_x() as u32 * BLOCK_SIZE + thread() }
}

#[inline(always)]
pub fn threads() -> u32 {
    // SAFETY: it reads a register.
    unsafe { _grid_dim_x() as u32 * BLOCK_SIZE }
}

/// The low word of the cycle counter.
#[inline(always)]
pub fn clock() -> u32 {
    let cycles: u64;
    // SAFETY: it reads a register.
    unsafe { asm!("mov.u64 {}, %clock64;", out(reg64) cycles, options(nomem, nostack)) };
    cycles as u32
}

// The whole warp must call each of the next four together.

/// The `value` of lane `from`.
#[inline(always)]
pub fn shuffle(value: u32, from: u32) -> u32 {
    let result;
    // SAFETY: it touches only registers.
    unsafe {
        asm!("shfl.sync.idx.b32 {}, {}, {}, 31, -1;", out(reg32) result, in(reg32) value, in(reg32) from, options(nostack));
    }
    result
}

/// Over the warp.
#[inline(always)]
pub fn sum(value: u32) -> u64 {
    let mut sum = u64::from(value);
    for bit in 0..WARP_SIZE.ilog2() {
        let other = lane() ^ 1 << bit;
        sum += u64::from(shuffle(sum as u32, other)) | u64::from(shuffle((sum >> 32) as u32, other)) << 32;
    }
    sum
}

/// A bit for each lane's `vote`.
#[inline(always)]
pub fn ballot(vote: bool) -> u32 {
    let result;
    // SAFETY: it touches only registers.
    unsafe {
        asm!(
            "{{",
            ".reg .pred %vote;",
            "setp.ne.b32 %vote, {vote}, 0;",
            "vote.sync.ballot.b32 {result}, %vote, -1;",
            "}}",
            result = out(reg32) result, vote = in(reg32) u32::from(vote), options(nostack),
        );
    }
    result
}

/// Afterwards each lane sees what the others have written.
#[inline(always)]
pub fn synchronize() {
    // SAFETY: it only waits.
    unsafe { asm!("bar.warp.sync -1;", options(nostack)) };
}

/// The words from one thread's `T` in shared memory to the next. An odd number gives each lane a bank of its own.
pub const fn parked_words<T>() -> usize {
    assert!(align_of::<T>() <= 4);
    size_of::<T>().div_ceil(4) | 1
}

/// The calling thread's own `$type` in shared memory, where it takes no registers from traversal. Each use of the
/// macro must be compiled once, and any bits must be a valid value.
macro_rules! parked {
    ($type:ty) => {{
        const WORDS: usize = $crate::device::warp::parked_words::<$type>();
        let all: *mut u32;
        // SAFETY: the memory is declared here alone, and each thread takes its own part.
        unsafe {
            core::arch::asm!(
                ".shared .align 4 .b8 parked_{line}_{bytes}[{bytes}];",
                "cvta.shared.u64 {all}, parked_{line}_{bytes};",
                line = const line!(), bytes = const 4 * WORDS * $crate::layout::BLOCK_SIZE as usize,
                all = out(reg64) all, options(nomem, nostack),
            );
            &mut *all.add(WORDS * $crate::device::warp::thread() as usize).cast::<$type>()
        }
    }};
}
pub(super) use parked;

/// `parked!` with zeros in it, for a type of which not all bits are valid.
macro_rules! parked_zeroed {
    ($type:ty) => {{
        let place = $crate::device::warp::parked!(core::mem::MaybeUninit<$type>);
        place.write(bytemuck::Zeroable::zeroed())
    }};
}
pub(super) use parked_zeroed;

impl<T> Buffer<T> {
    #[inline(always)]
    pub fn address(self, index: u32) -> u64 {
        self.0 + u64::from(index) * size_of::<T>() as u64
    }
}

// The host sizes each buffer for the indices that kernels use, and the tests' PTX interpreter checks every one.

impl Buffer<f32> {
    #[inline(always)]
    pub fn get(self, index: u32) -> f32 {
        let value;
        // SAFETY: see above.
        unsafe {
            asm!("ld.global.b32 {}, [{}];", out(reg32) value, in(reg64) self.address(index), options(readonly, nostack))
        };
        value
    }

    #[inline(always)]
    pub fn set(self, index: u32, value: f32) {
        // SAFETY: see above.
        unsafe {
            asm!("st.global.b32 [{}], {};", in(reg64) self.address(index), in(reg32) value, options(nostack))
        };
    }
}

impl Buffer<Part> {
    #[inline(always)]
    pub fn get(self, index: u32) -> Part {
        let (a, b, c, d);
        // SAFETY: see above.
        unsafe {
            asm!(
                "ld.global.v4.b32 {{{}, {}, {}, {}}}, [{}];",
                out(reg32) a, out(reg32) b, out(reg32) c, out(reg32) d, in(reg64) self.address(index),
                options(readonly, nostack),
            );
        }
        [a, b, c, d]
    }

    #[inline(always)]
    pub fn set(self, index: u32, [a, b, c, d]: Part) {
        // SAFETY: see above.
        unsafe {
            asm!(
                "st.global.v4.b32 [{}], {{{}, {}, {}, {}}};",
                in(reg64) self.address(index), in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d,
                options(nostack),
            );
        }
    }
}

/// Returns what was there before.
#[inline(always)]
pub fn atomic_add(address: u64, value: u32) -> u32 {
    let before;
    // SAFETY: see above.
    unsafe {
        asm!("atom.global.add.u32 {}, [{}], {};", out(reg32) before, in(reg64) address, in(reg32) value, options(nostack))
    };
    before
}

#[inline(always)]
pub fn atomic_add_wide(address: u64, value: u64) {
    // SAFETY: see above.
    unsafe {
        asm!("atom.global.add.u64 {}, [{}], {};", out(reg64) _, in(reg64) address, in(reg64) value, options(nostack))
    };
}
