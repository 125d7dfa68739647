//! The choice of instruction set at run time.

use std::fmt;

use fearless_simd::Level;

use super::{Lanes, scalar::X1, wide};

/// An instruction set for the kernels.
///
/// ```
/// use louver::Simd;
///
/// assert_eq!(Simd::available().last(), Some(Simd::best()));
/// assert_eq!(Simd::Sse42.to_string(), "sse4.2");
/// ```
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
    pub(crate) const ALL: [Self; 6] =
        [Self::Scalar, Self::Sse2, Self::Sse42, Self::Avx2, Self::Avx512, Self::Neon];

    /// The instruction sets that this machine has, narrowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        struct Nothing;
        impl WithLanes for Nothing {
            type Output = ();
            fn run<L: Lanes>(self, _: L) {}
        }
        Self::ALL.into_iter().filter(|simd| simd.try_dispatch::<false, _>(Nothing).is_some())
    }

    /// The widest instruction set that this machine has.
    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self::Scalar)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Sse2 => "sse2",
            Self::Sse42 => "sse4.2",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
        }
    }

    /// Without counting.
    #[cfg(any(test, feature = "internals"))]
    pub(crate) fn dispatch<T: WithLanes>(self, task: T) -> T::Output {
        self.dispatch_variant::<false, T>(task)
    }

    /// Runs `task` on this instruction set, which must be one of [`Self::available`].
    pub(crate) fn dispatch_variant<const COUNTING: bool, T: WithLanes>(self, task: T) -> T::Output {
        self.try_dispatch::<COUNTING, T>(task).expect("the instruction set was checked when it was chosen")
    }

    fn try_dispatch<const COUNTING: bool, T: WithLanes>(self, task: T) -> Option<T::Output> {
        let level = Level::new();
        #[cfg(target_arch = "x86_64")]
        if const { cfg!(fuzzing) || option_env!("LOUVER_ONLY_AVX2").is_some() } {
            // A build that is several times quicker, for work on the kernels and for the fuzzer.
            return Some(task.run(wide::X8::<_, COUNTING>(level.as_avx2().filter(|_| self == Self::Avx2)?)));
        }
        Some(match self {
            Self::Scalar => task.run(X1::<COUNTING>),
            #[cfg(target_arch = "x86_64")]
            Self::Sse2 => task.run(wide::X4::<_, COUNTING>(level.as_sse2()?)),
            #[cfg(target_arch = "x86_64")]
            Self::Sse42 => task.run(wide::X4::<_, COUNTING>(level.as_sse4_2()?)),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => task.run(wide::X8::<_, COUNTING>(level.as_avx2()?)),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => task.run(wide::X16::<_, COUNTING>(level.as_avx512()?)),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => task.run(wide::X4::<_, COUNTING>(level.as_neon()?)),
            _ => return None,
        })
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
