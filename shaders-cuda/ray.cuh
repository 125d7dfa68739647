// Rays and hits.
#pragma once

#include "layout.cuh"

// In world space the direction is a unit vector.
struct Ray {
    Vector origin, direction;

    INLINE Vector at(float distance) const { return scale_add(direction, distance, origin); }

    // The direction is not made a unit vector again, so distances keep their meaning.
    INLINE Ray into_object(const Instance& instance) const {
        return {by_rows(origin - instance.translation, instance.to_object),
                by_rows(direction, instance.to_object)};
    }
};

// The best hit so far.
struct Hit {
    float reach;
    // An id of `object`.
    u32 object;
    // An index of `World::triangles`, and the weights of the second and third vertices.
    u32 triangle;
    float u, v;
};

namespace object {

INLINE u32 index(u32 id) { return id % RECTANGLE; }

} // namespace object
