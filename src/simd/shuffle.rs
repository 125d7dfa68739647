//! The shuffles that `fearless_simd` lacks.

#![allow(unsafe_code, reason = "intrinsics")]

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use fearless_simd::Level;

use super::{Float, Lanes, MAX_WIDTH};

#[inline(always)]
pub fn has_avx2(level: Level) -> bool {
    #[cfg(target_arch = "x86_64")]
    return level.as_avx2().is_some();
    #[cfg(not(target_arch = "x86_64"))]
    return (level, false).1;
}

impl<L: Lanes> Float<L> {
    /// Lane `i` of the result is lane `order[i]` of these, of which there must be eight.
    #[inline(always)]
    pub(crate) fn permute(self, order: &[u8; 8]) -> Self {
        let (values, mut permuted) = (self.to_array(), [0.0; MAX_WIDTH]);
        #[cfg(target_arch = "x86_64")]
        if self.lanes().has_avx2() {
            // SAFETY: AVX2 is there, and the pointers are to eight bytes and to sixteen floats.
            unsafe {
                let order = _mm256_cvtepu8_epi32(_mm_loadl_epi64(order.as_ptr().cast()));
                _mm256_storeu_ps(
                    permuted.as_mut_ptr(),
                    _mm256_permutevar8x32_ps(_mm256_loadu_ps(values.as_ptr()), order),
                );
            }
            return Self::load(self.lanes(), &permuted);
        }
        permuted
            .iter_mut()
            .zip(order)
            .for_each(|(value, &lane)| *value = values[usize::from(lane) % MAX_WIDTH]);
        Self::load(self.lanes(), &permuted)
    }
}

/// Fields `first` to `first + 3` of eight records, field by field.
#[inline(always)]
pub fn transpose<L: Lanes, const N: usize>(lanes: L, records: &[[f32; N]; 8], first: usize) -> [[f32; 8]; 4] {
    #[cfg(target_arch = "x86_64")]
    if lanes.has_avx2() {
        let four = |lane: usize| records[lane][first..first + 4].as_ptr();
        // SAFETY: AVX2 is there, and each pointer is to four floats.
        return unsafe {
            let (a, b) = (_mm256_loadu2_m128(four(4), four(0)), _mm256_loadu2_m128(four(5), four(1)));
            let (c, d) = (_mm256_loadu2_m128(four(6), four(2)), _mm256_loadu2_m128(four(7), four(3)));
            let (ab, cd) = (_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
            let (ab_high, cd_high) = (_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
            std::mem::transmute::<[__m256; 4], [[f32; 8]; 4]>([
                _mm256_shuffle_ps::<0x44>(ab, cd),
                _mm256_shuffle_ps::<0xee>(ab, cd),
                _mm256_shuffle_ps::<0x44>(ab_high, cd_high),
                _mm256_shuffle_ps::<0xee>(ab_high, cd_high),
            ])
        };
    }
    let _ = lanes;
    std::array::from_fn(|field| records.map(|record| record[first + field]))
}
