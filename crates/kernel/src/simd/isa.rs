//! The choice of instruction set at run time.

use core::fmt;

use fearless_simd::Level;

use super::scalar::X1;
use super::{Lanes, wide};
use crate::counting::{Counter, NoCounter};

/// An instruction set for the kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Simd {
    /// One ray at a time.
    Scalar,
    /// Four lanes, on every x86-64 processor.
    Sse2,
    /// Four lanes, on x86-64-v2.
    Sse42,
    /// Eight lanes with fused multiply-add, on x86-64-v3.
    Avx2,
    /// Sixteen lanes, from Ice Lake and Zen 4 on.
    Avx512,
    /// Four lanes, on 64-bit Arm.
    Neon,
}

/// Work that is generic over the lane type.
pub trait WithLanes {
    /// What the work returns.
    type Output;

    /// Does the work. Lane maths belongs inside [`Lanes::enter`].
    fn run<L: Lanes>(self, lanes: L) -> Self::Output;
}

impl Simd {
    /// Of every architecture.
    pub const ALL: [Self; 6] = [Self::Scalar, Self::Sse2, Self::Sse42, Self::Avx2, Self::Avx512, Self::Neon];

    /// The instruction sets that this machine has, narrowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        struct Nothing;
        impl WithLanes for Nothing {
            type Output = ();
            fn run<L: Lanes>(self, _: L) {}
        }
        Self::ALL.into_iter().filter(|simd| simd.try_dispatch(NoCounter, Nothing).is_some())
    }

    /// The widest instruction set that this machine has.
    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self::Scalar)
    }

    /// As `--simd` takes it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Sse2 => "sse2",
            Self::Sse42 => "sse4.2",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
        }
    }

    /// The instruction set whose kernels count the work of this one. Counts depend on the width alone, so one copy of
    /// them serves each width.
    pub fn for_counting(self) -> Self {
        if self == Self::Sse42 { Self::Sse2 } else { self }
    }

    /// Runs `task` on this instruction set, which must be one of [`Self::available`].
    #[doc(hidden)]
    pub fn dispatch<T: WithLanes>(self, task: T) -> T::Output {
        self.dispatch_with(NoCounter, task)
    }

    /// Likewise, and tells `counter` of the work.
    #[doc(hidden)]
    pub fn dispatch_with<C: Counter, T: WithLanes>(self, counter: C, task: T) -> T::Output {
        let simd = if C::COUNTS { self.for_counting() } else { self };
        simd.try_dispatch(counter, task).expect("the instruction set was checked when it was chosen")
    }

    fn try_dispatch<C: Counter, T: WithLanes>(self, counter: C, task: T) -> Option<T::Output> {
        let level = Level::new();
        #[cfg(target_arch = "x86_64")]
        if const { cfg!(feature = "only-avx2") } {
            return Some(task.run(wide::X8(level.as_avx2().filter(|_| self == Self::Avx2)?, counter)));
        }
        Some(match self {
            Self::Scalar => task.run(X1::<C>::default()),
            #[cfg(target_arch = "x86_64")]
            Self::Sse2 => task.run(wide::X4(level.as_sse2()?, counter)),
            #[cfg(target_arch = "x86_64")]
            Self::Sse42 if const { !C::COUNTS } => task.run(wide::X4(level.as_sse4_2()?, counter)),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => task.run(wide::X8(level.as_avx2()?, counter)),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => task.run(wide::X16(level.as_avx512()?, counter)),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => task.run(wide::X4(level.as_neon()?, counter)),
            _ => return None,
        })
    }
}

/// The lanes that every processor of this architecture has, for results that must not depend on the machine.
pub fn baseline() -> impl Lanes {
    #[cfg(target_arch = "x86_64")]
    return wide::X4(Level::new().as_sse2().expect("SSE2 is part of x86-64"), NoCounter);
    #[cfg(not(target_arch = "x86_64"))]
    super::Scalar::default()
}

/// Runs `task` at every lane width on every instruction set that this machine has. It is for tests.
pub fn on_every_lane_type(task: impl WithLanes<Output = ()> + Copy) {
    Simd::available().for_each(|simd| simd.dispatch(task));
    // Sixteen lanes made of narrower registers, so that this width is tested without AVX-512 too.
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = Level::new().as_avx2().filter(|_| Simd::best() != Simd::Avx512) {
        task.run(wide::X16(avx2, NoCounter));
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
