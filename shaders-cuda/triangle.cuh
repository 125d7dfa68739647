// The watertight test of Woop, Benthin and Wald (2013), with the departures of src/kernel/triangle.rs.
#pragma once

#include "ray.cuh"

// Where a ray crosses a triangle.
struct Crossing {
    float distance;
    // Of the second and third vertices, before division by `sum`.
    float weights[2];
    float sum;

    INLINE Row<float, 2> barycentrics() const { return {weights[0] / sum, weights[1] / sum}; }
};

// A ray with its axes turned so that the last is the one along which it moves fastest.
struct ShearedRay {
    u32 main_axis;
    Vector origin, direction;
    // -dx/dz, -dy/dz and 1/dz.
    Vector shear;

    static INLINE ShearedRay from(const Ray& ray) {
        Vector speed = abs(ray.direction);
        u32 main_axis = speed.x >= fmaxf(speed.y, speed.z) ? 0 : speed.y >= speed.z ? 1 : 2;
        Vector direction = turn(ray.direction, main_axis);
        float slowness = recip(direction.z);
        Vector shear = {-direction.x * slowness, -direction.y * slowness, slowness};
        return {main_axis, turn(ray.origin, main_axis), direction, shear};
    }

    // The vertex as seen along the ray, and its depth on the main axis.
    INLINE Vector project(Vector vertex) const {
        Vector offset = vertex - origin;
        return {fmaf(shear.x, offset.z, offset.x), fmaf(shear.y, offset.z, offset.y), offset.z};
    }

    INLINE bool intersect(const Triangle& triangle, Crossing& crossing) const {
        Vector v0 = turn(triangle.vertices[0], main_axis), v1 = turn(triangle.vertices[1], main_axis),
               v2 = turn(triangle.vertices[2], main_axis);
        Vector a = project(v0), b = project(v1), c = project(v2);
        // Never fuse these: two triangles must get exactly opposite values for the edge that they share.
        Vector w = {c.x * b.y - c.y * b.x, a.x * c.y - a.y * c.x, b.x * a.y - b.y * a.x};
        float sum = w.x + w.y + w.z;
        if (!((min_component(w) >= 0.0f || max_component(w) <= 0.0f) && fabsf(sum) > 0.0f)) return false;

        Vector normal = cross(v1 - v0, v2 - v0);
        float side = dot(normal, direction), to_plane = dot(normal, v0 - origin) / side;
        // Seen edge-on, the plane gives noise or NaN; the depths of the vertices still bracket the hit.
        Vector depths = Vector{a.z, b.z, c.z} * shear.z;
        float distance = fminf(fmaxf(to_plane, min_component(depths)), max_component(depths));
        crossing = {side > 0.0f ? distance * BACK_FACE_STRETCH : distance, {w.y, w.z}, sum};
        return crossing.distance > 0.0f;
    }

    // By selection, since indexing would move the vector out of registers.
    static INLINE Vector turn(Vector v, u32 main_axis) {
        bool x = main_axis == 0, y = main_axis == 1;
        return {x ? v.y : y ? v.z : v.x, x ? v.z : y ? v.x : v.y, x ? v.x : y ? v.y : v.z};
    }
};
