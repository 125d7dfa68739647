// The triangles that a camera does not see: single-sided ones from behind, and those outside its clipping
// planes.
#pragma once

#include "layout.cuh"

// A triangle of an instance.
struct Face {
    const Instance& instance;
    const Triangle& triangle;
    const Pbr& material;

    // For a camera ray along `direction` that meets it after `distance`.
    INLINE bool is_culled(const Frame& frame, Vector direction, float distance) const {
        float depth = distance * unfused_dot(direction, frame.lens.forward);
        return depth < frame.clip[0] || depth > frame.clip[1] ||
               ((material.features & feature::CULLS_BACK) && is_met_from_behind(direction));
    }

    INLINE bool is_met_from_behind(Vector direction) const {
        return unfused_dot(normal(), in_object(direction)) > 0.0f;
    }

    // Whether it is on the camera's side of an open shell, and so absent for every ray.
    INLINE bool is_cut_away(const Frame& frame) const {
        if (!(material.shell & frame.open_shells)) return false;
        if (frame.lens.orthographic) return is_met_from_behind(frame.lens.forward);
        Vector eye = in_object(frame.lens.position - instance.translation);
        return unfused_dot(normal(), triangle.vertices[0] - eye) > 0.0f;
    }

    // In the space of its mesh, and of any length.
    INLINE Vector normal() const {
        Vector a = triangle.vertices[1] - triangle.vertices[0],
               b = triangle.vertices[2] - triangle.vertices[0];
        return {a.y * b.z - b.y * a.z, a.z * b.x - b.z * a.x, a.x * b.y - b.x * a.y};
    }

    INLINE Vector in_object(Vector vector) const {
        auto along = [&](u32 axis) { return unfused_dot(instance.to_object[axis], vector); };
        return {along(0), along(1), along(2)};
    }
};
