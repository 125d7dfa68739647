// Sines, cosines and their inverse from the series of src/simd/angles.rs. Angles are in turns.
#pragma once

#include "layout.cuh"

namespace angles {

// The cosine and sine of an angle from -1/2 to 1/2.
INLINE Row<float, 2> cos_sin(float turn) {
    float half = turn * PI, square = half * half, cosine = 1.0f, sine = 1.0f;
#pragma unroll
    for (i32 term = 11; term > 0; term -= 2) {
        cosine = fmaf(square * (-1.0f / float(term * (term + 1))), cosine, 1.0f);
        sine = fmaf(square * (-1.0f / float((term + 1) * (term + 2))), sine, 1.0f);
    }
    sine *= half;
    return {(cosine - sine) * (cosine + sine), sine * cosine * 2.0f};
}

// The angle of the point (x, y), from -1/2 to 1/2.
INLINE float angle_over(float y, float x) {
    float small = fminf(fabsf(y), fabsf(x)), large = fmaxf(fmaxf(fabsf(y), fabsf(x)), MIN_POSITIVE);
    // Measured from the nearest axis or diagonal, the series is short.
    bool diagonal = small > large * (SQRT_2 - 1.0f);
    float slope = (diagonal ? small - large : small) / (diagonal ? small + large : large);
    float series = 1.0f / (13.0f * TAU);
#pragma unroll
    for (i32 term = 11; term > 0; term -= 2) {
        series = fmaf(series, slope * slope, 1.0f / (float(term % 4 == 1 ? term : -term) * TAU));
    }
    float angle = fmaf(slope, series, diagonal ? 0.125f : 0.0f);
    if (fabsf(y) > fabsf(x)) angle = -angle + 0.25f;
    return flip_by(is_negative(x) ? -angle + 0.5f : angle, y);
}

} // namespace angles
