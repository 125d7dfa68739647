//! The shuffles that `fearless_simd` lacks.

#![allow(unsafe_code, reason = "intrinsics")]

#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::*;

use super::{Float, Lanes, MAX_WIDTH};

impl<L: Lanes> Float<L> {
    /// Lane `i` of the result is lane `order[i]` of these, of which there must be eight.
    #[inline(always)]
    pub fn permute(self, order: &[u8; 8]) -> Self {
        let (values, mut permuted) = (self.to_array(), [0.0; MAX_WIDTH]);
        #[cfg(target_arch = "x86_64")]
        if let Some(level) = self.lanes().level()
            && level.as_avx2().is_some()
        {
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

    /// Each group of four gets two lanes of these and then two of `other`, named by two bits of `PICKS` each.
    #[inline(always)]
    pub(super) fn shuffle<const PICKS: i32>(self, other: Self) -> Self {
        let (lanes, sources, mut picked) =
            (self.lanes(), [self.to_array(), other.to_array()], [0.0; MAX_WIDTH]);
        #[cfg(target_arch = "x86_64")]
        if let Some(level) = lanes.level() {
            let (a, b, to) = (sources[0].as_ptr(), sources[1].as_ptr(), picked.as_mut_ptr());
            if const { L::WIDTH == 16 } && level.as_avx512().is_some() {
                // SAFETY: AVX-512 is there, and each pointer is to sixteen floats.
                unsafe {
                    _mm512_storeu_ps(to, _mm512_shuffle_ps::<PICKS>(_mm512_loadu_ps(a), _mm512_loadu_ps(b)))
                };
                return Self::load(lanes, &picked);
            }
            if const { L::WIDTH == 8 } && level.as_avx2().is_some() {
                // SAFETY: AVX2 is there, and each pointer is to sixteen floats.
                unsafe {
                    _mm256_storeu_ps(to, _mm256_shuffle_ps::<PICKS>(_mm256_loadu_ps(a), _mm256_loadu_ps(b)))
                };
                return Self::load(lanes, &picked);
            }
        }
        for (lane, value) in picked[..L::WIDTH].iter_mut().enumerate() {
            *value = sources[lane / 2 % 2][lane / 4 * 4 + (PICKS >> (lane % 4 * 2) & 3) as usize];
        }
        Self::load(lanes, &picked)
    }
}
