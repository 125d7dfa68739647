// The share of light that a smooth boundary between two clear media reflects.
#pragma once

#include "layout.cuh"

namespace fresnel {

// For unpolarised light that arrives at `cosine` to the normal and would go on at the cosine `beyond`, which
// is 0 under total internal reflection. `ratio` is either index of refraction over the other.
INLINE float reflectance(float ratio, float cosine, float beyond) {
    if (!(beyond > 0.0f)) return 1.0f;
    float across = (cosine - ratio * beyond) / fmaf(ratio, beyond, cosine);
    float along = (ratio * cosine - beyond) / fmaf(ratio, cosine, beyond);
    return fmaf(across, across, along * along) * 0.5f;
}

} // namespace fresnel
