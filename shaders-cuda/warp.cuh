// From the unit square to disks and directions.
#pragma once

#include "vector.cuh"

namespace warp {

// The cosine and sine of an angle from -1/2 to 1/2 of a turn, by the series of src/simd.
INLINE Row<float, 2> cos_sin(float turn) {
    float half = turn * 3.14159265358979f, square = half * half, cosine = 1.0f, sine = 1.0f;
#pragma unroll
    for (i32 term = 11; term > 0; term -= 2) {
        cosine = fmaf(square * (-1.0f / float(term * (term + 1))), cosine, 1.0f);
        sine = fmaf(square * (-1.0f / float((term + 1) * (term + 2))), sine, 1.0f);
    }
    sine *= half;
    return {(cosine - sine) * (cosine + sine), sine * cosine * 2.0f};
}

// The point at `radius` and `turn` around the Z axis, at height `z`.
INLINE Vector on_circle(float radius, float turn, float z) {
    Row<float, 2> unit = cos_sin(turn - 0.5f);
    return {unit[0] * radius, unit[1] * radius, z};
}

} // namespace warp
