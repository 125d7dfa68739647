// From the unit square to disks and directions.
#pragma once

#include "angles.cuh"

// Three perpendicular unit vectors.
struct Basis {
    // Two tangents, then the normal.
    Matrix axes;

    // Duff et al. 2017.
    static INLINE Basis around(Vector normal) {
        float x = normal.x, y = normal.y, z = normal.z;
        float sign = flip_by(1.0f, z), a = -recip(sign + z), b = x * y * a;
        Vector tangent = {fmaf(x * x * a, sign, 1.0f), b * sign, -(x * sign)};
        return {{tangent, Vector{b, fmaf(y * y, a, sign), -y}, normal}};
    }

    INLINE Vector normal() const { return axes[2]; }
    INLINE Vector local(Vector vector) const { return by_rows(vector, axes); }
    INLINE Vector world(Vector vector) const { return by_columns(vector, axes); }
};

namespace warp {

// The point at `radius` and `turn` around the Z axis, at height `z`.
INLINE Vector on_circle(float radius, float turn, float z) {
    Row<float, 2> unit = angles::cos_sin(turn - 0.5f);
    return {unit[0] * radius, unit[1] * radius, z};
}

// Around +Z, with a density of the cosine over pi.
INLINE Vector cosine(Row<float, 2> numbers) {
    return on_circle(sqrtf(numbers[0]), numbers[1], sqrtf(1.0f - numbers[0]));
}

// Evenly over the directions around +Z whose cosine is above `1 - extent`.
INLINE Vector cone(float extent, Row<float, 2> numbers) {
    float drop = extent * numbers[0];
    return on_circle(sqrtf(fmaxf(drop * (-drop + 2.0f), 0.0f)), numbers[1], 1.0f - drop);
}

// The weight of a sample drawn with density `own`, when another way would have had `other` (Veach and
// Guibas 1995). An `own` of 0 marks a sample that no other way can draw.
INLINE float power_heuristic(float own, float other) {
    if (!(own > 0.0f)) return 1.0f;
    float ratio = fminf(other / own, 1e18f);
    return recip(fmaf(ratio, ratio, 1.0f));
}

} // namespace warp
