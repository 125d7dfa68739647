// The mirror and refracted rays of Phong surfaces.
#pragma once

#include "fresnel.cuh"
#include "surface.cuh"

// A new ray, and the share of its colour that the surface passes on.
struct Scattered {
    Ray ray;
    Vector share;
};

namespace scatter {

// A ray meeting glass, from outside if it hit the front of the shape.
struct Boundary {
    // The index of refraction on the ray's side, over that on the other.
    float ratio;
    // Negative where a shading normal faces away from the ray.
    float cos_in;
    float cos_out;
    float reflectance;

    static INLINE Boundary at(const Material& material, const Surface& surface, Vector direction) {
        float ratio = is_negative(surface.side) ? recip(material.ior) : material.ior;
        float cos_in = -dot(surface.normal, direction);
        // In this order it is exact for a ratio of 1, which makes a plain see-through surface.
        float cos_out_squared = fmaf(ratio * cos_in, ratio * cos_in, fmaf(-ratio, ratio, 1.0f));
        float cos_out = sqrtf(fmaxf(cos_out_squared, 0.0f));
        return {ratio, cos_in, cos_out, fresnel::reflectance(ratio, fabsf(cos_in), cos_out)};
    }
};

INLINE Scattered mirror(const Material& material, const Surface& surface, float reflectance) {
    return {{surface.position + surface.escape, renormalize(surface.mirror)}, material.reflect * reflectance};
}

INLINE Scattered refracted(const Material& material, const Surface& surface, Vector direction,
                           const Boundary& boundary) {
    float bend = boundary.ratio * boundary.cos_in - boundary.cos_out;
    Vector onwards = scale_add(surface.normal, bend, direction * boundary.ratio);
    return {{surface.position - surface.escape, normalize(onwards)},
            material.transmit * (1.0f - boundary.reflectance)};
}

} // namespace scatter
