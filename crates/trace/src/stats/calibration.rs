//! Work whose shares are known, to test a profiler on. It is here because only this crate keeps debug information.

#[inline(always)]
fn churn(mut value: u64, rounds: u64) -> u64 {
    for _ in 0..rounds {
        value = (value ^ (value >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    value
}

#[inline(always)]
fn quarter(value: u64, rounds: u64) -> u64 {
    churn(value, rounds)
}

#[inline(always)]
fn three_quarters(value: u64, rounds: u64) -> u64 {
    churn(value, 3 * rounds)
}

#[inline(never)]
pub fn both(rounds: u64) -> u64 {
    (0..200).fold(1, |value, _| three_quarters(quarter(value, rounds), rounds))
}
