// Powers from the series of src/simd/power.rs.
#pragma once

#include "layout.cuh"

namespace power {

constexpr float LN_2 = 0.693147180559945f;
constexpr u32 MANTISSA_BITS = 23;

INLINE float log2(float value) {
    // A mantissa between the roots of 1/2 and 2 keeps the relative error small near 1.
    i32 exponent = i32(__float_as_uint(value) - __float_as_uint(0.707106781186548f)) >> MANTISSA_BITS;
    float mantissa = __uint_as_float(__float_as_uint(value) - (u32(exponent) << MANTISSA_BITS));
    float z = (mantissa - 1.0f) / (mantissa + 1.0f), z2 = z * z;
    constexpr float c = 2.0f / LN_2;
    return fmaf(z, fmaf(fmaf(fmaf(z2, c / 7.0f, c / 5.0f), z2, c / 3.0f), z2, c), float(exponent));
}

INLINE float exp2(float value) {
    float shifted = value + ROUNDER, x = (value - (shifted - ROUNDER)) * LN_2;
    float series = fmaf(fmaf(fmaf(fmaf(x, 1.0f / 120.0f, 1.0f / 24.0f), x, 1.0f / 6.0f), x, 0.5f), x, 1.0f);
    return __uint_as_float(__float_as_uint(fmaf(series, x, 1.0f)) +
                           (__float_as_uint(shifted) << MANTISSA_BITS));
}

// max(base, 0) to the power `exponent`, for base <= 1 and exponent >= 0.
INLINE float pow(float base, float exponent) {
    constexpr float SMALLEST_LOG = -60.0f;
    float log = (base > 0.0f ? log2(base) : -1e25f) * exponent;
    return log > SMALLEST_LOG ? exp2(log) : 0.0f;
}

// e to the power -value, for value >= 0.
INLINE float decay(float value) { return exp2(fmaxf(value * -LOG2_E, -60.0f)); }

} // namespace power
