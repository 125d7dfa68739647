// Rays against spheres.
#pragma once

#include "ray.cuh"

namespace sphere {

// Whether there is a crossing ahead, and the `distance` to the first (Haines et al. 2019).
INLINE bool intersect(const Ray& ray, const Sphere& sphere, float& distance) {
    Vector to_center = sphere.center - ray.origin;
    float nearest_approach = dot(to_center, ray.direction);
    Vector across = scale_add(ray.direction, -nearest_approach, to_center);
    float across_squared = dot(across, across);
    if (!(across_squared <= sphere.radius_squared)) return false;
    float half_chord = sqrtf(sphere.radius_squared - across_squared);
    float entry = nearest_approach - half_chord;
    distance = entry > 0.0f ? entry : nearest_approach + half_chord;
    return distance > 0.0f;
}

} // namespace sphere
