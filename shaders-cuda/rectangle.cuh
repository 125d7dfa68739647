// Rays against rectangles.
#pragma once

#include "ray.cuh"

namespace rectangle {

INLINE bool between_edges(Vector point, const Rectangle& rectangle, u32 pair) {
    Vector axis = rectangle.axes[pair];
    return fabsf(fmaf(point.x, axis.x,
                      fmaf(point.y, axis.y, fmaf(point.z, axis.z, rectangle.shifts[pair])))) <= 1.0f;
}

// Whether there is a crossing within `reach`, and the `distance` to it.
INLINE bool intersect(const Ray& ray, const Rectangle& rectangle, float reach, float& distance) {
    distance = (rectangle.height - dot(rectangle.normal, ray.origin)) / dot(rectangle.normal, ray.direction);
    if (!(distance > 0.0f && distance <= reach)) return false;
    Vector point = ray.at(distance);
    return between_edges(point, rectangle, 0) && between_edges(point, rectangle, 1);
}

} // namespace rectangle
