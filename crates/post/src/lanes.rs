//! Runs a piece of work on the chosen instruction set.

use louver_kernel::simd::{Lanes, Simd, WithLanes};

/// `task.run` must be `#[inline(always)]`. Call this inside the closure that a thread runs, not around it.
pub fn in_lanes<T: WithLanes>(simd: Simd, task: T) -> T::Output {
    struct Entered<T>(T);
    impl<T: WithLanes> WithLanes for Entered<T> {
        type Output = T::Output;

        fn run<L: Lanes>(self, lanes: L) -> T::Output {
            lanes.enter(
                #[inline(always)]
                move || self.0.run(lanes),
            )
        }
    }
    simd.dispatch(Entered(task))
}
