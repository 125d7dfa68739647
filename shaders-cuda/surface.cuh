// From hits to the points that Whitted's integrator shades.
#pragma once

#include "point.cuh"

// What a ray hit. The normals face the ray.
struct Surface {
    Vector position;
    // The step that clears the surface whatever the rounding, on the ray's side.
    Vector escape;
    // The shading normal.
    Vector normal;
    // From the facet to the smooth surface that it stands for.
    Vector lift;
    // The direction of the mirror ray.
    Vector mirror;
    Vector color;
    // The cosine between the outward normal and the ray: negative where the ray comes from outside.
    float side;
    u32 material;
};

namespace surface {

INLINE Surface record(const World& world, Vector direction, const Point& point, const Details& details) {
    float side = dot(point.normal, direction);
    Vector facing = flip_by(point.normal, -side);
    Vector normal = facing, mirror = scale_add(point.normal, side * -2.0f, direction);
    if (details.smooth) {
        normal = details.normal;
        Vector glancing = scale_add(normal, dot(normal, direction) * -2.0f, direction);
        // A shading normal can send the mirror ray into the facet, which would show as a black patch.
        mirror = scale_add(facing, fminf(dot(glancing, facing), 0.0f) * -2.0f, glancing);
    }
    Vector color = world.materials[point.material].color * details.tint;
    return {point.position, facing * point.error, normal, details.lift, mirror, color, side, point.material};
}

INLINE Surface find(const World& world, const Ray& ray, const Hit& hit) {
    Details details;
    Point found = point::on_any<true>(world, ray, hit, details);
    return record(world, ray.direction, found, details);
}

} // namespace surface
