//! What can trace rays on this machine.

use louver_trace::cpu::Cpu;
pub use louver_trace::cpu::usable_cpus;
pub use louver_trace::cuda::Card;
use louver_trace::cuda::Driver;

use crate::{Result, Simd};

/// Fails unless the processor has this instruction set.
pub fn check_simd(simd: Simd) -> Result<()> {
    Cpu::check_simd(simd)
}

/// The GPU with this index, if louver can use it. It is not started.
pub fn card(index: usize) -> Result<Card> {
    let card = Driver::find()?.card(index)?;
    card.check().map(|()| card)
}

/// Each GPU, or why louver cannot use it. With no GPU at all, the one item says why.
pub fn cards() -> Vec<Result<Card>> {
    Driver::find().map_or_else(|reason| vec![Err(reason)], |driver| (0..driver.cards).map(card).collect())
}
